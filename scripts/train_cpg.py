"""Train the ready-made CpG models from a genome and its islands, or cross-validate them."""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

from profilehmm import HMM, MarkovChain, catalog
from profilehmm.api.inputs.symbols import read_block
from profilehmm.arrays import Floats, Integers
from profilehmm.database.model_json import to_json
from profilehmm.model.formats.labels import read_labels

BACKGROUND, ISLAND = "background", "CpG_island"
# Where the finder's classes start from: G+C content, and CpG observed over expected.
# Islands have only one: Viterbi would pay for each hop between several, and so miss islands.
CLASSES = [
    (0.33, 0.2),
    (0.42, 0.2),
    (0.45, 0.25),
    (0.5, 0.2),
    (0.6, 0.25),
    (0.55, 0.6),
    (0.68, 0.45),
]
ISLAND_CLASS = (0.68, 0.85)
ORDER = 3
DIGITS = 5


def blank_finder() -> HMM:
    outside, size = len(CLASSES), len(CLASSES) + 1
    steps = np.full((size, size), 1e-3)
    steps[:outside, outside:], steps[outside:, :outside] = 1e-5, 2e-4
    return HMM(
        name="cpg",
        description="Finds CpG islands in human DNA, among seven classes of background",
        alphabet="dna",
        order=ORDER,
        states=[*(f"background{n + 1}" for n in range(outside)), "island"],
        labels=[BACKGROUND] * outside + [ISLAND],
        background=BACKGROUND,
        unknown_weights={"island": 0.5},  # keeps islands out of gaps in the assembly
        start=[0.99 / outside] * outside + [0.01],
        transitions=with_loops(steps),
        emissions=np.array([class_emissions(*kind) for kind in (*CLASSES, ISLAND_CLASS)]),
    )


def class_emissions(gc: float, cpg: float) -> Floats:
    table = np.tile([1 - gc, gc, gc, 1 - gc], (4, 1))
    table[1, 2] *= cpg
    return np.broadcast_to(table / table.sum(axis=1, keepdims=True), (4,) * (ORDER + 1))


def with_loops(steps: Floats) -> Floats:
    """Each state's loop takes what its other transitions leave."""
    others = steps - np.diag(steps.diagonal())
    return others + np.diag(1 - others.sum(axis=1))


def finder(sequences: list[Integers], labels: list[Integers]) -> HMM:
    blank = blank_finder()
    model = blank.fit(sequences, labels, restarts=0, max_iterations=10).model
    model = model.sharpen(sequences, labels, max_iterations=14, anchor=2000).model
    return model.replace(start=blank.start, emissions=rounded(model.emissions))


def rounded(table: Floats) -> Floats:
    """Short decimals whose rows still sum to 1."""
    result = table.round(DIGITS).clip(10.0**-DIGITS)
    result[..., -1] = (1 - result[..., :-1].sum(axis=-1)).round(DIGITS)
    return result


def eight_states(sequences: list[Integers], labels: list[Integers]) -> HMM:
    blank = HMM(
        name="cpg8",
        description="The textbook's CpG model: a state for each base, in islands (+) and outside",
        alphabet="dna",
        states=[base + sign for sign in "-+" for base in "ACGT"],
        labels=[BACKGROUND] * 4 + [ISLAND] * 4,
        background=BACKGROUND,
        start=np.ones(8) / 8,
        transitions=np.ones((8, 8)) / 8,
        emissions=np.vstack([np.eye(4)] * 2),
        unknown_weights={base + "+": 0.5 for base in "ACGT"},
    )
    return blank.fit(sequences, labels, restarts=0, max_iterations=3).model.replace(
        start=blank.start
    )


def chain(sequences: list[Integers], labels: list[Integers], inside: bool) -> MarkovChain:
    pieces = [
        sequence[start:stop]
        for sequence, known in zip(sequences, labels, strict=True)
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(known)) + 1, len(known)])
        if known[start] == inside
    ]
    return MarkovChain(
        name="cpg-island" if inside else "cpg-background",
        description=f"A first-order chain of human DNA {'in' if inside else 'outside'} CpG islands",
        alphabet="dna",
        transitions=rounded(MarkovChain.estimate(pieces, "dna").transitions),
    )


def accuracy(model: HMM, sequence: Integers, known: Integers) -> str:
    found, true = model.labels.numbers[model.viterbi(sequence).states] == 1, known == 1
    both = (found & true).sum()
    f1 = 2 * both / (found.sum() + true.sum())
    return f"F1 {f1:.3f}, precision {both / found.sum():.3f}, recall {both / true.sum():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", help="FASTA")
    parser.add_argument("islands", help="BED")
    parser.add_argument("--leave-out", metavar="NAME", help="test on this record; write nothing")
    args = parser.parse_args()
    blank = blank_finder()
    _, names, sequences = read_block(args.genome, blank.alphabet)
    labels = read_labels(args.islands, blank.labels, names, [len(codes) for codes in sequences])
    if args.leave_out:
        held = [column.pop(names.index(args.leave_out)) for column in (sequences, labels)]
        for model in (eight_states(sequences, labels), finder(sequences, labels)):
            print(f"{model.name} on {args.leave_out}: {accuracy(model, *held)}")
        return
    chains = [chain(sequences, labels, inside) for inside in (True, False)]
    for model in (*chains, eight_states(sequences, labels), finder(sequences, labels)):
        Path(catalog.__file__).with_name(f"{model.name}.json").write_text(to_json(model))


if __name__ == "__main__":
    main()
