"""Iterated search against jackhmmer: processor time, and the relatives found on SCOP40."""

import argparse
import lzma
import os
import random
import tempfile
from collections import Counter
from pathlib import Path

from Bio.SeqIO.FastaIO import SimpleFastaParser
from common import process, report

FALSE_PER_QUERY = (0.02, 0.05, 0.1, 0.2, 0.5)
# Related, although SCOP keeps them apart: the Rossmann-like folds, and the propellers.
RELATED_FOLDS = {f"c.{n}": "c.2" for n in (3, 4, 5, 27, 28, 30, 31, 66, 78)}
RELATED_FOLDS |= {f"b.{n}": "b.66" for n in range(67, 71)}


def read(path):
    with lzma.open(path, "rt") as stream:
        return list(SimpleFastaParser(stream))


def processor_seconds(*command):
    before = os.times()
    process(*command)
    after = os.times()
    return after.children_user + after.children_system - sum(before[2:4])


def compare(what, queries, targets):
    """Five rounds on one thread. Returns our hits and jackhmmer's, as (E-value, query, target)."""
    with tempfile.TemporaryDirectory() as folder:
        *inputs, ours, theirs = (Path(folder, name) for name in ("q.fa", "t.fa", "ours", "theirs"))
        for path, records in zip(inputs, (queries, targets), strict=True):
            path.write_text("".join(f">{title}\n{text}\n" for title, text in records))
        search = ("profilehmm", "search", "--queries", "--iterations", 5, "--cpu", 1)
        peer = ("jackhmmer", "-N", 5, "--cpu", 0, "--noali")
        our_seconds = processor_seconds(*search, "--tblout", ours, *inputs)
        report(what, our_seconds, processor_seconds(*peer, "--tblout", theirs, *inputs), peer[0])
        return hits_of(ours), hits_of(theirs)


def hits_of(table):
    rows = (line.split() for line in table.read_text().splitlines() if not line.startswith("#"))
    return [(float(row[4]), row[2], row[0]) for row in rows]


def with_flanks(domains):
    """Random residues on both sides, so that knowing where a sequence ends earns nothing."""
    rng = random.Random(0)
    flanks = (
        "".join(rng.choices(rng.choice(domains)[1], k=rng.randrange(120)))
        for _ in range(2 * len(domains))
    )
    return [(title, next(flanks) + text + next(flanks)) for title, text in domains]


def recall(hits, superfamilies, queries, false_per_query):
    """The mean share of relatives found before too many pairs of query and wrong fold are."""
    sizes, found, wrong = Counter(superfamilies.values()), 0, set()
    for _, query, target in sorted(hits):
        own, other = (superfamilies[name].rpartition(".")[0] for name in (query, target))
        if RELATED_FOLDS.get(own, own) != RELATED_FOLDS.get(other, other):
            wrong.add((query, other))
            if len(wrong) > false_per_query * queries:
                break
        elif query != target and superfamilies[query] == superfamilies[target]:
            found += 1 / (sizes[superfamilies[query]] - 1)
    return found / queries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--proteins", type=int, default=50, help="queries from UniProt")
    parser.add_argument("--domains", type=int, default=400, help="queries from SCOP40")
    parser.add_argument("--seed", type=int, default=1, help="draws those from SCOP40")
    args = parser.parse_args()

    queries = read(args.data / "proteomes/uniprot_queries500.faa.xz")[: args.proteins]
    targets = read(args.data / "proteomes/uniprot_sample20k.faa.xz")
    compare(f"{len(queries)} queries, {len(targets):,} proteins", queries, targets)

    domains = read(args.data / "bench/scop40.faa.xz")
    labels = (title.split()[:2] for title, _ in domains)
    superfamilies = {name: label.rpartition(".")[0] for name, label in labels}
    sizes = Counter(superfamilies.values())
    related = [record for record in domains if sizes[superfamilies[record[0].split()[0]]] > 1]
    queries = random.Random(args.seed).sample(related, args.domains)
    both = compare(f"{len(queries)} queries, SCOP40", queries, with_flanks(domains))
    for errors in FALSE_PER_QUERY:
        ours, theirs = (recall(hits, superfamilies, len(queries), errors) for hits in both)
        print(f"{errors:4} false for each query: recall {ours:.4f}, jackhmmer {theirs:.4f}")


if __name__ == "__main__":
    main()
