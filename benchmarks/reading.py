"""Time the readers beside pyhmmer's, and the writers; measure the memory that a chromosome takes.

    python benchmarks/reading.py DATA [sequences] [alignments] [chromosome] [tables] [features]

DATA holds `proteomes/*.faa.xz` and `deep/*.xz`. Inputs are unpacked first, so that no time is
decompression. Readers' times are the best of three.
"""

import argparse
import lzma
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from pyhmmer import easel

from profilehmm.api.reading import read_alignments, sequence_blocks
from profilehmm.io.alignment_writers import write_alignment
from profilehmm.io.features import write_bed, write_gff3
from profilehmm.io.tables import write_table

ROWS = 1_000_000
PEAK_MEMORY = """
import re, sys, time
from profilehmm.api.reading import sequence_blocks
start = time.perf_counter()
size = sum(map(lambda block: len(block.codes), sequence_blocks(sys.argv[1])))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
print(f"{size / 1e6:.0f} M residues: {time.perf_counter() - start:.2f} s, peak {peak:.0f} MB")
"""


def best(job, repeat=3):
    return min(timeit.repeat(job, number=1, repeat=repeat))


def compare(title, ours, theirs):
    mine, peer = best(ours), best(theirs)
    print(f"{title}: {mine:.3f} s, pyhmmer {peer:.3f} s, {peer / mine:.1f} times as fast")


def unpacked(archive, folder, copies=1):
    path = folder / archive.stem
    path.write_bytes(lzma.decompress(archive.read_bytes()) * copies)
    return path


def peak_memory(path):
    subprocess.run([sys.executable, "-c", PEAK_MEMORY, path], check=True)


def sequences(data, folder):
    def ours(path):
        sum(map(len, sequence_blocks(path, "protein")))

    def theirs(path):
        with easel.SequenceFile(path, digital=True, alphabet=easel.Alphabet.amino()) as file:
            while file.read_block(residues=1 << 20):
                pass

    for archive in sorted(data.glob("proteomes/*.faa.xz")):
        path = unpacked(archive, folder)
        compare(path.name, partial(ours, path), partial(theirs, path))
    largest = max(data.glob("proteomes/*.faa.xz"), key=os.path.getsize)
    for copies in (1, 10):
        peak_memory(unpacked(largest, folder, copies))


def alignments(data, folder):
    def ours(path):
        return list(read_alignments(path, "protein"))

    def theirs(path):
        format = {".a3m": "a2m", ".afa": "afa", ".sto": "stockholm"}[path.suffix]
        with easel.MSAFile(path, format, digital=True, alphabet=easel.Alphabet.amino()) as file:
            list(file)

    for archive in sorted(data.glob("deep/*.xz")):
        path = unpacked(archive, folder)
        compare(path.name, partial(ours, path), partial(theirs, path))
    path = folder / "tall.afa"
    for height in (ROWS // 10, ROWS):
        path.write_text("".join(f">s{row}\n{'MKV-LEEQWA' * 10}\n" for row in range(height)))
        print(f"reading {height:,} rows of 100 columns: {best(partial(ours, path), 1):.2f} s")
        if height < ROWS:
            [msa] = ours(path)
            for format in ("stockholm", "a3m"):
                write = partial(write_alignment, msa, format=format)
                time_writer(f"writing them as {format}", write)


def chromosome(data, folder):
    path = folder / "chromosome.fa"
    for size, line_end in ((25, "\n"), (250, "\n"), (250, "")):
        with path.open("w") as file:
            file.write(">chr\n")
            file.writelines(("GATTACAcgt" * 5 + line_end) * 20_000 for _ in range(size))
        print("wrapped," if line_end else "on one line,", end=" ", flush=True)
        peak_memory(path)


def time_writer(title, write):
    with Path(os.devnull).open("w") as stream:
        print(f"{title}: {best(partial(write, stream=stream), 1):.2f} s")


def hit_columns():
    """Five columns of text, eight of integers and seven of floats."""
    random = np.random.default_rng(0)
    columns = {f"name{i}": [f"sp|P{row:07}|PROT_{i}" for row in range(ROWS)] for i in range(4)}
    columns["description"] = [f"Kinase {row}, putative OS=Homo sapiens" for row in range(ROWS)]
    columns |= {f"place{i}": random.integers(1, 5000, ROWS) for i in range(8)}
    columns |= {f"bits{i}": random.normal(50, 40, ROWS) for i in range(4)}
    columns |= {f"evalue{i}": 10 ** random.uniform(-80, 1, ROWS) for i in range(3)}
    formats = {name: ".1f" if "bits" in name else ".2g" for name in list(columns)[-7:]}
    return columns, formats


def tables(data, folder):
    columns, formats = hit_columns()
    for format in ("tsv", "csv", "json", "table"):
        write = partial(write_table, columns, format=format, number_formats=formats)
        time_writer(f"{ROWS:,} rows of {len(columns)} columns as {format}", write)


def features(data, folder):
    columns, formats = hit_columns()
    place = {"seqid": columns["name0"], "start": columns["place0"], "end": columns["place1"]}
    place["score"] = columns["bits0"]
    attributes = {name: columns[name] for name in ("name1", "name2", "description", "evalue0")}
    formats["score"] = ".1f"
    gff3 = partial(write_gff3, type="match", attributes=attributes, number_formats=formats, **place)
    time_writer(f"{ROWS:,} features as GFF3", gff3)
    time_writer(f"{ROWS:,} features as BED", partial(write_bed, name=columns["name1"], **place))


def main():
    parts = {part.__name__: part for part in (sequences, alignments, chromosome, tables, features)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](arguments.data, Path(folder))


if __name__ == "__main__":
    main()
