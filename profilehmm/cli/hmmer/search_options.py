"""The options that HMMER's search programs share, and what they ask of the pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from profilehmm.cli.hmmer.parsing import CPU, MPI, Arguments, Option

if TYPE_CHECKING:
    from profilehmm.pipeline.options import PipelineOptions

_CUTOFFS = {"--cut_ga": "GA", "--cut_nc": "NC", "--cut_tc": "TC"}
_FILTERS = ("--F1", "--F2", "--F3")
# The pipeline's name for each threshold, by its options for an E-value and for a score.
_THRESHOLDS = {
    ("-E", "-T"): "",
    ("--domE", "--domT"): "domain_",
    ("--incE", "--incT"): "include_",
    ("--incdomE", "--incdomT"): "include_domain_",
}


def _file(name: str, help: str, label: str) -> Option:
    return Option(name, help, str, shown=f"{label}: {{}}")


def _threshold(names: str, verb: str, what: str, default: float) -> tuple[Option, Option]:
    (by_evalue, by_score), others = names.split(), " ".join([names, *_CUTOFFS])
    label = f"{what} {'reporting' if verb == 'report' else 'inclusion'} threshold"
    evalue = Option(by_evalue, f"{verb} {what}s up to this E-value", float, default, "x>0", others)
    score = Option(by_score, f"{verb} {what}s from this score, in bits", float, excludes=others)
    return (
        evalue._replace(shown=f"{label}: E-value <= {{:g}}"),
        score._replace(shown=f"{label}: score >= {{:g}}"),
    )


def thresholds(target: str, included: float = 0.01) -> tuple[Option, ...]:
    """The rows for hits to a `target`, which is "sequence" or "profile", and for their domains."""
    return (
        *_threshold("-E -T", "report", target, 10.0),
        *_threshold("--domE --domT", "report", "domain", 10.0),
        *_threshold("--incE --incT", "include", target, included),
        *_threshold("--incdomE --incdomT", "include", "domain", included),
    )


def dna_thresholds(target: str) -> tuple[Option, ...]:
    """As in nhmmer, the options for domains are taken, and do nothing."""
    unused, rows = "no effect: a hit in DNA is one domain", (*thresholds(target), DOMAIN_SIZE)
    return tuple(row._replace(help=unused, shown="") if "dom" in row.name else row for row in rows)


def filters(first: str, *defaults: float) -> tuple[Option, ...]:
    """The rows of the filters, of which the `first` is called MSV or SSV."""
    stages = zip(_FILTERS, (first, "Vit", "Fwd"), defaults, strict=True)
    return (
        Option(
            "--max",
            "turn the filters off: slow",
            excludes=" ".join([*_FILTERS, "--nobias"]),
            shown="Max sensitivity mode: on [all heuristic filters off]",
        ),
        *(
            Option(name, f"P-value that passes the {stage} filter", float, default, "x>0")._replace(
                shown=f"{stage} filter P threshold: <= {{:g}}"
            )
            for name, stage, default in stages
        ),
        Option(
            "--nobias",
            "turn the composition filter off",
            shown="biased composition HMM filter: off",
        ),
    )


def format_option(name: str, label: str) -> Option:
    side = "query" if name == "--qformat" else "target"
    return _file(name, f"the {side} file's format, if it is not to be detected", label)


# fmt: off
OUTPUT = _file("-o", "write the report to this file", "output directed to file")
ALIGNMENT = _file("-A", "write an alignment of the included hits", "MSA of all hits saved to file")
HITS_ALIGNMENT = ALIGNMENT._replace(shown="MSA of hits saved to file: {}")
TABLES = (
    _file("--tblout", "write a table of hits", "per-seq hits tabular output"),
    _file("--domtblout", "write a table of domains", "per-dom hits tabular output"),
    _file("--pfamtblout", "write tables of both, as for Pfam", "pfam-style tabular hit output"),
)
DNA_TABLES = (
    _file("--tblout", "write a table of hits", "hits tabular output"),
    _file("--dfamtblout", "write a table of hits, as for Dfam", "hits output in Dfam format"),
    Option("--aliscoresout", kind=str, refused="scores are not kept for each position"),
)
LAYOUT = (
    Option("--acc", "show accessions in place of names", shown="prefer accessions over names: yes"),
    Option("--noali", "leave the alignments out", shown="show alignments in output: no"),
    Option("--notextw", "let lines be of any length", excludes="--textw",
           shown="max ASCII text line length: unlimited"),
    Option("--textw", "length of a line", int, 120, "n>=120",
           shown="max ASCII text line length: {}"),
)
CUTOFFS = tuple(
    Option(name, f"report and include by each profile's {kind} cutoff", excludes=" ".join(_CUTOFFS),
           shown=f"model-specific thresholding: {kind} cutoffs")
    for name, kind in _CUTOFFS.items()
)
NO_CUTOFFS = tuple(Option(name, refused="a query sequence has no cutoffs") for name in _CUTOFFS)
PROTEIN_FILTERS = filters("MSV", 0.02, 1e-3, 1e-5)
DNA_FILTERS = (
    *filters("SSV", 0.02, 3e-3, 3e-5),
    *(Option(name, kind=int, default=default, refused="the bias filter's windows are fixed")
      for name, default in (("--B1", 110), ("--B2", 240), ("--B3", 1000))),
)
NO_NULL2 = Option("--nonull2", "do not correct scores for composition",
                  shown="null2 bias corrections: off")
SIZE = Option("-Z", "number of comparisons behind E-values", float, range="x>0",
              shown="sequence search space set to: {:.0f}")
DOMAIN_SIZE = Option("--domZ", "the same for conditional E-values", float, range="x>0",
                     shown="domain search space set to: {:.0f}")
SEED = Option("--seed", "seed of the random numbers; 0 takes any", int, 42, "n>=0",
              shown="random number seed set to: {}")
SCORES = (NO_NULL2, SIZE, DOMAIN_SIZE, SEED)
FORMATS = (
    format_option("--qformat", "query <seqfile> format asserted"),
    format_option("--tformat", "target <seqdb> format asserted"),
)
STRANDS = (
    Option("--watson", "search only the plus strand", excludes="--crick",
           shown="search only top strand: on"),
    Option("--crick", "search only the minus strand", shown="search only bottom strand: on"),
)
BACKGROUND = Option("--bgfile", kind=str, refused="the background is fixed")
RUNNING = (CPU, *MPI)
SCAN_CPU = CPU._replace(shown="multithread parallelization: {} workers")
RESTRICTIONS = tuple(
    Option(name, kind=str, refused="give only the sequences that are to be searched")
    for name in ("--restrictdb_stkey", "--restrictdb_n", "--ssifile")
)
# fmt: on


def pipeline_options(given: Arguments, has_domains: bool = True) -> PipelineOptions:
    """Every threshold is stated, so that no profile's cutoff counts unless it is asked for."""
    cutoff = next((kind for name, kind in _CUTOFFS.items() if name in given), None)
    options: Any = {
        "cutoff": cutoff,
        "search_size": given["-Z"],
        "domain_size": given["--domZ"] if has_domains else None,
        "filters": not given["--max"],
        "exact_filters": True,
        "bias_filter": not given["--nobias"],
        "bias_correction": not given["--nonull2"],
        "seed": given["--seed"],
        "strand": "plus" if "--watson" in given else "minus" if "--crick" in given else "both",
    }
    if not given["--max"]:
        options["filter_p_values"] = tuple(given[name] for name in _FILTERS)
    for (by_evalue, by_score), level in _THRESHOLDS.items():
        if not cutoff and (has_domains or "domain" not in level):
            name, flag = ("bits", by_score) if by_score in given else ("evalue", by_evalue)
            options[level + name] = given[flag]
    return cast("PipelineOptions", options)
