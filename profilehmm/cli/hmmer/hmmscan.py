"""hmmscan: for each sequence, the profiles that match it."""

from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import MPI, Arguments, Program

PROGRAM = Program(
    "hmmscan",
    "search sequence(s) against a profile database",
    "[-options] <hmmdb> <seqfile>",
    {
        "Output": (shared.OUTPUT, *shared.TABLES, *shared.LAYOUT),
        "Thresholds": (*shared.thresholds("profile"), *shared.CUTOFFS),
        "Filters": shared.PROTEIN_FILTERS,
        "Other options": (
            *shared.SCORES,
            shared.format_option("--qformat", "input seqfile format asserted"),
            shared.SCAN_CPU,
            *MPI,
        ),
    },
)


def run(given: Arguments) -> None:
    from profilehmm.api.inputs.hmmer import open_library
    from profilehmm.cli.hmmer.reporting import reporting

    with (
        reporting(given, "query sequence file", "target HMM database") as reporter,
        open_library(given.operands[0]) as library,
    ):
        reporter.write(reporter.search.run(library))
