"""Sequences that hold their domain more than once, and are to be aligned only once.

Copies that score alike share the posterior probability, so the path of optimal accuracy gains
nothing by following any of them. The best copy is then aligned on its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.domains.finding import align_spans
from profilehmm.aligner.domains.regions import find_regions
from profilehmm.aligner.dp.exact import Exact
from profilehmm.aligner.dp.weights import Tables
from profilehmm.aligner.modes import Mode, Plan7
from profilehmm.aligner.records import PAIR
from profilehmm.alphabet import Codes
from profilehmm.sequences.unaligned import Sequences

_SURE = 10  # tenths: one residue that is so sure of its column settles which copy is meant
_SEVERAL = 1.7  # expected domains
_NEAR_BITS = 5  # a weak rival is within this of the best copy, and a strong one has half its score
_REACH = 200  # residues; a limit spares a search through every repeat of a long array


class _Copy(NamedTuple):
    """The best one-domain path through a part of a sequence."""

    bits: float
    start: int = 0
    stop: int = 0
    first_node: int = 0
    last_node: int = 0

    def rivals(self, best: _Copy) -> bool:
        """Whether it competes for the same nodes, and is not another part of the same domain."""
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
) -> NDArray[np.int64]:
    """Mends the steps of whole sequences, which have a span each, and returns which it mended.

    The arguments are those of `align_spans`. A span whose Forward score is −inf is passed over.
    """
    chosen = _undecided(tables, sequences, spans, steps)
    copies = spans[chosen]
    least_bits = -np.inf if mode == "glocal" else 0  # there, a true fragment may score below 0
    for copy in copies:
        null = None if nulls is None else nulls[copy["profile"]]
        profile, length = profiles[copy["profile"]], int(copy["length"])
        best_in = partial(_best_in, profile, sequences.codes, mode, length, null)
        copy["start"], copy["stop"] = _own_stretch(best_in, copy["start"], copy["stop"], least_bits)
    is_cut = copies["stop"] - copies["start"] < copies["length"]
    chosen, copies = chosen[is_cut], copies[is_cut]
    copies["accuracy"], copies["length"] = 0, copies["stop"] - copies["start"]
    found = align_spans(profiles, tables, sequences, copies, True, mode, nulls)
    for whole, copy in zip(spans[chosen], copies, strict=True):
        outside = steps[whole["start"] : whole["stop"]]
        outside["node"], outside["confidence"], outside["favoured"] = 0, _SURE, False
        steps[copy["start"] : copy["stop"]] = found[copy["first_step"] :][: copy["length"]]
    return np.asarray(chosen)


def _undecided(
    tables: Tables, sequences: Sequences, spans: NDArray[Any], steps: NDArray[Any]
) -> NDArray[np.int64]:
    """The sequences that seem to hold several domains, and whose alignment is sure of none."""
    sure = np.flatnonzero((steps["node"] > 0) & (steps["confidence"] >= _SURE))
    is_unsure = np.diff(sure.searchsorted(sequences.offsets)) == 0
    unsure = np.flatnonzero(is_unsure & (spans["length"] > 0) & (spans["forward"] > -np.inf))
    if not len(unsure):
        return unsure
    pairs = np.zeros(len(unsure), PAIR)
    pairs["profile"], pairs["sequence"], pairs["least"] = spans["profile"][unsure], unsure, -np.inf
    find_regions(tables, simd.frozen(sequences.codes), sequences.offsets, pairs)
    return unsure[pairs["expected"] >= _SEVERAL]


def _own_stretch(
    best_in: Callable[[int, int], _Copy], start: int, stop: int, least_bits: float
) -> tuple[int, int]:
    """The stretch around the best copy that reaches as far as the next one on each side."""
    best = best_in(start, stop)
    if best.bits <= least_bits:
        return start, stop
    reach = _REACH + 2 * (best.stop - best.start)
    while (rival := best_in(start, best.start)).rivals(best):
        start = max(rival.stop, best.start - reach)
    while (rival := best_in(best.stop, stop)).rivals(best):
        stop = min(rival.start, best.stop + reach)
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
