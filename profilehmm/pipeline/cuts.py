"""Two ways to cut both strands of DNA: into overlapping stretches, and into reading frames."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import DNA, PROTEIN, Codes
from profilehmm.genetic_code import reverse_complement, translate
from profilehmm.model.spans import Indices, spread

# Where a fragment lies in its sequence, from 0 on the plus strand. A protein's strand is 0.
LOCUS = np.dtype(
    [("sequence", np.int64), ("start", np.int64), ("stop", np.int64), ("strand", np.int8)]
)

STRETCH = 1 << 20  # bases that a stretch answers for; it reaches a margin further on each side
LEAST_CODONS = 20  # in a reading frame
GAP_CODONS = 30  # so many unknown codons in a row end a reading frame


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
    """The first sequence starts `origin` bases into its record, and is cut as the record is."""
    lengths, origins = np.diff(offsets), np.zeros(len(offsets) - 1, np.int64)
    origins[0] = origin
    counts = -(-(origins + lengths) // STRETCH) - origins // STRETCH
    owners = np.arange(len(counts)).repeat(counts)
    cores = spread(origins // STRETCH, counts) * STRETCH - origins[owners]
    starts = offsets[owners] + np.maximum(cores - margin, 0)
    stops = offsets[owners] + np.minimum(cores + STRETCH + margin, lengths[owners])
    both = np.append(bases, reverse_complement(bases))
    starts, stops = np.append(starts, len(both) - stops), np.append(stops, len(both) - starts)
    return Cut(_located(starts, stops, offsets), both, starts, stops)


def cores(loci: NDArray[Any], margin: int) -> tuple[Indices, Indices]:
    """The starts and stops of stretches without their margins."""
    starts = loci["start"] + margin * (loci["start"] > 0)
    return starts, np.minimum(starts + STRETCH, loci["stop"])


def reading_frames(bases: Codes, offsets: Indices, genetic_code: int) -> Cut:
    """The runs of codons between stops in all six frames, translated. No start codon is needed."""
    parted = np.insert(bases, offsets[1:], DNA.stop)  # a codon that holds a `*` is a stop
    both = np.concatenate([parted, reverse_complement(parted), np.full(7, DNA.stop, np.uint8)])
    codons = (len(both) - 2) // 3
    frames = [translate(both[frame:][: 3 * codons], genetic_code) for frame in range(3)]
    text = np.concatenate(frames)
    _stop_at_gaps(text)
    stops = np.flatnonzero(text == PROTEIN.stop)
    sizes = np.diff(stops, prepend=-1) - 1
    stops, sizes = stops[sizes >= LEAST_CODONS], sizes[sizes >= LEAST_CODONS]
    ends = 3 * (stops % codons) + stops // codons
    loci = _located(ends - 3 * sizes, ends, offsets + np.arange(len(offsets)))
    return Cut(loci, text, stops - sizes, stops)


def _stop_at_gaps(text: Codes) -> None:
    unknown = text == PROTEIN.symbols.index("X")
    starts, stops = np.flatnonzero(np.diff(unknown, prepend=False)).reshape(-1, 2).T
    is_gap = stops - starts >= GAP_CODONS
    text[spread(starts[is_gap], (stops - starts)[is_gap])] = PROTEIN.stop


def _located(starts: Indices, stops: Indices, offsets: Indices) -> NDArray[Any]:
    """The loci of spans of some sequences that are followed by their reverse complement."""
    is_plus = starts < offsets[-1]
    firsts = np.where(is_plus, starts, 2 * offsets[-1] - stops)
    owners = offsets.searchsorted(firsts, "right") - 1
    firsts -= offsets[owners]
    return loci_of(owners, firsts, firsts + stops - starts, np.where(is_plus, 1, -1))
