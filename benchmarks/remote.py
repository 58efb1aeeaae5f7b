"""Dual mode against local: distant relatives, repeats, E-values and time.

python benchmarks/remote.py DATA relatives|repeats|evalues|time [--database FILE]

DATA holds `bench/scop40*`, `pfam/` and `proteomes/`. `--database` is the Pfam subset, already
imported. The searches run on one thread.
"""

import argparse
import random
import re
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from common import process, seconds

import profilehmm as ph

MODES = ("local", "dual")
LEVELS = (1e-2, 1e-3, 2.5e-4, 5e-5, 1e-5, 1e-6)
REPEATS = re.compile(r"(TPR|Ank|Hexapep|LRR|HEAT|Sel1|PD40)(_\d+)?")
# SCOP keeps the Rossmann-like folds apart, and the propellers too, though each group is related.
GROUPS = {f"c.{n}": "Rossmann" for n in (2, 3, 4, 5, 27, 28, 30, 31, 66, 78)}
GROUPS |= {f"b.{n}": "propeller" for n in range(66, 71)}


def texts_of(sequences):
    parts = np.split(sequences.codes, sequences.offsets[1:-1])
    return [sequences.alphabet.decode(codes) for codes in parts]


def relatives(data, _pfam):
    """Recall at 0.05 and 0.1 false folds for each query, for several draws of the flanks."""
    scop = ph.read_sequences(data / "bench/scop40.faa.xz")
    given = list(ph.build_all([data / "bench/scop40_tune.sto.xz"]))
    for name, profiles in (("given", given), ("other folds", other_folds(data, scop, given))):
        for seed in range(4):
            targets = flanked(texts_of(scop), np.random.default_rng(seed))
            for mode in MODES:
                hits = ph.search(profiles, targets, mode=mode, evalue=1, cpu=1)
                found = recall(hits, scop, np.array([0.05, 0.1]) * len(profiles))
                print(name, f"flanks {seed} {mode:6}", (found / len(profiles)).round(4), flush=True)


def other_folds(data, scop, given):
    """Profiles grown in UniProt from two domains of each superfamily in the remaining folds."""
    labels = [text.split()[0].split(".") for text in scop.descriptions]
    taken = [labels[scop.names.index(profile.name)][:2] for profile in given]
    members, rng = defaultdict(list), random.Random(0)
    for at, label in enumerate(labels):
        if label[:2] not in taken:
            members[tuple(label[:3])].append(at)
    chosen = [at for places in members.values() if len(places) >= 4 for at in rng.sample(places, 2)]
    queries = ph.Sequences.from_texts(
        ph.PROTEIN, [scop.text(at) for at in chosen], [scop.names[at] for at in chosen]
    )
    grown = ph.iterate(queries, data / "proteomes/uniprot_sample20k.faa.xz", 2, loose_filters=False)
    return [ph.build(msa) for msa in grown.alignments()]


def flanked(texts, rng):
    def flank():
        donor = texts[rng.integers(len(texts))]
        return "".join(donor[at] for at in rng.integers(len(donor), size=rng.integers(120)))

    return ph.Sequences.from_texts(ph.PROTEIN, [flank() + text + flank() for text in texts])


def recall(hits, scop, errors):
    """The shares of their superfamilies that the queries find before so many errors, summed."""
    family = [text.split()[0].rsplit(".", 1)[0] for text in scop.descriptions]
    fold = [name.rsplit(".", 1)[0] for name in family]
    sizes, places = Counter(family), {name: at for at, name in enumerate(scop.names)}
    found, false = np.zeros(len(errors)), set()
    for hit in sorted(hits, key=lambda hit: hit.log10_evalue):
        query, target = places[hit.model], hit.sequence_number - 1
        if GROUPS.get(fold[query], fold[query]) != GROUPS.get(fold[target], fold[target]):
            false.add((query, fold[target]))
        elif query != target and family[query] == family[target]:
            found += (len(false) <= errors) / (sizes[family[query]] - 1)
    return found


def repeats(data, pfam):
    """Domains included at E = 0.01; a whole one spans 90% of the profile's nodes."""
    profiles = [profile for profile in ph.load_all(pfam) if REPEATS.fullmatch(profile.name)]
    proteins = ph.read_sequences(data / "proteomes/uniprot_sample20k.faa.xz")
    for name, targets in (("real", proteins), ("shuffled", shuffled(proteins))):
        for mode in MODES:
            copies, whole = Counter(), Counter()
            hits = ph.search(profiles, targets, mode=mode, cpu=1, include_evalue=0.01)
            for hit in hits:
                for domain in (domain for domain in hit.domains if domain.included):
                    kind = REPEATS.fullmatch(hit.model)[1]
                    copies[kind] += 1
                    whole[kind] += domain.model_coverage >= 0.9
            counts = (f"{kind} {copies[kind]}/{whole[kind]}" for kind in sorted(copies))
            print(name, mode, "copies/whole:", *counts, f"all {copies.total()}/{whole.total()}")
            print(f"    in {len({hit.sequence_number for hit in hits})} proteins")


def shuffled(sequences):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.permutation(list(text))) for text in texts_of(sequences)]
    return ph.Sequences.from_texts(ph.PROTEIN, texts)


def evalues(data, pfam):
    """Hits on shuffled proteins over those promised, by P-value: E over the size of the search."""
    profiles = ph.load_all(pfam)[::3]
    targets = shuffled(ph.read_sequences(data / "proteomes/uniprot_sample20k.faa.xz"))
    print("P".ljust(14), *(f"{level:8.1e}" for level in LEVELS))
    report_chance("hmmsearch", hmmsearch_p_values(profiles, targets), len(profiles) * len(targets))
    for mode in MODES:
        for flags, options, part in (
            ("", {}, targets),
            ("-E 1", {"evalue": 1}, targets),
            ("--max", {"filters": False}, targets.part(0, 500)),
        ):
            hits = ph.search(profiles, part, mode=mode, search_size=100, cpu=1, **options)
            report_chance(f"{mode} {flags}", np.exp(hits.hits["log_p"]), len(profiles) * len(part))


def report_chance(what, p_values, pairs):
    levels = (level for level in LEVELS if level * pairs > 15)
    ratios = (f"{(p_values <= level).sum() / (level * pairs):8.2f}" for level in levels)
    print(what.ljust(14), *ratios, flush=True)


def hmmsearch_p_values(profiles, targets):
    with tempfile.TemporaryDirectory() as folder:
        models, fasta, table = (Path(folder, name) for name in ("p.hmm", "t.fa", "table"))
        ph.save(profiles, models)
        fasta.write_text("".join(f">{n}\n{text}\n" for n, text in enumerate(texts_of(targets))))
        process("hmmsearch", "--cpu", 0, "--noali", "-Z", 1, "--tblout", table, models, fasta)
        return np.loadtxt(table, usecols=4)


def time(data, pfam):
    proteins = ph.read_sequences(data / "proteomes/ecoli_k12_UP000000625.faa.xz")
    ph.scan(pfam, proteins.part(0, 50))
    for mode in MODES:
        print(f"{mode:6} {seconds(partial(ph.scan, pfam, proteins, mode=mode, cpu=1)):.2f} s")


def main():
    parts = {part.__name__: part for part in (relatives, repeats, evalues, time)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--database", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pfam = args.database or Path(folder, "pfam.db")
        if not args.database:
            with ph.Database(pfam, create=True) as database:
                database.add(args.data / "pfam/Pfam35_subset2766.hmm.xz")
        parts[args.part](args.data, pfam)


if __name__ == "__main__":
    main()
