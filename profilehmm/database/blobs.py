"""Profiles as bytes and back. Numbers are little-endian, and checked when they are read."""

from __future__ import annotations

import functools
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.database.file import DamageError
from profilehmm.model.family import Cutoff
from profilehmm.model.library import Library
from profilehmm.model.profile import MAX_NODES, Calibration, Profile

_FILTER_COLUMNS = 32
_TEXTS = ("consensus", "reference", "structure", "mask")
_COUNTS = ("sequence_count", "effective_count", "checksum", "max_length")


@functools.cache
def _summary_type(residues: int) -> np.dtype[np.void]:
    """The numeric columns of `Library`, for one profile."""
    return np.dtype(
        [
            ("max_lengths", "<i8"),
            ("calibrations", "<f8", len(Calibration._fields)),
            ("cutoffs", "<f8", (3, 2)),
            ("compositions", "<f4", residues),
        ]
    )


def pack_search_data(profile: Profile) -> tuple[bytes, bytes, int]:
    """What a search needs before any hit: the summary, the filter table, and their checksum."""
    library = Library.of([profile])
    summary = np.empty(1, _summary_type(profile.alphabet.size))
    for column in summary.dtype.names or ():
        summary[column] = getattr(library, column)
    checksums = _checksums(summary, library.tape, library.lengths)
    return summary.tobytes(), library.tape.tobytes(), int(checksums[0])


def unpack_search_data(
    alphabet: Alphabet,
    lengths: Sequence[int],
    summaries: Sequence[bytes],
    filters: Iterable[bytes],
    checksums: Sequence[int],
) -> dict[str, Any]:
    """The array columns of a `Library`."""
    if not all(1 <= length <= MAX_NODES for length in lengths):
        raise DamageError("a profile's length is impossible")
    nodes = np.array(lengths, np.int64)
    tape = np.empty((nodes.sum() + len(nodes), _FILTER_COLUMNS), np.int8)
    space, start = tape.reshape(-1).view(np.uint8).data, 0
    for size, scores in zip(((nodes + 1) * _FILTER_COLUMNS).tolist(), filters, strict=True):
        space[start : start + size] = scores  # refuses any other size
        start += size
    summary = np.frombuffer(b"".join(summaries), _summary_type(alphabet.size))
    if len(summary) != len(nodes) or _checksums(summary, tape, nodes).tolist() != list(checksums):
        raise DamageError("a profile's filter fails its checksum")
    columns = {name: summary[name].copy() for name in summary.dtype.names or ()}
    return columns | {"lengths": nodes, "tape": tape}


def _checksums(
    summary: NDArray[np.void], tape: NDArray[np.int8], lengths: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Each profile's sum of 64-bit words. A CRC of the tape takes longer than reading it."""
    words = tape.view("<i8")
    starts = (np.cumsum(lengths + 1) - lengths - 1) * words.shape[1]
    summary_words = summary.view("<i8").reshape(len(summary), summary.itemsize // 8)
    return np.asarray(np.add.reduceat(words.ravel(), starts) + summary_words.sum(axis=1))


def pack_profile(profile: Profile) -> tuple[str, bytes]:
    """All that the `models` table does not hold: JSON, and the large arrays end to end."""
    fields = {name: getattr(profile, name) for name in (*_TEXTS, *_COUNTS, "calibration")}
    fields |= {"cutoffs": dict(profile.cutoffs), "composition": profile.composition}
    tables = (profile.match_emissions, profile.insert_emissions, profile.transitions)
    arrays = [table.astype("<f4", copy=False).tobytes() for table in tables]
    if profile.columns is not None:
        arrays.append(np.asarray(profile.columns, "<i4").tobytes())
    return json.dumps(fields, default=lambda array: array.tolist()), b"".join(arrays)


def unpack_profile(
    text: str, arrays: bytes, alphabet: Alphabet, nodes: int, **family: Any
) -> Profile:
    """The reverse of `pack_profile`. `Profile` itself validates the tables."""
    fields = json.loads(text)
    numbers = np.frombuffer(arrays, "<f4")
    inserts = nodes * alphabet.size
    transitions = inserts + (nodes + 1) * alphabet.size
    columns = transitions + (nodes + 1) * 7
    if len(numbers) not in (columns, columns + nodes):
        raise DamageError("a profile's arrays do not fit its length")
    return Profile(
        alphabet=alphabet,
        match_emissions=numbers[:inserts].reshape(nodes, -1),
        insert_emissions=numbers[inserts:transitions].reshape(nodes + 1, -1),
        transitions=numbers[transitions:columns].reshape(nodes + 1, -1),
        columns=numbers[columns:].view("<i4").astype(np.int32) if len(numbers) > columns else None,
        composition=fields["composition"] and np.reshape(fields["composition"], alphabet.size),
        calibration=fields["calibration"] and Calibration(*map(float, fields["calibration"])),
        cutoffs={kind: Cutoff(*map(float, pair)) for kind, pair in fields["cutoffs"].items()},
        **{name: fields[name] for name in (*_TEXTS, *_COUNTS)},
        **family,
    )


def crc32(text: str, arrays: bytes) -> int:
    return zlib.crc32(arrays, zlib.crc32(text.encode()))
