"""Sweeps over a stream of any length, a block of rows at a time.

Neighbouring blocks share a row. Only those rows are kept, as checkpoints, so memory grows with
the square root of the length at worst.
"""

import math
from collections.abc import Iterator

import numpy as np

from profilehmm import simd
from profilehmm.hmm.combine import count_steps, posteriors
from profilehmm.hmm.graph import Floats, Integers, Stream, logarithm
from profilehmm.hmm.network import SUM, Layout
from profilehmm.hmm.sweep import GAVE_UP, sweep
from profilehmm.hmm.trace import trace

FORWARD, BACKWARD = 1, -1
BLOCK_CELLS = 1 << 17
_LEAST_ROWS = 512


class OutOfRangeError(ArithmeticError):
    """Scaled probabilities might lose a path here, so logarithms are needed."""


class Sweeper:
    """Room for one block of a stream's rows, and the totals met so far in one direction."""

    def __init__(self, layout: Layout, stream: Stream, direction: int, whole: bool = False) -> None:
        self.layout, self.stream, self.direction = layout, stream, direction
        self.network = layout.forward if direction == FORWARD else layout.backward
        steps = len(stream) - 1
        size = steps if whole else max(block_rows(layout), math.isqrt(steps))
        self.blocks = [slice(at, min(at + size, steps) + 1) for at in range(0, steps, size)]
        self._rows = simd.aligned((min(size, steps) + 1, layout.width), np.float64)
        self._rows[:, layout.emissions.shape[1] :] = layout.semiring.zero
        self._factors = np.empty(len(self._rows))
        self._totals = np.empty(len(stream.marks))

    def run(self) -> Iterator[tuple[slice, Floats]]:
        """Fill each block in turn, giving it with its checkpoint. Sets `totals_nats`."""
        separators = np.full(2, self.layout.separator, np.int32)
        self._sweep(separators, self.layout.zeros(self.layout.width), 0.0)
        scale, totals = 0.0, []
        for block in self.blocks[:: self.direction]:
            checkpoint = self.rows[-1 if self.direction == FORWARD else 0].copy()
            ended, scale = self.fill(block, checkpoint, scale)
            totals.append(self._totals[:ended].copy())
            yield block, checkpoint
        self.totals_nats: Floats = np.concatenate(totals)[:: self.direction]

    def fill(self, block: slice, checkpoint: Floats, scale_nats: float = 0.0) -> tuple[int, float]:
        """Set `codes`, `rows` and `factors` to a block's."""
        return self._sweep(self.stream[block], checkpoint, scale_nats)

    def _sweep(self, codes: Integers, checkpoint: Floats, scale_nats: float) -> tuple[int, float]:
        self.codes, self.rows = codes, self._rows[: len(codes)]
        self.factors = self._factors[: len(codes)]
        self.rows[0 if self.direction == FORWARD else -1] = checkpoint
        model = (self.layout.semiring, self.layout.lanes, self.network, self.layout.emissions)
        ended, scale_nats = sweep(
            *model, codes, self.direction, self.rows, self.factors, scale_nats, self._totals
        )
        if ended == GAVE_UP:
            raise OutOfRangeError
        return ended, scale_nats


