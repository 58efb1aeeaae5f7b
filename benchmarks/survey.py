"""Time every command and public function, on a small input and on one ten times as large.

    python benchmarks/survey.py DATA [WORD ...]

Only rows that hold one of the words are run. Everything runs on one core, beside its peer if it has
one. Functions are timed warm, and commands whole, start-up included. The output is Markdown. Its
last columns are the peer's time over ours; "growth" compares only what the large input adds.
"""

import io
import os
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import pyhmmer
import survey_inputs as peer
from common import process, seconds, use_cores
from survey_inputs import AMINO, Inputs

import profilehmm as ph

SCALES = 1, 10
MEASURABLE = 1.1  # a smaller growth is lost in the noise
CASINO = ph.load("casino")

# Ours, and the peer's. A word in braces is an attribute of `Inputs`.
COMMANDS = [
    ("build {sto} -o {out}.hmm --force", "hmmbuild --cpu 0 {out} {sto}"),
    ("build --unaligned {few_faa} -o {out}.hmm --force", "mafft {few_faa}"),
    ("db add --replace {out}.db {many_hmm}", "hmmpress -f {many_hmm}"),
    ("db list {many_db}", "hmmstat {many_hmm}"),
    ("db info {many_db}", ""),
    ("db remove {copied_db} {first_name}", ""),
    ("db export {many_db}", "hmmconvert {many_hmm}"),
    ("scan {db} {faa}", "hmmscan --cpu 0 {hmm} {faa}"),
    ("search {db} {faa}", "hmmsearch --cpu 0 {hmm} {faa}"),
    ("search {rna_hmm} {fna}", "nhmmer --cpu 0 {rna_hmm} {fna}"),
    ("search --translate {db} {fna}", ""),
    ("search --iterations 3 {query_faa} {faa}", "jackhmmer --cpu 0 -N 3 {query_faa} {faa}"),
    ("score {one_hmm} {faa}", "hmmsearch --cpu 0 --max {one_hmm} {faa}"),
    ("align {one_hmm} {members_faa}", "hmmalign {one_hmm} {members_faa}"),
    ("cutoff alignments/sh2.sto --decoys {faa}", ""),
    ("sample {one_hmm} -N {scale}000", "hmmemit -N {scale}000 {one_hmm}"),
    ("train casino {rolls_fa} --restarts 0 --max-iterations 5", ""),
    ("train genes {fna} --labels {annotation} -o {out}.json --force", ""),
    ("decode casino {rolls_fa}", ""),
    ("decode cpg {fna}", ""),
    ("decode membrane {few_faa}", ""),
    ("decode {genes} {fna}", ""),
    ("plot scores {one_hmm} {few_faa} -o {out}.png", ""),
    ("plot domains {one_hmm} {members_faa} -o {out}.png", ""),
    ("plot logo {one_hmm} --last {scale}0 -o {out}.png", ""),
    ("plot posterior casino {rolls_fa} -o {out}.png", ""),
]


def drawn(axes):
    axes.figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def removing(x):
    with ph.Database(x.copied_db) as database:
        database.remove(*database.names()[::2])


def opened(x, method):
    with ph.Database(x.many_db) as database:
        return getattr(database, method)()


def writing(format):
    return lambda x: ph.write_hits(replace(x.hits), os.devnull, format)


def peer_writing(format):
    return lambda x: x.peer_hits.write(io.BytesIO(), format)


def peer_run(program, *inputs, **options):
    return lambda x: list(program(*(getattr(x, name) for name in inputs), cpus=1, **options))


def peer_casino(method):
    return lambda x: getattr(peer.peer_casino(), method)(x.symbols.reshape(-1, 1))


def peer_build(x):
    builder, null = pyhmmer.plan7.Builder(AMINO), pyhmmer.plan7.Background(AMINO)
    return [builder.build_msa(msa, null) for msa in peer.peer_alignments(x.sto)]


def peer_sample(x):
    random = pyhmmer.easel.Randomness(1)
    return [x.peer_profile.emit_sequence(random) for _ in range(1000 * x.scale)]


def chain(x):
    return ph.MarkovChain.estimate([x.bases], "dna", order=3)


