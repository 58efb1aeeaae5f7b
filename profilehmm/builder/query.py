"""The profile of one query sequence, as phmmer makes it (`p7_SingleBuilder`)."""

from __future__ import annotations

import numpy as np

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.builder.annotation import finish
from profilehmm.builder.priors import priors_for
from profilehmm.errors import InputError
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.substitution import substitutions


def single_sequence(codes: Codes, alphabet: Alphabet, name: str, description: str = "") -> Profile:
    """A calibrated profile with a node for each residue, scored by a substitution matrix.

    An inner stop is taken for an unknown residue.

    >>> from profilehmm.alphabet import PROTEIN
    >>> single_sequence(PROTEIN.encode("MVLSPADKTNVKAAW"), PROTEIN, "query")
    <Profile query: 15 protein nodes>
    """
    if not len(codes):
        raise InputError(f"query {name} has no residues")
    codes = np.minimum(codes, alphabet.stop - 1)
    profile = query_profile(codes, alphabet, name)
    # The query is its own consensus, in capitals where its node is highly conserved.
    letters = zip(alphabet.decode(codes), profile.consensus, strict=True)
    consensus = "".join(own if best.isupper() else own.lower() for own, best in letters)
    return finish(profile, consensus=consensus, description=description)


def query_profile(codes: Codes, alphabet: Alphabet, name: str) -> Profile:
    """As `single_sequence`, but with no calibration. The query has at least one residue."""
    emissions = substitutions(alphabet, "BLOSUM62")[codes]
    opening, extension = priors_for(alphabet).gap_open, priors_for(alphabet).gap_extend
    gap = [1 - extension, extension]
    transitions = np.tile([1 - 2 * opening, opening, opening, *gap, *gap], (len(codes) + 1, 1))
    transitions[-1] = [1 - opening, opening, 0, *gap, 1, 0]
    return Profile(
        name=name,
        alphabet=alphabet,
        match_emissions=emissions.astype(np.float32),
        insert_emissions=np.tile(alphabet.background, (len(codes) + 1, 1)).astype(np.float32),
        transitions=transitions.astype(np.float32),
        sequence_count=1,
    )
