"""A Dask cluster of two workers against two threads, and the rates that bound a large cluster.

    python benchmarks/cluster.py pace FAMILIES PROTEINS     # the same scan both ways
    python benchmarks/cluster.py client FAMILIES PROTEINS   # what the client's one core can do

FAMILIES is a database.
"""

import filecmp
import os
import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import process, use_cores
from distributed import Client, LocalCluster

import profilehmm as ph
from profilehmm.api.inputs.families import open_families
from profilehmm.api.inputs.sequences import sequence_blocks
from profilehmm.api.searching import scan_to_disk
from profilehmm.hits.stored import Part
from profilehmm.io.spill import SpillFile
from profilehmm.pipeline import work
from profilehmm.pipeline.kinds.protein import Protein
from profilehmm.pipeline.options import completed
from profilehmm.pipeline.ranking import Ranking


def two_workers():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def pace(families, proteins):
    """Whole commands. The cluster is running, but its workers have not yet loaded profilehmm."""
    use_cores(2)
    with tempfile.TemporaryDirectory() as folder:
        scan = "profilehmm", "scan", families, proteins
        ours, theirs = Path(folder, "threads.tsv"), Path(folder, "workers.tsv")
        threads, _ = process(*scan, "--cpu", 2, "-o", ours)
        with two_workers() as cluster:
            workers, _ = process(*scan, "--scheduler", cluster.scheduler_address, "-o", theirs)
        print(f"two threads {threads:.1f} s, two workers {workers:.1f} s: {workers / threads:.2f}×")
        print("the same output:", filecmp.cmp(ours, theirs, shallow=False))


def processor_seconds(call):
    """Of the second of two calls, and its result."""
    call()
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def client(families, proteins):
    """Processor time of this process, which holds the scheduler too."""
    taken, count = processor_seconds(lambda: sum(map(len, sequence_blocks(proteins))))
    print(f"reading: {count / taken:,.0f} proteins a second")
    with open_families(families) as offered:
        library = offered.for_alphabet(ph.PROTEIN)
        taken, library = processor_seconds(library.in_memory)
    size = len(pickle.dumps(library, 5))
    print(f"families: {size / 1e6:.0f} MB for {library.lengths.sum():,} nodes, in {taken:.1f} s")

    some = ph.read_sequences(proteins).part(0, 4000)
    hits = scan_to_disk(families, some, alignments=False, cpu=1).whole()
    part, ones = Part.of(hits), np.ones(len(some), int)
    size = len(pickle.dumps(part)) / len(some)
    print(f"a protein: {len(part.hits) / len(some):.1f} hits, {len(hits) / len(some):.1f} shown")
    ranking = Ranking(library, "sequence", Protein(completed({})), len(library))
    taken, spilled = processor_seconds(lambda: SpillFile([ranking.rank(part, ones)]))
    print(f"ranking and storing: {len(some) / taken:,.0f} proteins a second, of {size:.0f} bytes")
    taken, _ = processor_seconds(lambda: ph.write_hits(next(iter(spilled)).like(hits), os.devnull))
    print(f"writing: {len(some) / taken:,.0f} proteins a second")

    with two_workers() as cluster, Client(cluster) as dask:
        work.FILTERED_CELLS, few = 1, some.part(0, 300)  # a unit for each protein
        taken, _ = processor_seconds(lambda: ph.scan(library.fetch(0), few, client=dask))
    print(f"client and scheduler: {len(few) / taken:.0f} units a second")


if __name__ == "__main__":
    {"pace": pace, "client": client}[sys.argv[1]](*sys.argv[2:])
