"""Estimating a gene model's parameters by counting. A part that isoforms share is counted once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from profilehmm.alphabet import DNA, Codes
from profilehmm.arrays import Floats, Integers
from profilehmm.genes import sensors
from profilehmm.genes.gc_content import GC_ADJUSTED, LEVELS, GcAdjustment, levels
from profilehmm.genes.gene import Gene, Span
from profilehmm.genes.grammar import CHOICES, CONTENTS, DURATIONS, GAPS
from profilehmm.genes.model import GeneModel
from profilehmm.genes.sensors import MAX_ORDER, MAX_SIGNAL_ORDER, WINDOWS
from profilehmm.genetic_code import reverse_complement
from profilehmm.model.chain import MarkovChain
from profilehmm.model.engine.durations import Duration

# For cross-validating the chains, the genome is cut into stretches that go to each part in turn.
# Stretches are long, so that nearby repeats and paralogues fall in the same part.
_PARTS, _STRETCH = 5, 20_000
_POOLING_RADIUS = 2  # a signal's loose positions pool their counts with neighbours this near
_SHORTEST_INTERNAL = 3  # so that no codon is split twice
_INTRON_SLACK = 0.8  # the shortest intron allowed, as a share of the shortest seen
_EXONS = {
    ("start", "stop"): "single",
    ("start", "donor"): "initial",
    ("acceptor", "donor"): "internal",
    ("acceptor", "stop"): "terminal",
}


def estimate(
    genome: Mapping[str, Codes],
    genes: Iterable[Gene],
    annotated: Iterable[Gene],
    start_codons: Sequence[str],
    genetic_code: int,
) -> GeneModel:
    """A model learned from the usable `genes`. No `annotated` gene counts as intergenic DNA."""
    counts, occupied = _GeneCounts(), _by_sequence(annotated)
    for name, ours in _by_sequence(genes).items():
        length = len(genome[name])
        spans = merged((gene.start - 1, min(gene.end, length)) for gene in occupied[name])
        edges = [0, *(edge for span in spans for edge in span), length]
        between = list(zip(edges[::2], edges[1::2], strict=True))
        counts.add_gaps(ours)
        counts.add_strand(genome[name], "+", ours, between)
        between = [(length - stop, length - start) for start, stop in between]
        counts.add_strand(reverse_complement(genome[name]), "-", ours, between)
        counts.passed += length
    return counts.model(start_codons, genetic_code)


class _GeneCounts:
    def __init__(self) -> None:
        self.codons = np.zeros((3, _PARTS, sensors.code_count(MAX_ORDER)))
        self.introns, self.between = np.zeros((2, *self.codons.shape[1:]))
        self.gc_counts = np.zeros((len(GC_ADJUSTED), len(LEVELS), DNA.gap))
        self.signals = {
            part: np.zeros((window.width, _PARTS, sensors.code_count(MAX_SIGNAL_ORDER)))
            for part, window in WINDOWS.items()
        }
        self.lengths: dict[str, list[int]] = {part: [] for part in DURATIONS}
        self.choices = Counter[str]()
        self.passed = 0  # bases, in the sequences before this one

    def add_gaps(self, genes: list[Gene]) -> None:
        """Count the gaps between genes. A gap includes the start or stop codon at each end."""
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
                np.add.at(
                    self.gc_counts, (places, levels(bases, start, stop), bases[start:stop]), 1
                )
        donor, acceptor = WINDOWS["donor"], WINDOWS["acceptor"]
        cores = merged((start + donor.after, stop - acceptor.before) for start, stop in introns)
        for counts, spans in (self.introns, cores), (self.between, between):
            for first, last in spans:
                for start in range(first, last, _STRETCH):
                    stop = min(start + _STRETCH, last)
                    np.add.at(counts[part_at(start)], sensors.contexts(bases, start, stop), 1.0)
                    settings = levels(bases, start, stop) * DNA.gap + bases[start:stop]
                    np.add.at(self.gc_counts[-1].ravel(), settings, 1.0)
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
            tilts=dict(zip(GC_ADJUSTED, map(GcAdjustment.estimate, self.gc_counts), strict=True)),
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
    # The kinds of gap share one tail. Otherwise a very long gap would score better with false
    # genes inserted to turn it into the kind whose tail decays slowest.
    tail = Duration.estimate([length for gap in GAPS for length in lengths[gap]]).tail
    return durations | {gap: Duration(durations[gap].probabilities, tail) for gap in GAPS}


def _signal(counts: Floats, loose: int) -> list[MarkovChain]:
    pooled = [
        counts[:loose][max(at - _POOLING_RADIUS, 0) : at + _POOLING_RADIUS + 1].sum(0)
        for at in range(loose)
    ]
    return [sensors.chain_of(row, MAX_SIGNAL_ORDER) for row in [*pooled, *counts[loose:]]]


def _exons(gene: Gene, length: int) -> Iterator[tuple[str, str, int, int, int]]:
    """For each exon: its opening and closing signals, its start and stop, and its frame.

    A missing signal is empty. The span leaves out any start or stop codon.
    """
    spans, phases = gene.spans(length), gene.phases[:: 1 if gene.strand == "+" else -1]
    for number, ((start, stop), phase) in enumerate(zip(spans, phases, strict=True)):
        opening = "acceptor" if number else "start" * gene.has_start
        closing = "donor" if number + 1 < len(spans) else "stop" * gene.has_stop
        first, last = start + 3 * (opening == "start"), stop - 3 * (closing == "stop")
        if first <= last:  # else an intron splits that codon
            yield opening, closing, first, last, (start + phase) % 3


def merged(spans: Iterable[Span]) -> list[Span]:
    """The union of half-open spans, as sorted spans that do not overlap."""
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