FUNCTIONS = {
    "read_sequences": (lambda x: ph.read_sequences(x.faa), lambda x: peer.peer_sequences(x.faa)),
    "read_sequences, DNA": (
        lambda x: ph.read_sequences(x.fna),
        lambda x: peer.peer_sequences(x.fna, pyhmmer.easel.Alphabet.dna()),
    ),
    "read_alignments, Stockholm": (
        lambda x: list(ph.read_alignments(x.msa_sto)),
        lambda x: peer.peer_alignments(x.msa_sto),
    ),
    "read_alignments, FASTA": (
        lambda x: list(ph.read_alignments(x.msa_afa)),
        lambda x: peer.peer_alignments(x.msa_afa, "afa"),
    ),
    "write_alignment": (
        lambda x: ph.write_alignment(x.msa, os.devnull),
        lambda x: x.peer_msa.write(io.BytesIO(), "pfam"),
    ),
    "load_all, .hmm": (lambda x: ph.load_all(x.many_hmm), lambda x: peer.peer_profiles(x.many_hmm)),
    "load_all, .db": (lambda x: ph.load_all(x.many_db), None),
    "save, .hmm": (
        lambda x: ph.save(x.many_families, x.fresh("saved.hmm")),
        lambda x: [profile.write(io.BytesIO()) for profile in x.peer_many],
    ),
    "save, .db": (
        lambda x: ph.save(x.many_families, x.fresh("saved.db")),
        lambda x: pyhmmer.hmmpress(x.peer_many, tempfile.mkdtemp(dir=x.folder) + "/p"),
    ),
    "Database.remove": (removing, None),
    "Database.to_dataframe": (lambda x: opened(x, "to_dataframe"), None),
    "build_all": (lambda x: list(ph.build_all([x.sto], cpu=1)), peer_build),
    "learn_alignment": (lambda x: ph.learn_alignment(x.few_members, cpu=1), None),
    "suggest_cutoffs": (lambda x: ph.suggest_cutoffs(x.seeds[::5], x.few_members, cpu=1), None),
    "search": (
        lambda x: ph.search(x.families, x.proteins, cpu=1),
        peer_run(pyhmmer.hmmsearch, "peer_families", "peer_proteins"),
    ),
    "search, all hits": (
        lambda x: ph.search(x.profile, x.members, cpu=1),
        peer_run(pyhmmer.hmmsearch, "peer_profile", "peer_members"),
    ),
    "scan": (
        lambda x: ph.scan(x.families, x.proteins, cpu=1),
        peer_run(pyhmmer.hmmscan, "peer_proteins", "peer_families"),
    ),
    "search_to_disk": (lambda x: ph.search_to_disk(x.profile, x.members, cpu=1), None),
    "iterate": (
        lambda x: ph.iterate(x.query_faa, x.proteins, 3, cpu=1),
        lambda x: list(
            pyhmmer.jackhmmer(
                peer.peer_sequences(x.query_faa), x.peer_proteins, max_iterations=3, cpus=1
            )
        ),
    ),
    "score": (
        lambda x: ph.score(x.profile, x.proteins, cpu=1),
        peer_run(pyhmmer.hmmsearch, "peer_profile", "peer_proteins", F1=1, F2=1, F3=1),
    ),
    "align": (
        lambda x: ph.align(x.profile, x.members, cpu=1),
        lambda x: pyhmmer.hmmalign(x.peer_profile, x.peer_members, cpus=1),
    ),
    "Profile.score, one by one": (lambda x: [*map(x.profile.score, x.few_members)], None),
    "Profile.viterbi, one by one": (lambda x: [*map(x.profile.viterbi, x.few_members)], None),
    "Profile.posterior, one by one": (lambda x: [*map(x.profile.posterior, x.few_members)], None),
    "sample, a profile": (lambda x: ph.sample(x.profile, 1000 * x.scale), peer_sample),
    "write_hits, tblout": (writing("tblout"), peer_writing("targets")),
    "write_hits, domtblout": (writing("domtblout"), peer_writing("domains")),
    "write_hits, tsv": (writing("tsv"), None),
    "write_hits, gff3": (writing("gff3"), None),
    "write_hits, alignments": (writing("alignments"), None),
    "Hits.to_alignments": (
        lambda x: list(x.hits.to_alignments()),
        lambda x: x.peer_hits.to_msa(AMINO),
    ),
    "Hits, every domain": (
        lambda x: [domain.ali_from for hit in x.hits for domain in hit.domains],
        lambda x: [d.alignment.target_from for hit in x.peer_hits for d in hit.domains],
    ),
    "Hits, every alignment": (
        lambda x: [domain.alignment.residues for hit in x.hits for domain in hit.domains],
        lambda x: [d.alignment.target_sequence for hit in x.peer_hits for d in hit.domains],
    ),
    "Hits.to_dataframe": (lambda x: replace(x.hits).to_dataframe("domain"), None),
    "Sequences.to_dataframe": (lambda x: x.proteins.to_dataframe(), None),
    "MSA.to_biopython": (lambda x: x.msa.to_biopython(), None),
    "HMM.log_probability": (lambda x: CASINO.log_probability(x.symbols), peer_casino("score")),
    "HMM.viterbi": (lambda x: CASINO.viterbi(x.symbols), peer_casino("decode")),
    "HMM.posterior": (lambda x: CASINO.posterior(x.symbols), peer_casino("predict_proba")),
    "HMM.sample": (
        lambda x: CASINO.sample(2000 * x.scale),
        lambda x: peer.peer_casino().sample(2000 * x.scale),
    ),
    "train": (
        lambda x: ph.train(CASINO, [x.rolls], restarts=0, max_iterations=5, tolerance=0),
        peer_casino("fit"),
    ),
    "HMM.sharpen": (
        lambda x: CASINO.sharpen([x.rolls[::10]], [x.labels[::10]], max_iterations=5),
        None,
    ),
    "decode, to a DataFrame": (lambda x: ph.decode(CASINO, [x.rolls]).to_dataframe(), None),
    "write_decoded, posteriors": (
        lambda x: ph.write_decoded(CASINO, [x.rolls[::10]], io.StringIO(), report="posteriors"),
        None,
    ),
    "MarkovChain.estimate and score": (lambda x: chain(x).score(x.bases), None),
    "plot.scores": (lambda x: drawn(ph.plot.scores(x.scores)), None),
    "plot.domains": (lambda x: drawn(ph.plot.domains(x.hits, limit=10 * x.scale)), None),
    "plot.logo": (lambda x: drawn(ph.plot.logo(x.profile, last=10 * x.scale)), None),
    "plot.emissions": (lambda x: drawn(ph.plot.emissions(x.profile, last=10 * x.scale)), None),
    "plot.posterior": (lambda x: drawn(ph.plot.posterior(CASINO, x.rolls)), None),
    "plot.table": (lambda x: drawn(ph.plot.table(CASINO, x.rolls[: 10 * x.scale])), None),
    "plot.states": (lambda x: drawn(ph.plot.states(CASINO)), None),
    "plot.training": (lambda x: drawn(ph.plot.training(x.fit)), None),
    "plot.against_decoys": (lambda x: ph.plot.against_decoys(x.profile, x.members, cpu=1), None),
    "plot.distributions": (
        lambda x: drawn(ph.plot.distributions(x.hits.hits["bits"], x.hits.hits["bias"])),
        None,
    ),
}


