"""Which annotated transcripts can be learned from, and why the others cannot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np

from profilehmm.alphabet import DNA, PROTEIN, Codes
from profilehmm.genes.gene import Gene
from profilehmm.genes.grammar import ACCEPTORS, DONORS, START_CODONS
from profilehmm.genetic_code import reverse_complement, translate

_SHORTEST_INTRON = 12  # annotation uses shorter "introns" to step over frameshifts
_RAREST_START = 0.01  # of genes; a rarer first codon more likely marks a partial gene


class _UnusableError(Exception):
    pass


def usable(
    transcripts: Iterable[Gene], genome: Mapping[str, Codes], genetic_code: int
) -> tuple[list[Gene], tuple[str, ...], Counter[str]]:
    """The usable transcripts, the start codons that they use, and the others counted by reason.

    A stop codon that the annotation leaves out is added, and partial genes are marked.
    """
    checked, reasons = [], Counter[str]()
    for gene in transcripts:
        try:
            checked.append(_checked(gene, genome, genetic_code))
        except _UnusableError as error:
            reasons[str(error)] += 1
    firsts = Counter(codon for _, codon in checked)
    least = max(2, _RAREST_START * len(checked))
    starts = tuple(codon for codon in START_CODONS if codon == "ATG" or firsts[codon] >= least)
    marked = [gene._replace(has_start=codon in starts) for gene, codon in checked]
    genes = [gene for gene in marked if gene.has_start or gene.has_stop]
    reasons["with neither a start nor a stop codon"] = len(marked) - len(genes)
    return genes, starts, +reasons


def _checked(gene: Gene, genome: Mapping[str, Codes], genetic_code: int) -> tuple[Gene, str]:
    """The gene with its stop codon settled, and its first codon. Raises `_UnusableError`."""
    if gene.sequence not in genome:
        raise _UnusableError("on a sequence that is not given")
    bases = genome[gene.sequence]
    if gene.end > len(bases):
        raise _UnusableError("past the end of their sequence")
    for (_, before), (after, _) in pairwise(gene.exons):
        intron = bases[before : after - 1]
        if len(intron) < _SHORTEST_INTRON:
            raise _UnusableError("with a frameshift")
        ends = np.append(intron[:2], intron[-2:])
        text = DNA.decode(ends if gene.strand == "+" else reverse_complement(ends))
        if text[:2] not in DONORS or text[2:] not in ACCEPTORS:
            raise _UnusableError("with an intron other than GT-AG or GC-AG")
    for candidate in (gene, _extended(gene, len(bases))):
        coding = candidate.spliced(bases)
        stops = translate(coding, genetic_code) == PROTEIN.stop
        has_stop = len(coding) % 3 == 0 and stops[-1:].any()
        if has_stop:
            gene = candidate
            break
    coding = gene.spliced(bases)
    if (translate(coding[: len(coding) - 3 * has_stop], genetic_code) == PROTEIN.stop).any():
        raise _UnusableError("with a stop codon inside")
    return gene._replace(has_stop=bool(has_stop)), "" if gene.phase else DNA.decode(coding[:3])


def _extended(gene: Gene, length: int) -> Gene:
    """The gene lengthened by the next codon, if the sequence has room for one."""
    exons = list(gene.exons)
    if gene.strand == "+" and gene.end + 3 <= length:
        exons[-1] = exons[-1][0], gene.end + 3
    elif gene.strand == "-" and gene.start > 3:
        exons[0] = gene.start - 3, exons[0][1]
    return gene._replace(exons=tuple(exons))
