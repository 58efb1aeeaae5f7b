"""HMMER's files to profiles. Only headers are decoded: the tables, most of a file, stay bytes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from profilehmm.errors import InputError, fault
from profilehmm.io.recognising import FIRST_WORD, HMMER_BINARY, holds_profiles
from profilehmm.io.streams import PathLike, label, open_bytes, open_text
from profilehmm.io.streams.compression import decompressor
from profilehmm.io.streams.reading import Member, peek
from profilehmm.profiles.formats.hmmer.body import parse_body
from profilehmm.profiles.formats.hmmer.header import VERSION_2, VERSIONS, Header, LineError
from profilehmm.profiles.formats.hmmer.record import Record
from profilehmm.profiles.profile import Profile

PROFILES_SUFFIX = ".h3m"  # what hmmpress adds to a library's name, for its binary profiles
PRESSED_SUFFIXES = (PROFILES_SUFFIX, ".h3f", ".h3p", ".h3i")

_BLOCK = 1 << 19
_LONGEST_RECORD = 1 << 27  # bytes: well above a profile of the most nodes allowed

_TABLE_HEADING = re.compile(rb"\n[ \t]*HMM[ \t].*\n\s*m->m.*\n")


def is_on_disk(path: PathLike) -> bool:
    """Whether this is a file of its own: no pipe, folder or member of an archive."""
    return path != "-" and not isinstance(path, Member) and os.path.isfile(path)  # noqa: PTH113


def is_seekable(path: PathLike) -> bool:
    """Whether a record can be found by its offset: the file is on disk, and not compressed."""
    if not is_on_disk(path):
        return False
    with Path(path).open("rb") as file:
        return decompressor(file) is None


def is_pressed(path: PathLike) -> bool:
    """Whether a path names a pressed library, by its text or its `.h3m` file."""
    return path != "-" and is_on_disk(
        os.fspath(path).removesuffix(PROFILES_SUFFIX) + PROFILES_SUFFIX
    )


def library_file(path: PathLike) -> PathLike:
    """The file to read for a path: of a pressed library its text, or else its `.h3m` file."""
    if not is_pressed(path):
        return path
    text = os.fspath(path).removesuffix(PROFILES_SUFFIX)
    if not Path(text).exists():
        return text + PROFILES_SUFFIX
    if text != os.fspath(path) and is_on_disk(text):
        with open_bytes(text) as stream:
            return text if holds_profiles(peek(stream)) else path
    return path


def read_profiles(path: PathLike) -> Iterator[Profile]:
    """The profiles of a text or binary file, one at a time, each of them validated."""
    return (record.profile() for record in read_records(path))


def read_records(path: PathLike) -> Iterator[Record]:
    """The records of a text or binary file, of which there must be one."""
    record = None
    with open_text(path) as stream:
        for record in _records(stream.buffer, peek(stream.buffer), label(path), 0):
            yield record
    if record is None:
        raise InputError(f"{label(path)} holds no profiles")


def record_at(file: BinaryIO, origin: str, offset: int) -> Record:
    """The record at an offset of an uncompressed file."""
    file.seek(0)
    head = file.read(4)
    if offset < file.seek(0, os.SEEK_END):
        file.seek(offset)
        for record in _records(file, head, origin, offset):
            return record
    raise InputError(f"{origin} has no profile at byte {offset:,}")


def _records(stream: BinaryIO, head: bytes, origin: str, offset: int) -> Iterator[Record]:
    if HMMER_BINARY.match(head):
        from profilehmm.profiles.formats.hmmer.binary import binary_records

        return binary_records(stream, origin, offset)
    return _text_records(stream, f"{origin} from byte {offset:,}" if offset else origin, offset)


def _text_records(stream: BinaryIO, origin: str, offset: int) -> Iterator[Record]:
    line, passed = 1, offset
    for text, is_whole in _texts(stream):
        if first := FIRST_WORD.search(text):
            start = first.start(1)
            try:
                header, end = _header(first[1].decode(errors="replace"), text, start, is_whole)
            except LineError as error:
                line += text.count(b"\n", 0, start) + error.line
                raise fault(origin, line, error.cause) from None
            parse = partial(_profile, origin, line + text.count(b"\n", 0, end))
            # After the first, a text begins with the rest of the `//` line before it.
            skipped = text.find(b"\n", 0, start) + 1 if passed > offset else 0
            yield Record(passed + skipped, header, text[end:], parse)
        line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
        passed += len(text) + len(b"//")


def _texts(stream: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """The text before each `//` line, with True; then what is left, with False."""
    text = b""
    while len(text) < _LONGEST_RECORD and (block := stream.read(max(_BLOCK, len(text)))):
        if b"\r" in block:  # every byte keeps its offset
            block += stream.readline(_BLOCK)
            block = block.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
        text += block
        start = slash = 0
        while (slash := text.find(b"/", slash)) >= 0:  # one byte is the fastest to find
            line_start = text.rfind(b"\n", 0, slash) + 1
            if text.startswith(b"//", slash) and not text[line_start:slash].strip():
                yield text[start:slash], True
                start = slash + 2
            if (slash := text.find(b"\n", slash)) < 0:
                break
        text = text[start:]
    yield text, False


def _header(version: str, text: bytes, start: int, is_whole: bool) -> tuple[Header, int]:
    """The header, and where the table begins."""
    if version not in VERSIONS:
        raise LineError(0, f"expected a profile, HMMER2.0 to HMMER3/f, but found {version[:30]!r}")
    if not is_whole:
        raise LineError(
            text.rstrip().count(b"\n", start),
            "the last profile has no closing //: the file was cut short; copy or fetch it again",
        )
    if not (heading := _TABLE_HEADING.search(text, start)):
        raise LineError(0, "the profile that begins here has no HMM and m->m lines above its table")
    lines = text[start : heading.start()].decode(errors="replace").split("\n")
    return Header.parse(lines), heading.end()


def _profile(origin: str, line: int, header: Header, table: bytes) -> Profile:
    try:
        if header.version == VERSION_2:
            from profilehmm.profiles.formats.hmmer import version2

            return version2.parse_body(header, table)
        return parse_body(header, table)
    except LineError as error:
        cause = f"in profile {header.fields['name']}, {error.cause}"
        raise fault(origin, line + error.line, cause) from None
