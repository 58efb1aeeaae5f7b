"""hmmsearch: for each profile, the sequences that match it."""

from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import Arguments, Program

PROGRAM = Program(
    "hmmsearch",
    "search profile(s) against a sequence database",
    "[options] <hmmfile> <seqdb>",
    {
        "Output": (shared.OUTPUT, shared.ALIGNMENT, *shared.TABLES, *shared.LAYOUT),
        "Thresholds": (*shared.thresholds("sequence"), *shared.CUTOFFS),
        "Filters": shared.PROTEIN_FILTERS,
        "Other options": (
            *shared.SCORES,
            shared.format_option("--tformat", "targ <seqfile> format asserted"),
            *shared.RUNNING,
            *shared.RESTRICTIONS,
        ),
    },
)


def run(given: Arguments) -> None:
    from profilehmm.api.inputs.hmmer import open_library
    from profilehmm.cli.hmmer.reporting import reporting

    with (
        reporting(given, "query HMM file", "target sequence database") as reporter,
        open_library(given.operands[0]) as library,
    ):
        reporter.write(reporter.search.run(library))
