"""HMMER3's binary profiles, as in an `.h3m` file: read from 3/a to 3/f, and written as 3/f.

A record is four integers, the tables as float32 probabilities, and then what the text has in its
header and its annotation columns. No size or number in it is trusted.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from profilehmm.alphabet import DNA, PROTEIN, RNA, Alphabet
from profilehmm.errors import InputError
from profilehmm.profiles.formats.hmmer.header import ANNOTATIONS, Header
from profilehmm.profiles.formats.hmmer.record import Record
from profilehmm.profiles.library import CUTOFF_KINDS
from profilehmm.profiles.profile import MAX_NODES, MOST_SUM, Calibration, Probabilities, Profile
from profilehmm.sequences.family import Cutoff

START = struct.Struct("<IIii")  # magic number, flags, nodes and alphabet
ALPHABET_CODES = {RNA: 1, DNA: 2, PROTEIN: 3}

_ALPHABETS = {code: alphabet for alphabet, code in ALPHABET_CODES.items()}
_MAGIC = 0xE8EDEDBA  # of 3/f
_VERSIONS = {0xE8EDED00 | last: f"HMMER3/{letter}" for last, letter in zip(
    b"\xb6\xb7\xb8\xb9\xb0\xba", "abcdef", strict=True
)}  # fmt: skip
_FLAGS = {"DESC": 1 << 1, "RF": 1 << 2, "CS": 1 << 3, "STATS": 1 << 7, "MAP": 1 << 8, "ACC": 1 << 9}
_FLAGS |= {"GA": 1 << 10, "TC": 1 << 11, "NC": 1 << 12, "CA": 1 << 13, "COMPO": 1 << 14}
_FLAGS |= {"CKSUM": 1 << 15, "CONS": 1 << 16, "MM": 1 << 17}
_ANNOTATION_ORDER = ("RF", "MM", "CONS", "CS")
_UNSET = -99999.0
_TRANSITIONS = 7
_LONGEST_TEXT = 1 << 24
_LARGEST_INTEGER = 2**31 - 1
_ANNOTATION = re.compile(rb"[ -~]+")
_CONTROLS = re.compile("[\0-\x1f]")


class Tables:
    """A record's probabilities, where they lie in its bytes."""

    def __init__(self, header: Header, table: bytes) -> None:
        self.header, self.alphabet = header, header.alphabet
        numbers, nodes = np.frombuffer(table, "<f4"), header.nodes
        self.emissions = numbers[: -_TRANSITIONS * (nodes + 1)].reshape(2 * nodes + 1, -1)
        self.match_emissions, self.insert_emissions = self.emissions[:nodes], self.emissions[nodes:]
        self.transitions = numbers[self.emissions.size :].reshape(-1, _TRANSITIONS)

    def __len__(self) -> int:
        return self.header.nodes

    @property
    def consensus(self) -> str:
        return str(self.header.fields.get("consensus") or self.profile("").consensus)

    def profile(self, origin: str) -> Profile:
        try:
            with np.errstate(all="ignore"):
                return Profile(
                    match_emissions=self.match_emissions,
                    insert_emissions=self.insert_emissions,
                    transitions=self.transitions,
                    **self.header.fields,
                )
        except InputError as error:
            raise damaged(origin, str(error)) from None


def table_bytes(nodes: int, alphabet: Alphabet) -> int:
    return 4 * ((2 * nodes + 1) * alphabet.size + (nodes + 1) * _TRANSITIONS)


def damaged(origin: str, cause: str) -> InputError:
    return InputError(f"{origin} is damaged ({cause}): fetch it or press it again")


def binary_records(stream: BinaryIO, origin: str, offset: int = 0) -> Iterator[Record]:
    """The records of a stream that stands at `offset` in its file."""
    reader = _Reader(stream, offset)
    while start := stream.read(START.size):
        if not offset:
            _refuse_other_files(start, origin)
        try:
            header, table = reader.record(start)
        except ValueError as error:
            raise damaged(origin, f"the profile at byte {offset:,} {error}") from None
        yield Record(offset, header, table, partial(_profile, origin))
        offset = reader.offset


def _profile(origin: str, header: Header, table: bytes) -> Profile:
    return Tables(header, table).profile(origin)


def _refuse_other_files(start: bytes, origin: str) -> None:
    if int.from_bytes(start[:4], "little") in _VERSIONS:
        return
    if start[1:4] == b"\xed\xed\xe8" or start.startswith(b"\xe8\xed\xed"):
        raise InputError(
            f"{origin} is a binary file of HMMER2, or of a big-endian machine: give its text"
        )
    raise InputError(f"{origin} holds no binary profiles: give the library's text or .h3m file")


