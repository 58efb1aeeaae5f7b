"""HMMER3 text to profiles."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import TextIO, cast

from profilehmm.errors import InputError
from profilehmm.io.hmmer.body import parse_body
from profilehmm.io.hmmer.header import VERSIONS, Header, LineError
from profilehmm.io.streams import PathLike, label, open_text
from profilehmm.model.profile import Profile

_BLOCK = 1 << 18
_LONGEST_RECORD = 1 << 27  # characters: well above a profile of the most nodes allowed

# A byte-order mark lies between records where files from Windows were joined.
_FIRST_WORD = re.compile(r"^[ \t\ufeff]*([^#\s\ufeff]\S*)", re.MULTILINE)
_TABLE_HEADING = re.compile(r"^[ \t]*HMM[ \t].*\n\s*m->m.*\n", re.MULTILINE)
_BINARY = re.compile(rb".(\xed\xed\xe8|[\xe6\xf0]\xe6\xb3|\xd3\xc9\xb3)|\xe8\xed\xed", re.DOTALL)


def holds_profiles(head: bytes) -> bool:
    """Whether a file that begins so is HMMER's, even of a kind that `read_profiles` refuses."""
    first = _FIRST_WORD.search(head.decode(errors="replace").replace("\r", "\n"))
    return bool(_BINARY.match(head) or (first and re.match(r"HMMER\d[./]", first[1])))


def read_profiles(path: PathLike) -> Iterator[Profile]:
    """The profiles of a HMMER3 text file, one at a time, each of them validated."""
    line, count = 1, 0
    with open_text(path) as stream:
        if _BINARY.match(cast(BufferedReader, stream.buffer).peek()):
            raise InputError(
                f"{label(path)} is one of HMMER's binary files: give the text file that it was "
                "pressed from, or make one from the .h3m file with hmmconvert"
            )
        for record, is_whole in _records(stream):
            if first := _FIRST_WORD.search(record):
                start = first.start(1)
                try:
                    yield _parse(first[1], record[start:], is_whole)
                except LineError as error:
                    line += record.count("\n", 0, start) + error.line
                    raise InputError(f"{label(path)}, line {line}: {error.cause}") from None
                count += 1
            line += record.count("\n")
    if not count:
        raise InputError(f"{label(path)} holds no profiles")


def _records(stream: TextIO) -> Iterator[tuple[str, bool]]:
    """The text before each `//` line, with True; then what is left, with False."""
    pieces: list[str] = []
    while len(pieces) * _BLOCK < _LONGEST_RECORD and (block := stream.read(_BLOCK)):
        block += stream.readline(_BLOCK)
        start = slash = 0
        while (slash := block.find("/", slash)) >= 0:  # one character is the fastest to find
            line_start = block.rfind("\n", 0, slash) + 1
            if block.startswith("//", slash) and not block[line_start:slash].strip():
                yield "".join([*pieces, block[start:slash]]), True
                pieces, start = [], slash + 2
            if (slash := block.find("\n", slash)) < 0:
                break
        pieces.append(block[start:])
    yield "".join(pieces), False


def _parse(version: str, record: str, is_whole: bool) -> Profile:
    if version.startswith("HMMER2"):
        raise LineError(0, "this is a HMMER2 profile: turn it into HMMER3 text with hmmconvert")
    if version not in VERSIONS:
        raise LineError(0, f"expected a profile, HMMER3/a to HMMER3/f, but found {version[:30]!r}")
    if not is_whole:
        raise LineError(
            record.rstrip().count("\n"),
            "the last profile has no closing //: the file was cut short; copy or fetch it again",
        )
    if not (heading := _TABLE_HEADING.search(record)):
        raise LineError(0, "the profile that begins here has no HMM and m->m lines above its table")
    header = Header.parse(record[: heading.start()].split("\n"))
    try:
        return parse_body(header, record[heading.end() :].encode())
    except LineError as error:
        line = record.count("\n", 0, heading.end()) + error.line
        raise LineError(line, f"in profile {header.fields['name']}, {error.cause}") from None
