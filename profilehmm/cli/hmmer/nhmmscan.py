"""nhmmscan: for each DNA sequence, the matches of DNA profiles in it."""

from profilehmm.cli.hmmer import building_options as building
from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import MPI, Arguments, Program

PROGRAM = Program(
    "nhmmscan",
    "search DNA sequence(s) against a DNA profile database",
    "[-options] <hmmdb> <seqfile>",
    {
        "Output": (
            shared.OUTPUT,
            shared.TABLES[0],
            *shared.DNA_TABLES[1:],
            *shared.LAYOUT,
        ),
        "Thresholds": (*shared.dna_thresholds("profile"), *shared.CUTOFFS),
        "Filters": shared.DNA_FILTERS,
        "Other options": (
            shared.NO_NULL2,
            *shared.STRANDS,
            shared.SIZE,
            shared.SEED,
            shared.format_option("--qformat", "input seqfile format asserted"),
            *building.WINDOW,
            shared.SCAN_CPU,
            shared.BACKGROUND,
            *MPI,
        ),
    },
)


def run(given: Arguments) -> None:
    from profilehmm.api.inputs.hmmer import open_library, with_windows
    from profilehmm.cli.hmmer.reporting import reporting

    with (
        reporting(given, "query sequence file", "target HMM database") as reporter,
        open_library(given.operands[0]) as library,
    ):
        if "--w_length" in given or "--w_beta" in given:
            library = with_windows(library, building.recipe_from(given).tuning)
        reporter.write(reporter.search.run(library))
