"""The options that hmmbuild, phmmer, jackhmmer and nhmmer have for making profiles."""

import os
from dataclasses import replace
from typing import Any, cast

from profilehmm.builder.recipe import RECIPES, Recipe, Simulation, Tuning
from profilehmm.cli.hmmer.parsing import Arguments, Option

_SHARE = "0<=x<=1"
_ALPHABETS = {"--amino": "protein", "--dna": "DNA", "--rna": "RNA"}
_WEIGHTS = {
    "--wpb": "position",
    "--wgsc": "tree",
    "--wblosum": "clusters",
    "--wnone": "none",
    "--wgiven": "given",
}
_EFFECTIVE = {"--eent": "entropy", "--eclust": "clusters", "--enone": "none"}
_PRIORS = {"--pnone": "none", "--plaplace": "laplace"}
_ONE_EFFECTIVE = " ".join([*_EFFECTIVE, "--eset"])


def _number(
    name: str, help: str, default: float | None, range: str, shown: str, **rules: str
) -> Option:
    """An option with a number. As in HMMER, a `range` calls a whole number n."""
    kind = int if "n" in range else float
    return Option(name, help, kind, default, range, shown=shown, **rules)


def _weighting(name: str, help: str, scheme: str) -> Option:
    shown, is_default = f"relative weighting scheme: {scheme}", name == "--wpb"
    return Option(name, help, default=is_default or None, excludes=" ".join(_WEIGHTS), shown=shown)


def _effective(name: str, help: str, scheme: str) -> Option:
    shown, is_default = f"effective seq number scheme: {scheme}", name == "--eent"
    return Option(name, help, default=is_default or None, excludes=_ONE_EFFECTIVE, shown=shown)


def _simulated(letter: str, score: str, fit: str, length: int) -> tuple[Option, Option]:
    sequences, shown = f"random sequences for {score} scores", f"for {fit} fit: {{}}"
    return (
        _number(f"--E{letter}L", f"length of {sequences}", length, "n>0", f"seq length {shown}"),
        _number(f"--E{letter}N", f"number of {sequences}", 200, "n>0", f"seq number {shown}"),
    )


# fmt: off
ALPHABETS = tuple(
    Option(name, f"the input is {alphabet}", excludes=" ".join(_ALPHABETS),
           shown=f"input alignment is asserted as: {alphabet}")
    for name, alphabet in _ALPHABETS.items()
)
SINGLEMX = Option("--singlemx", "score an alignment of one row by a substitution matrix",
                  shown="use score matrix for 1-seq MSAs: on")
SCORING = (
    _number("--popen", "probability of opening a gap: 0.02, or 0.03125 in DNA", None, "0<=x<0.5",
            "gap open probability: {:f}"),
    _number("--pextend", "probability of extending a gap: 0.4, or 0.75 in DNA", None, "0<=x<1",
            "gap extend probability: {:f}"),
    Option("--mx", "substitution matrix, by name: BLOSUM62, or DNA1 in DNA", str,
           excludes="--mxfile", shown="subst score matrix (built-in): {}"),
    Option("--mxfile", "substitution matrix, from a file", str,
           shown="subst score matrix (file): {}"),
)
COLUMNS = (
    Option("--fast", "choose match columns by their share of residues", default=True,
           excludes="--hand"),
    Option("--hand", "take match columns from the RF line",
           shown="model architecture construction: hand-specified by RF annotation"),
    _number("--symfrac", "least share of residues in a match column", 0.5, _SHARE,
            "sym fraction for model structure: {:.3f}", requires="--fast"),
)
FRAGTHRESH = _number("--fragthresh", "a fragment fills at most this share of the columns", 0.5,
                     _SHARE, "seq called frag if L <= x*alen: {:.3f}")
