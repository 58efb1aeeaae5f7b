"""A model as the kernels read it.

A *row* holds a value for each state, in *slots*: the emitting states, padding, then the silent
ones. Slots are grouped in *tiles*, each one vector, and each tile lists only the slots that
have an edge into it. So a dense model runs at full vector width, and a sparse one costs at most
a register an edge.
"""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.arrays import Floats, Integers, logarithm
from profilehmm.model.engine.graph import Graph

COMPACT = 8  # a row of up to this many slots can stay in registers, as one tile that lists all
_LEAP_CODES = 1 << 13
_REGISTER = simd.lanes_of(np.float64)
SUM = simd.SUM._replace(zero=np.float64(0), one=np.float64(1))
BEST = simd.BEST._replace(zero=np.float64(-np.inf), one=np.float64(0))
LOG_SUM = simd.LOG_SUM

Lanes = tuple[int, ...]  # its length, the slots in a tile, is a constant to the compiler


class Network(NamedTuple):
    tile_starts: Integers  # each tile's range of entries, of even length
    tile_sources: Integers  # each entry's slot
    tile_weights: Floats  # entries × the slots of a tile
    edge_starts: Integers  # the same edges one by one: each slot's range of those into it
    edge_sources: Integers
    edge_weights: Floats
    loops: Floats  # by slot, the edge to itself
    silent: Integers  # slots, in the order in which to fill them
    begin: Floats  # by slot
    end: Floats
    empty: float  # straight from begin to end
    leaps: Floats  # codes × slots × slots: two steps, with that code between them; if compact


class Layout:
    """Which slot each state has, and the tables of one semiring in that order."""

    def __init__(self, graph: Graph, emissions: Floats, semiring: simd.Semiring) -> None:
        self.graph, self.semiring = graph.ended(), semiring
        emitting = graph.emitting
        self.tile = _best_tile(graph)
        self.lanes: Lanes = (0,) * self.tile
        first_silent = _round_up(len(emitting), self.tile)
        self.width = first_silent + _round_up(len(graph.silent), self.tile)
        self.compact = self.width == self.tile <= COMPACT and len(emissions) <= _LEAP_CODES
        self.slots = np.full(graph.size + 1, -1)
        self.slots[emitting] = np.arange(len(emitting))
        self.slots[graph.silent] = first_silent + np.arange(len(graph.silent))
        self.emitting, self.separator = len(emitting), len(emissions)
        self.emissions = self.zeros(len(emissions) + 1, first_silent)
        self.emissions[:-1, : len(emitting)] = self.weigh(emissions[:, emitting])

    @cached_property
    def forward(self) -> Network:
        return self._network(self.graph)

    @cached_property
    def backward(self) -> Network:
        return self._network(self.graph.reversed())

    @cached_property
    def reciprocal_emissions(self) -> Floats:
        """What undoes each emission, or zero where that is zero."""
        result, possible = self.zeros(*self.emissions.shape), self.emissions != self.semiring.zero
        values = self.emissions[possible]
        result[possible] = 1 / values if self.semiring is SUM else -values
        return result

    def by_position(self, codes: Integers, bonuses: Floats) -> "Layout":
        """For one sequence, each position being a code; adds positions × emitting slots to it."""
        layout = copy.copy(self)
        layout.forward = self.forward._replace(leaps=self.zeros(0))
        layout.separator = len(codes)
        layout.emissions = simd.aligned((len(codes) + 1, self.emissions.shape[1]), np.float64)
        self.emissions.take(np.append(codes, self.separator), 0, layout.emissions, "clip")
        layout.emissions[:-1, : self.emitting] += bonuses
        return layout

    def zeros(self, *shape: int) -> Floats:
        result = simd.aligned(shape, np.float64)
        result[...] = self.semiring.zero
        return result

    def weigh(self, probabilities: Floats) -> Floats:
        """Probabilities as the semiring's weights."""
        return probabilities if self.semiring is SUM else logarithm(probabilities)

    def product(self, left: Floats, right: Floats) -> Floats:
        return left * right if self.semiring is SUM else left + right

    def plain(self, weights: Floats) -> Floats:
        """The semiring's weights as probabilities."""
        return weights if self.semiring is SUM else np.exp(weights)

    def tiling(self, sources: Integers, targets: Integers) -> tuple[Integers, Integers, Integers]:
        """For edges between slots: the tiles' starts and sources, and where each edge lies."""
        if self.compact:
            return np.array([0, self.tile]), np.arange(self.tile), sources * self.tile + targets
        pairs, entries = np.unique(targets // self.tile * self.width + sources, return_inverse=True)
        tiles = pairs // self.width
        sizes = np.bincount(tiles, minlength=self.width // self.tile)
        places = np.arange(len(pairs)) + _starts(sizes % 2)[tiles]
        starts = _starts(sizes + sizes % 2)
        tile_sources = np.zeros(starts[-1], np.int64)
        tile_sources[places] = pairs % self.width
        return starts, tile_sources, places[entries] * self.tile + targets % self.tile

    def _leaps(self, tile_weights: Floats) -> Floats:
        add = (
            np.add
            if self.semiring is SUM
            else np.maximum
            if self.semiring is BEST
            else np.logaddexp
        )
        steps = tile_weights.reshape(self.tile, self.tile)
        result = self.zeros(len(self.emissions), self.tile, self.tile)
        for via, emitted in enumerate(self.emissions.T):
            both = self.product(steps[:, via, None], steps[via])
            add(result, self.product(emitted[:, None, None], both), out=result)
        return result.ravel()

    def _network(self, graph: Graph) -> Network:
        sources, targets = self.slots[graph.sources], self.slots[graph.targets]
        weights = self.weigh(graph.probabilities)
        begin, end, loops = self.zeros(3, self.width + 1)  # the extra slot is −1, the begin and end
        begin[targets[sources < 0]] = weights[sources < 0]
        end[sources[targets < 0]] = weights[targets < 0]
        loops[sources[sources == targets]] = weights[sources == targets]
        inner = (sources >= 0) & (targets >= 0)
        sources, targets, weights = sources[inner], targets[inner], weights[inner]
        tile_starts, tile_sources, places = self.tiling(sources, targets)
        tile_weights = self.zeros(len(tile_sources) * self.tile)
        tile_weights[places] = weights
        by_target = np.argsort(targets, kind="stable")
        return Network(
            tile_starts,
            tile_sources,
            tile_weights,
            _starts(np.bincount(targets, minlength=self.width)),
            sources[by_target],
            weights[by_target],
            loops,
            self.slots[graph.silent],
            begin,
            end,
            float(begin[-1]),
            self._leaps(tile_weights) if self.compact else self.zeros(0),
        )


def _best_tile(graph: Graph) -> int:
    """Wide tiles keep the processor's pipelines full, but waste work on zeros and padding."""
    emitting = graph.size - len(graph.silent)
    if graph.size <= COMPACT:
        return max(2, 1 << (emitting - 1).bit_length())
    if len(graph.sources) < emitting**2 / 4:
        return _REGISTER
    tiles = (_REGISTER, 2 * _REGISTER, 4 * _REGISTER)
    return min(tiles, key=lambda tile: -(-emitting // tile) * (tile / _REGISTER + 1.5))


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


def _starts(sizes: Integers) -> Integers:
    return np.append(0, np.cumsum(sizes))
