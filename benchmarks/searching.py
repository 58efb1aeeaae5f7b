"""Time searching, scoring and aligning beside pyhmmer and HMMER, and measure their memory.

python benchmarks/searching.py DATA [--work FOLDER] [ROW ...]

DATA holds `pfam/Pfam35_subset2766.hmm.xz` and `proteomes/*.faa.xz`. Unless a row says otherwise,
it runs on one core. A work folder keeps the unpacked inputs for the next run.
"""

import argparse
import dataclasses
import itertools
import lzma
import shutil
import sys
import tempfile
from pathlib import Path

import pyhmmer
from common import process, report, seconds, use_cores

import profilehmm as ph

PROTEOMES = {
    "ecoli": ("ecoli_k12_UP000000625", "all"),
    "yeast": ("yeast_UP000002311", "all"),
    "uniprot": ("uniprot_sample20k", "fifth"),
}
FAMILIES = 20_000
AMINO = pyhmmer.easel.Alphabet.amino()

# pyhmmer at its fastest: pressed profiles, and the targets in memory.
PEER_SEARCH = """
import sys, pyhmmer
amino = pyhmmer.easel.Alphabet.amino()
targets = pyhmmer.easel.SequenceFile(sys.argv[2], digital=True, alphabet=amino).read_block()
profiles = pyhmmer.plan7.HMMFile(sys.argv[1]).optimized_profiles()
for hits in pyhmmer.hmmsearch(profiles, targets, cpus=1):
    hits.write(sys.stdout.buffer, format="domains")
"""


def prepare(data, work):
    for name, (file, _) in PROTEOMES.items():
        packed = (data / f"proteomes/{file}.faa.xz").read_bytes()
        (work / f"{name}.faa").write_bytes(lzma.decompress(packed))
    profiles = ph.load_all(data / "pfam/Pfam35_subset2766.hmm.xz")
    for name, step in {"all": 1, "fifth": 5, "few": 100}.items():
        ph.save(profiles[::step], work / f"{name}.hmm")
        ph.save(profiles[::step], work / f"{name}.db")
        process("hmmpress", work / f"{name}.hmm")
    copies = zip(range(FAMILIES), itertools.cycle(profiles))
    ph.save((dataclasses.replace(p, name=f"copy{n}") for n, p in copies), work / "large.db")
    for nodes in (50, 250, 1000):
        ph.save(min(profiles, key=lambda p: abs(len(p) - nodes)), work / f"{nodes}.hmm")
    proteins = ph.read_sequences(work / "ecoli.faa")
    (work / "one.faa").write_text(f">one\n{proteins.text(1000)}\n")


def ours(command, *arguments, cpu=1):
    return process("profilehmm", command, "--cpu", cpu, *arguments)[0]


def peer_sequences(path):
    return pyhmmer.easel.SequenceFile(path, digital=True, alphabet=AMINO).read_block()


def proteome(name):
    def row(work):
        library, proteins = work / PROTEOMES[name][1], work / f"{name}.faa"
        mine = ours("search", "--domtblout", work / "out", f"{library}.db", proteins)
        theirs, _ = process(sys.executable, "-c", PEER_SEARCH, f"{library}.hmm", proteins)
        report(f"search, {name}", mine, theirs, "pyhmmer")

    return row


def cores(work):
    start_up = ours("search", work / "few.db", work / "one.faa")
    one = ours("search", work / "all.db", work / "ecoli.faa") - start_up
    use_cores(2)
    two = ours("search", work / "all.db", work / "ecoli.faa", cpu=2) - start_up
    use_cores(1)
    report("search on two cores, start-up aside", two, one, "one core")


def unfiltered(work):
    proteins = work / "ecoli.faa"
    theirs, _ = process("hmmsearch", "--cpu", 0, "--max", work / "few.hmm", proteins)
    report("search --max", ours("search", "--max", work / "few.db", proteins), theirs, "hmmsearch")
    report("score", ours("score", work / "few.db", proteins), theirs, "hmmsearch --max")


