"""The fragments that are searched: whole proteins, or stretches or ORFs of each DNA strand.

A record's fragments are the same however the record was split into pieces for reading.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.arrays import Indices, gathered, slices
from profilehmm.pipeline.kinds import cuts
from profilehmm.pipeline.options import Strand
from profilehmm.sequences.unaligned import Sequences

_PIECE = 1 << 21  # bases of a long record that are cut at a time
_UNSURE = 3 * (cuts.GAP_CODONS + 2)  # final bases of a piece, whose ORFs the next piece may change


class Fragments(NamedTuple):
    residues: Sequences
    loci: NDArray[Any]  # of `cuts.LOCUS`

    def part(self, rows: slice) -> "Fragments":
        return Fragments(self.residues.part(rows.start, rows.stop), self.loci[rows])


def cut_strands(
    blocks: Iterable[Sequences],
    strand: Strand,
    cutter: Callable[[Codes, Indices, int], cuts.Cut],
    alphabet: Alphabet | None = None,
) -> Iterator[tuple[Sequences, Fragments]]:
    """Each block of DNA, or piece of one, with the fragments that it completes.

    `cutter` is given bases, their sequences' offsets, and how far into its record the first starts.
    `alphabet` is that of its fragments, if they are not bases.
    """
    # For an unfinished record: the bases still needed, where they start in it, and the position up
    # to which its fragments have been given out.
    held, origin, done = np.empty(0, np.uint8), 0, 0
    for block in chain.from_iterable(map(_pieces, blocks)):
        bases, offsets = np.append(held, block.codes), block.offsets + len(held)
        offsets[0] = 0
        cut = cutter(bases, offsets, origin)
        loci, goes_on = cut.loci, cut.loci["sequence"] == 0
        loci["start"] += origin * goes_on
        loci["stop"] += origin * goes_on
        wanted = loci["stop"] > done * goes_on
        if strand != "both":
            wanted &= (loci["strand"] > 0) == (strand == "plus")
        if block.unfinished:
            done = origin + len(bases) - _UNSURE
            wanted &= loci["stop"] <= done
            needed = loci["start"][loci["stop"] > done].min(initial=done) - 2 * _UNSURE
            held, origin = bases[max(needed - origin, 0) :], max(needed, origin)
        else:
            held, origin, done = held[:0], 0, 0
        codes, offsets = gathered(cut.text, cut.starts[wanted], cut.stops[wanted])
        residues = Sequences.unnamed(alphabet or block.alphabet, codes, offsets)
        yield block, Fragments(residues, loci[wanted])


def _pieces(block: Sequences) -> Iterator[Sequences]:
    """Split off each long record, in pieces, because cutting takes about 10 bytes a base."""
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
