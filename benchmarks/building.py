"""Time building against HMMER: many seeds as a whole process, and deep alignments in a warm one.

python benchmarks/building.py DATA [seeds] [deep] [rows]

DATA holds `seeds/pfam_*.sto.xz` and `deep/*.xz`. Everything runs on one core.
"""

import argparse
import lzma
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import process, report, seconds, use_cores
from pyhmmer import easel, plan7

import profilehmm as ph


def seeds(data):
    text = b"".join(lzma.decompress(p.read_bytes()) for p in sorted(data.glob("seeds/pfam_*.xz")))
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "seeds.sto"), Path(folder, "out.hmm")
        source.write_bytes(text)
        ours = partial(
            process, "profilehmm", "build", "--recipe=hmmer", "--force", source, "-o", out
        )
        theirs = partial(process, "hmmbuild", "--cpu", 0, out, source)
        report(f"{text.count(b'# STOCKHOLM')} seeds", seconds(ours, 2), seconds(theirs), "hmmbuild")


def deep(data):
    """Both sides start from an alignment in memory."""
    amino = easel.Alphabet.amino()
    peer = partial(plan7.Builder(amino).build_msa, background=plan7.Background(amino))
    for path in sorted(data.glob("deep/*.xz")):
        (msa,) = ph.read_alignments(path)
        rows = [
            easel.TextSequence(name=str(number), sequence=msa.alphabet.decode(row))
            for number, row in enumerate(msa.rows)
        ]
        digital = easel.TextMSA(name=msa.name, sequences=rows).digitize(amino)
        theirs = min(seconds(partial(peer, digital.copy())) for _ in range(2))
        for recipe in ("hmmer", "robust"):
            ours = seconds(partial(ph.build, msa, recipe=recipe), 3)
            report(f"{msa.name} {len(msa):,} × {msa.width:,} {recipe}", ours, theirs, "pyhmmer")


def rows(data):
    """Time and extra memory as one alignment is repeated to ever more rows."""
    (msa,) = ph.read_alignments(data / "deep/PF00595_full.afa.xz")
    ph.build(msa)
    for count in (100_000, 1_000_000):
        tall = replace(msa, rows=np.resize(msa.rows, (count, msa.width)), names=[""] * count)
        tracemalloc.start()
        taken = seconds(partial(ph.build, tall))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count:,} × {msa.width}: {taken:.2f} s, {peak / 1e6:.0f} MB beyond the alignment")


def main():
    parts = {part.__name__: part for part in (seeds, deep, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    use_cores(1)
    for name in args.parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
