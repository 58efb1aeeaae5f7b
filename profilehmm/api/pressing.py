"""What hmmpress and hmmfetch do: making HMMER's binary files and indexes, and using them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TextIO, cast

from profilehmm.errors import InputError
from profilehmm.io.streams import Outputs, PathLike, label, open_bytes
from profilehmm.profiles.formats.hmmer import read_records, write_record
from profilehmm.profiles.formats.hmmer.binary import binary_record
from profilehmm.profiles.formats.hmmer.header import VERSION_2
from profilehmm.profiles.formats.hmmer.index import Index, Key, index_bytes
from profilehmm.profiles.formats.hmmer.reader import (
    PRESSED_SUFFIXES,
    PROFILES_SUFFIX,
    is_seekable,
    library_file,
    record_at,
)
from profilehmm.profiles.formats.hmmer.record import Record
from profilehmm.profiles.formats.hmmer.striped import striped_records
from profilehmm.profiles.profile import Profile


def press(path: str, *, force: bool = False) -> list[Key]:
    """Write the four files of a pressed library beside its text: all of them, or none.

    A profile without statistics is calibrated, since HMMER would find nothing with it.
    """
    _check_indexable(path)
    keys, offsets = [], [0, 0, 0]
    with Outputs(inputs=[path]) as outputs:
        *streams, index = (outputs.binary(path + end, replace=force) for end in PRESSED_SUFFIXES)
        for record in _of_one_alphabet(path):
            profile = _calibrated(record.profile())
            keys.append(Key(record.name, record.accession, offsets[0]))
            parts = binary_record(profile, record.header), *striped_records(profile, offsets)
            for place, (stream, part) in enumerate(zip(streams, parts, strict=True)):
                offsets[place] += stream.write(part)
        index.write(index_bytes(path, keys))
    return keys


def write_index(path: str) -> list[Key]:
    """Write `path.ssi`, having validated every profile."""
    _check_indexable(path)
    keys = []
    with Outputs(inputs=[path]) as outputs:
        stream = outputs.binary(f"{path}.ssi", replace=False)
        for record in _of_one_alphabet(path):
            record.profile()
            keys.append(Key(record.name, record.accession, record.offset))
        stream.write(index_bytes(path, keys))
    return keys


def is_indexed(path: str) -> bool:
    return path != "-" and any(Path(path + end).is_file() for end in (".h3i", ".ssi"))


def records_named(path: str, keys: Collection[str]) -> Iterator[Record]:
    """Every record with one of these names or accessions, in the order of the file."""
    records = read_records(library_file(path))
    return (record for record in records if record.name in keys or record.accession in keys)


def fetch(path: str, keys: Sequence[str]) -> dict[str, Record]:
    """The first record for each key that has one. With an index, a name wins over an accession.

    An index only saves time: what it points to is checked, and what it lacks is looked for.
    """
    found = _by_index(library_file(path), keys)
    if missing := set(keys) - found.keys():
        names_win = is_indexed(path)
        for record in records_named(path, missing):
            if record.name in missing:
                found[record.name] = record
                missing.remove(record.name)
            if record.accession in missing:
                found.setdefault(record.accession, record)
                missing -= set() if names_win else {record.accession}
            if not missing:
                break
    return found


def write_text(record: Record, stream: TextIO) -> None:
    """As HMMER3/f, whatever it was."""
    profile, header = record.profile(), record.header
    if header.version == VERSION_2:
        profile = _calibrated(profile)
    write_record(profile, stream, header.date, header.commands)


def _by_index(path: PathLike, keys: Sequence[str]) -> dict[str, Record]:
    name = os.fspath(path)
    is_pressed = name.endswith(PROFILES_SUFFIX)
    index_path = name.removesuffix(PROFILES_SUFFIX) + (".h3i" if is_pressed else ".ssi")
    found: dict[str, Record] = {}
    if not (is_seekable(name) and Path(index_path).is_file()):
        return found
    with contextlib.suppress(InputError), Path(name).open("rb") as file:
        index = Index(index_path)
        for key in keys:
            if (offset := index.offset_of(key)) is not None:
                record = record_at(file, name, offset)
                if key in (record.name, record.accession):
                    found[key] = record
    return found


def _check_indexable(path: str) -> None:
    """HMMER seeks in the file, and looks for what is made of it under the file's own name."""
    if not is_seekable(path):
        with open_bytes(path):  # which says if it is missing
            raise InputError(f"{label(path)} must be a plain file, neither compressed nor a pipe")


def _of_one_alphabet(path: str) -> Iterator[Record]:
    first = None
    for record in read_records(path):
        first = first or record
        if record.header.alphabet is not first.header.alphabet:
            raise InputError(
                f"{path} has profiles of different alphabets, as {first.name} and {record.name}: "
                "put each alphabet in its own file"
            )
        yield record


def _calibrated(profile: Profile) -> Profile:
    if profile.calibration:  # and so the rest of the package is not loaded
        return profile
    from profilehmm.api.inputs.models import calibrated

    return cast(Profile, calibrated(profile))
