"""HMMER3 text to profiles. Only headers are decoded: the tables, most of a file, stay bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from profilehmm.errors import InputError
from profilehmm.io.recognising import FIRST_WORD, HMMER_BINARY
from profilehmm.io.streams import PathLike, label, open_text
from profilehmm.profiles.formats.hmmer.body import parse_body
from profilehmm.profiles.formats.hmmer.header import VERSIONS, Header, LineError
from profilehmm.profiles.profile import Profile

_BLOCK = 1 << 22
_LONGEST_RECORD = 1 << 27  # bytes: well above a profile of the most nodes allowed

_TABLE_HEADING = re.compile(rb"\n[ \t]*HMM[ \t].*\n\s*m->m.*\n")


def read_profiles(path: PathLike) -> Iterator[Profile]:
    """The profiles of a HMMER3 text file, one at a time, each of them validated."""
    line, count = 1, 0
    with open_text(path) as stream:
        for record, is_whole in _records(stream.buffer):
            if not count and HMMER_BINARY.match(record):
                raise InputError(
                    f"{label(path)} is one of HMMER's binary files: give the text file that it "
                    "was pressed from, or make one from the .h3m file with hmmconvert"
                )
            if first := FIRST_WORD.search(record):
                start = first.start(1)
                try:
                    yield _parse(first[1].decode(errors="replace"), record, start, is_whole)
                except LineError as error:
                    line += record.count(b"\n", 0, start) + error.line
                    raise InputError(f"{label(path)}, line {line}: {error.cause}") from None
                count += 1
            line += int(np.count_nonzero(np.frombuffer(record, np.uint8) == ord("\n")))
    if not count:
        raise InputError(f"{label(path)} holds no profiles")


def _records(stream: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """The text before each `//` line, with True; then what is left, with False."""
    text = b""
    while len(text) < _LONGEST_RECORD and (block := stream.read(max(_BLOCK, len(text)))):
        if b"\r" in block:
            block = (block + stream.readline(_BLOCK)).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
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


def _parse(version: str, record: bytes, start: int, is_whole: bool) -> Profile:
    if version.startswith("HMMER2"):
        raise LineError(0, "this is a HMMER2 profile: turn it into HMMER3 text with hmmconvert")
    if version not in VERSIONS:
        raise LineError(0, f"expected a profile, HMMER3/a to HMMER3/f, but found {version[:30]!r}")
    if not is_whole:
        raise LineError(
            record.rstrip().count(b"\n", start),
            "the last profile has no closing //: the file was cut short; copy or fetch it again",
        )
    if not (heading := _TABLE_HEADING.search(record, start)):
        raise LineError(0, "the profile that begins here has no HMM and m->m lines above its table")
    header = Header.parse(record[start : heading.start()].decode(errors="replace").split("\n"))
    try:
        return parse_body(header, record[heading.end() :])
    except LineError as error:
        line = record.count(b"\n", start, heading.end()) + error.line
        raise LineError(line, f"in profile {header.fields['name']}, {error.cause}") from None