class _Reader:
    """Raises `ValueError`, with what is wrong with the profile."""

    def __init__(self, stream: BinaryIO, offset: int) -> None:
        self.stream, self.offset = stream, offset

    def record(self, start: bytes) -> tuple[Header, bytes]:
        self.offset += len(start)
        magic, flags, nodes, code = START.unpack(start + self._take(START.size - len(start)))
        if magic not in _VERSIONS or code not in _ALPHABETS or not 1 <= nodes <= MAX_NODES:
            raise ValueError("has an unknown version or alphabet, or an impossible length")
        header, alphabet = Header(_VERSIONS[magic], nodes), _ALPHABETS[code]
        header.filled = {tag for tag, flag in _FLAGS.items() if flags & flag}
        header.fields["alphabet"] = alphabet
        table = self._take(table_bytes(nodes, alphabet))
        self._read_names(header)
        self._read_origin(header)
        self._read_scores(header)
        return header, table

    def _read_names(self, header: Header) -> None:
        fields, filled = header.fields, header.filled
        fields["name"] = self._text()
        fields["accession"] = self._text() if "ACC" in filled else ""
        fields["description"] = " ".join(self._text().splitlines()) if "DESC" in filled else ""
        if not fields["name"] or _CONTROLS.search(fields["name"] + fields["accession"]):
            raise ValueError("has no usable name")
        for tag in _ANNOTATION_ORDER:
            if tag in filled:
                if not _ANNOTATION.fullmatch(marks := self._take(header.nodes + 2)[1:-1]):
                    raise ValueError(f"has {tag} annotation that is not text")
                fields[ANNOTATIONS[tag]] = marks.decode()
        if "CA" in filled:
            self._take(header.nodes + 2)

    def _read_origin(self, header: Header) -> None:
        fields = header.fields
        header.commands = self._text().splitlines()
        count, effective = self._numbers("<if")
        [longest] = self._numbers("<i") if header.version >= "HMMER3/c" else [0]
        fields["sequence_count"] = count if count > 0 else None
        fields["effective_count"] = round(effective, 6) if 0 < effective < 1e30 else None
        fields["max_length"] = longest if longest > 0 else None
        header.date = " ".join(self._text().splitlines())
        if "MAP" in header.filled:
            columns = fields["columns"] = np.frombuffer(self._take(4 * header.nodes + 4), "<i4")[1:]
            if columns.view("<u4").max() >= 10**7:
                raise ValueError("has impossible alignment columns")
        [checksum] = self._numbers("<I")
        fields["checksum"] = checksum if "CKSUM" in header.filled else None

    def _read_scores(self, header: Header) -> None:
        fields, filled = header.fields, header.filled
        if header.version == "HMMER3/a":
            slope, location, forward = self._numbers("<3f")
            statistics = (location, slope, location, slope, forward, slope)
        else:
            statistics = self._numbers("<6f")
        cutoffs = self._numbers("<6f")
        fields["calibration"] = Calibration(*_decimals(statistics)) if "STATS" in filled else None
        if "STATS" in filled and min(statistics[1::2]) <= 0:
            raise ValueError("has a STATS slope that is not above 0")
        for place, kind in enumerate(CUTOFF_KINDS):
            if kind in filled:
                fields["cutoffs"][kind] = Cutoff(*_decimals(cutoffs[2 * place : 2 * place + 2]))
        if "COMPO" in filled:
            shares = self._numbers(f"<{header.alphabet.size}f")
            if not all(0 <= share <= MOST_SUM for share in shares):
                raise ValueError("has mean emissions that are not probabilities")
            fields["composition"] = np.array(shares, np.float32)

    def _take(self, size: int) -> bytes:
        self.offset += size
        if len(content := self.stream.read(size)) < size:
            raise ValueError("is cut short")
        return content

    def _numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _text(self) -> str:
        [size] = self._numbers("<I")
        if size > _LONGEST_TEXT or (text := self._take(size)).find(0) != size - 1:
            raise ValueError("has a broken line of text")
        return text[:-1].decode(errors="replace")


def _decimals(numbers: Sequence[float]) -> list[float]:
    """Single-precision numbers as the decimals that the text had: 25.1, not 25.10000038."""
    if not sum(map(abs, numbers)) < 1e30:
        raise ValueError("has STATS or cutoffs that are not numbers")
    return [float(f"{number:.7g}") for number in numbers]


def binary_record(profile: Profile, header: Header) -> bytes:
    """A calibrated profile, with the date and commands of the header that it came with."""
    marks = {tag: getattr(profile, ANNOTATIONS[tag]) for tag in _ANNOTATION_ORDER}
    optional = {"MAP": profile.columns, "CKSUM": profile.checksum, "COMPO": profile.composition}
    texts = {"ACC": profile.accession, "DESC": profile.description}
    filled = [tag for tag, value in optional.items() if value is not None]
    filled += [tag for tag, text in (texts | marks).items() if text]
    flags = sum(_FLAGS[tag] for tag in ("STATS", *filled, *profile.cutoffs))
    tables = profile.match_emissions, profile.insert_emissions, profile.transitions
    counts = integer(profile.sequence_count), profile.effective_count or -1
    parts = [
        START.pack(_MAGIC, flags, len(profile), ALPHABET_CODES[profile.alphabet]),
        *map(floats, tables),
        *(_packed(text) for text in (profile.name, *texts.values()) if text),
        *(b" %b\0" % text.encode() for text in marks.values() if text),
        _packed("\n".join(header.commands)),
        struct.pack("<ifi", *counts, integer(profile.max_length)),
        _packed(header.date),
        b"" if profile.columns is None else bytes(4) + profile.columns.astype("<i4").tobytes(),
        struct.pack("<I", profile.checksum or 0),
        floats(profile.calibration),
        floats(cutoff_scores(profile)),
        b"" if profile.composition is None else floats(profile.composition),
    ]
    return b"".join(parts)


def cutoff_scores(profile: Profile) -> Probabilities:
    unset = Cutoff(_UNSET, _UNSET)
    return np.array([profile.cutoffs.get(kind, unset).finite for kind in CUTOFF_KINDS], "f4")


def integer(count: int | None) -> int:
    """A count as HMMER holds it: in 32 bits, and −1 if unknown."""
    return min(count or -1, _LARGEST_INTEGER)


def floats(numbers: Any) -> bytes:
    return np.asarray(numbers, "<f4").tobytes()


def c_string(text: str) -> bytes:
    return text.replace("\0", " ").encode() + b"\0"


def _packed(text: str) -> bytes:
    content = c_string(text) if text else b""
    return struct.pack("<i", len(content)) + content
