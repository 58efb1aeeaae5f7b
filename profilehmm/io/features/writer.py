"""Writing GFF3 and BED."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TextIO

import numpy as np

from profilehmm.io.tables import Column, cells, row_slices
from profilehmm.io.text import one_words

Field = Column | str | int | None  # a value for each feature, or one for all

_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_ESCAPED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_ESCAPED_IN_FIELD = re.compile(f"[{_CONTROLS}%]")
_ESCAPED_IN_ATTRIBUTE = re.compile(f"[{_CONTROLS}%;=&,]")
_BED_MAX_SCORE = 1000


def write_gff3_header(stream: TextIO) -> None:
    stream.write("##gff-version 3\n")


def write_gff3_regions(stream: TextIO, lengths: Mapping[str, int]) -> None:
    names = _percent_escaped(_ESCAPED_IN_SEQID, list(lengths))
    for name, length in zip(names, lengths.values(), strict=True):
        if length:
            stream.write(f"##sequence-region {name} 1 {length}\n")


def write_gff3(
    stream: TextIO,
    *,
    seqid: Field,
    type: Field,
    start: Column,
    end: Column,
    score: Field = None,
    strand: Field = None,
    phase: Field = None,
    attributes: Mapping[str, Field] = {},
    number_formats: Mapping[str, str] = {},
) -> None:
    """Write features after `write_gff3_header`, in as many calls as is convenient.

    `number_formats` is by attribute, or `score`. An attribute that is empty, None or NaN is left
    out. The parts of a `Target` attribute are separated by spaces, so its name must have none.

    >>> import sys
    >>> write_gff3(sys.stdout, seqid="chr 1", type="CpG_island", start=[5], end=[90],
    ...            attributes={"Note": ["a;b"]})
    chr%201 profilehmm CpG_island 5 90 . . . Note=a%3Bb
    """
    if not isinstance(score, str | int | None):
        score = np.nan_to_num(np.asarray(score, float), nan=np.nan, posinf=np.nan, neginf=np.nan)
    fields = {"type": type, "start": start, "end": end, "score": score}
    fields |= {"strand": strand, "phase": phase}
    as_seqid, as_field, as_attribute = (
        partial(_percent_escaped, pattern)
        for pattern in (_ESCAPED_IN_SEQID, _ESCAPED_IN_FIELD, _ESCAPED_IN_ATTRIBUTE)
    )
    for rows, count in _runs(seqid, *fields.values(), *attributes.values()):
        texts = [_texts(seqid, rows, count, as_seqid), ["profilehmm"] * count]
        for name, field in fields.items():
            texts.append(_texts(field, rows, count, as_field, number_formats.get(name, "")))
        pairs = [[""] * count]
        for tag, field in attributes.items():
            values = _texts(field, rows, count, as_attribute, number_formats.get(tag, ""), "")
            prefix = f";{as_attribute([tag])[0]}="
            pairs.append([value and prefix + value for value in values])
        texts.append([text[1:] or "." for text in map("".join, zip(*pairs, strict=True))])
        _write_rows(stream, texts)


def write_bed(
    stream: TextIO,
    *,
    seqid: Field,
    start: Column,
    end: Column,
    name: Field = None,
    score: Column | None = None,
    strand: Field = None,
) -> None:
    """Write BED6 from 1-based, inclusive coordinates. Scores are rounded into BED's 0 to 1,000.

    >>> import sys
    >>> write_bed(sys.stdout, seqid="chr1", start=[5], end=[90], name="island", score=[12.6])
    chr1 4 90 island 13 .
    """
    scores = np.zeros(len(start)) if score is None else np.nan_to_num(np.asarray(score, float))
    scores = scores.clip(0, _BED_MAX_SCORE).round().astype(int)
    fields = (seqid, np.asarray(start, np.int64) - 1, end, name, scores, strand)
    for rows, count in _runs(*fields):
        _write_rows(stream, [_texts(field, rows, count, one_words) for field in fields])


def _runs(*fields: Field) -> Iterator[tuple[slice, int]]:
    columns = [field for field in fields if not isinstance(field, str | int | None)]
    return ((rows, len(columns[0][rows])) for rows in row_slices(*columns))


def _texts(
    field: Field,
    rows: slice,
    count: int,
    escape: Callable[[list[str]], list[str]],
    number_format: str = "",
    missing: str = ".",
) -> list[str]:
    if isinstance(field, str | int | None):
        return _texts([field], slice(1), 1, escape, number_format, missing) * count
    texts = cells(field[rows], escape, number_format, missing)
    return texts if all(texts) else [text or missing for text in texts]


def _percent_escaped(pattern: re.Pattern[str], texts: list[str]) -> list[str]:
    found = set(pattern.findall("".join(texts)))
    for character in sorted(found, key=lambda character: character != "%"):  # % must go first
        escape = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
        texts = [text.replace(character, escape) for text in texts]
    return texts


def _write_rows(stream: TextIO, texts: list[list[str]]) -> None:
    stream.write("\n".join(map("\t".join, zip(*texts, strict=True))) + "\n")
