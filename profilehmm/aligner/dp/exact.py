"""One sequence against one profile, in any mode, on float64 logarithms that never underflow.

The counterpart in HMMER is its generic implementation, such as `p7_GForward` (Eddy 2011).
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.accuracy import (
    AccuracyScratch,
    accuracy_scratch,
    sweep_accuracy,
    trace_accuracy,
)
from profilehmm.aligner.dp.batch import Swept, sweep_each
from profilehmm.aligner.dp.posteriors import (
    BOUNDS,
    Passes,
    block_posteriors,
    find_bounds,
    find_posteriors,
)
from profilehmm.aligner.dp.recurrence import (
    DPMatrix,
    Flanks,
    block_bounds,
    checkpointed_matrix,
    count_blocks,
    flanks_for,
    sweep,
    sweep_block,
)
from profilehmm.aligner.dp.stripes import row_size, stripe, stripes_scratch
from profilehmm.aligner.dp.traceback import TRACE_START, trace_block
from profilehmm.aligner.dp.weights import Tables, log_odds
from profilehmm.aligner.modes import Mode, Plan7
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats, Indices, Mask, logarithm
from profilehmm.simd import LOG_SUM, PRECISE_BEST, Semiring

NO_FLANKS = Flanks(-np.inf, 0.0, -np.inf, 0.0)
_MatchAndInsert = tuple[Floats, Floats]  # residues × M, and residues × (M + 1)


def bracketed(codes: Codes, offsets: Indices, mark: int) -> tuple[Codes, NDArray[Any]]:
    """The sequences with a mark at both ends of each, for global mode's begin and end states."""
    ends = np.concatenate([offsets[:-1], offsets[1:]])
    return np.insert(codes, ends, mark), offsets + 2 * np.arange(len(offsets))


