"""What is searched in place of the input: proteins whole, and DNA in fragments of each strand.

The fragments depend on each record alone, and never on the pieces in which it arrives.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import PROTEIN, Codes
from profilehmm.arrays import Indices, gathered, slices
from profilehmm.hits.hits import Kind
from profilehmm.pipeline.kinds import cuts
from profilehmm.sequences.unaligned import Sequences

Strand = Literal["both", "plus", "minus"]

_PIECE = 1 << 21  # bases of a long record that are cut at a time
_UNSURE = 3 * (cuts.GAP_CODONS + 2)  # bases at a piece's end, where the next may change a frame


class Fragments(NamedTuple):
    residues: Sequences
    loci: NDArray[Any]  # of `cuts.LOCUS`

    def part(self, rows: slice) -> "Fragments":
        return Fragments(self.residues.part(rows.start, rows.stop), self.loci[rows])


class Reading(NamedTuple):
    """How the input is read."""

    kind: Kind = "protein"
    strand: Strand = "both"
    genetic_code: int = 1
    longest_hit: int = 0  # of a nucleotide search

    @property
    def margin(self) -> int:
        """How far a stretch reaches into its neighbours: enough for the window of any hit.

        It is a multiple of the seeds' stride, so that no family's seeds depend on the others.
        """
        return min(4 * (self.longest_hit // 2 + 1), cuts.STRETCH // 2)

    def fragments(self, blocks: Iterable[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        """Each block, or piece of one, with the fragments that it completes."""
        if self.kind == "protein":
            return map(_whole, blocks)
        return self._cut(piece for block in blocks for piece in _pieces(block))

    def sizes(self, loci: NDArray[Any]) -> Indices:
        """What each fragment adds to the size of the search: a stretch its bases, any other 1."""
        if self.kind != "nucleotide":
            return np.ones(len(loci), np.int64)
        starts, stops = cuts.cores(loci, self.margin)
        return stops - starts

    def _cut(self, blocks: Iterator[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        # Of a record that goes on: the bases still needed, their place, and how far it is done.
        held, origin, done = np.empty(0, np.uint8), 0, 0
        for block in blocks:
            bases, offsets = np.append(held, block.codes), block.offsets + len(held)
            offsets[0] = 0
            if self.kind == "translated":
                cut, alphabet = cuts.reading_frames(bases, offsets, self.genetic_code), PROTEIN
            else:
                cut, alphabet = cuts.stretches(bases, offsets, origin, self.margin), block.alphabet
            loci, goes_on = cut.loci, cut.loci["sequence"] == 0
            loci["start"] += origin * goes_on
            loci["stop"] += origin * goes_on
            wanted = loci["stop"] > done * goes_on
            if self.strand != "both":
                wanted &= (loci["strand"] > 0) == (self.strand == "plus")
            if block.unfinished:
                done = origin + len(bases) - _UNSURE
                wanted &= loci["stop"] <= done
                needed = loci["start"][loci["stop"] > done].min(initial=done) - 2 * _UNSURE
                held, origin = bases[max(needed - origin, 0) :], max(needed, origin)
            else:
                held, origin, done = held[:0], 0, 0
            codes, offsets = gathered(cut.text, cut.starts[wanted], cut.stops[wanted])
            yield block, Fragments(Sequences.unnamed(alphabet, codes, offsets), loci[wanted])


def _whole(block: Sequences) -> tuple[Sequences, Fragments]:
    loci = cuts.loci_of(np.arange(len(block)), 0, block.lengths, 0)
    return block, Fragments(Sequences.unnamed(block.alphabet, block.codes, block.offsets), loci)


def _pieces(block: Sequences) -> Iterator[Sequences]:
    """Cutting takes some 10 bytes a base, so a long record comes alone and in pieces."""
    start = 0
    for long in np.flatnonzero(block.lengths > _PIECE).tolist():
        if start < long:
            yield block.part(start, long)
        record, start = block.part(long, long + 1), long + 1
        for rows in slices(len(record.codes), _PIECE):
            codes: Codes = record.codes[rows]
            goes_on = record.unfinished or rows.stop < len(record.codes)
            yield replace(
                record, codes=codes, offsets=np.array([0, len(codes)]), unfinished=goes_on
            )
    if start < len(block):
        yield block.part(start, len(block))


def place(hits: NDArray[Any], domains: NDArray[Any], loci: NDArray[Any], kind: Kind) -> None:
    """Move each hit from the fragment at its locus to the plus strand of its sequence."""
    theirs, width = loci.repeat(hits["domains"]), 3 if kind == "translated" else 1
    hits["sequence"], domains["strand"] = loci["sequence"], theirs["strand"]
    is_minus = theirs["strand"] < 0
    for first, last in (("ali_from", "ali_to"), ("env_from", "env_to")):
        before, through = (domains[first] - 1) * width, domains[last] * width
        domains[first] = np.where(is_minus, theirs["stop"] - through, theirs["start"] + before) + 1
        domains[last] = np.where(is_minus, theirs["stop"] - before, theirs["start"] + through)
