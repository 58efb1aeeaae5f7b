"""Counting a gene model's parameters. What isoforms share is counted once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from profilehmm.alphabet import DNA, Codes
from profilehmm.arrays import Floats, Integers
from profilehmm.genes import sensors
from profilehmm.genes.gc_content import LEVELS, TILTED, GcAdjustment, levels
from profilehmm.genes.gene import Gene, Span
from profilehmm.genes.grammar import CHOICES, CONTENTS, DURATIONS, GAPS
from profilehmm.genes.model import GeneModel
from profilehmm.genes.sensors import MAX_ORDER, MAX_SIGNAL_ORDER, WINDOWS
from profilehmm.genetic_code import reverse_complement
from profilehmm.model.chain import MarkovChain
from profilehmm.model.engine.durations import Duration

# Stretches are dealt out to parts, to validate the chains. Repeats and paralogues stay together.
_PARTS, _STRETCH = 5, 20_000
_DRIFT = 2  # how far either way a loose position of a signal also counts its neighbours' words
_SHORTEST_INTERNAL = 3  # so that no codon is split twice
_INTRON_SLACK = 0.8  # how much shorter than any seen an intron may be


def estimate(
    genome: Mapping[str, Codes],
    genes: Iterable[Gene],
    annotated: Iterable[Gene],
    start_codons: Sequence[str],
    genetic_code: int,
) -> GeneModel:
    """From usable `genes`. Nothing that is `annotated`, usable or not, counts as intergenic."""
    tally, occupied = _Tally(), _by_sequence(annotated)
    for name, ours in _by_sequence(genes).items():
        length = len(genome[name])
        spans = merged((gene.start - 1, min(gene.end, length)) for gene in occupied[name])
        edges = [0, *(edge for span in spans for edge in span), length]
        between = list(zip(edges[::2], edges[1::2], strict=True))
        tally.add_gaps(ours)
        tally.add_strand(genome[name], "+", ours, between)
        between = [(length - stop, length - start) for start, stop in between]
        tally.add_strand(reverse_complement(genome[name]), "-", ours, between)
        tally.passed += length
    return tally.model(start_codons, genetic_code)


class _Tally:
    def __init__(self) -> None:
        self.codons = np.zeros((3, _PARTS, sensors.code_count(MAX_ORDER)))
        self.introns, self.between = np.zeros((2, *self.codons.shape[1:]))
        self.tilts = np.zeros((len(TILTED), len(LEVELS), DNA.gap))
        self.signals = {
            part: np.zeros((window.width, _PARTS, sensors.code_count(MAX_SIGNAL_ORDER)))
            for part, window in WINDOWS.items()
        }
        self.lengths: dict[str, list[int]] = {part: [] for part in DURATIONS}
        self.choices = Counter[str]()
        self.passed = 0  # bases, in the sequences before this one

    def add_gaps(self, genes: list[Gene]) -> None:
        """A gap takes in the start or stop codon on either side."""
        previous = None
        for gene in sorted(genes, key=lambda gene: gene.exons):
            if previous and (length := gene.start - previous.end - 1 + 6) > 0:
                facing = {"+-": "convergent", "-+": "divergent"}.get(previous.strand + gene.strand)
                self.lengths[facing or "tandem"].append(length)
                self.choices["other_strand" if facing else "same_strand"] += 1
            if previous is None or gene.end > previous.end:
                previous = gene

    def add_strand(self, bases: Codes, strand: str, genes: list[Gene], between: list[Span]) -> None:
        def part_at(at: Any) -> Any:
            return (self.passed + (at if strand == "+" else len(bases) - at)) // _STRETCH % _PARTS

        genes = [gene for gene in genes if gene.strand == strand]
        exons = {exon for gene in genes for exon in _exons(gene, len(bases))}
        introns = {
            (before[1], after[0])
            for gene in genes
            for before, after in pairwise(gene.spans(len(bases)))
        }
        sites: dict[str, set[int]] = {part: set() for part in WINDOWS}
        for opening, closing, start, stop, frame in exons:
            for signal, position in (opening, start), (closing, stop):
                sites.get(signal, set()).add(position)
            if (kind := _EXONS.get((opening, closing))) and stop > start:
                self.lengths[kind].append(stop - start)
                self.choices[kind] += 1
            if closing == "donor":
                self.choices[str((stop - frame) % 3)] += 1
        self.lengths["intron"] += [stop - start for start, stop in introns]
        for frame in range(3):
            coding = merged((start, stop) for *_, start, stop, ours in exons if ours == frame)
            for start, stop in coding:
                places = np.arange(start - frame, stop - frame) % 3
                codes = sensors.contexts(bases, start, stop)
                np.add.at(self.codons, (places, part_at(start), codes), 1)
                np.add.at(self.tilts, (places, levels(bases, start, stop), bases[start:stop]), 1)
        donor, acceptor = WINDOWS["donor"], WINDOWS["acceptor"]
        cores = merged((start + donor.after, stop - acceptor.before) for start, stop in introns)
        for counts, spans in (self.introns, cores), (self.between, between):
            for first, last in spans:
                for start in range(first, last, _STRETCH):
                    stop = min(start + _STRETCH, last)
                    np.add.at(counts[part_at(start)], sensors.contexts(bases, start, stop), 1.0)
                    settings = levels(bases, start, stop) * DNA.gap + bases[start:stop]
                    np.add.at(self.tilts[-1].ravel(), settings, 1.0)
        for part, positions in sites.items():
            at = np.array(list(positions), int)
            self._add_sites(bases, part, at, part_at(at))

    def _add_sites(self, bases: Codes, signal: str, positions: Integers, parts: Integers) -> None:
        if len(positions):
            (before, after, _), counts = WINDOWS[signal], self.signals[signal]
            before += MAX_SIGNAL_ORDER
            windows = [sensors.padded(bases, at - before, at + after) for at in positions]
            codes = sensors.contexts(np.concatenate(windows)).reshape(len(windows), -1)
            codes = codes[:, MAX_SIGNAL_ORDER:] % counts.shape[-1]
            np.add.at(counts, (np.arange(len(counts)), parts[:, None], codes), 1)

    def model(self, start_codons: Sequence[str], genetic_code: int) -> GeneModel:
        counts = {
            part: np.array([self.choices[name] + 1.0 for name in names])
            for part, names in CHOICES.items()
        }
        if not self.lengths["intron"]:
            counts["first_exon"][CHOICES["first_exon"].index("initial")] = 0
        noncoding = self.introns + self.between
        chains = [*map(sensors.chain_of, [*self.codons, self.introns, noncoding])]
        chains.append(sensors.chain_of(noncoding, MAX_SIGNAL_ORDER))
        return GeneModel(
            contents=dict(zip(CONTENTS, chains, strict=True)),
            tilts=dict(zip(TILTED, map(GcAdjustment.estimate, self.tilts), strict=True)),
            signals={
                part: _signal(rows, WINDOWS[part].loose) for part, rows in self.signals.items()
            },
            durations=_durations(self.lengths),
            choices={part: row / row.sum() for part, row in counts.items()},
            start_codons=start_codons,
            genetic_code=genetic_code,
        )


def _durations(lengths: dict[str, list[int]]) -> dict[str, Duration]:
    shortest = {"internal": _SHORTEST_INTERNAL}
    shortest["intron"] = int(_INTRON_SLACK * min(lengths["intron"], default=50))
    durations = {part: Duration.estimate(lengths[part], shortest.get(part, 1)) for part in lengths}
    # With tails of their own, a long enough gap would pay for false genes to change its kind.
    tail = Duration.estimate([length for gap in GAPS for length in lengths[gap]]).tail
    return durations | {gap: Duration(durations[gap].probabilities, tail) for gap in GAPS}


def _signal(counts: Floats, loose: int) -> list[MarkovChain]:
    pooled = [counts[:loose][max(at - _DRIFT, 0) : at + _DRIFT + 1].sum(0) for at in range(loose)]
    return [sensors.chain_of(row, MAX_SIGNAL_ORDER) for row in [*pooled, *counts[loose:]]]


_EXONS = {
    ("start", "stop"): "single",
    ("start", "donor"): "initial",
    ("acceptor", "donor"): "internal",
    ("acceptor", "stop"): "terminal",
}


def _exons(gene: Gene, length: int) -> Iterator[tuple[str, str, int, int, int]]:
    """The signal at each end, if it has one; its slice, less a start or stop codon; its frame."""
    spans, phases = gene.spans(length), gene.phases[:: 1 if gene.strand == "+" else -1]
    for number, ((start, stop), phase) in enumerate(zip(spans, phases, strict=True)):
        opening = "acceptor" if number else "start" * gene.has_start
        closing = "donor" if number + 1 < len(spans) else "stop" * gene.has_stop
        first, last = start + 3 * (opening == "start"), stop - 3 * (closing == "stop")
        if first <= last:  # else an intron splits that codon
            yield opening, closing, first, last, (start + phase) % 3


def merged(spans: Iterable[Span]) -> list[Span]:
    """What some slices cover, in order."""
    result: list[Span] = []
    for start, stop in sorted(span for span in spans if span[0] < span[1]):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(stop, result[-1][1])
        else:
            result.append((start, stop))
    return result


def _by_sequence(genes: Iterable[Gene]) -> dict[str, list[Gene]]:
    groups = defaultdict(list)
    for gene in genes:
        groups[gene.sequence].append(gene)
    return groups
