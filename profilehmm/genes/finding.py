"""Both strands of a sequence through the segment decoder, and the genes on its best path.

The minus strand is read as the plus strand is, and its states and junctions are then mirrored.
Short records are scored end to end, since a call costs as much as thousands of bases.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats, Integers, batches_of
from profilehmm.genes.gc_content import levels
from profilehmm.genes.gene import Gene
from profilehmm.genes.grammar import (
    INITIAL,
    INTRON,
    MARGIN,
    SINGLE,
    TANDEM,
    TERMINAL,
    TRACKS,
    Grammar,
)
from profilehmm.genes.sensors import padded
from profilehmm.genetic_code import reverse_complement
from profilehmm.model import engine
from profilehmm.model.engine.graph import Junctions
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.genes.model import GeneModel

_PIECE = 1 << 16  # bases at a time

Run = tuple[int, int, int]  # a state of the grammar, and a slice of the plus strand
Record = tuple[str, Codes]
Piece = tuple[Floats, Junctions]


class Finder:
    def __init__(self, model: GeneModel) -> None:
        self._grammar = grammar = Grammar(model)
        self._genetic_code, count = model.genetic_code, len(grammar.durations)
        # The strands share the convergent and divergent gaps. Every other state has a mirror.
        self._mirrors = np.append(np.arange(TANDEM), np.arange(TANDEM, count) + count - TANDEM)
        self._in_grammar = np.append(np.arange(count), np.arange(TANDEM, count))
        tracks = grammar.tracks + 1
        tracks = np.append(tracks, np.where(tracks, tracks + TRACKS, 0)[TANDEM:])
        durations = [grammar.durations[state] for state in self._in_grammar]
        begin = np.append(grammar.cut_before, grammar.cut_after[TANDEM:])
        end = np.append(grammar.cut_after, grammar.cut_before[TANDEM:])
        begin += np.log([duration.mean for duration in durations])
        self._decoder = engine.SegmentDecoder(tracks, durations, begin, end)

    def genes(
        self,
        names: Sequence[str],
        sequences: Sequence[Integers],
        first: int = 1,
        cpu: int | None = 1,
    ) -> list[Gene]:
        """The genes of all the records, in order and numbered from `first`."""
        codes = (bases.astype(np.uint8, copy=False) for bases in sequences)
        records = list(zip(names, codes, strict=True))
        starts = np.cumsum([0, *(len(bases) + 2 * MARGIN for bases in sequences)])
        batches = batches_of(starts, _PIECE)
        found = chain.from_iterable(in_order(self._in_group, [records[b] for b in batches], cpu))
        return [gene._replace(name=f"{gene.sequence}.g{n}") for n, gene in enumerate(found, first)]

    def _in_group(self, records: list[Record]) -> list[Gene]:
        if len(records) == 1:
            return self._parsed(records[0], self._pieces(records[0][1]), 0, 0)
        # Each record gets the margins and the G+C levels that it would have alone.
        window = np.concatenate([padded(b, -MARGIN, len(b) + MARGIN) for _, b in records])
        around = np.concatenate([levels(b, -MARGIN, len(b) + MARGIN) for _, b in records])
        tracks, junctions = self._piece(window, around, 0, 0)
        genes, start = [], 0
        for record in records:
            stop = start + len(record[1])
            inside = slice(*junctions.positions.searchsorted([start, stop]))
            own = Junctions._make(column[inside] for column in junctions)
            piece = tracks[:, start:stop], own._replace(positions=own.positions - start)
            genes += self._parsed(record, [piece], start, tracks.shape[1] - stop)
            start = stop + 2 * MARGIN
        return genes

    def _parsed(self, record: Record, pieces: Iterable[Piece], left: int, right: int) -> list[Gene]:
        """One record's genes. Frames were counted from `left` and `right` bases outside it."""
        name, bases = record
        states, bounds, _ = self._decoder.best(pieces)
        local = self._in_grammar[states]
        strands = np.where(local < SINGLE, "", np.where(local == states, "+", "-")).tolist()
        runs = zip(local.tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
        found = []
        for strand, group in groupby(zip(strands, runs, strict=True), lambda pair: pair[0]):
            if exons := [run for _, run in group if SINGLE <= run[0] < INTRON]:
                gene = _gene(name, strand, exons, len(bases), left if strand == "+" else right)
                found.append(gene.translated(bases, self._genetic_code))
        return [gene for gene in found if gene.protein]  # a record's end may leave no whole codon

    def _pieces(self, bases: Codes) -> Iterator[Piece]:
        for start in range(0, len(bases), _PIECE):
            stop = min(start + _PIECE, len(bases))
            span = start - MARGIN, stop + MARGIN
            yield self._piece(padded(bases, *span), levels(bases, *span), start, len(bases) - stop)

    def _piece(self, window: Codes, around: Integers, left: int, right: int) -> Piece:
        """Tracks and junctions for a slice with margins, flanked by `left` and `right` bases."""
        stop = left + len(window) - 2 * MARGIN
        plus, forwards = self._grammar.read(window, around, left - MARGIN)
        minus, backwards = self._grammar.read(
            reverse_complement(window), around[::-1], right - MARGIN
        )
        candidates: list[Any] = [(left - MARGIN + at, *rest) for at, *rest in forwards]
        candidates += [
            (stop + MARGIN - at, self._mirrors[targets], self._mirrors[sources], weights)
            for at, sources, targets, weights in backwards
        ]
        tracks = np.concatenate([np.zeros((1, stop - left)), plus, minus[:, ::-1]])
        return tracks, _by_position(candidates, left, stop)


def _by_position(candidates: list[Any], start: int, stop: int) -> Junctions:
    """The candidates as sorted junctions. Any at `stop` are left to the next piece."""
    ends = np.cumsum([0, *(len(at) for at, *_ in candidates)])
    junctions = Junctions._make([*np.empty((3, ends[-1]), np.int64), np.empty(ends[-1])])
    for first, last, fields in zip(ends, ends[1:], candidates, strict=False):
        for column, field in zip(junctions, fields, strict=True):
            column[first:last] = field
    inside = np.flatnonzero((junctions.positions < stop) & (junctions.weights > -np.inf))
    order = inside[(junctions.positions[inside] - start).astype(np.uint16).argsort(kind="stable")]
    return Junctions._make(column.take(order) for column in junctions)


def _gene(sequence: str, strand: str, runs: list[Run], length: int, origin: int) -> Gene:
    """A gene from its exons' runs, which leave out the start and stop codons.

    The frames of its strand were counted from `origin` bases before the sequence.
    """
    if strand == "-":
        runs = [(state, length - stop, length - start) for state, start, stop in runs[::-1]]
    (first, opening, _), (last, _, closing) = runs[0], runs[-1]
    has_start = first < INITIAL + 3 and opening > 0
    has_stop = (last < INITIAL or last >= TERMINAL) and closing < length
    spans = np.array(runs)[:, 1:]
    spans[0, 0] -= 3 * has_start
    spans[-1, 1] += 3 * has_stop
    phase = int(first - SINGLE - origin - spans[0, 0]) % 3
    spans = spans if strand == "+" else length - spans[::-1, ::-1]
    exons = tuple((start + 1, stop) for start, stop in spans.tolist())
    return Gene("", sequence, strand, exons, phase, has_start, has_stop)
