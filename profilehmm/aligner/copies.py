"""Aligning only the best copy, in a sequence that holds its domain more than once.

Copies that score alike divide the posterior probability between them, so the optimal accuracy path
follows none of them. The best copy is then aligned on its own. hmmalign has no such step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains.finding import align_spans
from profilehmm.aligner.domains.regions import find_regions
from profilehmm.aligner.dp.exact import Exact
from profilehmm.aligner.dp.weights import Tables
from profilehmm.aligner.modes import Mode, Plan7
from profilehmm.aligner.records import PAIR
from profilehmm.alphabet import Codes
from profilehmm.arrays import Indices
from profilehmm.sequences.unaligned import Sequences

_CONFIDENT = 10  # tenths of posterior probability; one such residue shows that a copy was chosen
_SEVERAL = 1.7  # expected domains
_NEAR_BITS = 5  # another copy competes if it is within this of the best, or has half its score
_REACH = 200  # residues; this limit avoids a search through every repeat of a long array


class _Copy(NamedTuple):
    """The best one-domain path through a part of a sequence."""

    bits: float
    start: int = 0
    stop: int = 0
    first_node: int = 0
    last_node: int = 0

    def competes_with(self, best: _Copy) -> bool:
        """Whether this is a second copy, and not another part of the same domain."""
        shared = min(self.last_node, best.last_node) - max(self.first_node, best.first_node)
        shorter = min(copy.last_node - copy.first_node for copy in (self, best))
        return self.bits > min(best.bits - _NEAR_BITS, best.bits / 2) and 2 * shared >= shorter


def realign_best_copies(
    profiles: Sequence[Plan7],
    tables: Tables,
    sequences: Sequences,
    spans: NDArray[Any],
    steps: NDArray[Any],
    mode: Mode = "local",
    nulls: NDArray[Any] | None = None,
) -> Indices:
    """Rewrite the steps of sequences with competing copies, and return their indices.

    Each sequence has one span, which covers it. The arguments are those of `align_spans`. A span
    whose Forward score is −inf is skipped.
    """
    chosen = _undecided(tables, sequences, spans, steps)
    copies = spans[chosen]
    least_bits = -np.inf if mode == "glocal" else 0  # a glocal fragment may score below 0
    for copy in copies:
        null = None if nulls is None else nulls[copy["profile"]]
        profile, length = profiles[copy["profile"]], int(copy["length"])
        best_in = partial(_best_in, profile, sequences.codes, mode, length, null)
        copy["start"], copy["stop"] = _around_best_copy(
            best_in, copy["start"], copy["stop"], least_bits
        )
    is_cut = copies["stop"] - copies["start"] < copies["length"]
    chosen, copies = chosen[is_cut], copies[is_cut]
    copies["accuracy"], copies["length"] = 0, copies["stop"] - copies["start"]
    found = align_spans(profiles, tables, sequences, copies, True, mode, nulls)
    for whole, copy in zip(spans[chosen], copies, strict=True):
        outside = steps[whole["start"] : whole["stop"]]
        outside["node"], outside["confidence"], outside["favoured"] = 0, _CONFIDENT, False
        steps[copy["start"] : copy["stop"]] = found[copy["first_step"] :][: copy["length"]]
    return np.asarray(chosen)


def _undecided(
    tables: Tables, sequences: Sequences, spans: NDArray[Any], steps: NDArray[Any]
) -> Indices:
    """The sequences that seem to hold several domains, and have no confident match."""
    sure = np.flatnonzero((steps["node"] > 0) & (steps["confidence"] >= _CONFIDENT))
    is_unsure = np.diff(sure.searchsorted(sequences.offsets)) == 0
    unsure = np.flatnonzero(is_unsure & (spans["length"] > 0) & (spans["forward"] > -np.inf))
    if not len(unsure):
        return unsure
    pairs = np.zeros(len(unsure), PAIR)
    pairs["profile"], pairs["sequence"] = spans["profile"][unsure], unsure
    pairs["min_forward"] = -np.inf
    find_regions(tables, np.ascontiguousarray(sequences.codes), sequences.offsets, pairs)
    return unsure[pairs["expected"] >= _SEVERAL]


def _around_best_copy(
    best_in: Callable[[int, int], _Copy], start: int, stop: int, least_bits: float
) -> tuple[int, int]:
    """The stretch around the best copy, up to the next competing copy on each side."""
    best = best_in(start, stop)
    if best.bits <= least_bits:
        return start, stop
    reach = _REACH + 2 * (best.stop - best.start)
    while (other := best_in(start, best.start)).competes_with(best):
        start = max(other.stop, best.start - reach)
    while (other := best_in(best.stop, stop)).competes_with(best):
        stop = min(other.start, best.stop + reach)
    return start, stop


def _best_in(
    profile: Plan7,
    codes: Codes,
    mode: Mode,
    length: int,
    null: NDArray[Any] | None,
    start: int,
    stop: int,
) -> _Copy:
    if start == stop:
        return _Copy(-np.inf)
    bits, path, _ = Exact(profile, codes[start:stop], mode, False, length, null).viterbi()
    if bits == -np.inf:
        return _Copy(bits, start, stop)
    first, last = np.flatnonzero(path)[[0, -1]].tolist()
    return _Copy(bits, start + first, start + last + 1, int(path[first]), int(path[last]))