def running(command):
    words = command.replace("{", "{0.").split()
    return lambda x: process(*(word.format(x) for word in words))


def best(call, x):
    """Only quick calls are repeated, and those that had to make their input first."""
    known, first = len(vars(x)), seconds(lambda: call(x))
    return seconds(lambda: call(x), 3) if first < 1 or len(vars(x)) > known else first


def row(name, ours, theirs, inputs):
    ours(inputs[0])  # compiles
    small, large = (best(ours, x) for x in inputs)
    ratios = [""] * 3
    if theirs:
        little, much = (best(theirs, x) for x in inputs)
        ratios = [f"{little / small:.1f}×", f"{much / large:.1f}×", ""]
        if large > small * MEASURABLE:
            ratios[2] = f"{(much - little) / (large - small):.1f}×"
    print(
        f"| {name} | {small * 1e3:,.1f} | {large * 1e3:,.1f} | {' | '.join(ratios)} |", flush=True
    )


def main(data, *words):
    rows = {
        f"`profilehmm {ours.partition(' -o')[0].replace('{', '').replace('}', '')}`": (
            running(f"profilehmm {ours}"),
            running(theirs) if theirs else None,
        )
        for ours, theirs in COMMANDS
    }
    use_cores(1)
    warnings.simplefilter("ignore")
    print("| work | small, ms | large, ms | small | large | growth |\n| --- |" + " ---: |" * 5)
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Inputs(Path(data), Path(tempfile.mkdtemp(dir=folder)), size) for size in SCALES]
        for name, (ours, theirs) in (FUNCTIONS | rows).items():
            if not words or any(word in name for word in words):
                row(name, ours, theirs, inputs)


if __name__ == "__main__":
    main(*sys.argv[1:])