def align(work):
    profile, members = work / "250.hmm", work / "members.faa"
    process("hmmemit", "--seed", 1, "-N", 75_000, "-o", members, profile)
    report(
        "align",
        ours("align", profile, members),
        process("hmmalign", profile, members)[0],
        "hmmalign",
    )


def profile(work):
    many = work / "many.faa"
    many.write_text((work / "uniprot.faa").read_text() * 10)
    sequences, block = ph.read_sequences(many), peer_sequences(many)
    for nodes in (50, 250, 1000):
        model, peer = (
            ph.load(work / f"{nodes}.hmm"),
            pyhmmer.plan7.HMMFile(work / f"{nodes}.hmm").read(),
        )
        mine = seconds(lambda model=model: ph.search(model, sequences, cpu=1), 3)
        theirs = seconds(lambda peer=peer: list(pyhmmer.hmmsearch([peer], block, cpus=1)), 2)
        report(f"warm: {len(model)} nodes, {len(block):,} proteins", mine, theirs, "pyhmmer")


def protein(work):
    pressed = list(pyhmmer.plan7.HMMFile(work / "all.hmm").optimized_profiles())
    copies = (p.copy() for p in itertools.islice(itertools.cycle(pressed), FAMILIES))
    block, query = (
        pyhmmer.plan7.OptimizedProfileBlock(AMINO, copies),
        peer_sequences(work / "one.faa"),
    )
    theirs = seconds(lambda: list(pyhmmer.hmmscan(query, block, cpus=1)), 3)
    with ph.Database(work / "large.db") as database:
        mine = seconds(lambda: database.scan(work / "one.faa", cpu=1), 3)
    report(f"warm: one protein, {FAMILIES:,} families", mine, theirs, "pyhmmer")


def start(work):
    commands = {
        f"one protein, {FAMILIES:,} families": ("scan", work / "large.db", work / "one.faa"),
        "--help": ("--help",),
        f"db list of {FAMILIES:,} families": ("db", "list", work / "large.db"),
    }
    for name, command in commands.items():
        print(f"{name:48}{min(process('profilehmm', *command)[0] for _ in range(3)):8.3f} s")
    with tempfile.TemporaryDirectory() as fresh:  # since kernels beside the source are always read
        uncompiled = shutil.ignore_patterns("kernels")
        shutil.copytree(Path(ph.__file__).parent, Path(fresh, "profilehmm"), ignore=uncompiled)
        search = ("profilehmm", "search", work / "few.db", work / "ecoli.faa")
        taken, _ = process(*search, PYTHONPATH=fresh, NUMBA_CACHE_DIR=fresh)
        print(f"{'the first search, which compiles':48}{taken:8.3f} s")


def memory(work):
    use_cores(2)
    taken, peak = process("profilehmm", "scan", work / "large.db", work / "uniprot.faa")
    use_cores(1)
    print(f"{f'{FAMILIES:,} families, uniprot, two cores':48}{taken:8.3f} s  {peak:,.0f} MB")


# Memory comes first, since a child's peak counts what this process holds when it starts.
ROWS = {"memory": memory} | {name: proteome(name) for name in PROTEOMES}
ROWS |= {row.__name__: row for row in (cores, unfiltered, align, profile, protein, start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--work", type=Path)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        work = args.work or Path(folder)
        if not (work / "one.faa").exists():
            work.mkdir(exist_ok=True)
            prepare(args.data, work)
        for command in ("search", "score", "align"):  # compile
            ours(command, work / "250.hmm", work / "one.faa")
        for families in ("50.hmm", "few.db"):
            ours("search", work / families, work / "ecoli.faa")
        use_cores(1)
        for name in args.rows:
            ROWS[name](work)


if __name__ == "__main__":
    main()
