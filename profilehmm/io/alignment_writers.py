"""Writing alignments as Stockholm, A2M, A3M or aligned FASTA."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, TextIO, cast

import numpy as np

from profilehmm.errors import check_choice
from profilehmm.io.printf import exact_scores
from profilehmm.io.stockholm import COLUMN_TAGS
from profilehmm.io.streams import PathLike
from profilehmm.io.tables import format_named_by
from profilehmm.io.text import all_visible, distinct_words, one_word, one_words, visible
from profilehmm.model.msa import MSA

AlignmentFormat = Literal["stockholm", "a2m", "a3m", "afa"]

_CELLS_AT_ONCE = 1 << 16


def alignment_format_of(path: PathLike | None) -> AlignmentFormat:
    """The format that an output's suffix asks for, and otherwise Stockholm."""
    return cast(AlignmentFormat, format_named_by(path, AlignmentFormat) or "stockholm")


def write_alignment(msa: MSA, stream: TextIO, format: AlignmentFormat = "stockholm") -> None:
    """Write each row on one line. Columns that `msa.reference` marks as gaps are insertions.

    Insertions are in lower case and padded with `.`, except in A3M, which does not pad them.

    >>> import sys
    >>> from dataclasses import replace
    >>> from profilehmm.api.reading import read_alignments
    >>> [msa] = read_alignments(["AC-T", "A-GT"])
    >>> write_alignment(replace(msa, reference="xx.x"), sys.stdout, "a2m")
    >seq1
    AC.T
    >seq2
    A-gT
    """
    check_choice("alignment format", format, AlignmentFormat)
    stream.writelines(_stockholm(msa) if format == "stockholm" else _fasta(msa, format))


def _rows(msa: MSA, format: str) -> Iterator[str]:
    symbols = msa.alphabet.symbols.replace("~", "~" if format == "stockholm" else "-")
    inserted = symbols.lower().replace("-", ".")
    if format in ("a2m", "a3m"):  # a stop has no lower case, so it would count as a match column
        inserted = inserted.replace("*", "x")
    table = (symbols.ljust(128) + inserted.ljust(128)).encode()
    shifts = np.array([128 * (mark in "-._~") for mark in msa.reference] or [0], np.uint8)
    width, step = msa.width, 1 + _CELLS_AT_ONCE // (msa.width + 1)
    for start in range(0, len(msa), step):
        rows = msa.rows[start : start + step] + shifts
        text = rows.tobytes().translate(table).decode()
        yield from (text[row * width : (row + 1) * width] for row in range(len(rows)))


def _fasta(msa: MSA, format: str) -> Iterator[str]:
    rows = _rows(msa, format)
    if format == "a3m":
        rows = (row.encode().translate(None, b".").decode() for row in rows)
    for name, description, row in zip(one_words(msa.names), _descriptions(msa), rows, strict=True):
        yield f">{name}{description and ' '}{description}\n{row}\n"


def _stockholm(msa: MSA) -> Iterator[str]:
    yield "# STOCKHOLM 1.0\n"
    yield from (f"#=GF {tag} {value}\n" for tag, value in _features(msa) if value)
    names = distinct_words(msa.names)  # Stockholm would join rows of one name
    for name, description in zip(names, _descriptions(msa), strict=True):
        if description:
            yield f"#=GS {name} DE {description}\n"
    yield "\n"
    columns = {f"#=GC {tag}": getattr(msa, field) for field, tag in COLUMN_TAGS.items()}
    longest = max(names, key=len, default="")
    margin = max(map(len, [longest if msa.confidence is None else f"#=GR {longest} PP", *columns]))
    for index, (name, row) in enumerate(zip(names, _rows(msa, "stockholm"), strict=True)):
        yield f"{name.ljust(margin)} {row}\n"
        if msa.confidence is not None:
            markup = f"#=GR {name} PP"
            yield f"{markup.ljust(margin)} {msa.confidence[index].tobytes().decode()}\n"
    yield from (f"{markup:{margin}} {marks}\n" for markup, marks in columns.items() if marks)
    yield "//\n"


def _features(msa: MSA) -> Iterator[tuple[str, str]]:
    yield "ID", one_word(msa.name)
    yield "AC", one_word(msa.accession)
    yield "DE", visible(msa.description).strip()
    yield from ((kind, f"{exact_scores(cutoff)};") for kind, cutoff in msa.cutoffs.items())
    yield "CL", one_word(msa.clan)
    yield from (("NE", f"{one_word(name)};") for name in msa.nested)


def _descriptions(msa: MSA) -> Iterable[str]:
    return map(str.strip, all_visible(list(msa.descriptions) or [""] * len(msa)))
