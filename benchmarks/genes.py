"""Gene finding: accuracy on genes that the model has not seen, and time and memory.

python benchmarks/genes.py accuracy GENOME ANNOTATION [--cuts POSITION ...]
python benchmarks/genes.py speed DATA

For accuracy, each record of 50 kb or more is predicted by a model of the others. With --cuts, the
records are the parts of the first one between those positions.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from common import process, use_cores

import profilehmm as ph
from profilehmm.genes.examples import usable
from profilehmm.genes.formats import read_annotation, write_gene_gff3

UNITS = {
    "exons": lambda gene: gene.exons,
    "whole genes": lambda gene: [gene.exons],
    "stop codons": lambda gene: [gene.end if gene.strand == "+" else gene.start],
}


def cut(bases, genes, cuts):
    genome, moved = {}, []
    for start, stop in zip([0, *cuts], [*cuts, len(bases)], strict=True):
        genome[name := f"from{start}"] = bases[start:stop]
        for gene in genes:
            if start < gene.start and gene.end <= stop:
                exons = tuple((first - start, last - start) for first, last in gene.exons)
                moved.append(gene._replace(sequence=name, exons=exons))
    return genome, moved


def accuracy(sequences, annotation, cuts, folder):
    block, (known, _, code) = ph.read_sequences(sequences), read_annotation(annotation)
    genome = {name: block.residues(row) for row, name in enumerate(block.names)}
    if cuts:
        genome, known = cut(block.residues(0), known, cuts)
    genome = {name: bases for name, bases in genome.items() if len(bases) >= 50_000}
    known = usable(known, genome, code or 1)[0]  # which adds any missing stop codons
    found, labels = [], folder / "labels.gff3"
    for name, bases in genome.items():
        with labels.open("w") as stream:
            others = [gene for gene in known if gene.sequence != name]
            write_gene_gff3(stream, [gene._replace(name=f"g{n}") for n, gene in enumerate(others)])
        fasta = write(folder, {other: ph.DNA.decode(codes) for other, codes in genome.items()})
        found += ph.train("genes", fasta, labels, genetic_code=code).model.find(bases, name)
    for unit, parts in UNITS.items():
        ours, theirs = (
            {(gene.sequence, gene.strand, part) for gene in genes for part in parts(gene)}
            for genes in (found, known)
        )
        right = len(ours & theirs)
        shares = f"sensitivity {right / len(theirs):.3f}, precision {right / len(ours):.3f}"
        print(f"{unit:12}{len(theirs):7,} known: {shares}")


def write(folder, records):
    (path := folder / "genome.fa").write_text("".join(f">{n}\n{t}\n" for n, t in records.items()))
    return path


def speed(data, folder, copies):
    def timed(what, *arguments):
        seconds, megabytes = process(sys.executable, "-m", "profilehmm", *arguments)
        print(f"{what:44}{seconds:7.1f} s {megabytes:6.0f} MB", flush=True)

    use_cores(1)
    for name in ("ecoli_k12", "celegans_1pct"):
        genome, model = data / f"genomes/{name}.fna.xz", folder / f"{name}.json"
        labels = data / f"genomes/{name}.gff.xz"
        timed(f"train, {name}", "train", "genes", genome, "--labels", labels, "-o", model)
        timed(f"decode, {name}", "decode", "--format", "gff3", model, genome)
    text = ph.DNA.decode(ph.read_sequences(genome).codes)
    contigs = {at: text[at : at + 1000] for at in range(0, len(text), 1000)}
    timed("decode, the same in contigs of 1 kb", "decode", model, write(folder, contigs))
    long = write(folder, {"long": text * copies})
    timed(f"decode, {copies} copies as one sequence", "decode", model, long)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--cuts", type=int, nargs="+", default=[])
    parser.add_argument("--copies", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "speed":
            speed(*args.paths, Path(folder), args.copies)
        else:
            accuracy(*args.paths, args.cuts, Path(folder))


if __name__ == "__main__":
    main()
