"""One sequence against one profile, in any mode, on float64 logarithms that never underflow."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.batch import Swept, sweep_each
from profilehmm.aligner.modes import Mode
from profilehmm.aligner.paths import most_accurate, trace_domain
from profilehmm.aligner.posteriors import BOUNDS, find_bounds, find_posteriors
from profilehmm.aligner.recurrence import AFTER, BEFORE, EDGES, Flanks, Grid, flanks_for
from profilehmm.aligner.scores import nats
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.aligner.stripes import room_for, row_size, stripe
from profilehmm.aligner.tables import Tables, log_odds
from profilehmm.alphabet import Codes
from profilehmm.simd import LOG_SUM, PRECISE_BEST, Semiring

if TYPE_CHECKING:
    from profilehmm.model.profile import Profile

NO_FLANKS = Flanks(-np.inf, 0.0, -np.inf, 0.0)
_BOTH = tuple[NDArray[np.float64], NDArray[np.float64]]  # residues × M, and residues × (M + 1)


def bracketed(codes: Codes, offsets: NDArray[np.int64], mark: int) -> tuple[Codes, NDArray[Any]]:
    """The sequences with a mark at both ends of each, for global mode's begin and end states."""
    ends = np.concatenate([offsets[:-1], offsets[1:]])
    return np.insert(codes, ends, mark), offsets + 2 * np.arange(len(offsets))


