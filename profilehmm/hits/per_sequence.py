"""The table per sequence: each one's domain architecture and best family."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, pick, runs
from profilehmm.hits.columns import Table, along_sequences, evalues
from profilehmm.hits.intervals import covered

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

_NONE = -1
_NO_HIT = np.array(
    (_NONE, np.nan, np.nan), [("profile", np.int32), ("bits", float), ("log_p", float)]
)


class SequenceSummary:
    """A row for each sequence with an included hit or, with `unmatched`, for every sequence."""

    def __init__(self, found: Hits, unmatched: bool) -> None:
        self._found = found = found.showing(weak=False)
        self._best = _best_hits(found, found.shown.hits)
        # The runner-up is of another family, and may have lost an overlap to a clan mate.
        profiles = found.hits["profile"]
        is_other = profiles != profiles[self._best[found.hits["sequence"]]]
        self._second = _best_hits(found, np.flatnonzero(found.hits["included"] & is_other))
        self._sequences = np.flatnonzero((self._best != _NONE) | unmatched)
        order = along_sequences(found)
        self._domains, self._owners = found.shown.domains[order], found.shown.owners[order]
        places = found.hits["sequence"][self._owners]
        self._offsets = places.searchsorted(np.append(self._sequences, len(self._best)))

    def __len__(self) -> int:
        return len(self._sequences)

    def columns(self, rows: slice) -> Table:
        found, sequences = self._found, self._sequences[rows]
        offsets = self._offsets[rows.start : rows.stop + 1]
        span, counts = slice(offsets[0], offsets[-1]), np.diff(offsets)
        domains, owners = found.domains[self._domains[span]], np.arange(len(counts)).repeat(counts)
        residues = covered(owners, domains["ali_from"], domains["ali_to"], len(counts))
        parts = pick(found.families.names, found.hits["profile"][self._owners[span]])
        bounds = pairwise((offsets - offsets[0]).tolist())
        best, second = self._hits(self._best[sequences]), self._hits(self._second[sequences])
        families, lengths = found.families, found.sequences.lengths[sequences]
        return {
            "sequence": pick(found.sequences.names, sequences),
            "architecture": ["~".join(parts[start:stop]) for start, stop in bounds],
            "domains": counts,
            "best_model": pick([*families.names, ""], best["profile"]),
            "accession": pick([*families.accessions, ""], best["profile"]),
            "clan": pick([*families.clans, ""], best["profile"]),
            "bits": best["bits"].copy(),
            "evalue": evalues(best, found.search_size),
            "runner_up": pick([*families.names, ""], second["profile"]),
            "margin": best["bits"] - second["bits"],
            "sequence_coverage": residues / np.maximum(lengths, 1),
            "sequence_length": lengths,
            "sequence_number": found.sequences.numbers[sequences],
            "model_description": pick([*families.descriptions, ""], best["profile"]),
            "sequence_description": pick(found.sequences.descriptions, sequences),
        }

    def _hits(self, rows: Indices) -> NDArray[Any]:
        hits = np.full(len(rows), _NO_HIT)
        hits[rows != _NONE] = self._found.hits[["profile", "bits", "log_p"]][rows[rows != _NONE]]
        return hits


def _best_hits(found: Hits, rows: Indices) -> Indices:
    """For every sequence, the one among these hits that `scan` would rank first."""
    hits = found.hits
    if found.query != "sequence":
        rows = rows[np.lexsort((-hits["bits"][rows], hits["log_p"][rows], hits["sequence"][rows]))]
    firsts = rows[runs(hits["sequence"][rows])[0]]
    best = np.full(len(found.sequences.names), _NONE)
    best[hits["sequence"][firsts]] = firsts
    return best
