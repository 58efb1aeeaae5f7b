"""Telling a file of models by its first bytes, so that no result is written over it."""

import re

from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, open_bytes
from profilehmm.profiles.formats.hmmer import holds_profiles

DATABASE = "a database"

_HEAD_BYTES = 1 << 16
_SIGNATURES = {
    DATABASE: rb"SQLite format 3\0",
    "profiles": rb"HHsearch \d|INFERNAL\d",
    # Results in JSON are arrays, and a model is an object.
    "a model": rb'(\xef\xbb\xbf)?\s*\{.*?"(kind|states|transitions|emissions)"\s*:',
    "a tar archive": rb".{257}ustar[\0 ]",  # as libraries of profiles come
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
    return next((what for what, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)
