"""The membrane model before training: its states, its ties, and rough probabilities."""

from collections import defaultdict
from collections.abc import Sequence

from profilehmm import HMM
from profilehmm.arrays import Floats
from profilehmm.model import lengths
from profilehmm.model.symbols import Symbols

PROTEIN = Symbols.of("protein")
LABELS = {  # terms of the Sequence Ontology, since they are also the types in GFF3
    "I": "cytoplasmic_polypeptide_region",
    "M": "transmembrane_helix",
    "O": "non_cytoplasmic_polypeptide_region",
    "S": "signal_peptide",
}
SIDES = {"I": "in", "O": "out"}
HYDROPHOBIC = "AFILMV"
# States with the same letter share their emissions. Both run from the helix's end.
CAP_ZONES, FLANK_ZONES = "aabbc", "aabbbccccc"
CORE = lengths.between(6, 18)  # with two caps, 16 to 28 residues
END = "end"

Weights = dict[str, float]


def rich_in(residues: str = "", factor: float = 1) -> Floats:
    weights = PROTEIN.background * [factor if one in residues else 1 for one in PROTEIN.letters]
    return weights / weights.sum()


class Sketch:
    """States that are added one by one, with weights that need not sum to 1."""

    def __init__(self) -> None:
        self.letters: dict[str, str] = {}
        self.onward: dict[str, Weights] = {}
        self.emissions: dict[str, Floats] = {}
        self.ties: dict[str, list[str]] = defaultdict(list)
        self.lengths: dict[str, lengths.Length] = {}

    def state(
        self, name: str, letter: str, emissions: Floats, onward: Weights, tie: str = ""
    ) -> None:
        self.letters[name], self.emissions[name], self.onward[name] = letter, emissions, {**onward}
        self.ties[tie or name].append(name)

    def chain(
        self, name: str, letter: str, emissions: Floats, onward: Weights, zones: Sequence[str]
    ) -> None:
        """States `name1`, `name2` ... in a row. Those of one zone are tied."""
        for number, zone in enumerate(zones, 1):
            following = onward if number == len(zones) else {f"{name}{number + 1}": 1}
            self.state(f"{name}{number}", letter, emissions, following, f"{name}:{zone}")

    def loop(self, name: str, letter: str, onward: Weights) -> None:
        """A stretch of some tens of residues. The loops of one side are tied."""
        self.state(name, letter, rich_in(), {name: 20, f"{name}.exit": 1}, SIDES[letter])
        self.onward[f"{name}.exit"] = {**onward}

    def domain(self, name: str, letter: str, onward: Weights) -> None:
        """A long stretch. All domains are tied, and may hold patches like either side's loops.

        Every topology can therefore model unlimited sequence equally well. Otherwise, in a long
        protein, the smallest difference per residue would outweigh any number of helices.
        """
        patches = {f"{name}.like_{side}": side for side in SIDES.values()}
        steps = {name: 200, f"{name}.exit": 1} | dict.fromkeys(patches, 0.1)
        self.state(name, letter, rich_in(), steps, "domain")
        for patch, side in patches.items():
            self.state(patch, letter, rich_in(), {patch: 20, name: 1}, side)
        self.onward[f"{name}.exit"] = onward

    def model(self, start: Weights) -> HMM:
        rows = {
            name: {target: weight / sum(row.values()) for target, weight in row.items()}
            for name, row in self.onward.items()
        }
        end = {name: row.pop(END) for name, row in rows.items() if END in row}
        model = HMM(
            name="membrane",
            description="Finds a protein's signal peptide and membrane helices, and their sides",
            alphabet="protein",
            states=self.onward,
            silent=[name for name in self.onward if name not in self.letters],
            labels={name: LABELS[letter] for name, letter in self.letters.items()},
            label_letters={label: letter for letter, label in LABELS.items()},
            start=start,
            transitions=rows,
            end=end,
            emissions=self.emissions,
            tied_emissions=[group for group in self.ties.values() if len(group) > 1],
            tied_transitions=[self.ties[kind] for kind in ("domain", *SIDES.values())],
            # Otherwise a run of X, which is no evidence, could be taken for a feature.
            unknown_weights={name: 0.6 for name, letter in self.letters.items() if letter in "MS"},
            algorithm="legal-posterior",
            report="topology",
        )
        for name, length in self.lengths.items():
            model = model.with_length(name, length)
        return model


