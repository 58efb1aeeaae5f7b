"""FASTA, read a chunk at a time: NumPy finds the records, and Python only slices them out."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

import numpy as np

from profilehmm.errors import InputWarning
from profilehmm.io import limits
from profilehmm.io.batch import Batch, fault

_MAX_CHUNK, _PIECE = 1 << 22, 1 << 24
_SPACE_BEFORE_HEADER = " \t\xa0\ufeff\x00"  # between joined files: byte order marks, or NULs


def read_fasta(
    stream: TextIO, origin: str, line: int, size: int, in_pieces: bool = False
) -> Iterator[Batch]:
    """Batches of about `size` bytes, from a stream whose next line, `line`, is a header.

    Each text begins with its header's line end. A record longer than `size` comes alone and,
    if it is longer than any protein, may come `in_pieces`.
    """
    # The last record of a chunk stays open, since the next chunk may continue it.
    open_header: list[bytes] = []
    open_line: list[int] = []
    open_text = io.BytesIO()
    for chunk in _chunks(stream, full := min(size, _MAX_CHUNK)):
        first_line, (starts, ends, lines, line) = line, _find_headers(chunk, origin, line)
        if in_pieces and open_text.tell() > _PIECE and not starts and not chunk.isspace():
            piece = _batch(origin, open_header, [open_text.getvalue()], open_line)
            open_line, open_text = [first_line - 1], io.BytesIO()
            open_text.write(b"\n")
            yield replace(piece, unfinished=True)
            del piece
        open_text.write(chunk[: starts[0] if starts else None])
        if open_text.tell() > limits.RECORD_BYTES:
            raise fault(origin, open_line[0], "the record is over the limit of 4 GB; split it")
        if not starts:
            continue
        headers = [chunk[start + 1 : end] for start, end in zip(starts, ends, strict=True)]
        texts = [chunk[end:start] for end, start in zip(ends, [*starts[1:], None], strict=True)]
        if open_header and open_text.tell() > size:
            yield _batch(origin, open_header, [open_text.getvalue()], open_line)
        elif open_header:
            headers, lines = open_header + headers, open_line + lines
            texts.insert(0, open_text.getvalue())
        open_header, open_line, open_text = [], [], io.BytesIO()
        if len(chunk) >= full:  # else the file ends here
            open_header, open_line = [headers.pop()], [lines.pop()]
            open_text.write(texts.pop())
        if headers:
            yield _batch(origin, headers, texts, lines)
    if open_header:
        yield _batch(origin, open_header, [open_text.getvalue()], open_line)


def _chunks(stream: TextIO, size: int) -> Iterator[bytes]:
    """A chunk ends with a line, unless that is a very long line of residues."""
    while text := stream.read(size):
        if not text.endswith("\n"):
            text += stream.readline(1 << 16)
        if ">" in text[text.rfind("\n") + 1 :]:
            text += stream.readline().removesuffix("\n") + "\n"
        yield text.encode()


def _find_headers(
    chunk: bytes, origin: str, line: int
) -> tuple[list[int], list[int], list[int], int]:
    """Each header's start, end and line number; and the number of the line after the chunk."""
    data = np.frombuffer(chunk, np.uint8)
    breaks = np.flatnonzero(data == ord("\n"))
    marks = np.flatnonzero(data == ord(">"))
    rows = breaks.searchsorted(marks)
    firsts = np.diff(rows, prepend=-1) > 0
    marks, rows = marks[firsts], rows[firsts]
    line_starts = np.append(0, breaks + 1)[rows]
    is_header = marks == line_starts
    for index in np.flatnonzero(~is_header):
        before = chunk[line_starts[index] : marks[index]].decode().strip(_SPACE_BEFORE_HEADER)
        is_header[index] = not before.startswith(("#", ";"))
        if before and is_header[index]:
            message = f"{origin}, line {line + rows[index]}: '>' after residues starts a new record"
            warnings.warn(f"{message}, as when files are joined", InputWarning, stacklevel=2)
    marks, rows = marks[is_header], rows[is_header]
    return marks.tolist(), breaks[rows].tolist(), (line + rows).tolist(), line + len(breaks)


def _batch(origin: str, headers: list[bytes], texts: list[bytes], lines: list[int]) -> Batch:
    joined = b"\n".join(headers).decode()
    if " " not in joined and joined and "\n".join(names := joined.split()) == joined:
        return Batch(origin, names, [""] * len(names), texts, lines)  # as in most alignments
    words = [header.split(None, 1) for header in joined.split("\n")]
    if not all(words):
        words = [parts or [f"line{line}"] for parts, line in zip(words, lines, strict=True)]
    names = [parts[0] for parts in words]
    descriptions = [parts[1].rstrip() if len(parts) == 2 else "" for parts in words]
    return Batch(origin, names, descriptions, texts, lines)
