"""Whether a profile's text says what its binary record says, in one pass that builds nothing."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.arrays import Floats
from profilehmm.profiles.formats.hmmer.binary import Tables
from profilehmm.profiles.formats.hmmer.header import ANNOTATIONS, VERSION_2
from profilehmm.profiles.formats.hmmer.record import Record
from profilehmm.profiles.profile import Probabilities

# More than rounding to five decimals of −ln p, and less than a change of the last one.
_TOLERANCE = 7e-6
_COMPOSITION = re.compile(rb"\s*COMPO\s")
_PADDED = 16
_PADDING = b"/" * _PADDED  # ends every loop, and leaves room to look ahead
_SPACE, _STAR, _POINT, _ZERO = b" *.0"
_TRANSITIONS = 7
_FINE = 1024
_MOST_TENS = 9
# exp(−cost / 100,000) is the product of an entry among the first `_FINE` and one among the rest.
_POWERS = np.exp(-1e-5 * np.append(np.arange(_FINE), np.arange(0, (_MOST_TENS + 1) * 1e6, _FINE)))
_NO_COLUMNS, _NO_NUMBERS = np.zeros(0, np.int32), np.zeros(0, np.float32)


def shared_fields(text: Record, binary: Record) -> dict[str, Any] | None:
    """The `Profile` fields that the text's table holds, or None if the binary table differs."""
    ours, theirs = text.header, binary.header
    if (ours.nodes, ours.alphabet) != (theirs.nodes, theirs.alphabet):
        return None
    if ours.version != VERSION_2 and (fields := _compared_in_place(text, binary)) is not None:
        return fields
    profile, tables = text.profile(), Tables(theirs, binary.table)
    for name in ("match_emissions", "insert_emissions", "transitions"):
        with np.errstate(all="ignore"):
            if not np.allclose(getattr(tables, name), getattr(profile, name), _TOLERANCE, 1e-37):
                return None
    names = ("composition", "columns", *ANNOTATIONS.values())
    fields = {name: getattr(profile, name) for name in names}
    if ours.version == VERSION_2:  # which hmmpress calibrated
        fields["calibration"] = theirs.fields["calibration"]
    return fields


def _compared_in_place(text: Record, binary: Record) -> dict[str, Any] | None:
    """As `shared_fields`, but also None for numbers that are not spelled as HMMER spells them."""
    header, known = text.header, binary.header.fields
    opening = _COMPOSITION.match(text.table)
    names = [ANNOTATIONS[tag] for tag in header.annotations if tag in header.filled]
    names += ["columns"] * ("MAP" in header.filled) + ["composition"] * bool(opening)
    if not known.keys() >= set(names):
        return None
    fields = {name: known[name] for name in names}
    marks = "".join(fields.get(ANNOTATIONS[tag], "\0" * header.nodes) for tag in header.annotations)
    agrees = _agrees(
        np.frombuffer(text.table + _PADDING, np.uint8, offset=opening.end() if opening else 0),
        np.frombuffer(binary.table, np.float32),
        header.alphabet.size,
        fields.get("composition", _NO_NUMBERS),
        fields.get("columns", _NO_COLUMNS),
        np.frombuffer(marks.encode(), np.uint8).reshape(-1, header.nodes),
        _POWERS,
    )
    return fields if agrees else None


@simd.kernel
def _agrees(
    padded: NDArray[np.uint8],
    table: Probabilities,
    residues: int,
    composition: Probabilities,
    columns: NDArray[np.int32],
    marks: NDArray[np.uint8],
    powers: Floats,
) -> bool:
    """`marks` is annotations × nodes, with 0 for any character. An unused array is empty."""
    text, numbers, factors = simd.scalars(padded), simd.scalars(table), simd.scalars(powers)
    nodes = marks.shape[1]
    inserts, transitions = nodes * residues, (2 * nodes + 1) * residues
    at = _after_costs(text, 0, simd.scalars(composition), 0, len(composition), factors)
    for node in range(nodes + 1):
        if node:
            at = _after_integer(text, at, node)
            at = _after_costs(text, at, numbers, (node - 1) * residues, residues, factors)
            if len(columns):
                at = _after_integer(text, at, columns[node - 1])
            else:
                at = _after_character(text, at, 0)
            for row in range(len(marks)):
                at = _after_character(text, at, marks[row, node - 1])
        at = _after_costs(text, at, numbers, inserts + node * residues, residues, factors)
        first = transitions + node * _TRANSITIONS
        at = _after_costs(text, at, numbers, first, _TRANSITIONS, factors)
    return at >= 0 and _word_start(text, at) == len(padded) - _PADDED


# Each of these returns the place after the words that it expects, or −1, which it also passes on.


@simd.subroutine
def _after_costs(
    text: simd.View, at: int, numbers: simd.View, first: int, count: int, powers: simd.View
) -> int:
    """Words such as `2.68618`, `12.00000` or `*`, which are −ln of these numbers."""
    if at < 0:
        return at
    for index in range(first, first + count):
        at, expected = _word_start(text, at), 0.0
        if text[at] == _STAR:
            at += 1
        else:
            cost = np.int64(0)
            if simd.rarely(text[at + 1] != _POINT):
                cost, at = np.int64(text[at]) - _ZERO, at + 1
                if not 0 <= cost <= _MOST_TENS or text[at + 1] != _POINT:
                    return -1
            outside = np.int64(0)
            for place in (0, 2, 3, 4, 5, 6):
                digit = np.int64(text[at + place]) - _ZERO
                cost, outside = 10 * cost + digit, outside | digit | (9 - digit)
            if outside < 0:
                return -1
            at, expected = at + 7, powers[cost % _FINE] * powers[_FINE + cost // _FINE]
        if text[at] > _SPACE or not abs(numbers[index] - expected) <= _TOLERANCE * expected:
            return -1
    return at


@simd.subroutine
def _after_integer(text: simd.View, at: int, expected: int) -> int:
    if at < 0:
        return at
    start = at = _word_start(text, at)
    value = np.int64(0)
    while _ZERO <= text[at] <= _ZERO + 9 and at < start + 7:
        value, at = 10 * value + np.int64(text[at]) - _ZERO, at + 1
    return at if at > start and text[at] <= _SPACE and value == expected else -1


@simd.subroutine
def _after_character(text: simd.View, at: int, expected: int) -> int:
    if at < 0:
        return at
    at = _word_start(text, at)
    return at + 1 if text[at + 1] <= _SPACE and (not expected or text[at] == expected) else -1


@simd.inlined
def _word_start(text: simd.View, at: int) -> int:
    while text[at] <= _SPACE:
        at += 1
    return at
