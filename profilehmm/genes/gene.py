"""One protein-coding gene, annotated or predicted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profilehmm.alphabet import PROTEIN, Codes
from profilehmm.genetic_code import reverse_complement, translate

Span = tuple[int, int]


class Gene(NamedTuple):
    """A protein-coding gene. Positions count from 1, and include both ends.

    Attributes:
        name: the gene's name.
        sequence: the name of the sequence that it lies on.
        strand: `+` or `-`.
        exons: the start and end of each coding exon, from left to right, with any stop codon.
        phase: the number of bases before the first whole codon.
        has_start: whether the gene begins with a start codon.
        has_stop: whether the gene ends with a stop codon.
        protein: the translation, without the stop.
    """

    name: str
    sequence: str
    strand: str
    exons: tuple[Span, ...]
    phase: int = 0
    has_start: bool = True
    has_stop: bool = True
    protein: str = ""

    @property
    def start(self) -> int:
        """The leftmost coding position, on either strand."""
        return self.exons[0][0]

    @property
    def end(self) -> int:
        """The rightmost coding position, on either strand."""
        return self.exons[-1][1]

    @property
    def partial(self) -> str:
        """The codons that it lacks: `no_start`, `no_stop`, `no_start_or_stop`, or empty."""
        lacking = ["start"] * (not self.has_start) + ["stop"] * (not self.has_stop)
        return f"no_{'_or_'.join(lacking)}" if lacking else ""

    @property
    def phases(self) -> list[int]:
        """The phase of each exon, as in GFF3."""
        step = 1 if self.strand == "+" else -1
        lengths = [end - start + 1 for start, end in self.exons[::step]]
        return [int(self.phase - before) % 3 for before in np.cumsum([0, *lengths[:-1]])][::step]

    def spans(self, length: int) -> list[Span]:
        """The exons as slices of the gene's own strand, from 5' to 3'. `length` is the strand's."""
        if self.strand == "+":
            return [(start - 1, end) for start, end in self.exons]
        return [(length - end, length - start + 1) for start, end in self.exons[::-1]]

    def spliced(self, bases: Codes) -> Codes:
        """Its coding sequence from the first whole codon, given the whole of its `sequence`."""
        joined = np.concatenate([bases[start - 1 : end] for start, end in self.exons])
        return (joined if self.strand == "+" else reverse_complement(joined))[self.phase :]

    def translated(self, bases: Codes, genetic_code: int) -> Gene:
        """A copy with its `protein`, in which any start codon is M and the stop is left out."""
        protein = PROTEIN.decode(translate(self.spliced(bases), genetic_code)).removesuffix("*")
        return self._replace(protein="M" + protein[1:] if self.has_start else protein)
