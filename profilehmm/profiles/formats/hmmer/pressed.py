"""A library that hmmpress has pressed, searched where it lies.

Only its `.h3m` file has all of each profile, so the scores in `.h3f` and `.h3p` are not read. No
file records what text it was pressed from, and times and sizes do not survive copying. So a text
beside it is compared with it whole, each time that it is opened.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from profilehmm import aligner
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.recognising import HMMER_BINARY
from profilehmm.io.streams import PathLike
from profilehmm.profiles.formats.hmmer import binary
from profilehmm.profiles.formats.hmmer.binary import Tables
from profilehmm.profiles.formats.hmmer.header import Header
from profilehmm.profiles.formats.hmmer.index import Index
from profilehmm.profiles.formats.hmmer.reader import PROFILES_SUFFIX, is_on_disk, read_records
from profilehmm.profiles.formats.hmmer.record import Record
from profilehmm.profiles.library import Library, columns_of
from profilehmm.profiles.profile import DM, IM, MM, MOST_SUM, Profile

_BATCH = 16  # profiles at a time: enough to amortise numpy's calls, and few enough for the cache
_LEAST_PLAIN_SUM = 0.99
_STATES = np.repeat(np.eye(3, dtype=np.float32), np.diff([MM, IM, DM, 7]), axis=0)


class Unchanged:
    """A file that is read again and again, and must stay the same meanwhile."""

    def __init__(self, path: PathLike) -> None:
        self.name, self.location = os.fspath(path), Path(path).resolve()
        self._state: tuple[int, ...] = ()
        self.check()

    def check(self) -> None:
        with self.open():
            pass

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self.location.open("rb") as file:
                status = os.fstat(file.fileno())
                state = status.st_ino, status.st_size, status.st_mtime_ns
                self._state = self._state or state
                if state != self._state:
                    raise self.changed()
                yield file
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror}") from None

    def changed(self) -> InputError:
        return InputError(f"{self.name} was changed while it was being read: try again")


class Pressed:
    """The headers of a binary file's profiles, whose tables are read when they are wanted."""

    def __init__(self, file: Unchanged, places: Iterable[tuple[int, Header]]) -> None:
        self._file = file
        self._offsets, self.headers = zip(*places, strict=True)

    def profile(self, index: int) -> Profile:
        return self._tables([index])[0].profile(self._file.name)

    def library(self) -> Library | None:
        """None unless the profiles are calibrated and of one alphabet, as pressed ones are."""
        alphabet, fields = self.headers[0].alphabet, [header.fields for header in self.headers]
        if not all(own["calibration"] and own["alphabet"] is alphabet for own in fields):
            return None
        lengths = np.array([header.nodes for header in self.headers])
        table, start = np.zeros((0, 0), np.int8), 0
        for first in range(0, len(fields), _BATCH):
            rows = aligner.filter_table(self._load(range(len(fields))[first : first + _BATCH]))
            if not first:
                table = np.empty((lengths.sum() + len(lengths), rows.shape[1]), np.int8)
            table[start : start + len(rows)], start = rows, start + len(rows)
        return Library(
            **columns_of(alphabet, fields),
            lengths=lengths,
            filter_table=table,
            fetch=self.profile,
            load=self._load,
        )

    def _load(self, indices: Iterable[int]) -> list[Tables]:
        """Kernels check nothing, so no NaN or other impossible number may reach them."""
        loaded = self._tables(indices)
        for first in range(0, len(loaded), _BATCH):
            if not _are_plainly_sound(batch := loaded[first : first + _BATCH]):
                for tables in batch:
                    tables.profile(self._file.name)  # which refuses it, warns, or lets it pass
        return loaded

    def _tables(self, indices: Iterable[int]) -> list[Tables]:
        found = []
        with self._file.open() as file:
            for index in indices:
                header = self.headers[index]
                size = binary.table_bytes(header.nodes, header.alphabet)
                file.seek(self._offsets[index] + binary.START.size)
                if len(table := file.read(size)) < size:
                    raise self._file.changed()
                found.append(Tables(header, table))
        return found


def _are_plainly_sound(batch: list[Tables]) -> bool:
    emissions = np.concatenate([tables.emissions for tables in batch])
    steps = np.concatenate([tables.transitions for tables in batch])
    with np.errstate(all="ignore"):
        sums = np.append(emissions @ np.ones(emissions.shape[1], np.float32), steps @ _STATES)
        is_positive = emissions.min() >= 0 and steps.min() >= 0
        return bool(is_positive and _LEAST_PLAIN_SUM <= sums.min() <= sums.max() <= MOST_SUM)


def open_pressed(path: PathLike) -> Pressed | None:
    """The binary profiles in this file, or those pressed from its text if that still agrees."""
    if not is_on_disk(path):
        return None
    with (file := Unchanged(path)).open() as stream:
        if HMMER_BINARY.match(stream.read(4)):
            places = [(record.offset, record.header) for record in _records(file)]
            _check_count(file.name, len(places))
            return Pressed(file, places)
    if not Path(beside := f"{os.fspath(path)}{PROFILES_SUFFIX}").is_file():
        return None
    try:
        file = Unchanged(beside)
        return Pressed(file, _matched(read_records(path), _records(file)))
    except InputError:  # if the fault is the text's, reading that will name it
        advice = "so the text is read, which is slower: press it again with hmmpress -f"
        warnings.warn(f"{path} no longer agrees with {beside}, {advice}", InputWarning, 1)
        return None


def _records(file: Unchanged) -> Iterator[Record]:
    with file.open() as stream:
        yield from binary.binary_records(stream, file.name)


def _matched(texts: Iterator[Record], binaries: Iterator[Record]) -> Iterator[tuple[int, Header]]:
    """Each text's header, with the offset of an equal table.

    So names, cutoffs and clans are the text's, even if they have been edited.
    """
    from profilehmm.profiles.formats.hmmer.agreement import shared_fields

    for text, pressed in itertools.zip_longest(texts, binaries):
        if not (text and pressed) or (fields := shared_fields(text, pressed)) is None:
            raise InputError("the profiles differ")
        text.header.fields |= fields
        yield pressed.offset, text.header


def _check_count(path: str, count: int) -> None:
    """A file that was cut between two profiles shows that only by its index."""
    index = Path(path).with_suffix(".h3i")
    if path.endswith(PROFILES_SUFFIX) and index.is_file() and len(known := Index(index)) != count:
        raise binary.damaged(path, f"it has {count:,} profiles, and its index {len(known):,}")
