"""The readers' loops over every byte. Import this where it is used, since it loads numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import Codes
from profilehmm.arrays import Indices, Lines
from profilehmm.sequences.formats.batch import Pieces

_IGNORED = 254
_LINE_END = ord("\n")
_IS_SPACE = np.array([chr(byte).isspace() and byte < 128 for byte in range(256)], np.uint8)


def translated(texts: Pieces, table: bytes, ignored: bytes) -> tuple[Codes, Indices]:
    """The texts' codes end to end, less the `ignored` bytes; and their offsets."""
    meanings = np.frombuffer(table, np.uint8).copy()
    meanings[list(ignored)] = _IGNORED
    codes = np.empty(texts.size, np.uint8)
    offsets = np.zeros(len(texts) + 1, np.int64)
    data = np.frombuffer(texts.buffer, np.uint8)
    _translate(data, texts.starts, texts.stops, meanings, codes, offsets)
    return codes[: offsets[-1]], offsets


def split_records(buffer: bytes, marks: Indices) -> tuple[Lines, Lines, Pieces, Indices]:
    """The FASTA records that start at these `>` marks: names, descriptions, texts and line counts.

    Only ASCII's white space separates a header's words. A text begins with its header's line end.
    """
    data, stops = np.frombuffer(buffer, np.uint8), np.append(marks[1:], len(buffer))
    ends, lines = np.empty_like(marks), np.empty_like(marks)
    _find_ends(data, marks, stops, ends, lines)
    fields = np.empty((2, (ends - marks).sum()), np.uint8)
    offsets = np.zeros((2, len(marks) + 1), np.int64)
    _split_headers(data, marks, ends, *fields, *offsets)
    names, descriptions = (
        Lines(field[: own[-1]].tobytes(), own) for field, own in zip(fields, offsets, strict=True)
    )
    return names, descriptions, Pieces(buffer, ends, stops), lines


@simd.kernel
def _translate(
    data: Codes, starts: Indices, stops: Indices, meanings: Codes, codes: Codes, offsets: Indices
) -> None:
    table, written, count = simd.scalars(meanings), simd.scalars(codes), 0
    for text in range(len(starts)):
        for at in range(starts[text], stops[text]):
            written[count] = code = table[simd.scalars(data)[at]]
            count += code != _IGNORED
        offsets[text + 1] = count


@simd.kernel
def _find_ends(data: Codes, marks: Indices, stops: Indices, ends: Indices, lines: Indices) -> None:
    """Where each header ends, and the number of line ends in its record."""
    for record in range(len(marks)):
        at, stop, count = marks[record], stops[record], 0
        while at < stop and simd.scalars(data)[at] != _LINE_END:
            at += 1
        for later in range(at, stop):
            count += simd.scalars(data)[later] == _LINE_END
        ends[record], lines[record] = at, count


@simd.kernel
def _split_headers(
    data: Codes,
    marks: Indices,
    ends: Indices,
    names: Codes,
    descriptions: Codes,
    name_offsets: Indices,
    description_offsets: Indices,
) -> None:
    text = simd.scalars(data)
    for record in range(len(marks)):
        end = ends[record]
        while _IS_SPACE[text[end - 1]]:  # ends at the `>` at the latest
            end -= 1
        name = _skip(text, marks[record] + 1, end, 1)
        gap = _skip(text, name, end, 0)
        _append(text, name, gap, names, name_offsets, record)
        _append(text, _skip(text, gap, end, 1), end, descriptions, description_offsets, record)


@simd.inlined
def _skip(text: simd.View, at: int, end: int, spaces: int) -> int:
    while at < end and _IS_SPACE[text[at]] == spaces:
        at += 1
    return at


@simd.inlined
def _append(
    text: simd.View, start: int, stop: int, buffer: NDArray[Any], offsets: Indices, row: int
) -> None:
    line = simd.scalars(buffer) + offsets[row]
    for at in range(stop - start):
        line[at] = text[start + at]
    line[stop - start], offsets[row + 1] = _LINE_END, offsets[row] + stop - start + 1
