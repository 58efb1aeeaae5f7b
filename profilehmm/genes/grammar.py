"""The states of one strand, and the junctions between them that its bases allow.

An exon has a state for each kind and frame, where frame f has codons at positions f, f + 3 and so
on. An intron has one for each way that a codon can be left open: its phase, and the bases that
would then make it a stop. All scores are log-odds against noncoding DNA.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from profilehmm.alphabet import DNA, PROTEIN, Codes
from profilehmm.arrays import Floats, Integers, logarithm
from profilehmm.genes import sensors
from profilehmm.genes.sensors import MAX_ORDER, MAX_SIGNAL_ORDER, WINDOWS
from profilehmm.genetic_code import codon_table

if TYPE_CHECKING:
    from profilehmm.genes.model import GeneModel

GAPS = ("convergent", "divergent", "tandem")
EXONS = ("single", "initial", "internal", "terminal")
DURATIONS = (*GAPS, *EXONS, "intron")
CONTENTS = ("codon1", "codon2", "codon3", "intron", "noncoding", "flank")
CHOICES = {
    "first_exon": ("single", "initial"),
    "next_exon": ("internal", "terminal"),
    "intron_phase": ("0", "1", "2"),
    "next_gene": ("same_strand", "other_strand"),
}
START_CODONS = ("ATG", "GTG", "TTG", "CTG", "ATT", "ATC", "ATA")
DONORS, ACCEPTORS = ("GT", "GC"), ("AG",)

# State numbers. Each kind of exon has three, and the introns follow.
CONVERGENT, DIVERGENT, TANDEM = range(3)
SINGLE, INITIAL, INTERNAL, TERMINAL, INTRON = range(3, 16, 3)
TRACKS = 4  # the frames, and introns
# How many bases on either side of a junction can affect its score.
MARGIN = max(window.before for window in WINDOWS.values()) + MAX_ORDER + 1

# Real bases are less independent than a chain supposes, so its evidence counts for less.
_CONTENT_WEIGHTS = np.array([0.6, 0.6, 0.6, 0.2])
_INTRON_BONUS = 1.0  # nats; Viterbi counts only one of a gene's many similar splicings
_WEAKEST_SITE = -1.0  # nats; sites that score lower are dropped, since few true sites do
# Nats for each N, which keep exons out of an assembly's gaps, and introns out of long ones.
_UNKNOWN = np.array([-0.5, -0.5, -0.5, -0.001])
_SYMBOLS = DNA.gap

# Positions, sources, targets and weights; all but the first may be one value for all.
Candidates = tuple[Integers, Any, Any, Any]


class Grammar:
    def __init__(self, model: GeneModel) -> None:
        self._nats = {part: logarithm(row) for part, row in model.choices.items()}
        self._is_stop = codon_table(model.genetic_code) == PROTEIN.stop
        self._open_codons()
        self._flank = sensors.log_table(model.contents["flank"])
        self._contents = np.array([sensors.log_table(model.contents[n]) for n in CONTENTS[:TRACKS]])
        self._contents -= sensors.log_table(model.contents["noncoding"])
        self._contents *= _CONTENT_WEIGHTS[:, None]
        self._contents[:, sensors.UNKNOWN :: _SYMBOLS] = _UNKNOWN[:, None]
        *codons, noncoding = (adjustment.nats().ravel() for adjustment in model.tilts.values())
        self._gc_adjustments = (np.array(codons) - noncoding) * _CONTENT_WEIGHTS[:3, None]
        self._signals = {
            part: np.array([sensors.log_table(chain, MAX_SIGNAL_ORDER) for chain in chains])
            for part, chains in model.signals.items()
        }
        self._is_start = _triplets(model.start_codons)
        self._is_donor, self._is_acceptor = _triplets(DONORS), _triplets(ACCEPTORS)
        introns = len(self.phases)
        names = [*GAPS, *np.repeat(EXONS, 3), *["intron"] * introns]
        self.durations = [model.durations[name] for name in names]
        self.tracks = np.array([-1] * 3 + [0, 1, 2] * 4 + [3] * introns)  # none between genes
        self.cut_before, self.cut_after = self._partial_gene_weights(model)

    def _open_codons(self) -> None:
        """Find the introns' states, and which pairs of bases lead into and may follow each."""
        stops = self._is_stop.reshape([_SYMBOLS] * 3)[: DNA.size, : DNA.size, : DNA.size]
        states: dict[tuple[int, bytes], int] = {}
        self._intron_after = np.empty((3, DNA.size, DNA.size), int)
        for phase, first, second in product(range(3), range(DNA.size), range(DNA.size)):
            endings = [False, stops[second], stops[first, second][:, None]][phase]
            key = phase, np.broadcast_to(endings, (DNA.size, DNA.size)).tobytes()
            self._intron_after[phase, first, second] = INTRON + states.setdefault(key, len(states))
        self.phases = [phase for phase, _ in states]
        self._stopping = [np.frombuffer(pairs, bool).reshape(DNA.size, -1) for _, pairs in states]

    def _partial_gene_weights(self, model: GeneModel) -> tuple[Floats, Floats]:
        """The nats for the unseen part of a gene that a sequence cuts before, or after, a state."""
        (single, spliced), (inner, last) = model.choices["first_exon"], model.choices["next_exon"]
        introns = spliced / max(last, 1e-9)
        exons = np.repeat([single, spliced, introns * inner, spliced], 3) / 3
        visits = logarithm(np.append(exons, np.full(len(self.phases), introns / len(self.phases))))
        gaps = self._nats["next_gene"][[1, 1, 0]] / 2
        return np.append(gaps, visits), np.append(gaps, np.where(visits > -np.inf, 0, -np.inf))

    def read(
        self, bases: Codes, levels: Integers, origin: int
    ) -> tuple[Floats, Iterator[Candidates]]:
        """Tracks × positions, and junctions, for a slice of a strand that begins at `origin`.

        Both leave out a `MARGIN` on either side. Junctions count from the start of the slice.
        `levels` are those of G and C around each base.
        """
        codes, size = sensors.contexts(bases), len(bases) - 2 * MARGIN
        pairs = bases[:-2].astype(np.uint16) * _SYMBOLS + bases[1:-1]
        triplets = pairs * _SYMBOLS + bases[2:]
        tracks = np.empty((TRACKS, len(bases)))
        tracks[3] = self._contents[3].take(codes)
        settings = levels * _SYMBOLS + bases
        for place in range(3):
            nats = self._contents[place].take(codes) + self._gc_adjustments[place].take(settings)
            for frame in range(3):
                every_third = slice((frame + place - origin) % 3, None, 3)
                tracks[frame, every_third] = nats[every_third]
        # Only a stop's last base is forbidden: an exon may hold the other two before an intron.
        stops = np.flatnonzero(self._is_stop.take(triplets))
        tracks[(stops + origin) % 3, stops + 2] = -np.inf
        sums = np.concatenate([[0], self._flank.take(codes).cumsum()])
        codes %= sensors.code_count(MAX_SIGNAL_ORDER)

        def sites(signal: str, wanted: Any, offset: int) -> tuple[Integers, Floats]:
            """The junctions with a wanted triplet at `offset`, and the signal's score at each."""
            at = MARGIN + np.flatnonzero(wanted.take(triplets[MARGIN + offset :][: size + 1]))
            before, after, _ = WINDOWS[signal]
            tables = self._signals[signal]
            cells = sliding_window_view(codes, before + after)[at - before]
            cells += np.arange(0, tables.size, tables.shape[1], dtype=cells.dtype)
            nats = tables.take(cells).sum(axis=1) - (sums[at + after] - sums[at - before])
            return at[nats > _WEAKEST_SITE], nats[nats > _WEAKEST_SITE]

        def candidates() -> Iterator[Candidates]:
            yield from self._starts(*sites("start", self._is_start, -3), origin)
            yield from self._stops(*sites("stop", self._is_stop, 0), origin)
            if self._nats["first_exon"][1] > -np.inf:
                yield from self._donors(*sites("donor", self._is_donor, 0), origin, bases)
                yield from self._acceptors(*sites("acceptor", self._is_acceptor, -2), origin, bases)

        return tracks[:, MARGIN:-MARGIN], candidates()

    def _starts(self, at: Integers, nats: Floats, origin: int) -> Iterator[Candidates]:
        frames = (at + origin) % 3
        for gap, exon in product((TANDEM, DIVERGENT), (SINGLE, INITIAL)):
            choice = self._nats["first_exon"][int(exon == INITIAL)]
            yield at, gap, exon + frames, nats + (choice + self.cut_after[gap])

    def _stops(self, at: Integers, nats: Floats, origin: int) -> Iterator[Candidates]:
        """Junctions at stop codons. They add ln 3, as one length in three keeps the frame."""
        frames = (at + origin) % 3
        for exon, gap in product((SINGLE, TERMINAL), (TANDEM, CONVERGENT)):
            yield at, exon + frames, gap, nats + (np.log(3) + self.cut_before[gap])

    def _donors(
        self, at: Integers, nats: Floats, origin: int, bases: Codes
    ) -> Iterator[Candidates]:
        plain = (bases[at - 2] < DNA.size) & (bases[at - 1] < DNA.size)
        at, nats = at[plain], nats[plain]
        for phase, choice in enumerate(self._nats["intron_phase"] + np.log(3) + _INTRON_BONUS):
            introns = self._intron_after[phase, bases[at - 2], bases[at - 1]]
            for exon in (INITIAL, INTERNAL):
                yield at, exon + (at + origin - phase) % 3, introns, nats + choice

    def _acceptors(
        self, at: Integers, nats: Floats, origin: int, bases: Codes
    ) -> Iterator[Candidates]:
        plain = (bases[at] < DNA.size) & (bases[at + 1] < DNA.size)
        at, nats = at[plain], nats[plain]
        for intron, (phase, stopping) in enumerate(zip(self.phases, self._stopping, strict=True)):
            legal = ~stopping[bases[at], bases[at + 1]]
            frames = (at[legal] + origin - phase) % 3
            for exon, choice in zip((INTERNAL, TERMINAL), self._nats["next_exon"], strict=True):
                yield at[legal], INTRON + intron, exon + frames, nats[legal] + choice


def _triplets(words: tuple[str, ...]) -> Any:
    """For each three symbols, whether they begin with one of the words."""
    wanted = np.zeros([_SYMBOLS] * 3, bool)
    for word in words:
        wanted[tuple(DNA.encode(word))] = True
    return wanted.ravel()
