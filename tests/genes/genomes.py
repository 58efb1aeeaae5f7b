"""Simulated genomes with known genes, and plain text operations to check predictions with."""

from functools import cache
from itertools import product

import numpy as np
from Bio.Seq import reverse_complement, translate

CODONS = [c for c in map("".join, product("ACGT", repeat=3)) if translate(c) != "*"]
USAGE = np.random.default_rng(0).dirichlet([1.5] * len(CODONS))


def noise(rng, length):
    return "".join(rng.choice(list("ACGT"), length, p=[0.3, 0.2, 0.2, 0.3]))


@cache
def genome(seed, genes=60, introns=3, starts=("ATG",)):
    """Its text, and each gene's strand and exons."""
    rng, text, known = np.random.default_rng(seed), "", []
    for _ in range(genes):
        text += noise(rng, rng.integers(60, 500))
        body = "".join(rng.choice(CODONS, rng.integers(100, 250), p=USAGE))
        coding = rng.choice(starts) + body + rng.choice(["TAA", "TAG", "TGA"])
        cuts = rng.choice(np.arange(20, len(coding) - 20, 41), rng.integers(introns + 1), False)
        gene, exons = "AAGGAGGTCACC", []
        for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), len(coding)], strict=True):
            if start:
                donor = "GCAAGT" if rng.random() < 0.1 else "GTAAGT"
                gene += donor + noise(rng, rng.integers(40, 120)) + "TTTTCAG"
            exons.append((len(gene), len(gene) + int(stop - start)))
            gene += coding[start:stop]
        strand = "+-"[rng.integers(2)]
        if strand == "-":
            exons = [(len(gene) - stop, len(gene) - start) for start, stop in exons[::-1]]
        known.append((strand, tuple((len(text) + a + 1, len(text) + b) for a, b in exons)))
        text += gene if strand == "+" else reverse_complement(gene)
    return text + noise(rng, 200), known


def spliced(text, strand, exons):
    joined = "".join(text[start - 1 : end] for start, end in exons)
    return joined if strand == "+" else reverse_complement(joined)


def line(kind, span, strand, attributes, phase="0", sequence="chr"):
    return f"{sequence}\tx\t{kind}\t{span[0]}\t{span[1]}\t.\t{strand}\t{phase}\t{attributes}\n"


def annotation(known, attributes="Parent=t{n}"):
    return "".join(
        line("CDS", exon, strand, attributes.format(n=n, exon=exon[0]))
        for n, (strand, exons) in enumerate(known)
        for exon in exons
    )


def files(folder, text, gff):
    (folder / "genome.fa").write_text(f">chr\n{text}\n")
    (folder / "genes.gff").write_text(gff)
    return folder / "genome.fa", folder / "genes.gff"
