"""Train the ready-made membrane model from labelled proteins, or cross-validate it."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from membrane_shape import blank_model

import profilehmm as ph
from profilehmm import HMM, catalog
from profilehmm.database.model_json import to_json
from profilehmm.io.streams import open_text
from profilehmm.model.formats.topology import Topology

SET160 = "set160"
LONGEST = 1500  # of the proteins trained on: longer ones cost much and teach little
RELATED_EVALUE = 1e-5
SOLUBLE_ODDS = 2
DIGITS = 5


class Protein(NamedTuple):
    kind: str
    residues: str
    labels: str


def read_proteins(path: str) -> list[Protein]:
    """DeepTMHMM's three lines for each, or TMHMM's. A barrel's strands count as outside."""
    with open_text(path) as stream:
        words = stream.read().replace("#", " ").split()
    return [
        Protein(header.partition("|")[2] or SET160, residues, re.sub("[BP]", "O", labels.upper()))
        for header, residues, labels in zip(words[::3], words[1::3], words[2::3], strict=True)
    ]


def loosened(protein: Protein, slack: int) -> str:
    """Labels with `?` around the ends of helices, which are not known to the residue.

    Each segment keeps its middle, so the topology is still fixed.
    """
    known, labels = protein.labels, list(protein.labels)
    for helix in re.finditer("M+", known):
        for border in helix.span():
            for place in range(max(border - slack, 0), min(border + slack, len(known))):
                labels[place] = "S" if known[place] == "S" else "?"
    for segment in re.finditer("M+|I+|O+", known):
        start, stop = segment.span()
        middle = (start + stop) // 2
        if known[start] == "M":
            labels[middle - 2 : middle + 3] = "MMMMM"
        else:
            labels[0 if start == 0 else -1 if stop == len(known) else middle] = known[start]
    if protein.kind == SET160 and known.startswith("O" * 60):  # it may have a signal peptide
        labels[:45] = "?" * 45
    return "".join(labels)


def is_trainable(protein: Protein) -> bool:
    """Whether the protein is short enough, and has room for helices of 16 residues or more."""
    pairs = re.finditer("(?<!M)(?=(M+[IO]+M+))", protein.labels)
    return len(protein.residues) < LONGEST and all(len(pair[1]) > 27 for pair in pairs)


def trained(proteins: Sequence[Protein], cpu: int | None) -> HMM:
    proteins = [protein for protein in proteins if is_trainable(protein)]
    helical = [protein for protein in proteins if "M" in protein.labels]
    others = [protein for protein in proteins if "M" not in protein.labels]
    # Baum-Welch only has to describe each part, for which a little soluble sequence is enough.
    secreted = [Protein(kind, r[:150], known[:150]) for kind, r, known in others if "S" in known]
    some = helical + secreted + [protein for protein in others if "S" not in protein.labels][::10]
    model = blank_model().fit(*examples(some, slack=3), restarts=0, max_iterations=3, cpu=cpu).model
    weighted = helical * 3 + others
    model = model.sharpen(
        *examples(weighted, slack=4),
        max_iterations=2,
        batches=len(weighted) // 32,
        anchor=(3, 700),
        cpu=cpu,
    ).model
    return favouring_soluble(model)


def favouring_soluble(model: HMM) -> HMM:
    """Raise the prior odds of a cytoplasmic protein, which most of a proteome's are."""
    rows, start, end = (model.to_dict()[table] for table in ("transitions", "start", "end"))
    for state in ("in_soluble", "in_start"):
        rows["in_first"][state] *= SOLUBLE_ODDS
    growth = sum(rows["in_first"].values()) + end["in_first"]
    rows["in_first"] = {state: weight / growth for state, weight in rows["in_first"].items()}
    end["in_first"] /= growth
    start["in_first"] *= growth
    start = {state: weight / sum(start.values()) for state, weight in start.items()}
    return model.replace(transitions=rows, start=start, end=end)


def examples(proteins: Sequence[Protein], slack: int) -> tuple[list[str], list[str]]:
    return [p.residues for p in proteins], [loosened(p, slack) for p in proteins]


