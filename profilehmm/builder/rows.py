"""The rows and columns that a profile is built from, and where each row begins and ends."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from profilehmm import simd
from profilehmm.alphabet import Alphabet, Codes
from profilehmm.arrays import Indices, Mask
from profilehmm.builder.recipe import Recipe
from profilehmm.errors import InputError
from profilehmm.sequences.msa import MSA

# An end of the alignment is an overhang if it is reached by one row, or by under this share.
_OVERHANG_SHARE = 0.05
_FEWEST_ROWS_TO_TRIM = 4  # among fewer rows, the long one may as well be the only whole one
_NOTABLE_CORE_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class Rows:
    """An alignment as the stages see it. Spans are half-open ranges of its columns."""

    alphabet: Alphabet
    codes: Codes  # rows × columns
    spans: Indices  # rows × 2: from the first residue to the last
    lengths: Indices  # each row's residues
    columns: Indices  # where each column is in the original
    marked: Mask  # the columns that the reference marks, if the recipe follows it
    core: range  # all columns but the overhangs

    def extents(self, partial: Mask) -> Indices:
        """The columns that count for each row: its span if it is `partial`, and otherwise all."""
        return np.where(partial[:, None], self.spans, (0, len(self.columns)))

    def __len__(self) -> int:
        return len(self.codes)


def rows_of(msa: MSA, recipe: Recipe) -> Rows:
    """The alignment measured and, if the recipe says so, tidied. HMMER does no tidying."""
    _validate(msa)
    reference = "" if recipe.hand is False else msa.reference
    marked = ~mask_of(reference, "-._") if reference else np.zeros(msa.width, bool)
    if recipe.hand and not marked.any():
        raise InputError(
            f"alignment {msa.name} marks no match columns: --hand needs an RF line, or A2M"
        )
    rows = _measured(msa.alphabet, msa.rows, np.arange(msa.width), marked)
    if not rows.lengths.any():
        raise InputError(f"alignment {msa.name} has no residues, only gaps")
    return _tidied(rows, msa.name) if recipe.tidy else rows


def mask_of(annotation: str, characters: str) -> Mask:
    """Where an annotation line holds one of the given characters."""
    return np.array([character in characters for character in annotation], bool)


def _validate(msa: MSA) -> None:
    """Refuse a malformed `MSA` that was made by hand, since kernels check nothing."""
    if msa.rows.size and not 0 <= msa.rows.min() <= msa.rows.max() <= msa.alphabet.missing:
        raise InputError(f"alignment {msa.name} holds codes outside the {msa.alphabet.name} ones")
    for what, line in (("RF", msa.reference), ("SS_cons", msa.structure), ("MM", msa.mask)):
        if line and len(line) != msa.width:
            raise InputError(
                f"alignment {msa.name} has {msa.width} columns, but its {what} line has {len(line)}"
            )


def _measured(alphabet: Alphabet, codes: Codes, columns: Indices, marked: Mask) -> Rows:
    codes = np.ascontiguousarray(np.asarray(codes, np.uint8))
    spans, lengths = np.zeros((len(codes), 2), np.int64), np.empty(len(codes), np.int64)
    _measure(codes, alphabet.stop, spans, lengths)
    return Rows(alphabet, codes, spans, lengths, columns, marked, range(len(columns)))


def _tidied(rows: Rows, name: str) -> Rows:
    note = logging.getLogger("profilehmm").info
    if empty := np.count_nonzero(rows.lengths == 0):
        note("%s: left out %d empty row(s)", name, empty)
    rows = _without_blanks(rows)
    core = _core(rows)
    if len(core) < _NOTABLE_CORE_SHARE * len(rows.columns) and not rows.marked.any():
        first, last = rows.columns[[core[0], core[-1]]] + 1
        note("%s: few rows reach beyond columns %d-%d; --no-tidy heeds them", name, first, last)
    return replace(rows, core=core)


def _without_blanks(rows: Rows) -> Rows:
    """Turn stops into gaps, then drop the rows and unmarked columns that hold no residue."""
    alphabet, codes = rows.alphabet, rows.codes
    stops = (codes == alphabet.stop).any(axis=0)
    kept = (codes.min(axis=0) < alphabet.stop) | (rows.marked & ~stops)
    if kept.all() and rows.lengths.all() and not stops.any():
        return rows
    codes = codes[rows.lengths > 0].compress(kept, axis=1)
    codes[codes == alphabet.stop] = alphabet.gap
    return _measured(alphabet, codes, rows.columns[kept], rows.marked[kept])


def _core(rows: Rows) -> range:
    if len(rows) < _FEWEST_ROWS_TO_TRIM:
        return rows.core
    quorum = max(2, math.ceil(_OVERHANG_SHARE * len(rows)))
    starts, stops = np.sort(rows.spans, axis=0).T
    return range(starts[quorum - 1], stops[-quorum])


@simd.kernel
def _measure(codes: Codes, stop: int, spans: Indices, lengths: Indices) -> None:
    """Codes below `stop` are residues. An empty row's span is left as it is."""
    for number in range(len(codes)):
        row = codes[number]
        length = 0
        for column in range(len(row)):
            length += row[column] < stop
        lengths[number] = length
        if length:
            first, last = 0, len(row) - 1
            while row[first] >= stop:
                first += 1
            while row[last] >= stop:
                last -= 1
            spans[number, 0], spans[number, 1] = first, last + 1