class Exact:
    """Tables have a row for each residue, and a column for each match or insert state.

    Paths are as in `paths`. `flanked` is the length of the sequence that the codes are part of.
    """

    def __init__(
        self, profile: Profile, codes: Codes, mode: Mode, multihit: bool, flanked: int = 0
    ) -> None:
        self.profile, self.mode, self.length = profile, mode, len(codes)
        self.marks = int(mode == "global")
        offsets = np.array([0, len(codes)])
        if self.marks:
            codes, offsets = bracketed(codes, offsets, profile.alphabet.gap)
            self.flanks, self.null = NO_FLANKS, 0.0
        else:
            self.flanks = flanks_for(LOG_SUM, flanked or len(codes), multihit)
            self.null = float(null_nats(len(codes)))
        self.codes, self.offsets = simd.frozen(codes), offsets

    def viterbi(self) -> tuple[float, NDArray[np.int32], NDArray[np.bool_]]:
        """The best path's bits, the path, and the residues at which its domains start."""
        tables, (total, grid) = self._sweep(PRECISE_BEST)
        path, firsts = np.zeros(len(self.codes), np.int32), np.zeros(len(self.codes), bool)
        if total[0] > -np.inf:
            _trace(tables, self.codes, self.flanks, room_for(tables), grid, path, firsts)
        return self._bits(total), self._unmarked(path), firsts[self.marks :][: self.length]

    def table(self, algorithm: str) -> tuple[float, _BOTH]:
        """The total, and each cell, in bits. Backward cells leave out their own residue."""
        ring, backward = (
            PRECISE_BEST if algorithm == "viterbi" else LOG_SUM,
            algorithm == "backward",
        )
        tables, (total, grid) = self._sweep(ring, backward)
        match, insert = self._cells(tables, grid, backward)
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
        _, opening, _, closing, *_ = nats(self.profile.transitions.T)
        prepaid = opening if backward else closing
        insert = insert - np.where(np.isfinite(prepaid), prepaid, 0)
        return self._bits(total), (match / LN2, insert / LN2)

    def posteriors(self) -> tuple[float, _BOTH]:
        """Forward's bits, and the probability that each state emits each residue."""
        tables, total, grid, _, _ = self._posteriors()
        match, insert = self._cells(tables, grid, False)
        return self._bits(total), self._by_state(match.clip(0), insert.clip(0), 0)

    def most_accurate(self) -> tuple[float, NDArray[np.int32], NDArray[np.float32]]:
        """Forward's nats, the one-domain path that is most often right, and its posteriors."""
        tables, total, grid, spare, bounds = self._posteriors()
        rows = len(self.codes)
        path, confidence = np.zeros(rows, np.int32), np.zeros(rows, np.float32)
        if total[0] > -np.inf:
            allowed, positions = tables.allowed(-np.inf), np.arange(rows, dtype=np.int32)
            _accurate(allowed, room_for(allowed), grid, spare, bounds, positions, path, confidence)
        return float(total[0]), self._unmarked(path), confidence[self.marks :][: self.length]

    def _sweep(self, ring: Semiring, backward: bool = False) -> tuple[Tables, Swept]:
        tables = log_odds(self.profile, self.mode, best_path=ring is PRECISE_BEST)
        given = (ring, tables, self.codes, self.offsets, self.flanks)
        return tables, sweep_each(*given, backward=backward, keep_cells=True)

    def _posteriors(self) -> tuple[Tables, NDArray[Any], Grid, Grid, NDArray[Any]]:
        tables, (total, forward) = self._sweep(LOG_SUM)
        _, (_, backward) = self._sweep(LOG_SUM, backward=True)
        bounds = np.zeros(len(self.codes) * BOUNDS)
        if total[0] > -np.inf:
            room = room_for(tables)
            _combine(tables, self.codes, self.flanks, total[0], room, forward, backward, bounds)
        else:
            forward.cells[:] = 0
        return tables, total, forward, backward, bounds

    def _cells(self, tables: Tables, grid: Grid, backward: bool) -> _BOTH:
        rows, size = len(self.codes), row_size(tables.longest, float)
        lanes = simd.lanes_of(float)
        striped = grid.cells[: rows * size].reshape(rows, 2, size // 2 // lanes, lanes)
        cells = striped.transpose(1, 0, 3, 2).reshape(2, rows, size // 2)
        match, insert = (cells[:, ::-1, ::-1] if backward else cells)[:, :, : tables.longest]
        return match, insert

    def _by_state(self, match: NDArray[Any], insert: NDArray[Any], nothing: float) -> _BOTH:
        if self.marks:
            return match[1:-1, 1:-1], insert[1:-1, :-1]
        return match, np.pad(insert[:, :-1], ((0, 0), (1, 1)), constant_values=nothing)

    def _unmarked(self, path: NDArray[np.int32]) -> NDArray[np.int32]:
        """Global mode numbers its begin state 1, so the insert state before node 1 becomes 0."""
        return (path - np.sign(path))[1:-1] if self.marks else path

    def _bits(self, total: NDArray[Any]) -> float:
        return float(total[0] - self.null) / LN2


@simd.kernel
def _trace(
    tables: Tables,
    codes: NDArray[Any],
    flanks: Flanks,
    room: NDArray[Any],
    grid: Grid,
    path: NDArray[Any],
    firsts: NDArray[Any],
) -> None:
    stripes = stripe(PRECISE_BEST, tables, 0, False, room)
    wires, residues, row = simd.scalars(tables.wiring), simd.scalars(codes), len(codes)
    while True:
        row = trace_domain(stripes, wires, residues, row, flanks, grid, simd.scalars(path))
        firsts[row] = True
        if grid.edges[row * EDGES + BEFORE] >= grid.edges[row * EDGES + AFTER] + flanks.repeat:
            return


@simd.kernel
def _combine(
    tables: Tables,
    codes: NDArray[Any],
    flanks: Flanks,
    total: float,
    room: NDArray[Any],
    forward: Grid,
    backward: Grid,
    bounds: NDArray[Any],
) -> None:
    stripes = stripe(LOG_SUM, tables, 0, False, room)
    residues, found = simd.scalars(codes), simd.scalars(bounds)
    find_bounds(LOG_SUM, forward, backward, len(codes), flanks, total, found)
    find_posteriors(LOG_SUM, stripes, residues, len(codes), forward, backward, found, True)


@simd.kernel
def _accurate(
    allowed: Tables,
    room: NDArray[Any],
    posteriors: Grid,
    spare: Grid,
    bounds: NDArray[Any],
    positions: NDArray[Any],
    path: NDArray[Any],
    confidence: NDArray[Any],
) -> None:
    most_accurate(
        PRECISE_BEST,
        stripe(PRECISE_BEST, allowed, 0, False, room),
        simd.scalars(allowed.wiring),
        len(path),
        posteriors,
        spare,
        simd.scalars(bounds),
        simd.scalars(positions),
        simd.scalars(path),
        simd.scalars(confidence),
    )
