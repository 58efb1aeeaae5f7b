"""Features along sequences, as GFF3 and BED.

Coordinates are 1-based and inclusive on this side: BED's are converted going in and coming out.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import MappingProxyType
from typing import NamedTuple, TextIO
from urllib.parse import unquote

import numpy as np

from profilehmm.errors import InputError, InputWarning
from profilehmm.io.cells import Column, cells, row_slices
from profilehmm.io.streams import PathLike, label, open_text
from profilehmm.io.text import one_word

Field = Column | str | int | None  # a value for each feature, or one for all

_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_ESCAPED_IN_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_ESCAPED_IN_FIELD = re.compile(f"[{_CONTROLS}%]")
_ESCAPED_IN_ATTRIBUTE = re.compile(f"[{_CONTROLS}%;=&,]")
_BED_MAX_SCORE = 1000
_STRANDS = ("+", "-", ".", "?")
_NOT_A_FEATURE = re.compile(r"#|(track|browser)(\s|$)")
_QUOTED = re.compile(r'"([^"]|"")*"')
_COORDINATE = re.compile(r"[0-9]{1,15}(\.00?)?|[0-9]{1,3}(,[0-9]{3}){1,4}")  # 1.000 is ambiguous


class Feature(NamedTuple):
    """One line of GFF3 or BED. `type` is BED's name column; `.` is a value not given."""

    seqid: str
    start: int
    end: int
    type: str = "."
    strand: str = "."
    line: int = 0
    source: str = "."
    score: float | None = None
    phase: int | None = None
    attributes: Mapping[str, tuple[str, ...]] = MappingProxyType({})


def write_gff3_header(stream: TextIO, lengths: Mapping[str, int] = {}) -> None:
    """Begin a GFF3 file, and declare the lengths of any sequences that are known by now."""
    stream.write("##gff-version 3\n")
    write_gff3_regions(stream, lengths)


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
        _write_rows(stream, [_texts(field, rows, count, _single_words) for field in fields])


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


def _single_words(texts: list[str]) -> list[str]:
    joined = "".join(texts)
    return texts if joined.isprintable() and " " not in joined else list(map(one_word, texts))


def _write_rows(stream: TextIO, texts: list[list[str]]) -> None:
    stream.write("\n".join(map("\t".join, zip(*texts, strict=True))) + "\n")


def read_gff3(path: PathLike) -> Iterator[Feature]:
    """The features of a GFF3 file, up to any `##FASTA` section, with escapes undone."""
    return _read(path, _gff3_feature, coordinates=slice(3, 5))


def read_bed(path: PathLike) -> Iterator[Feature]:
    """The intervals of a BED file. Columns 5 and 6 count only if they are a score and a strand."""
    return _read(path, _bed_feature, coordinates=slice(1, 3))


def _read(
    path: PathLike, parse: Callable[[list[str], int], Feature], coordinates: slice
) -> Iterator[Feature]:
    for number, fields in _rows(path, coordinates):
        try:
            if not fields[0]:
                raise InputError("the first column is empty: name the sequence on every line")
            yield parse(fields, number)
        except InputError as error:
            raise InputError(f"{label(path)}, line {number}: {error}") from None


def _rows(path: PathLike, coordinates: slice) -> Iterator[tuple[int, list[str]]]:
    headings: list[tuple[int, list[str]]] = []  # lines above the first that has coordinates
    started = False
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            fields = _fields(line)
            if line.startswith("##FASTA") or (started and line.startswith(">")):
                break
            if not fields or _NOT_A_FEATURE.match(fields[0]):
                continue
            if not started and not any(text[:1].isdigit() for text in fields[coordinates]):
                headings.append((number, fields))
                continue
            started = True
            yield number, fields
    if headings and not started:
        yield headings[0]  # for the parser to say what is wrong with it
    elif not started:
        warnings.warn(f"{label(path)} holds no features", InputWarning, stacklevel=2)
    elif headings:
        lines = ", ".join(str(number) for number, _ in headings[:5])
        message = f"{label(path)}: skipped a heading without coordinates (line {lines})"
        warnings.warn(message, InputWarning, stacklevel=2)


def _fields(line: str) -> list[str]:
    """Split at tabs or, in a line without any, at spaces. Undo a spreadsheet's quoting."""
    line = line.rstrip()
    fields = [text.strip() for text in line.split("\t")] if "\t" in line else line.split(None, 8)
    if '"' in line:
        fields = [t[1:-1].replace('""', '"') if _QUOTED.fullmatch(t) else t for t in fields]
    return fields if any(fields) else []


def _gff3_feature(fields: list[str], line: int) -> Feature:
    if len(fields) < 8:
        raise InputError(f"GFF3 has 9 columns separated by tabs, but this line has {len(fields)}")
    seqid, source, type, start, end, score, strand, phase, text = [*fields, "."][:9]
    if strand not in _STRANDS:
        raise InputError(f"the strand is {strand!r}, not one of {' '.join(_STRANDS)}")
    if phase not in ("0", "1", "2", "."):
        raise InputError(f"the phase is {phase!r}, not one of 0 1 2 .")
    if (value := _score(score)) is None and score != ".":
        raise InputError(f"the score is {score!r}, not a number or '.'")
    attributes = {}
    for pair in text.split(";"):
        tag, _, values = pair.strip().partition("=")
        if tag not in ("", "."):
            attributes[unquote(tag)] = tuple(map(unquote, values.split(",")))
    first, last = _interval(start, end, origin=1)
    return Feature(
        *(unquote(seqid), first, last, unquote(type), strand, line, unquote(source), value),
        phase=None if phase == "." else int(phase),
        attributes=attributes,
    )


def _bed_feature(fields: list[str], line: int) -> Feature:
    if len(fields) < 3:
        raise InputError("BED needs a name, a start and an end, separated by tabs or spaces")
    seqid, start, end, name, score, strand = [*fields, ".", ".", "."][:6]
    first, last = _interval(start, end, origin=0)
    strand = strand if strand in _STRANDS else "."
    return Feature(seqid, first, last, name or ".", strand, line, score=_score(score))


def _interval(start: str, end: str, origin: int) -> tuple[int, int]:
    for text in (start, end):
        if not _COORDINATE.fullmatch(text):
            raise InputError(f"the coordinate {text!r} is not a whole number written out in full")
    first, last = (int(text.replace(",", "").partition(".")[0]) for text in (start, end))
    if first < origin:
        raise InputError("the start is 0, but GFF3 counts from 1")
    if first > last:
        raise InputError(f"the start, {first}, is after the end, {last}: put the lower one first")
    return first + 1 - origin, last


def _score(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