class Exact:
    """The algorithms for one pair. Tables have a row for each residue and a column for each state.

    Paths are numbered as in `traceback`. If the codes are part of a longer sequence, `flanked` is
    its length.
    """

    def __init__(
        self,
        profile: Plan7,
        codes: Codes,
        mode: Mode,
        multihit: bool,
        flanked: int = 0,
        background: NDArray[Any] | None = None,
    ) -> None:
        self.profile, self.mode, self.length = profile, mode, len(codes)
        self.background = background
        self.marks = int(mode == "global")
        offsets = np.array([0, len(codes)])
        if self.marks:
            codes, offsets = bracketed(codes, offsets, profile.alphabet.gap)
            self.flanks, self.null = NO_FLANKS, 0.0
        else:
            self.flanks = Flanks(*flanks_for(LOG_SUM, flanked or len(codes), multihit))
            self.null = float(null_nats(len(codes)))
        self.codes, self.offsets = np.ascontiguousarray(codes), offsets

    def viterbi(self) -> tuple[float, NDArray[np.int32], Mask]:
        """The best path's bits, the path, and the residues at which its domains start."""
        tables = self._tables(PRECISE_BEST)
        path, firsts = np.zeros(len(self.codes), np.int32), np.zeros(len(self.codes), bool)
        matrix = checkpointed_matrix(len(self.codes), tables.longest, float)
        total = _viterbi(
            tables, self.codes, self.flanks, stripes_scratch(tables), matrix, path, firsts
        )
        return self._bits(total), self._unmarked(path), firsts[self.marks :][: self.length]

    def table(self, algorithm: str) -> tuple[float, _MatchAndInsert]:
        """The total, and each cell, in bits. Backward cells leave out their own residue."""
        semiring = PRECISE_BEST if algorithm == "viterbi" else LOG_SUM
        backward = algorithm == "backward"
        tables = self._tables(semiring)
        total, matrix = self._sweep(semiring, tables, backward)
        match, insert = self._cells(tables, matrix, backward)
        if backward:
            insert = np.roll(insert, -1, axis=1)  # the mirror's inserts come before their nodes
            match, insert = (
                cells + self.flanks.finish_nats - self.flanks.begin for cells in (match, insert)
            )
        else:
            emitted = tables.emissions[:, :, self.codes]
            match, insert = match + emitted[:, 0].T, insert + emitted[:, 1].T
        match, insert = self._by_state(match, insert, -np.inf)
        # The recurrence pays for both ends of an insertion when it opens one.
        _, opening, _, closing, *_ = logarithm(self.profile.transitions.T)
        prepaid = opening if backward else closing
        insert = insert - np.where(np.isfinite(prepaid), prepaid, 0)
        return self._bits(total[0]), (match / LN2, insert / LN2)

    def posteriors(self) -> tuple[float, _MatchAndInsert]:
        """Forward's bits, and the probability that each state emits each residue."""
        tables = self._tables(LOG_SUM)
        total, forward = self._sweep(LOG_SUM, tables, backward=False)
        _, backward = self._sweep(LOG_SUM, tables, backward=True)
        if total[0] > -np.inf:
            scratch, bounds = stripes_scratch(tables), np.empty(len(self.codes) * BOUNDS)
            _combine(tables, self.codes, self.flanks, total[0], scratch, forward, backward, bounds)
        else:
            forward.cells[:] = 0
        match, insert = self._cells(tables, forward, False)
        return self._bits(total[0]), self._by_state(match.clip(0), insert.clip(0), 0)

    def most_accurate(self) -> tuple[float, NDArray[np.int32], NDArray[np.float32]]:
        """Forward's nats, the one-domain path of optimal accuracy, and its posteriors."""
        tables, rows = self._tables(LOG_SUM), len(self.codes)
        allowed = tables.allowed(-np.inf)
        scratch = stripes_scratch(tables), stripes_scratch(tables), stripes_scratch(allowed)
        forward, backward = (checkpointed_matrix(rows, tables.longest, float) for _ in range(2))
        found, bounds = accuracy_scratch(backward), np.empty(rows * BOUNDS)
        given = tables, allowed, self.codes, self.flanks
        total = _accurate(*given, scratch, forward, backward, bounds, found)
        return total, self._unmarked(found.path), found.confidence[self.marks :][: self.length]

    def _tables(self, semiring: Semiring) -> Tables:
        return log_odds(self.profile, self.mode, semiring is PRECISE_BEST, self.background)

    def _sweep(self, semiring: Semiring, tables: Tables, backward: bool) -> Swept:
        given = (semiring, tables, self.codes, self.offsets, self.flanks)
        return sweep_each(*given, backward=backward, keep_cells=True)

    def _cells(self, tables: Tables, matrix: DPMatrix, backward: bool) -> _MatchAndInsert:
        rows, size = len(self.codes), row_size(tables.longest, float)
        lanes = simd.lanes_of(float)
        striped = matrix.cells[: rows * size].reshape(rows, 2, size // 2 // lanes, lanes)
        cells = striped.transpose(1, 0, 3, 2).reshape(2, rows, size // 2)
        match, insert = (cells[:, ::-1, ::-1] if backward else cells)[:, :, : tables.longest]
        return match, insert

    def _by_state(
        self, match: NDArray[Any], insert: NDArray[Any], nothing: float
    ) -> _MatchAndInsert:
        if self.marks:
            return match[1:-1, 1:-1], insert[1:-1, :-1]
        return match, np.pad(insert[:, :-1], ((0, 0), (1, 1)), constant_values=nothing)

    def _unmarked(self, path: NDArray[np.int32]) -> NDArray[np.int32]:
        """Undo global mode's numbering, in which the begin state is node 1."""
        return (path - np.sign(path))[1:-1] if self.marks else path

    def _bits(self, total_nats: float) -> float:
        return float(total_nats - self.null) / LN2


@simd.kernel
def _viterbi(
    tables: Tables,
    codes: NDArray[Any],
    flanks: Flanks,
    scratch: NDArray[Any],
    matrix: DPMatrix,
    path: NDArray[Any],
    firsts: NDArray[Any],
) -> float:
    stripes = stripe(PRECISE_BEST, tables, 0, False, scratch)
    transitions, residues, length = (
        simd.scalars(tables.transitions),
        simd.scalars(codes),
        len(codes),
    )
    total = sweep(PRECISE_BEST, stripes, residues, length, flanks, matrix, True, True, None)
    if total == -np.inf:
        return total
    steps, starts = simd.scalars(path), simd.scalars(firsts.view(np.uint8))
    blocks, state = count_blocks(stripes, matrix, length), TRACE_START
    for block in range(blocks - 1, -1, -1):
        if blocks > 1:
            sweep_block(
                PRECISE_BEST, stripes, residues, length, flanks, matrix, True, True, None, block
            )
        rows = block_bounds(stripes, matrix, length, block)
        state = trace_block(
            stripes, transitions, residues, flanks, matrix, rows, state, steps, starts
        )
    return total


@simd.kernel
def _combine(
    tables: Tables,
    codes: NDArray[Any],
    flanks: Flanks,
    total: float,
    scratch: NDArray[Any],
    forward: DPMatrix,
    backward: DPMatrix,
    bounds: NDArray[Any],
) -> None:
    stripes = stripe(LOG_SUM, tables, 0, False, scratch)
    residues, found = simd.scalars(codes), simd.scalars(bounds)
    find_bounds(LOG_SUM, forward, backward, len(codes), flanks, total, found)
    find_posteriors(LOG_SUM, stripes, residues, len(codes), forward, backward, found, True)


@simd.kernel
def _accurate(
    tables: Tables,
    allowed: Tables,
    codes: NDArray[Any],
    flanks: Flanks,
    scratch: tuple[NDArray[Any], ...],
    forward: DPMatrix,
    backward: DPMatrix,
    bounds_scratch: NDArray[Any],
    alignment: AccuracyScratch,
) -> float:
    stripes = stripe(LOG_SUM, tables, 0, False, scratch[0])
    mirror = stripe(LOG_SUM, tables, 0, True, scratch[1])
    possible = stripe(PRECISE_BEST, allowed, 0, False, scratch[2])
    residues, length, bounds = simd.scalars(codes), len(codes), simd.scalars(bounds_scratch)
    flags = simd.flush_denormals()
    total = sweep(LOG_SUM, stripes, residues, length, flanks, forward, True, True, None)
    if total > -np.inf:
        sweep(LOG_SUM, mirror, residues, length, flanks, backward, True, True, None)
        find_bounds(LOG_SUM, forward, backward, length, flanks, total, bounds)
        passes = Passes(
            LOG_SUM, stripes, mirror, residues, length, flanks, forward, backward, bounds, True
        )
        for block in range(count_blocks(stripes, forward, length)):
            block_posteriors(passes, block)
            sweep_accuracy(PRECISE_BEST, possible, passes, alignment, block)
        trace_accuracy(PRECISE_BEST, possible, simd.scalars(allowed.transitions), passes, alignment)
    simd.restore_flags(flags)
    return total
