"""Markov chains as tables that score the bases of one strand, and the counts behind them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profilehmm.alphabet import DNA, Codes
from profilehmm.arrays import Floats, Integers
from profilehmm.model.chain import MarkovChain
from profilehmm.model.contexts import InContext, code_table
from profilehmm.model.symbols import Symbols

BASES = Symbols.of(DNA)
UNKNOWN = DNA.symbols.index("N")
MAX_ORDER = 5
MAX_SIGNAL_ORDER = 2

_LEAST = 1e-30  # so that a ratio of chains is always defined


class Window(NamedTuple):
    """How many bases a signal has before and after its junction."""

    before: int
    after: int
    loose: int = 0  # how many of the first positions hold motifs whose place varies

    @property
    def width(self) -> int:
        return self.before + self.after


# A start's junction follows its codon and a stop's precedes it, so that genes may overlap a little.
WINDOWS = {
    "start": Window(23, 3, loose=14),
    "stop": Window(0, 6),
    "donor": Window(3, 8),
    "acceptor": Window(30, 2, loose=22),
}


def padded(bases: Codes, start: int, stop: int) -> Codes:
    """A slice, with N wherever it lies outside the sequence."""
    result = np.full(stop - start, UNKNOWN, np.uint8)
    inside = bases[max(start, 0) : max(stop, 0)]
    result[max(-start, 0) :][: len(inside)] = inside
    return result


def contexts(bases: Codes, start: int = 0, stop: int | None = None) -> Integers:
    """For each base of a slice, the code of the base in its context of `MAX_ORDER` bases."""
    return InContext(bases, BASES, MAX_ORDER)[start:stop]


def code_count(order: int) -> int:
    """The number of codes of an order. A higher order's code, modulo this, is its code there."""
    return int((DNA.size + 1) ** order * len(BASES.names))


def log_table(chain: MarkovChain, order: int = MAX_ORDER) -> Floats:
    """The nats of each code."""
    table = code_table(chain.transitions.reshape(1, *[DNA.size] * (chain.order + 1)), BASES)
    return np.resize(np.log(np.maximum(table, _LEAST)), code_count(order))


def chain_of(counts: Floats, order: int = MAX_ORDER) -> MarkovChain:
    """An interpolated chain from counts by part × code. Codes with ambiguous bases are ignored."""
    words = counts.reshape(len(counts), -1, *[DNA.size + 1] * order, len(BASES.names)).sum(axis=1)
    return MarkovChain.interpolate(words[(..., *[slice(DNA.size)] * (order + 1))], BASES)
