"""The table of a profile's numbers, each −ln p, read whole by array operations."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices
from profilehmm.profiles.formats.hmmer.header import ANNOTATIONS, Header, LineError
from profilehmm.profiles.profile import DM, IM, MOST_SUM, Probabilities, Profile

_TRANSITIONS = 7
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_ROUNDING = 2e-3

_DIGIT_VALUES = b"\0" * 33 + b"\xff" * 15 + bytes(range(10)) + b"\xff" * 198  # white space is 0
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)


def parse_body(header: Header, text: bytes) -> Profile:
    """The profile whose numbers are `text`, laid out with any white space."""
    if b"#" in text:
        text = _COMMENT.sub(b"", text)
    has_composition = bool(re.match(rb"\s*COMPO\s", text))
    try:
        return Profile(**header.fields, **_tables(header, _Words(text), has_composition))
    except ValueError as error:
        _find_fault(header, text, has_composition)
        raise LineError(0, str(error)) from None


def _tables(header: Header, words: _Words, has_composition: bool) -> dict[str, Any]:
    nodes, residues = header.nodes, header.alphabet.size
    # A node is its number, match emissions, MAP, annotations, insert emissions and transitions.
    state_words = residues + _TRANSITIONS
    node_words = 2 + residues + len(header.annotations) + state_words
    first_node = has_composition * (1 + residues) + state_words
    if len(words) != first_node + nodes * node_words:
        raise ValueError("the table has too few or too many numbers")
    starts = np.arange(first_node, len(words), node_words)
    has_map = "MAP" in header.filled
    numbers = words.integers(np.concatenate([starts, starts + (1 + residues)][: 1 + has_map]))
    if (numbers[:nodes] != np.arange(1, nodes + 1)).any():
        raise ValueError("the nodes are out of order")

    states = words.probabilities(first_node - state_words, node_words, (nodes + 1, state_words))
    tables: dict[str, Any] = {
        "match_emissions": words.probabilities(first_node + 1, node_words, (nodes, residues)),
        "insert_emissions": states[:, :residues],
        "transitions": states[:, residues:],
    }
    if has_composition:
        tables["composition"] = words.probabilities(1, 0, (1, residues))[0]
    if has_map:
        tables["columns"] = numbers[nodes:]
    for place, tag in enumerate(header.annotations, 2 + residues):
        if tag in header.filled:
            tables[ANNOTATIONS[tag]] = words.characters(starts + place)
    return tables


class _Words:
    """The words of a text, each held as a 64-bit number: the eight bytes that end with it."""

    def __init__(self, text: bytes) -> None:
        self._text = b"".join([b" " * 8, text, b" "])
        printed = np.frombuffer(self._text, np.uint8) > ord(" ")
        self._ends = np.flatnonzero(printed[7:-1] > printed[8:])  # in `text`, past each word
        octets = np.ndarray(len(text) + 1, "V8", self._text, strides=(1,))  # overlapping
        self._octets = octets[self._ends].view("<u8")
        self._costs = _usual_numbers(self._octets)

    def __len__(self) -> int:
        return len(self._ends)

    def characters(self, indices: Indices) -> str:
        return self._octets[indices].tobytes()[7::8].decode("ascii")

    def integers(self, indices: Indices) -> NDArray[np.int32]:
        widths = self._ends[indices] - self._ends[indices - 1]
        digits = self._octets[indices].tobytes().translate(_DIGIT_VALUES)
        own = np.frombuffer(digits, "<u8") & _LAST_BYTES.take(widths, mode="clip")
        if (own & 0xF0F0F0F0F0F0F0FF).any():
            raise ValueError("a node or column number is no whole number below ten million")
        return _decimal(own).astype(np.int32)

    def probabilities(self, first: int, step: int, shape: tuple[int, int]) -> Probabilities:
        """A table whose rows are runs of words, which begin `step` words apart."""
        costs = np.ndarray(shape, np.float32, self._costs, 4 * first, (4 * step, 4)).flatten()
        for cell in np.flatnonzero(costs < 0).tolist():
            row, column = divmod(cell, shape[1])
            costs[cell] = _cost(self._spelling(first + row * step + column))
        # NumPy's single-precision exp is often one bit off HMMER's, and so off a pressed file.
        return np.asarray(np.exp(-costs, dtype=float), np.float32).reshape(shape)

    def _spelling(self, index: int) -> bytes:
        return self._text[self._ends[index - 1] + 8 if index else 0 : self._ends[index] + 8]


def _usual_numbers(octets: NDArray[np.uint64]) -> NDArray[np.float32]:
    """The values of words like ` 2.68618`, as nearly all are, and −1 for the others."""
    digits: NDArray[Any] = octets ^ int.from_bytes(b" 0.00000", "little")
    # Adding 6 carries out of the low half of a byte that is above 9.
    unusual = (digits | (digits + 0x0606060606000600)) & 0xF0F0F0F0F0FFF0FF != 0
    digits += (digits & 0xFF00) * 0xFF  # move the units into the point's place
    values = _decimal(digits).astype(np.int32).astype(np.float32) / 1e5
    np.putmask(values, unusual, -1)
    return values


def _decimal(digits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Turn eight digits, a byte each, into their number: first pairs, then fours, then all."""
    for lanes, bits, scale in ("<u2", 8, 10), ("<u4", 16, 100), ("<u8", 32, 10_000):
        halves = digits.view(lanes)
        halves *= scale << bits | 1
        halves >>= bits
    return digits


