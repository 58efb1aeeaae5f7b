"""Reading Stockholm, the format of Pfam's and Rfam's alignments."""

from __future__ import annotations

import io
import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

from profilehmm.errors import excerpt, fault
from profilehmm.io.text import one_word
from profilehmm.sequences.accessions import is_from_rfam, unversioned
from profilehmm.sequences.family import Cutoff
from profilehmm.sequences.formats.batch import Batch
from profilehmm.sequences.formats.interleaved import InterleavedRows

COLUMN_TAGS = {"reference": "RF", "structure": "SS_cons", "mask": "MM"}  # by field of `MSA`

_CHUNK = 1 << 18
_COMMA = re.compile(r",(?!\d)")  # before a digit it may be a decimal comma
_INFERNAL = re.compile(r"\bcm(build|calibrate|search)\b")
_HASH, _SLASH = b"#/"  # white space sorts before both, and letters and digits after both


def read_stockholm(stream: TextIO, origin: str, line: int) -> Iterator[Batch]:
    """A batch for each family."""
    family = _Family(origin)
    rows = family.rows
    for number, raw in enumerate(chain.from_iterable(_lines(stream)), line):
        # Nearly all lines are plain rows or markup of little use here, and need not be decoded.
        if raw[0] == _HASH:
            if (tag := raw[:4]) == b"#=GR":
                continue
            if tag == b"#=GS":
                family.row_markup.append(raw)
                family.markup_above += not rows.names
                if raw.find(b"DE") < 0:
                    continue
        elif len(pair := raw.split()) == 2 and raw[0] > _SLASH and raw.isascii():
            rows.names.append(pair[0])
            rows.pieces.append(pair[1])
            rows.lines.append(number)
            continue
        text = raw.decode().lstrip(" \t\xa0\ufeff")
        if text.startswith("#"):
            family.annotate(text, number)
        elif not (fields := text.split()):
            rows.end_block()
        elif fields[0] == "//" or (fields[0] == "//#" and "STOCKHOLM" in fields):  # joined files
            yield family.batch(number)
            family = _Family(origin)
            rows = family.rows
        else:
            rows.add(fields, number)
    if family.has_header or family.features or family.rows:
        cause = "the file ends with no '//' line, so it may be cut short; if it is whole, add one"
        raise fault(origin, number, cause)


def _lines(stream: TextIO) -> Iterator[Iterable[bytes]]:
    """Lines are cut from bytes several times faster than from text."""
    while text := stream.read(_CHUNK):
        yield io.BytesIO((text + stream.readline()).encode())


class _Family:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.has_header = False
        self.rows = InterleavedRows(origin)
        self.features: defaultdict[str, list[str]] = defaultdict(list)
        self.columns: defaultdict[str, list[str]] = defaultdict(list)
        self.descriptions: dict[str, str] = {}
        self.row_markup: list[bytes] = []
        self.markup_above = 0
        self.cutoffs: dict[str, Cutoff] = {}

    def annotate(self, text: str, line: int) -> None:
        match text.split(None, 2):
            case ["#", "STOCKHOLM", *_] | ["#STOCKHOLM", *_]:
                if self.rows:
                    cause = "a new alignment starts with no '//' line above it"
                    raise fault(self.origin, line, cause)
                self.has_header = True
            case ["#=GF", "GA" | "TC" | "NC" as kind, value]:
                if not value.startswith("undefined"):  # as in early Rfam
                    self.cutoffs[kind] = self._cutoff(kind, value, line)
            case ["#=GF", tag, value]:
                self.features[tag].append(value.strip())
            case ["#=GC", tag, value]:
                self.columns[tag].append(value.strip())
            case ["#=GS", name, value] if value.startswith(("DE ", "DE\t")):
                earlier = self.descriptions.get(name, "")
                self.descriptions[name] = f"{earlier} {value[2:].strip()}".strip()

    def _cutoff(self, kind: str, value: str, line: int) -> Cutoff:
        try:
            # Early Pfam gives a second pair after the semicolon, for HMMER2's fragment models.
            first, *others = (part.split() for part in f"{_COMMA.sub(' ', value)};".split(";"))
            bits = [float(word) for word in (first + others[0] if len(first) == 1 else first)]
        except ValueError:
            bits = []
        if len(bits) not in (1, 2) or not all(map(math.isfinite, bits)):
            cause = f"{kind} is {excerpt(value)}; give one or two scores, such as '25.0 25.0'"
            raise fault(self.origin, line, cause)
        return Cutoff(bits[0], bits[-1])

    def batch(self, line: int) -> Batch:
        if not self.rows:
            raise fault(self.origin, line, "the alignment that ends here has no sequences")
        name = one_word(next(iter(self.features["ID"]), ""))
        accession = next(iter(self._words("AC")), "")
        # With an Rfam accession the cutoffs can stay, since a search knows by it not to use them.
        if self.cutoffs and self._names_infernal() and not is_from_rfam(unversioned(accession)):
            note = "%s: left out the cutoffs of %s, which are scores of Infernal's covariance model"
            logging.getLogger("profilehmm").info(note, self.origin, name or "an alignment")
            self.cutoffs.clear()
        return self.rows.batch(
            self.descriptions,
            name=name,
            accession=accession,
            description=" ".join(self.features["DE"]),
            cutoffs=self.cutoffs,
            row_markup=self.row_markup,
            markup_above=self.markup_above,
            clan=next(iter(self._words("CL")), ""),
            nested=tuple(dict.fromkeys(self._words("NE"))),
            **{field: "".join(self.columns[tag]) for field, tag in COLUMN_TAGS.items()},
        )

    def _names_infernal(self) -> bool:
        """Whether the build, calibration or search method is one of Infernal's programs."""
        return any(_INFERNAL.search(" ".join(self.features[tag])) for tag in ("BM", "CB", "SM"))

    def _words(self, tag: str) -> list[str]:
        return " ".join(self.features[tag]).replace(";", " ").split()
