"""The CPU time and peak memory of whole commands, from usual sizes up to the limits.

    python benchmarks/limits.py [CASE...]

Inputs are seeded random proteins and their relatives. Each command gets one thread and 8 GB of
address space, as with `ulimit -v`. Run it twice after an install, since the first run compiles.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

from profilehmm.alphabet import PROTEIN

ADDRESS_SPACE = 8 * 10**9
LETTERS = np.frombuffer(PROTEIN.letters.encode(), np.uint8)
COMMANDS = (
    "build family.afa -o family.hmm",
    "db add family.db family.hmm",
    "scan family.db protein.fa --cpu 1",
    "score family.db protein.fa --cpu 1",
    "align family.hmm protein.fa --cpu 1",
)


def noise(rng, length):
    return rng.choice(LETTERS, length, p=PROTEIN.background / PROTEIN.background.sum())


def relative(rng, ancestor):
    return np.where(rng.random(len(ancestor)) < 0.4, noise(rng, len(ancestor)), ancestor)


def write_fasta(path, rows):
    Path(path).write_bytes(
        b"".join(b">%d\n%b\n" % (n, row.tobytes()) for n, row in enumerate(rows))
    )


def restrict():
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))


def run(command):
    arguments = [sys.executable, "-m", "profilehmm", *command.split()]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, text=True, preexec_fn=restrict, **streams) as process:
        said = process.stderr.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    cost = f"{seconds:5.1f} s {usage.ru_maxrss * 1024 / 1e6:6.0f} MB"
    print(f"  {command:40}{cost}", said if status else "", flush=True)


def run_all(rng, ancestor, proteins):
    write_fasta("family.afa", [relative(rng, ancestor) for _ in range(20)])
    write_fasta("protein.fa", proteins)
    for command in COMMANDS:
        run(command)


def planted(nodes, residues, domains=1, proteins=1):
    """Proteins with evenly spaced domains, which are cut short if they do not fit."""
    print(f"{nodes:,} nodes; {proteins:,} × {residues:,} residues, with {domains:,} domains each")
    rng = np.random.default_rng(0)
    ancestor, rows = noise(rng, nodes), noise(rng, (proteins, residues))
    for row in rows:
        for start in np.arange(domains) * (residues // domains):
            row[start : start + nodes] = relative(rng, ancestor[:residues])
    run_all(rng, ancestor, rows)


def mosaic(nodes, residues):
    print(f"{nodes:,} nodes and {residues:,} residues, both made of one repeat of 100")
    rng = np.random.default_rng(0)
    unit = noise(rng, 100)
    ancestor = relative(rng, np.resize(unit, nodes))
    run_all(rng, ancestor, [relative(rng, np.resize(unit, residues))])


def absurd():
    print("sizes that are refused")
    rng = np.random.default_rng(0)
    write_fasta("small.afa", [noise(rng, 50)] * 2)
    write_fasta("wide.afa", [noise(rng, 1_000_000)] * 2)
    write_fasta("long.fa", [noise(rng, 10_000_001)])
    Path("claim.phy").write_text(" 2000000000 2000000000\na         MKVL\n")
    Path("claim.json").write_text('{"alphabet": "ACGT", "order": 1000, "transitions": {}}')
    run("build small.afa -o small.hmm")
    claim = Path("small.hmm").read_text().replace("LENG  50", "LENG  2000000000")
    Path("claim.hmm").write_text(claim)
    run("build wide.afa -o wide.hmm")
    run("build claim.phy -o phylip.hmm")
    run("scan small.hmm long.fa")
    run("scan claim.hmm small.afa")
    run("score claim.json --sequence ACGT")
    run("sample casino --length 1000000000000")


CASES = {
    "usual": partial(planted, 300, 500, proteins=1000),
    "more": partial(planted, 300, 500, proteins=10_000),
    "longer": partial(planted, 3000, 5000, proteins=10),
    "protein": partial(planted, 300, 1_000_000, 100),
    "repeats": partial(planted, 30, 1_000_000, 33_333),
    "profile": partial(planted, 50_000, 1000),
    "whole": partial(planted, 50_000, 50_000),
    "titin": partial(planted, 4700, 35_000, 7),
    "mosaic": partial(mosaic, 4700, 35_000),
    "sampled": partial(mosaic, 25_000, 30_000),
    "both": partial(planted, 25_000, 1_000_000),
    "absurd": absurd,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="|".join(CASES))
    for case in parser.parse_args().cases or CASES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            CASES[case]()


if __name__ == "__main__":
    main()