def _cost(word: bytes) -> float:
    if word.strip() == b"*":
        return math.inf
    cost = float(word)
    if not cost >= -_ROUNDING:
        raise ValueError("a probability is above 1")
    return min(cost, 1e4)  # within float32, and as good as impossible


class _Line(NamedTuple):
    """What one line should hold."""

    what: str
    label: bytes  # its first word, if that is no number of the table
    groups: list[int]  # the number of probabilities of each state
    trailing: int = 0


def _expected_lines(header: Header, has_composition: bool) -> Iterator[_Line]:
    emissions, transitions = [header.alphabet.size], [IM, DM - IM, _TRANSITIONS - DM]
    if has_composition:
        yield _Line("mean emissions", b"COMPO", emissions)
    for node in range(header.nodes + 1):
        if node:
            trailing = 1 + len(header.annotations)
            yield _Line(f"match emissions of node {node}", b"%d" % node, emissions, trailing)
        yield _Line(f"insert emissions of node {node}", b"", emissions)
        yield _Line(f"transitions of node {node}", b"", transitions)


def _find_fault(header: Header, text: bytes, has_composition: bool) -> None:
    """Go through a table that was refused, line by line, and raise at the first that is wrong."""
    end = text.count(b"\n")
    lines = ((n, line.split()) for n, line in enumerate(text.split(b"\n")) if line.strip())
    for expected, line in zip_longest(_expected_lines(header, has_composition), lines):
        if line is None:
            raise LineError(end, f"LENG is {header.nodes}, but the {expected.what} are missing")
        if expected is None:
            raise LineError(line[0], f"expected // after the {header.nodes} nodes that LENG gives")
        if fault := _fault(expected, line[1], "MAP" in header.filled):
            raise LineError(line[0], f"the {expected.what} {fault}")


def _fault(expected: _Line, words: list[bytes], has_map: bool) -> str:
    if expected.label and words.pop(0) != expected.label:
        return f"should be here, after {expected.label.decode()!r}"
    if len(words) != (count := sum(expected.groups) + expected.trailing):
        return f"have {len(words)} fields instead of {count}"
    for size in expected.groups:
        total = 0.0
        for word in words[:size]:
            try:
                total += math.exp(-_cost(word))
            except ValueError:
                return f"hold {word[:20].decode(errors='replace')!r}, which is no −ln(probability)"
        if not 0 < total <= MOST_SUM and expected.label != b"COMPO":
            return f"are not probabilities that sum to 1, but to {total:.4g}"
        del words[:size]
    if words and has_map and not (words[0].isdigit() and len(words[0]) < 8):
        return "are not followed by an alignment column, though MAP is yes"
    return "" if b"".join(words).isascii() else "are followed by an annotation that is not ASCII"
