"""A multiple sequence alignment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.alphabet import Alphabet, Codes, alphabet_named
from profilehmm.arrays import Mask
from profilehmm.display import Tabular
from profilehmm.errors import InputError
from profilehmm.sequences.family import Family
from profilehmm.sequences.unaligned import Sequences, check_counts, checked_codes

if TYPE_CHECKING:
    import pandas as pd
    from Bio.Align import MultipleSeqAlignment


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MSA(Family, Tabular):
    """A multiple sequence alignment, as `read_alignments` and `align` return it.

    It also has a family's `name`, `accession`, `description`, `cutoffs`, `clan` and `nested`.

    Attributes:
        alphabet: The alphabet of the codes.
        names: A name for each row.
        rows: Sequences × columns, as positions in `alphabet.symbols`.
        descriptions: A description for each row, or none at all.
        reference: Stockholm's RF line, or A2M's case as `x` (match) and `.` (insert). Like the
            next two, it has one character for each column, or is empty.
        structure: Stockholm's SS_cons line.
        mask: Stockholm's MM line, with `m` for a masked column.
        confidence: Posterior probabilities, shaped as `rows`: the ASCII marks of `PP` lines.
        row_markup: Stockholm's `#=GS` lines, unparsed. `row_values` reads them.
        markup_above: How many of those lines stood above the first row.
    """

    alphabet: Alphabet
    names: Sequence[str]
    rows: Codes
    descriptions: Sequence[str] = ()
    reference: str = ""
    structure: str = ""
    mask: str = ""
    confidence: Codes | None = None
    row_markup: Sequence[bytes] = ()
    markup_above: int = 0

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.rows.shape[1])

    @property
    def match_columns(self) -> Mask:
        """Which columns the `reference` marks; all, if there is none."""
        return np.array([mark not in "-._~" for mark in self.reference or "x" * self.width], bool)

    def with_columns(self, kept: Mask) -> MSA:
        """The alignment of the columns that a mask selects.

        >>> import profilehmm as ph
        >>> msa = ph.align("alignments/motif.fa", ["ACACCCCCATC"])
        >>> msa.with_columns(msa.match_columns).reference
        'xxxxxxx'
        """
        confidence = self.confidence
        return replace(
            self,
            rows=self.rows.compress(kept, axis=1),
            reference="".join(compress(self.reference, kept)),
            structure="".join(compress(self.structure, kept)),
            mask="".join(compress(self.mask, kept)),
            confidence=None if confidence is None else confidence.compress(kept, axis=1),
        )

    def row_values(self, tag: str) -> list[str]:
        """Each row's word on its `#=GS` line with this tag, such as AC or WT; or an empty one."""
        lines = (line.decode().split() for line in self.row_markup)
        values = {words[1]: words[3] for words in lines if words[3:] and words[2] == tag}
        return [values.get(name, "") for name in self.names]

    def in_order_of_mention(self) -> MSA:
        """The rows in HMMER's order: as their names first appear, which may be on `#=GS` lines."""
        if not self.markup_above:
            return self
        lines = (line.split(None, 2) for line in self.row_markup[: self.markup_above])
        mentioned = dict.fromkeys(words[1] for words in lines if words[1:])
        ranks = {name.decode(): rank for rank, name in enumerate(mentioned)}
        order = np.argsort([ranks.get(name, len(ranks)) for name in self.names], kind="stable")
        return replace(
            self,
            names=[self.names[row] for row in order],
            descriptions=self.descriptions and [self.descriptions[row] for row in order],
            rows=self.rows[order],
            confidence=None if self.confidence is None else self.confidence[order],
            markup_above=0,
        )

    def checked(self) -> MSA:
        """Validate an alignment that was made by hand, and convert its rows for the kernels."""
        alphabet = alphabet_named(self.alphabet)
        rows = checked_codes(self.rows, 2, alphabet, len(alphabet.symbols))
        check_counts(len(rows), names=self.names, descriptions=self.descriptions or self.names)
        for field in ("reference", "structure", "mask"):
            if (length := len(getattr(self, field))) not in (0, rows.shape[1]):
                sizes = f"{length:,} columns, but the rows have {rows.shape[1]:,}"
                raise InputError(f"the {field} of alignment {self.name} has {sizes}")
        is_same = rows is self.rows and alphabet is self.alphabet
        return self if is_same else replace(self, alphabet=alphabet, rows=rows)

    def unaligned(self) -> Sequences:
        """The rows without their gaps."""
        msa = self.checked()
        is_residue = msa.rows < msa.alphabet.gap
        offsets = np.append(0, is_residue.sum(axis=1).cumsum())
        descriptions = msa.descriptions or [""] * len(msa)
        return Sequences(msa.alphabet, msa.names, descriptions, msa.rows[is_residue], offsets)

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each sequence: its name, description and aligned residues."""
        import pandas as pd

        columns = {
            "name": self.names,
            "description": self.descriptions or [""] * len(self),
            "aligned": [*map(self.alphabet.decode, self.rows)],
        }
        return pd.DataFrame(columns, dtype="string")

    def _repr_html_(self) -> str:
        return f'<div style="font-family: monospace">{super()._repr_html_()}</div>'

    def to_biopython(self) -> MultipleSeqAlignment:
        """The alignment in upper case with `-` for gaps, annotated as `Bio.AlignIO` would do it.

        >>> import profilehmm as ph
        >>> next(ph.read_alignments(["AC-T", "acgt"])).to_biopython()[0].seq
        Seq('AC-T')
        """
        from Bio.Align import MultipleSeqAlignment
        from Bio.Seq import Seq
        from Bio.SeqRecord import SeqRecord

        descriptions = self.descriptions or [""] * len(self)
        records = [
            SeqRecord(Seq(self.alphabet.decode(row).replace("~", "-")), name, name, description)
            for name, description, row in zip(self.names, descriptions, self.rows, strict=True)
        ]
        if self.confidence is not None:
            for record, marks in zip(records, self.confidence, strict=True):
                record.letter_annotations["posterior_probability"] = marks.tobytes().decode()
        columns = {
            "reference_annotation": self.reference,
            "secondary_structure": self.structure,
            "GC:MM": self.mask,
        }
        known = {key: marks for key, marks in columns.items() if marks}
        return MultipleSeqAlignment(records, column_annotations=known)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<MSA {self.name}: {len(self):,} {self.alphabet.name} rows, {self.width:,} columns>"
