"""Learnt alignments against MAFFT's default: the share of reference pairs aligned, and CPU time.

python benchmarks/unaligned.py DATA balifam100|balifam1000 [--first K] [--every N]

DATA holds `bench/balifam*.tar.xz`. Only the reference's upper-case residues count. Both programs
run on one thread; our time is that of a warm process, from the file to the calibrated profile.
"""

import argparse
import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser

import profilehmm as ph


def parsed(fasta):
    return {title.split()[0]: row for title, row in SimpleFastaParser(io.StringIO(fasta))}


def ours(path):
    msa = ph.learn_alignment(path, cpu=1)
    ph.build(msa)
    return dict(zip(msa.names, map(msa.alphabet.decode, msa.rows), strict=True))


def mafft(path):
    return parsed(subprocess.check_output(["mafft", "--quiet", path], text=True))


def pairs(places):
    sizes = np.unique(places, axis=0, return_counts=True)[1]
    return (sizes * (sizes - 1) // 2).sum()


def share_aligned(reference, rows):
    places = []  # each scored residue's column in the reference, and in the rows
    for name, expected in reference.items():
        columns = ([j for j, c in enumerate(row) if c.isalpha()] for row in (expected, rows[name]))
        places += [both for both in zip(*columns, strict=True) if expected[both[0]].isupper()]
    return pairs(np.array(places)) / pairs(np.array(places)[:, 0])


def measured(align, path, reference):
    start = sum(os.times()[:4])  # with the children's
    rows = align(path)
    seconds = sum(os.times()[:4]) - start
    return share_aligned(reference, rows), seconds


def report(what, figures):
    print("{:14}{:8.4f}{:8.2f} s   MAFFT{:8.4f}{:8.2f} s".format(what, *figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=["balifam100", "balifam1000"])
    parser.add_argument("--first", type=int, default=0, help="the first case, from 0")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    args = parser.parse_args()
    ph.build(["MKTAYIAKQRQISFVK", "MKTAYLAKQRQISFIK"], unaligned=True)  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(args.data / f"bench/{args.set}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        root, table = Path(folder, args.set), []
        for path in sorted(root.glob("in/*"))[args.first :: args.every]:
            reference = parsed((root / "ref" / path.name).read_text())
            table.append([*measured(ours, path, reference), *measured(mafft, path, reference)])
            report(path.name, table[-1])
    report(f"mean of {len(table)}", np.mean(table, axis=0))


if __name__ == "__main__":
    main()
