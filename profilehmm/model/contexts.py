"""Emissions that depend on the symbols before.

A context of `order` symbols is a number in base `size + 1`, whose top digit means "unknown":
before the sequence, or ambiguous. An unknown symbol's emissions are the mean over all letters.
The engine's code for a position is its context × the number of symbols + its symbol.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.model.symbols import Symbols

MAX_CONTEXTS = 1 << 22


def check_order(symbols: Symbols, order: int) -> None:
    if not (isinstance(order, int) and 0 <= order <= 22):
        raise InputError(f"the order is {order!r}: give a small whole number")
    if (symbols.size + 1) ** order > MAX_CONTEXTS:
        raise InputError(f"order {order} has over {MAX_CONTEXTS:,} contexts: lower it")


def context_names(symbols: Symbols, order: int) -> tuple[str, ...]:
    """Every word of `order` letters, as text, in the order of a table's rows."""
    gap = "" if all(len(name) == 1 for name in symbols.names) else " "
    return tuple(gap.join(word) for word in product(symbols.letters, repeat=order))


def with_unknowns(emissions: Floats) -> Floats:
    """States × letters ... × letters, with an "unknown" added to each axis of the context."""
    for axis in range(1, emissions.ndim - 1):
        emissions = np.concatenate([emissions, emissions.mean(axis, keepdims=True)], axis)
    return emissions


def code_table(emissions: Floats, symbols: Symbols) -> Floats:
    """Emission probabilities as the engine reads them: codes × states."""
    return symbols.spread(with_unknowns(emissions)).reshape(len(emissions), -1).T


def letter_counts(code_counts: Floats, emissions: Floats, symbols: Symbols) -> Floats:
    """Counts by code, each shared among the emissions that could have made it."""
    emissions = np.maximum(emissions, 1e-200 * (emissions > 0))  # keeps the division finite
    table = code_table(emissions, symbols)
    shares = np.divide(code_counts, table, out=np.zeros(table.shape), where=table > 0)
    order, size = emissions.ndim - 2, symbols.size
    shares = symbols.gather(shares.T.reshape(len(emissions), *[size + 1] * order, -1))
    for axis in range(1, order + 1):
        known, unknown = np.split(shares, [size], axis)
        shares = known + unknown / size
    return np.asarray(shares * emissions)


@dataclass(frozen=True)
class InContext:
    """A sequence's codes, made a slice at a time, so that a chromosome's are never all held."""

    sequence: Integers
    symbols: Symbols
    order: int

    def __len__(self) -> int:
        return len(self.sequence)

    def __array__(self, *_: object, **__: object) -> Integers:
        return self[:]

    def __getitem__(self, part: slice) -> Integers:
        start, stop, _ = part.indices(len(self))
        unknown, length = self.symbols.size, max(stop - start, 0)
        digits = np.full(length + self.order, unknown, np.int32)
        known = self.sequence[max(start - self.order, 0) : start + length]
        digits[len(digits) - len(known) :] = known
        codes, before = digits[self.order :].copy(), np.minimum(digits, unknown)
        for age in range(self.order):
            place = len(self.symbols.names) * (unknown + 1) ** age
            codes += before[self.order - 1 - age :][:length] * place
        return codes