def add_side(sketch: Sketch, letter: str, other: str) -> Weights:
    """One side's loops, and the helix that leaves it. Returns how a protein may begin there."""
    side, plain, flank = SIDES[letter], rich_in(), len(FLANK_ZONES)
    helix, loop, domain = f"{side}_helix", f"{side}_loop", f"{side}_domain"
    # Where to go, by the number of residues that are left before the next helix.
    before = [f"{helix}_n1", *(f"{side}_before{flank - left}" for left in range(flank))]

    soluble, start, lead, first = (
        f"{side}_{name}" for name in ("soluble", "start", "lead", "first_domain")
    )
    sketch.domain(soluble, letter, {END: 1})
    sketch.domain(first, letter, {before[-1]: 1})
    sketch.loop(lead, letter, {first: 0.5, before[-1]: 1})
    beginnings = {soluble: 1, lead: 1, first: 1} | dict.fromkeys(before, 0.1)
    if letter == "I":
        sketch.loop(start, letter, {soluble: 1})
        beginnings[start] = 1
    else:
        sketch.loop(start, letter, beginnings)

    sketch.chain(f"{side}_before", letter, plain, {before[0]: 1}, FLANK_ZONES[::-1])
    cap, core = rich_in(HYDROPHOBIC, 2), f"{helix}_core"
    sketch.chain(f"{helix}_n", "M", cap, {core: 1}, CAP_ZONES)
    sketch.state(core, "M", rich_in(HYDROPHOBIC, 4), {f"{helix}_c1": 1}, "core")
    sketch.lengths[core] = CORE
    sketch.chain(f"{helix}_c", "M", cap, {f"{SIDES[other]}_after1": 1}, CAP_ZONES[::-1])

    sketch.chain(f"{side}_after", letter, plain, {loop: 0.7, domain: 0.3}, FLANK_ZONES)
    for step in range(1, flank + 1):  # a ladder, with one path for each length of a short loop
        rungs = {before[step - 1]: 0.05, before[step]: 0.05, END: 0.02}
        sketch.onward[f"{side}_after{step}"] |= rungs
    sketch.loop(loop, letter, {before[-1]: 1, END: 0.3})
    sketch.domain(domain, letter, {before[-1]: 1, END: 1})
    return beginnings


def add_signal_peptide(sketch: Sketch) -> None:
    """As in Phobius (Käll et al. 2004): the n-, h- and c-regions, then the cleavage site."""
    oily = rich_in("AFLV", 4)
    sketch.state("signal_n", "S", rich_in("KR", 2), {"signal_edge": 1})
    sketch.lengths["signal_n"] = lengths.histogram({n: 0.85**n for n in range(1, 25)})
    sketch.state("signal_edge", "S", rich_in("KRW", 1.5), {"signal_h1": 1})
    sketch.chain("signal_h", "S", oily, {"signal_core": 1}, "aaa")
    sketch.state("signal_core", "S", oily, {"signal_c": 1, "site1": 1, "lipobox1": 0.1})
    sketch.lengths["signal_core"] = lengths.between(1, 13)
    sketch.state("signal_c", "S", rich_in("GPST", 2), {"site1": 1})
    sketch.lengths["signal_c"] = lengths.histogram({n: 0.75**n for n in range(1, 11)})
    sketch.chain("site", "S", rich_in(), {"mature1": 1}, "abcdef")
    sketch.emissions |= {"site4": rich_in("ASV", 4), "site6": rich_in("AGS", 8)}  # −3 and −1
    sketch.chain("lipobox", "S", rich_in("AGLS", 4), {"lipid_cysteine": 1}, "abc")
    sketch.state("lipid_cysteine", "O", rich_in("C", 300), {"mature2": 1})
    sketch.chain("mature", "O", rich_in(), {"out_start": 1}, "abccc")


def blank_model() -> HMM:
    sketch = Sketch()
    onward = {"I": add_side(sketch, "I", "O") | {END: 0.001}, "O": add_side(sketch, "O", "I")}
    for letter, weights in (onward | {"S": {"signal_n": 1}}).items():
        # Tied, so that a fragment's first residue counts against no kind of protein.
        name = f"{SIDES.get(letter, 'signal')}_first"
        sketch.state(name, letter, rich_in("M", 200), weights, "first")
    add_signal_peptide(sketch)
    return sketch.model({"in_first": 0.5, "out_first": 0.2, "signal_first": 0.3})