WEIGHTS = (
    _weighting("--wpb", "by position (Henikoff)", "Henikoff PB"),
    _weighting("--wgsc", "by a tree (Gerstein, Sonnhammer and Chothia)", "G/S/C"),
    _weighting("--wblosum", "equally for each cluster", "BLOSUM filter"),
    _weighting("--wnone", "equally for each sequence", "none"),
    _number("--wid", "identity that joins a cluster, for --wblosum", 0.62, _SHARE,
            "frac id cutoff for BLOSUM wgts: {:f}", requires="--wblosum"),
)
WGIVEN = Option("--wgiven", "as the alignment's WT lines say", excludes=" ".join(_WEIGHTS))
EFFECTIVE = (
    _effective("--eent", "as many as meet a target of relative entropy", "entropy weighting"),
    Option("--eentexp", refused="it is experimental in HMMER; use --eent"),
    _effective("--eclust", "the number of clusters", "single linkage clusters"),
    _effective("--enone", "the number of sequences", "none"),
    _number("--eset", "this number", None, "x>0", "effective seq number: set to {:f}",
            excludes=_ONE_EFFECTIVE),
    _number("--ere", "least bits in a match state, for --eent", None, "x>0",
            "minimum rel entropy target: {:f} bits"),
    _number("--esigma", "least bits in a short profile, for --eent", 45.0, "x>0",
            "entropy target sigma parameter: {:f} bits"),
    _number("--eid", "identity that joins a cluster, for --eclust", 0.62, _SHARE,
            "frac id cutoff for --eclust: {:f}", requires="--eclust"),
)
PRIORS = (
    Option("--pnone", "add nothing to the counts", excludes="--plaplace",
           shown="prior scheme: none"),
    Option("--plaplace", "add 1 to each count", shown="prior scheme: Laplace +1"),
)
CALIBRATION = (
    *_simulated("m", "MSV", "MSV Gumbel mu", 200),
    *_simulated("v", "Viterbi", "Vit Gumbel mu", 200),
    *_simulated("f", "Forward", "Fwd exp tau", 100),
    _number("--Eft", "share of Forward scores in the fitted tail", 0.04, "0<x<1",
            "tail mass for Fwd exp tau fit: {:f}"),
)
WINDOW = (
    _number("--w_beta", "share of DNA hits that may exceed the window", None, _SHARE,
            "window length tail mass: {:g} bits"),
    _number("--w_length", "the window: the length of the longest DNA hit", None, "n>0",
            "window length : {}"),
)
MAXINSERTLEN = _number("--maxinsertlen", "cap on the mean length of insertions", None, "n>=5",
                       "max insert length: {}")
# fmt: on

_TUNING = {
    "--wid": "weight_identity",
    "--eid": "effective_identity",
    "--ere": "target_bits",
    "--esigma": "least_total_bits",
    "--maxinsertlen": "max_insert",
    "--singlemx": "matrix_for_one_row",
    "--mx": "query_matrix",
    "--popen": "gap_open",
    "--pextend": "gap_extend",
    "--w_beta": "longer_share",
    "--w_length": "max_length",
}


def recipe_from(given: Arguments) -> Recipe:
    """The `hmmer` recipe, changed by those of these options that the program has."""
    tuning = {field: given[name] for name, field in _TUNING.items() if name in given}
    if "--mxfile" in given:
        from profilehmm.sequences.substitution import read_matrix

        tuning["query_matrix"] = read_matrix(given["--mxfile"])
    recipe = RECIPES["hmmer"].but(
        hand=given.get("--hand"),
        symfrac=None if given.get("--hand") else given.get("--symfrac"),
        fragthresh=given.get("--fragthresh"),
        weights=_chosen(given, _WEIGHTS),
        effective=given.get("--eset") or _chosen(given, _EFFECTIVE),
        pseudocounts=_chosen(given, _PRIORS),
    )
    simulation = _simulation(given) if given.get("--Eft") else Simulation()  # nhmmer's is fixed
    return replace(recipe, tuning=Tuning(**tuning, simulation=simulation, uniform_if_unseen=True))


def alphabet_from(given: Arguments) -> str | None:
    return cast(str | None, _chosen(given, _ALPHABETS))


def _chosen(given: Arguments, values: dict[str, str]) -> Any:
    return next((value for name, value in values.items() if name in given), None)


def _simulation(given: Arguments) -> Simulation:
    shapes = tuple((given[f"--E{score}N"], given[f"--E{score}L"]) for score in "mvf")
    return Simulation(shapes, given["--Eft"], given["--seed"] or int.from_bytes(os.urandom(4)))
