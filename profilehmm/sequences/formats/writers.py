"""Writing alignments as Stockholm, A2M, A3M or aligned FASTA."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, TextIO, cast

import numpy as np

from profilehmm.alphabet import Codes
from profilehmm.arrays import interleaved, looked_up, slices
from profilehmm.errors import InputError, check_choice
from profilehmm.io.printf import as_grid, exact_scores, side_by_side
from profilehmm.io.streams import Destination
from profilehmm.io.tables import format_named_by
from profilehmm.io.text import all_visible, distinct_words, one_word, one_words, visible
from profilehmm.sequences.formats.stockholm import COLUMN_TAGS
from profilehmm.sequences.msa import MSA

AlignmentFormat = Literal["stockholm", "a2m", "a3m", "afa"]
# These formats do not mark where an alignment ends, so several would be read as one.
ONE_ALIGNMENT: tuple[AlignmentFormat, ...] = ("a2m", "a3m", "afa")
_OnlyRead = Literal["aln", "clustal", "clw", "msf", "nex", "nexus", "phy", "phylip"]  # suffixes

_CELLS_AT_ONCE = 1 << 17


def alignment_format_of(to: Destination, default: AlignmentFormat = "stockholm") -> AlignmentFormat:
    """The format that an output's suffix asks for, if any."""
    if suffix := format_named_by(to, _OnlyRead):
        raise InputError(f"alignments are not written as .{suffix}: use .sto, .afa, .a2m or .a3m")
    return cast(AlignmentFormat, format_named_by(to, AlignmentFormat) or default)


def check_holds(format: AlignmentFormat, families: int) -> None:
    """Refuse a format that cannot hold the alignments of this number of families."""
    if families > 1 and format in ONE_ALIGNMENT:
        raise InputError(
            f"{format} holds one alignment, and there are {families:,} families: "
            "write Stockholm (.sto), or search with one family"
        )


def write_alignment(msa: MSA, stream: TextIO, format: AlignmentFormat = "stockholm") -> None:
    """Write an alignment to a text stream in the given format, each row on one line.

    Columns that `msa.reference` marks as gaps are insertions. They are in lower case and padded
    with `.`, except in A3M, which does not pad them.

    >>> import sys
    >>> from dataclasses import replace
    >>> from profilehmm import read_alignments
    >>> [msa] = read_alignments(["AC-T", "A-GT"])
    >>> write_alignment(replace(msa, reference="xx.x"), sys.stdout, "a2m")
    >seq1
    AC.T
    >seq2
    A-gT
    """
    check_choice("alignment format", format, AlignmentFormat)
    stream.writelines(_stockholm(msa) if format == "stockholm" else _fasta(msa, format))


def letters_of(msa: MSA, format: str) -> Iterator[tuple[slice, Codes]]:
    """Batches of rows, each as its slice and its ASCII letters."""
    symbols = msa.alphabet.symbols.replace("~", "~" if format == "stockholm" else "-")
    inserted = symbols.lower().replace("-", ".")
    if format in ("a2m", "a3m"):  # a stop has no lower case, so it would count as a match column
        inserted = inserted.replace("*", "x")
    table = (symbols.ljust(128) + inserted.ljust(128)).encode()
    shifts = np.uint8(128) * ~msa.match_columns
    for rows in slices(len(msa), 1 + _CELLS_AT_ONCE // (msa.width + 1)):
        yield rows, looked_up(table, msa.rows[rows] + shifts)


def _fasta(msa: MSA, format: str) -> Iterator[str]:
    titles = zip(one_words(msa.names), row_descriptions(msa), strict=True)
    headers = [f">{name}{about and ' '}{about}\n" for name, about in titles]
    for rows, letters in letters_of(msa, format):
        text = side_by_side(letters, "\n")
        text = text.encode().translate(None, b".").decode() if format == "a3m" else text
        yield interleaved(headers[rows], text.splitlines(keepends=True))


def _stockholm(msa: MSA) -> Iterator[str]:
    yield "# STOCKHOLM 1.0\n"
    yield from (f"#=GF {tag} {value}\n" for tag, value in family_features(msa) if value)
    names = distinct_words(msa.names)  # Stockholm would join rows of one name
    described = zip(names, row_descriptions(msa), strict=True) if any(msa.descriptions) else ()
    yield "".join([f"#=GS {name} DE {about}\n" for name, about in described if about]) + "\n"
    columns = {f"#=GC {tag}": getattr(msa, field) for field, tag in COLUMN_TAGS.items()}
    encoded = "\n".join(names).encode().split()
    longest = max(map(len, encoded), default=1)
    margin = max(longest + len("#=GR  PP") * (msa.confidence is not None), *map(len, columns))
    for rows, letters in letters_of(msa, "stockholm"):
        labels = as_grid(np.array(encoded[rows], f"S{longest}"))
        labels = np.maximum(labels, ord(" "))  # in place of numpy's padding
        parts: list[Codes | str] = [labels, " " * (margin + 1 - longest), letters]
        if msa.confidence is not None:
            tag = " PP ".ljust(margin + 1 - longest - len("#=GR "))
            parts += ["\n#=GR ", labels, tag, msa.confidence[rows]]
        yield side_by_side(*parts, "\n")
    yield from (f"{markup:{margin}} {marks}\n" for markup, marks in columns.items() if marks)
    yield "//\n"


def family_features(msa: MSA) -> Iterator[tuple[str, str]]:
    yield "ID", one_word(msa.name)
    yield "AC", one_word(msa.accession)
    yield "DE", visible(msa.description).strip()
    yield from ((kind, f"{exact_scores(cutoff)};") for kind, cutoff in msa.cutoffs.items())
    yield "CL", one_word(msa.clan)
    yield from (("NE", f"{one_word(name)};") for name in msa.nested)


def row_descriptions(msa: MSA) -> Iterable[str]:
    return map(str.strip, all_visible(list(msa.descriptions) or [""] * len(msa)))
