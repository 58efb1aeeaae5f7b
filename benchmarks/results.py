"""Time each output for a million hits: python benchmarks/results.py DATA_FOLDER [OUTPUT ...]

The hits are the included ones of the E. coli proteome against the Pfam subset, repeated under new
sequence names. Each output starts from the raw columns, so clan resolution counts in each time.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import profilehmm as ph
from profilehmm.arrays import pick, spread
from profilehmm.hits.hits import SequenceColumns

COUNT = 1_000_000
LEVELS = ("hit", "domain", "sequence")
OUTPUTS = [
    *(f"{kind}:{per}" for kind in ("dataframe", "table", "tsv", "csv", "json") for per in LEVELS),
    *("gff3", "tblout", "domtblout", "fasta", "stockholm", "alignments"),
]


def repeated(found, count):
    """The first `count` of the shown hits over and over. Copies share their residues."""
    hits = found.hits[found.shown.hits]
    matched, hits["sequence"] = np.unique(hits["sequence"], return_inverse=True)
    copies = -(-count // len(hits))
    rows, copy = np.resize(np.arange(len(hits)), count), np.arange(count) // len(hits)
    hits = hits[rows]
    hits["sequence"] += copy * len(matched)
    domains = found.domains[spread(hits["first_domain"], hits["domains"])]
    hits["first_domain"] = hits["domains"].cumsum() - hits["domains"]
    names = pick(found.sequences.names, matched)
    sequences = SequenceColumns(
        [f"{name}.{number}" for number in range(copies) for name in names],
        pick(found.sequences.descriptions, matched) * copies,
        np.tile(found.sequences.lengths[matched], copies),
        1 + np.arange(copies * len(matched)),
    )
    sizes = found.domain_sizes[found.shown.hits][rows]
    return replace(found, hits=hits, domains=domains, sequences=sequences, domain_sizes=sizes)


def report(found, outputs):
    found.to_dataframe()  # so that importing pandas is not timed
    many = repeated(found, COUNT)
    print(f"{len(many):,} hits, {len(many.shown.domains):,} domains")
    for output in outputs:
        kind, _, per = output.partition(":")
        fresh = replace(many)
        with tempfile.TemporaryFile("w", encoding="utf-8") as stream:
            start = time.perf_counter()
            if kind == "dataframe":
                fresh.to_dataframe(per)
            else:
                ph.write_hits(fresh, stream, kind, per=per or None)
            seconds = time.perf_counter() - start
            print(f"{output:20}{seconds:6.1f} s{stream.tell() / 1e6:7.0f} MB", flush=True)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    pfam = [data / "pfam/Pfam35_subset2766.hmm.xz", data / "pfam/Pfam35.clans.tsv.xz"]
    proteome = data / "proteomes/ecoli_k12_UP000000625.faa.xz"
    report(ph.scan(pfam, proteome), sys.argv[2:] or OUTPUTS)
