"""The identity of domains to their profiles' consensus, counted as BLAST counts it."""

from collections.abc import Mapping

import numpy as np

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats
from profilehmm.hits.records import HitArrays


def identities(found: HitArrays, consensus: Mapping[int, str], alphabet: Alphabet) -> Floats:
    """For each domain, the share of its alignment's columns that have the consensus residue.

    Insertions and deletions are columns too. The domains and their steps must lie end to end in
    the order of the hits, as `taken` leaves them.
    """
    hits, domains, steps = found.hits, found.domains, found.steps
    if not len(domains):
        return np.empty(0)
    profiles, places = np.unique(hits["profile"], return_inverse=True)
    texts = [f" {consensus[profile]}" for profile in profiles.tolist()]  # no residue is a space
    letters = "".join(texts).encode("ascii", "replace")
    codes = np.frombuffer(letters.translate(alphabet.translation), np.uint8)
    origins = np.cumsum([0, *map(len, texts)], dtype=np.int32)[places].repeat(hits["domains"])
    nodes = np.maximum(steps["node"], 0)  # an insertion faces the space
    agrees = codes.take(origins.repeat(domains["steps"]) + nodes) == steps["code"]
    same, inserted = (
        np.add.reduceat(marks, domains["first_step"], dtype=np.int32)
        for marks in (agrees, nodes == 0)
    )
    return np.asarray(same / (domains["hmm_to"] - domains["hmm_from"] + 1 + inserted))
