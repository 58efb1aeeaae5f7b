"""jackhmmer: phmmer, and then further searches with a profile of the hits."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TextIO

from profilehmm.cli.hmmer import building_options as building
from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import Arguments, Option, Program

if TYPE_CHECKING:
    from profilehmm.api.jackhmmer import WholeRound
    from profilehmm.cli.hmmer.reporting import Reporter

_COLUMNS = "the match columns are always the query's"

# fmt: off
PROGRAM = Program(
    "jackhmmer",
    "iteratively search a protein sequence against a protein database",
    "[-options] <seqfile> <seqdb>",
    {
        "Rounds": (
            Option("-N", "most rounds", int, 5, "n>0", shown="maximum iterations set to: {}"),
        ),
        "Output": (
            shared.OUTPUT,
            shared.HITS_ALIGNMENT,
            *shared.TABLES[:2],
            Option("--chkhmm", "write each round's profile to <s>-<round>.hmm", str,
                   shown="HMM checkpoint files output: {}-<i>.hmm"),
            Option("--chkali", "write each round's alignment to <s>-<round>.sto", str,
                   shown="MSA checkpoint files output: {}-<i>.sto"),
            *shared.LAYOUT,
        ),
        "Scoring in the first round": building.SCORING,
        "Thresholds": (*shared.thresholds("sequence", included=0.001), *shared.NO_CUTOFFS),
        "Filters": shared.PROTEIN_FILTERS,
        "Match columns": (
            Option("--hand", f"no effect: {_COLUMNS}", default=True),
            Option("--fast", refused=_COLUMNS),
            Option("--symfrac", kind=float, refused=_COLUMNS),
            building.FRAGTHRESH,
        ),
        "Sequence weights": (*building.WEIGHTS, Option("--wgiven", refused="hits have no weights")),
        "Effective number of sequences": building.EFFECTIVE,
        "Priors": building.PRIORS,
        "Calibration": building.CALIBRATION,
        "Other options": (*shared.SCORES, *shared.FORMATS, *shared.RUNNING),
    },
)
# fmt: on


def run(given: Arguments) -> None:
    from profilehmm.api.inputs.hmmer import SequenceFile
    from profilehmm.api.jackhmmer import jackhmmer
    from profilehmm.cli.hmmer.reporting import reporting

    with reporting(given, "query sequence file", "target sequence database") as reporter:
        queries, recipe = (
            SequenceFile(given.operands[0], given["--qformat"]),
            building.recipe_from(given),
        )
        reporter.search.options["alignments"] = True
        checkpoint = cache(
            lambda path: reporter.outputs.text(path, replace=path.endswith(".hmm") or None)
        )
        for rounds in jackhmmer(queries, reporter.search, recipe, given["-N"]):
            _write(rounds, given, reporter, checkpoint)


def _write(
    rounds: Iterable[WholeRound],
    given: Arguments,
    reporter: Reporter,
    checkpoint: Callable[[str], TextIO],
) -> None:
    """One query's outputs. The tables and -A have its last round."""
    from profilehmm.profiles.formats.hmmer import write_profiles

    rows = targets = 0
    for whole in rounds:
        counts, number = whole.counts, whole.counts.round
        if number == 1:
            rows, first = 1, whole.queries
            reporter.say([*reporter.report.headings(first), "\n"])
        else:
            reporter.say([
                f"@@\n@@ Round:                  {number}\n@@ Included in MSA:        {rows} "
                f"subsequences (query + {rows - 1} subseqs from {targets} targets)\n"
                f"@@ Model size:             {len(whole.profile)} positions\n@@\n\n"
            ])  # fmt: skip
        _write_round(whole, reporter, rows, number == given["-N"])
        rows, targets = counts.rows, counts.included
        if given["--chkhmm"] is not None:
            write_profiles([whole.profile], checkpoint(f"{given['--chkhmm']}-{number}.hmm"))
        if given["--chkali"] is not None:
            text = reporter.alignment_text(whole.alignment, whole.accessions, "pfam")
            checkpoint(f"{given['--chkali']}-{number}.sto").writelines(text)
    found, names = whole.queries.found, list(whole.queries.found.families.names)
    names[whole.queries.numbers[0]] = first.found.families.names[first.numbers[0]]
    found = replace(found, families=found.families._replace(names=names))
    reporter.write_tables(whole.queries._replace(found=found))
    reporter.write_alignment(whole.alignment, whole.accessions)
    reporter.say(["//\n"])


def _write_round(whole: WholeRound, reporter: Reporter, rows_before: int, is_final: bool) -> None:
    from profilehmm.cli.hmmer.reporting import annotation_of

    if not reporter.has_report:
        return
    counts, lines = whole.counts, annotation_of(whole.profile)
    reporter.say(
        next(reporter.report.bodies(whole.queries, whole.searched, lambda _: lines, whole.marks))
    )
    ending = "@@ Continuing to next round.\n\n" * (not is_final)
    if counts.converged:
        ending = f"@@\n@@ CONVERGED (in {counts.round} rounds). \n@@\n\n"
    sizes = f"{counts.rows} subseqs (was {rows_before}), including original query"
    reporter.say(
        [f"\n@@ New targets included:   {counts.new}\n@@ New alignment includes: {sizes}\n{ending}"]
    )
