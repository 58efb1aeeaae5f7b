"""Sweeps over a stream of any length, a block of rows at a time.

Neighbouring blocks share a row. Only those rows are kept, as checkpoints, so memory grows with
the square root of the length at worst.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.arrays import Floats, Integers, logarithm
from profilehmm.model.engine import combine
from profilehmm.model.engine.graph import Stream
from profilehmm.model.engine.network import SUM, Layout
from profilehmm.model.engine.sweep import GAVE_UP, sweep
from profilehmm.model.engine.trace import MERGED, trace

FORWARD, BACKWARD = 1, -1
BLOCK_CELLS = 1 << 17
KEPT_CELLS = 1 << 24  # cells of Backward rows that are kept, to save computing them twice
_LEAST_ROWS = 512


class OutOfRangeError(ArithmeticError):
    """Scaled probabilities might lose a path here, so logarithms are needed."""


class RowBlock(NamedTuple):
    number: int
    span: slice  # of the stream
    codes: Integers
    rows: Floats
    factors: Floats


class Sweeper:
    """Sweeps a stream in one direction. The rows of the last `kept` blocks stay valid."""

    def __init__(self, layout: Layout, stream: Stream, direction: int, kept: int = 1) -> None:
        self.layout, self.stream, self.direction = layout, stream, direction
        self.network = layout.forward if direction == FORWARD else layout.backward
        steps = len(stream) - 1
        self.size = min(block_rows(layout, steps), steps)
        self.count = -(-steps // self.size)
        self.kept = min(kept, self.count)
        self._pitch = self.size + (self.kept < self.count)  # if all are kept, they form one table
        self.table = simd.aligned((self.kept * self._pitch + 1, layout.width), np.float64)
        self.table[:, layout.emissions.shape[1] :] = layout.semiring.zero
        self._factors, self._totals = np.empty(self.size + 1), np.empty(len(stream.marks))
        self._checkpoints: dict[int, Floats] = {}
        self._held: dict[int, int] = {}  # which block each part of `table` holds

    def run(self) -> Iterator[RowBlock]:
        """Fill each block in turn, then set `totals_nats`. `factors` last until the next."""
        separators = np.full(2, self.layout.separator, np.int32)
        block = RowBlock(0, slice(0), separators, self.table[:2], self._factors)
        self._sweep(block, self.layout.zeros(self.layout.width), 0.0)
        scale, totals = 0.0, []
        for number in range(self.count)[:: self.direction]:
            self._checkpoints[number] = block.rows[-1 if self.direction == FORWARD else 0].copy()
            block = self._block(number)
            ended, scale = self._sweep(block, self._checkpoints[number], scale)
            totals.append(self._totals[:ended].copy())
            yield block
        self.totals_nats: Floats = np.concatenate(totals)[:: self.direction]

    def finish(self) -> "Sweeper":
        for _ in self.run():
            pass
        return self

    def rows(self, number: int) -> Floats:
        """The rows of a block that `run` has passed, swept again if they were not kept."""
        if self._held[number % self.kept] != number:
            self._sweep(self._block(number), self._checkpoints[number], 0.0)
        span = self.span(number)
        return self.table[number % self.kept * self._pitch :][: span.stop - span.start]

    def span(self, number: int) -> slice:
        return slice(number * self.size, min((number + 1) * self.size + 1, len(self.stream)))

    def _block(self, number: int) -> RowBlock:
        self._held[number % self.kept] = number
        codes = self.stream[self.span(number)]
        return RowBlock(
            number, self.span(number), codes, self.rows(number), self._factors[: len(codes)]
        )

    def _sweep(self, block: RowBlock, checkpoint: Floats, scale_nats: float) -> tuple[int, float]:
        block.rows[0 if self.direction == FORWARD else -1] = checkpoint
        model = (self.layout.semiring, self.layout.lanes, self.network, self.layout.emissions)
        ended, scale_nats = sweep(
            *model, block.codes, self.direction, block.rows, block.factors, scale_nats, self._totals
        )
        if ended == GAVE_UP:
            raise OutOfRangeError
        return ended, scale_nats


def block_rows(layout: Layout, steps: int = 0) -> int:
    return max(BLOCK_CELLS // layout.width, math.isqrt(steps), _LEAST_ROWS)


def totals(layout: Layout, stream: Stream, direction: int) -> Floats:
    """ln P of each sequence."""
    return Sweeper(layout, stream, direction).finish().totals_nats


def table(layout: Layout, stream: Stream, direction: int) -> Floats:
    """Every row of one sequence and its separators, in nats and by state."""
    rows, factors = np.empty((len(stream), layout.graph.size)), np.ones(len(stream))
    filled = slice(1, None) if direction == FORWARD else slice(-1)
    for block in Sweeper(layout, stream, direction).run():
        rows[block.span] = block.rows[:, layout.slots[:-1]]
        factors[block.span][filled] = block.factors[filled]
    if layout.semiring is SUM:
        rows = logarithm(rows)
        rows[1:-1] -= np.log(factors[1:-1][::direction]).cumsum()[::direction, None]
    return rows


def best_paths(layout: Layout, stream: Stream) -> tuple[Integers, Floats]:
    """The emitting slot at each position of the stream, and ln P of each sequence's path.

    Each block is traced back at once from a guess, its best last state, and corrected once the next
    block has been traced. Viterbi paths soon merge, so a later correction seldom has to recompute a
    block.
    """
    forward, emitting = Sweeper(layout, stream, FORWARD, kept=2), layout.emissions.shape[1]
    unknown = layout.graph.size
    path = np.full(len(stream), unknown, np.min_scalar_type(unknown))
    firsts = [0] * forward.count

    def trace_from(slot: int, number: int, codes: Integers) -> None:
        rows, part = forward.rows(number), path[forward.span(number)]
        first = trace(forward.network, layout.emissions, codes, rows, slot, part)
        firsts[number] = firsts[number] if first == MERGED else first

    earlier = None
    for block in forward.run():
        trace_from(int(block.rows[-1, :emitting].argmax()), block.number, block.codes)
        if earlier:
            trace_from(firsts[block.number], earlier.number, earlier.codes)
        earlier = block
    for number in reversed(range(forward.count - 1)):
        if path[forward.span(number).stop - 1] != firsts[number + 1]:
            trace_from(firsts[number + 1], number, stream[forward.span(number)])
    return path, forward.totals_nats


def posteriors(layout: Layout, stream: Stream) -> tuple[Floats, Floats]:
    """Stream positions × emitting slots, written over Backward's rows; and each ln P."""
    backward = Sweeper(layout, stream, BACKWARD, kept=len(stream)).finish()
    for block in Sweeper(layout, stream, FORWARD).run():
        backward_rows = backward.rows(block.number)
        _multiply(layout, block, backward_rows, backward_rows)
    return layout.plain(backward.table[: len(stream), : layout.emitting]), backward.totals_nats


