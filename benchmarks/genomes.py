"""Time a folder of genomes beside a loop of pyhmmer, and 20 related strains beside one.

python benchmarks/genomes.py DATA

DATA is as for searching.py. Every tenth family is used, on one core, and whole processes are timed.
"""

import argparse
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import process, report, use_cores

import profilehmm as ph

PROTEOMES = ("bradyrhizobium", "ecoli", "methanocaldococcus", "yeast")
STRAINS, SHARED = 20, 0.9

# pyhmmer at its fastest: pressed profiles that are loaded once, and each genome in memory.
PEER_LOOP = """
import pathlib, sys, pyhmmer
amino = pyhmmer.easel.Alphabet.amino()
profiles = list(pyhmmer.plan7.HMMFile(sys.argv[1]).optimized_profiles())
for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    targets = pyhmmer.easel.SequenceFile(path, digital=True, alphabet=amino).read_block()
    results = pyhmmer.hmmsearch(profiles, targets, cpus=1, bit_cutoffs="gathering")
    print(path.stem, *(len(hits.included) for hits in results))
"""


def write_strains(proteome, folder):
    """All strains share nine proteins in ten. Each has its own variants of the others."""
    proteins, rng = ph.read_sequences(proteome), np.random.default_rng(0)
    texts = [proteins.text(row) for row in range(len(proteins))]
    varying = np.flatnonzero(rng.random(len(texts)) >= SHARED)
    folder.mkdir()
    for strain in range(STRAINS):
        own = list(texts)
        for row in varying:
            letters = np.array(list(texts[row]))
            letters[rng.integers(len(letters), size=3)] = rng.choice(list(ph.PROTEIN.letters), 3)
            own[row] = "".join(letters)
        records = (f">s{strain}_{row}\n{text}\n" for row, text in enumerate(own))
        (folder / f"{strain}.faa").write_text("".join(records))


def prepare(data, work):
    profiles = ph.load_all(data / "pfam/Pfam35_subset2766.hmm.xz")[::10]
    for name in ("families.hmm", "families.db"):
        ph.save(profiles, work / name)
    process("hmmpress", work / "families.hmm")
    (work / "genomes").mkdir()
    for name in PROTEOMES:
        [packed] = data.glob(f"proteomes/{name}*.faa.xz")
        (work / f"genomes/{name}.faa").write_bytes(lzma.decompress(packed.read_bytes()))
    write_strains(work / "genomes/ecoli.faa", work / "strains")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)

        def ours(sequences):
            options = "--cpu", 1, "--cut_ga", "--per", "source"
            return process("profilehmm", "scan", *options, work / "families.db", work / sequences)[
                0
            ]

        prepare(data, work)
        ours("strains/0.faa")  # compile
        use_cores(1)
        theirs, _ = process(
            sys.executable, "-c", PEER_LOOP, work / "families.hmm", work / "genomes"
        )
        report(f"{len(PROTEOMES)} proteomes", ours("genomes"), theirs, "a loop of pyhmmer")
        one, every = ours("strains/0.faa"), ours("strains")
        report(f"one strain, beside {STRAINS} that share {SHARED:.0%}", one, every, "all strains")


if __name__ == "__main__":
    main()
