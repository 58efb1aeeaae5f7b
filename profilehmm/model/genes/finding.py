"""Both strands of a sequence through the segment decoder, and the genes on its best path.

The minus strand is read as the plus strand is, and its states and junctions are then mirrored.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from profilehmm import hmm as kernels
from profilehmm.alphabet import Codes
from profilehmm.genetic_code import reverse_complement
from profilehmm.hmm.graph import Floats, Junctions
from profilehmm.model.genes.gene import Gene
from profilehmm.model.genes.grammar import (
    INITIAL,
    INTRON,
    MARGIN,
    SINGLE,
    TANDEM,
    TERMINAL,
    TRACKS,
    Grammar,
)
from profilehmm.model.genes.sensors import padded
from profilehmm.model.genes.tilts import levels

if TYPE_CHECKING:
    from profilehmm.model.genes.model import GeneModel

_PIECE = 1 << 16  # bases at a time

Run = tuple[int, int, int]  # a state of the grammar, and a slice of the plus strand


class Finder:
    def __init__(self, model: GeneModel) -> None:
        self._grammar = grammar = Grammar(model)
        self._genetic_code, count = model.genetic_code, len(grammar.durations)
        # The strands share the two gaps that lie between them. The other states come twice.
        self._twins = np.append(np.arange(TANDEM), np.arange(TANDEM, count) + count - TANDEM)
        self._in_grammar = np.append(np.arange(count), np.arange(TANDEM, count))
        tracks = grammar.tracks + 1
        tracks = np.append(tracks, np.where(tracks, tracks + TRACKS, 0)[TANDEM:])
        durations = [grammar.durations[state] for state in self._in_grammar]
        begin = np.append(grammar.cut_before, grammar.cut_after[TANDEM:])
        end = np.append(grammar.cut_after, grammar.cut_before[TANDEM:])
        begin += np.log([duration.mean for duration in durations])
        self._decoder = kernels.SegmentDecoder(tracks, durations, begin, end)

    def genes(self, bases: Codes, name: str, first: int) -> list[Gene]:
        states, bounds, _ = self._decoder.best(self._pieces(bases))
        local = self._in_grammar[states]
        strands = np.where(local < SINGLE, "", np.where(local == states, "+", "-")).tolist()
        runs = zip(local.tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
        found: list[Gene] = []
        for strand, group in groupby(zip(strands, runs, strict=True), lambda pair: pair[0]):
            exons = [run for _, run in group if SINGLE <= run[0] < INTRON]
            if exons:
                gene = _gene(f"{name}.g{first + len(found)}", name, strand, exons, len(bases))
                gene = gene.translated(bases, self._genetic_code)
                found += [gene] * bool(gene.protein)  # a record's end may leave no whole codon
        return found

    def _pieces(self, bases: Codes) -> Iterator[tuple[Floats, Junctions]]:
        for start in range(0, len(bases), _PIECE):
            stop = min(start + _PIECE, len(bases))
            window = padded(bases, start - MARGIN, stop + MARGIN)
            around = levels(bases, start - MARGIN, stop + MARGIN)
            plus, forwards = self._grammar.read(window, around, start - MARGIN)
            origin = len(bases) - stop - MARGIN
            minus, backwards = self._grammar.read(reverse_complement(window), around[::-1], origin)
            candidates: list[Any] = [(start - MARGIN + at, *rest) for at, *rest in forwards]
            candidates += [
                (stop + MARGIN - at, self._twins[targets], self._twins[sources], weights)
                for at, sources, targets, weights in backwards
            ]
            tracks = np.concatenate([np.zeros((1, stop - start)), plus, minus[:, ::-1]])
            yield tracks, _in_order(candidates, start, stop)


def _in_order(candidates: list[Any], start: int, stop: int) -> Junctions:
    """Those at the very end are left to the next piece."""
    ends = np.cumsum([0, *(len(at) for at, *_ in candidates)])
    junctions = Junctions._make([*np.empty((3, ends[-1]), np.int64), np.empty(ends[-1])])
    for first, last, fields in zip(ends, ends[1:], candidates, strict=False):
        for column, field in zip(junctions, fields, strict=True):
            column[first:last] = field
    inside = np.flatnonzero((junctions.positions < stop) & (junctions.weights > -np.inf))
    order = inside[(junctions.positions[inside] - start).astype(np.uint16).argsort(kind="stable")]
    return Junctions._make(column.take(order) for column in junctions)


def _gene(name: str, sequence: str, strand: str, runs: list[Run], length: int) -> Gene:
    """The runs leave out the start and stop codons."""
    if strand == "-":
        runs = [(state, length - stop, length - start) for state, start, stop in runs[::-1]]
    (first, opening, _), (last, _, closing) = runs[0], runs[-1]
    has_start = first < INITIAL + 3 and opening > 0
    has_stop = (last < INITIAL or last >= TERMINAL) and closing < length
    spans = np.array(runs)[:, 1:]
    spans[0, 0] -= 3 * has_start
    spans[-1, 1] += 3 * has_stop
    phase = int(first - SINGLE - spans[0, 0]) % 3
    spans = spans if strand == "+" else length - spans[::-1, ::-1]
    exons = tuple((start + 1, stop) for start, stop in spans.tolist())
    return Gene(name, sequence, strand, exons, phase, has_start, has_stop)
