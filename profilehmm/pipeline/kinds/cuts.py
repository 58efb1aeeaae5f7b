"""Two ways to cut both strands of DNA: into overlapping stretches, and into ORFs.

An ORF (open reading frame) is defined as in Easel's esl-translate, and needs no start codon.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import DNA, PROTEIN, Codes
from profilehmm.arrays import Indices, spread
from profilehmm.genetic_code import codon_table, reverse_complement

# Where a fragment lies in its sequence, from 0 on the plus strand. A protein's strand is 0.
LOCUS = np.dtype(
    [("sequence", np.int64), ("start", np.int64), ("stop", np.int64), ("strand", np.int8)]
)

STRETCH = 1 << 20  # bases in a stretch's core; a margin is added on each side
LEAST_CODONS = 20  # in an ORF
GAP_CODONS = 30  # this many unknown codons in a row end an ORF

_BASES, _STOP, _UNKNOWN = DNA.gap, PROTEIN.stop, PROTEIN.symbols.index("X")


class Cut(NamedTuple):
    """Each fragment's locus, and where its own residues lie in `text`."""

    loci: NDArray[Any]
    text: Codes
    starts: Indices
    stops: Indices


def loci_of(sequences: Indices, starts: Any, stops: Any, strands: Any) -> NDArray[Any]:
    loci = np.empty(len(sequences), LOCUS)
    loci["sequence"], loci["strand"] = sequences, strands
    loci["start"], loci["stop"] = starts, stops
    return loci


def stretches(bases: Codes, offsets: Indices, origin: int, margin: int) -> Cut:
    """Cut into stretches, at fixed positions of each record.

    The first sequence may be the rest of a record: it starts `origin` bases into that record.
    """
    lengths, origins = np.diff(offsets), np.zeros(len(offsets) - 1, np.int64)
    origins[0] = origin
    counts = -(-(origins + lengths) // STRETCH) - origins // STRETCH
    owners = np.arange(len(counts)).repeat(counts)
    cores = spread(origins // STRETCH, counts) * STRETCH - origins[owners]
    starts = offsets[owners] + np.maximum(cores - margin, 0)
    stops = offsets[owners] + np.minimum(cores + STRETCH + margin, lengths[owners])
    both = np.append(bases, reverse_complement(bases))
    starts, stops = np.hstack([[starts, stops], len(both) - np.flip([starts, stops])])
    return Cut(_located(starts, stops, offsets), both, starts, stops)


def cores(loci: NDArray[Any], margin: int) -> tuple[Indices, Indices]:
    """The starts and stops of stretches without their margins."""
    starts = loci["start"] + margin * (loci["start"] > 0)
    return starts, np.minimum(starts + STRETCH, loci["stop"])


def open_reading_frames(bases: Codes, offsets: Indices, genetic_code: int) -> Cut:
    """The translated ORFs of all six frames: the runs of codons between stops."""
    both, text = np.append(bases, reverse_complement(bases)), np.empty(2 * len(bases), np.uint8)
    bounds = np.append(offsets, len(both) - offsets[-2::-1])
    orfs = np.empty((len(text) // LEAST_CODONS, 2), np.int64)
    starts, sizes = orfs[: _find_orfs(both, bounds, codon_table(genetic_code), text, orfs)].T
    stops = sizes.cumsum()
    return Cut(_located(starts, starts + 3 * sizes, offsets), text, stops - sizes, stops)


@simd.kernel
def _find_orfs(bases: Codes, bounds: Indices, table: Codes, text: Codes, orfs: Indices) -> int:
    """Record each ORF's first base and number of codons, and return the number of ORFs."""
    codes, amino_acids, written = simd.scalars(bases), simd.scalars(table), simd.scalars(text)
    count = 0
    for sequence in range(len(bounds) - 1):
        for frame in range(3):
            start, last = bounds[sequence] + frame, bounds[sequence + 1] - 3
            size = unknown = 0
            for at in range(start, last + 4, 3):
                letter = _STOP
                if at <= last:
                    letter = amino_acids[
                        (codes[at] * _BASES + codes[at + 1]) * _BASES + codes[at + 2]
                    ]
                unknown = (unknown + 1) * (letter == _UNKNOWN)
                if letter != _STOP and unknown < GAP_CODONS:
                    written[size] = letter
                    size += 1
                    continue
                size -= max(unknown - 1, 0)
                if size >= LEAST_CODONS:
                    orfs[count, 0], orfs[count, 1] = start, size
                    count, written = count + 1, written + size
                start, size = at + 3, 0
    return count


def _located(starts: Indices, stops: Indices, offsets: Indices) -> NDArray[Any]:
    """The loci of spans in a text that holds the sequences and then their reverse complement."""
    is_plus = starts < offsets[-1]
    firsts = np.where(is_plus, starts, 2 * offsets[-1] - stops)
    owners = offsets.searchsorted(firsts, "right") - 1
    firsts -= offsets[owners]
    return loci_of(owners, firsts, firsts + stops - starts, np.where(is_plus, 1, -1))