def rounded(model: HMM) -> HMM:
    """Short decimals whose rows still sum to 1. Most of the file is emissions."""
    table = model.emissions.round(DIGITS)
    emitting = model.graph.emitting
    table[emitting] = table[emitting].clip(10.0**-DIGITS)
    table[emitting, table[emitting].argmax(axis=1)] += 1 - table[emitting].sum(axis=1)
    return model.replace(emissions=table.round(DIGITS))


def families(proteins: Sequence[Protein], cpu: int | None) -> list[list[int]]:
    """The proteins' numbers, in single-linkage clusters of an all-against-all search."""
    block = ph.read_sequences([protein.residues for protein in proteins])
    hits = ph.search(block, block, evalue=RELATED_EVALUE, cpu=cpu)
    numbers = {name: number for number, name in enumerate(block.names)}
    return linked(len(proteins), hits.to_dataframe()[["model", "sequence"]].map(numbers.get).values)


def linked(count: int, pairs: Sequence[Sequence[int]]) -> list[list[int]]:
    groups = np.arange(count)
    for one, other in pairs:
        groups[groups == groups[one]] = groups[other]
    members = defaultdict(list)
    for number, group in enumerate(groups):
        members[group].append(number)
    return list(members.values())


def assign_folds(
    proteins: Sequence[Protein], groups: list[list[int]], folds: int
) -> list[list[int]]:
    """Each family, largest first, goes to the fold that has least of its kinds of protein."""
    totals, dealt = Counter(protein.kind for protein in proteins), [[] for _ in range(folds)]
    shares = [Counter() for _ in range(folds)]
    for group in sorted(groups, key=len, reverse=True):
        kinds = [proteins[number].kind for number in group]
        fold = np.argmin([sum(share[kind] / totals[kind] for kind in kinds) for share in shares])
        dealt[fold] += group
        for kind in kinds:
            shares[fold][kind] += 1 / totals[kind]
    return dealt


def is_right(found: str, protein: Protein) -> bool:
    """The same signal peptide call, helices that overlap by five residues, and the same sides."""
    ours = Topology(found.replace("S", "O") if protein.kind == SET160 else found)
    theirs = Topology(protein.labels)
    pairs = zip(ours.helices, theirs.helices, strict=False)
    return (
        bool(ours.signal_end) == bool(theirs.signal_end)
        and len(ours.helices) == len(theirs.helices)
        and all(min(a[1], b[1]) - max(a[0], b[0]) + 1 >= 5 for a, b in pairs)
        and (not ours.helices or ours.labels.lstrip("SM")[0] == theirs.labels.lstrip("SM")[0])
    )


def held_out(proteins: Sequence[Protein], fold: list[int], cpu: int | None) -> dict[int, str]:
    """The labels of a fold's proteins, by a model trained on all the others."""
    model = trained([p for number, p in enumerate(proteins) if number not in fold], cpu)
    paths = model.decode([proteins[number].residues for number in fold])
    return {number: path.text for number, path in zip(fold, paths, strict=True)}


def print_accuracy(proteins: Sequence[Protein], found: dict[int, str]) -> None:
    outcomes = defaultdict(list)
    for number, labels in found.items():
        protein = proteins[number]
        outcomes[f"{protein.kind} proteins right"].append(is_right(labels, protein))
        if site := Topology(protein.labels).signal_end:
            outcomes["cleavage sites exact"].append(Topology(labels).signal_end == site)
    for what, right in sorted(outcomes.items()):
        print(f"{what}: {sum(right)} of {len(right)}, {np.mean(right):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="a >name|kind, residues and labels for each")
    parser.add_argument("--folds", type=int, metavar="N", help="cross-validate; write nothing")
    parser.add_argument("--cpu", type=int, metavar="N")
    args = parser.parse_args()
    proteins = [protein for path in args.files for protein in read_proteins(path)]
    if args.folds:
        found = {}
        for fold in assign_folds(proteins, families(proteins, args.cpu), args.folds):
            found |= held_out(proteins, fold, args.cpu)
        print_accuracy(proteins, found)
    else:
        model = rounded(trained(proteins, args.cpu))
        Path(catalog.__file__).with_name("membrane.json").write_text(to_json(model))


if __name__ == "__main__":
    main()
