"""Recognising a file of models by its first bytes, so that no result is written over it."""

from __future__ import annotations

import re

from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, open_bytes
from profilehmm.io.streams.reading import archive_kind

DATABASE = "a database"

# Byte-order marks also lie between records, where files from Windows were joined.
FIRST_WORD = re.compile(rb"(?:^|\r)(?:\xef\xbb\xbf)?+[ \t]*([^#\s]\S*)", re.MULTILINE)
# The magic numbers of .h3m, .h3f, .h3p and .h3i files, and of the first from a big-endian CPU.
HMMER_BINARY = re.compile(rb".(\xed\xed\xe8|[\xe6\xf0]\xe6\xb3|\xd3\xc9\xb3)|\xe8\xed\xed")

_HEAD_BYTES = 1 << 16
_SIGNATURES = {
    DATABASE: rb"SQLite format 3\0",
    "profiles": rb"HHsearch \d|INFERNAL\d",
    # Results in JSON are arrays, and a model is an object.
    "a model": rb'(\xef\xbb\xbf)?\s*\{.*?"(kind|states|transitions|emissions)"\s*:',
}


def models_in(path: PathLike) -> str | None:
    """What the file holds, in words, if that is models. It may be compressed."""
    try:
        with open_bytes(path) as stream:
            head = stream.read(_HEAD_BYTES)
    except InputError:  # a damaged result may be written again
        return None
    if holds_profiles(head):
        return "profiles"
    if archive_kind(head) == "tar":  # libraries of profiles are distributed as such
        return "a tar archive"
    return next((what for what, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)


def holds_profiles(head: bytes) -> bool:
    """Whether these first bytes are of a HMMER file, even one that `read_profiles` refuses."""
    first = FIRST_WORD.search(head)
    return bool(HMMER_BINARY.match(head) or (first and re.match(rb"HMMER\d[./]", first[1])))