def group_posteriors(layout: Layout, stream: Stream, groups: Floats) -> tuple[Floats, Floats]:
    """The product of `posteriors` and a slots × groups matrix, a block at a time."""
    backward, result = _backward(layout, stream), np.zeros((len(stream), groups.shape[1]))
    for block in Sweeper(layout, stream, FORWARD).run():
        backward_rows = backward.rows(block.number)
        _multiply(layout, block, backward_rows, backward_rows)
        result[block.span][1:] = layout.plain(backward_rows[1:, : layout.emitting]) @ groups
    return result, backward.totals_nats


def counts(layout: Layout, stream: Stream) -> tuple[Floats, Floats, Floats]:
    """Expected uses of each edge, and of each emission as codes × emitting slots; each ln P."""
    backward, network, product = _backward(layout, stream), layout.forward, layout.product
    steps, emitted = (
        layout.zeros(len(network.vector_weights)),
        layout.zeros(*layout.emissions.shape),
    )
    begins, ends = np.zeros((2, layout.width + 1))

    def uses(weights: Floats, rows: Floats, normalizers: Floats) -> Floats:
        return np.asarray(
            layout.plain(product(product(weights, rows), normalizers[:, None])).sum(0)
        )

    for block in Sweeper(layout, stream, FORWARD).run():
        forward_rows, backward_rows, normalizers = (
            block.rows,
            backward.rows(block.number),
            block.factors,
        )
        _multiply(layout, block, backward_rows, emitted, by_code=True)
        combine.count_steps(
            layout.semiring, layout.lanes, network, forward_rows, backward_rows, normalizers, steps
        )
        if len(marks := stream.separators(block.span)):
            first, last = marks[marks < len(forward_rows) - 1] + 1, marks[marks > 0]
            begins[:-1] += uses(network.begin[:-1], backward_rows[first], normalizers[first])
            ends[:-1] += uses(network.end[:-1], forward_rows[last - 1], normalizers[last])
            empty = first[block.codes[first] == layout.separator]
            begins[-1:] += uses(network.begin[-1:], layout.weigh(np.ones(1)), normalizers[empty])
    sources, targets = layout.slots[layout.graph.sources], layout.slots[layout.graph.targets]
    edges = np.where(sources < 0, begins[targets], ends[sources])
    inner = (sources >= 0) & (targets >= 0)
    places = layout.vector_entries(sources[inner], targets[inner])[2]
    edges[inner] = layout.plain(product(steps[places], network.vector_weights[places]))
    return edges, layout.plain(emitted[:-1, : layout.emitting]), backward.totals_nats


def _backward(layout: Layout, stream: Stream) -> Sweeper:
    kept = max(KEPT_CELLS // (block_rows(layout, len(stream)) * layout.width), 1)
    return Sweeper(layout, stream, BACKWARD, kept).finish()


def _multiply(
    layout: Layout, block: RowBlock, backward_rows: Floats, out: Floats, by_code: bool = False
) -> None:
    model = (layout.semiring, layout.lanes, layout.reciprocal_emissions)
    combine.posteriors(*model, block.codes, block.rows, backward_rows, block.factors, by_code, out)