def block_rows(layout: Layout) -> int:
    return max(BLOCK_CELLS // layout.width, _LEAST_ROWS)


def totals(layout: Layout, stream: Stream, direction: int) -> Floats:
    """ln P of each sequence."""
    sweeper = Sweeper(layout, stream, direction)
    for _ in sweeper.run():
        pass
    return sweeper.totals_nats


def table(layout: Layout, stream: Stream, direction: int) -> Floats:
    """Every row of one sequence and its separators, in nats and by state."""
    sweeper = Sweeper(layout, stream, direction, whole=True)
    list(sweeper.run())
    rows = sweeper.rows[:, layout.slots[:-1]]
    if layout.semiring is SUM:
        rows = logarithm(rows)
        rows[1:-1] -= np.log(sweeper.factors[1:-1][::direction]).cumsum()[::direction, None]
    return rows


def best_paths(layout: Layout, stream: Stream) -> tuple[Integers, Floats]:
    """The emitting slot at each position of the stream, and ln P of each sequence's path.

    Each block is traced at once from its best last state. Paths soon merge, so that guess is
    mostly right, and only the other blocks are swept a second time.
    """
    forward, emitting = Sweeper(layout, stream, FORWARD), layout.emissions.shape[1]
    path = np.zeros(len(stream), np.min_scalar_type(layout.graph.size))

    def trace_from(slot: int, block: slice) -> int:
        rows = (forward.codes, forward.rows)
        return trace(forward.network, emitting, layout.separator, *rows, slot, path[block])

    guesses = [
        (block, checkpoint, trace_from(int(forward.rows[-1, :emitting].argmax()), block))
        for block, checkpoint in forward.run()
    ]
    slot = int(path[-1])
    for block, checkpoint, first in reversed(guesses):
        if path[block.stop - 1] != slot:
            forward.fill(block, checkpoint)
            first = trace_from(slot, block)
        slot = first
    return path, forward.totals_nats


class BothWays:
    """The Forward and Backward rows of each block, from the first block to the last."""

    def __init__(self, layout: Layout, stream: Stream) -> None:
        self.layout = layout
        self.forward, self.backward = (Sweeper(layout, stream, way) for way in (FORWARD, BACKWARD))
        self._checkpoints = [checkpoint for _, checkpoint in self.backward.run()][::-1]
        self.totals_nats = self.backward.totals_nats

    def posteriors(self, states: int) -> Iterator[tuple[slice, Floats]]:
        """Stream positions, and their posteriors in the first slots, valid until the next."""
        room = np.zeros(self.forward.blocks[0].stop * states + self.layout.width)
        for block in self._blocks():
            self._combine(False, states, room)
            rows = room[: (block.stop - block.start - 1) * states].reshape(-1, states)
            yield slice(block.start + 1, block.stop), self.layout.plain(rows)

    def counts(self) -> tuple[Floats, Floats]:
        """Expected uses of each edge, and of each emission as codes × emitting slots."""
        layout, network = self.layout, self.layout.forward
        steps, emitted = (
            layout.zeros(len(network.tile_weights)),
            layout.zeros(*layout.emissions.shape),
        )
        begins, ends = np.zeros((2, layout.width + 1))
        for _ in self._blocks():
            self._combine(True, emitted.shape[1], emitted.ravel())
            ahead, behind, shares = self.forward.rows, self.backward.rows, self.forward.factors
            count_steps(layout.semiring, layout.lanes, network, ahead, behind, shares, steps)
            apart = self.forward.codes == layout.separator
            first, last = np.flatnonzero(apart[:-1]) + 1, np.flatnonzero(apart[1:]) + 1
            begins[:-1] += self._uses(network.begin[:-1], behind[first], shares[first])
            ends[:-1] += self._uses(network.end[:-1], ahead[last - 1], shares[last])
            empty = first[apart[first]]
            begins[-1:] += self._uses(network.begin[-1:], layout.weigh(np.ones(1)), shares[empty])
        sources, targets = layout.slots[layout.graph.sources], layout.slots[layout.graph.targets]
        edges = np.where(sources < 0, begins[targets], ends[sources])
        inner = (sources >= 0) & (targets >= 0)
        places = layout.tiling(sources[inner], targets[inner])[2]
        edges[inner] = layout.plain(layout.product(steps[places], network.tile_weights[places]))
        return edges, layout.plain(emitted[:-1])

    def _blocks(self) -> Iterator[slice]:
        for (block, _), checkpoint in zip(self.forward.run(), self._checkpoints, strict=True):
            if block.start:  # Backward finished on the first block
                self.backward.fill(block, checkpoint)
            yield block

    def _combine(self, by_code: bool, stride: int, out: Floats) -> None:
        layout, forward = self.layout, self.forward
        rows = (forward.codes, forward.rows, self.backward.rows, forward.factors)
        model = (layout.semiring, layout.lanes, layout.reciprocal_emissions)
        posteriors(*model, *rows, by_code, stride, out)

    def _uses(self, weights: Floats, rows: Floats, shares: Floats) -> Floats:
        product = self.layout.product
        return np.asarray(
            self.layout.plain(product(product(weights, rows), shares[:, None])).sum(0)
        )
