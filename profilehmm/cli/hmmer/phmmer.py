"""phmmer: for each query protein, the proteins that match it."""

from profilehmm.cli.hmmer import building_options as building
from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import Arguments, Program

PROGRAM = Program(
    "phmmer",
    "search a protein sequence against a protein database",
    "[-options] <seqfile> <seqdb>",
    {
        "Output": (shared.OUTPUT, shared.HITS_ALIGNMENT, *shared.TABLES, *shared.LAYOUT),
        "Scoring of a query": building.SCORING,
        "Thresholds": (*shared.thresholds("sequence"), *shared.NO_CUTOFFS),
        "Filters": shared.PROTEIN_FILTERS,
        "Calibration": building.CALIBRATION,
        "Other options": (*shared.SCORES, *shared.FORMATS, *shared.RUNNING, *shared.RESTRICTIONS),
    },
)


def run(given: Arguments) -> None:
    from profilehmm.alphabet import PROTEIN
    from profilehmm.api.inputs.hmmer import SequenceFile, sequence_libraries
    from profilehmm.cli.hmmer.reporting import reporting

    with reporting(given, "query sequence file", "target sequence database") as reporter:
        queries, recipe = (
            SequenceFile(given.operands[0], given["--qformat"]),
            building.recipe_from(given),
        )
        libraries = sequence_libraries(queries, [PROTEIN], recipe, given["--cpu"])
        reporter.write(reporter.search.run_each(libraries))
