"""nhmmer: for each DNA profile, alignment or sequence, its matches in long DNA."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from profilehmm.cli.hmmer import building_options as building
from profilehmm.cli.hmmer import search_options as shared
from profilehmm.cli.hmmer.parsing import Arguments, Option, Program

if TYPE_CHECKING:
    from profilehmm.profiles.library import Library

_SEEDS = "max_depth sc_thresh sc_density drop_max_len drop_lim req_pos consens_match ssv_length"

# fmt: off
PROGRAM = Program(
    "nhmmer",
    "search a DNA model, alignment, or sequence against a DNA database",
    "[options] <query hmmfile|alignfile|seqfile> <target seqfile>",
    {
        "Output": (
            shared.OUTPUT,
            shared.ALIGNMENT,
            *shared.DNA_TABLES,
            Option("--hmmout", "write the profiles that were built", str, shown="hmm output: {}"),
            *shared.LAYOUT,
        ),
        "Scoring of a query sequence": (building.SINGLEMX, *building.SCORING),
        "Thresholds": (*shared.dna_thresholds("sequence"), *shared.CUTOFFS),
        "Filters": shared.DNA_FILTERS,
        "Input": (
            Option("--dna", "the query is DNA", excludes="--rna",
                   shown="input query is asserted as: DNA"),
            Option("--rna", "the query is RNA", shown="input query is asserted as: RNA"),
            shared.format_option("--qformat", "query format asserted"),
            Option("--qsingle_seqs", "each row of an alignment is a query of its own",
                   shown="query contains individual seqs: on"),
            shared.format_option("--tformat", "target format asserted"),
        ),
        "Other options": (
            shared.NO_NULL2,
            *shared.STRANDS,
            Option("-Z", "megabases behind E-values, of one strand", float, range="x>0",
                   shown="database size is set to: {:.1f} Mb"),
            shared.SEED,
            *building.WINDOW,
            Option("--block_length", "bases that are taken at a time", int, 262_144, "n>=50000",
                   shown="block length : {}"),
            *shared.RUNNING,
            shared.BACKGROUND,
            *shared.RESTRICTIONS,
        ),
        "FM indexes": [
            Option(f"--seed_{name}", kind=float, refused="FM indexes are not read; give FASTA")
            for name in _SEEDS.split()
        ],
    },
)
# fmt: on


def run(given: Arguments) -> None:
    from profilehmm.alphabet import DNA, RNA
    from profilehmm.api.inputs.hmmer import open_dna_queries, with_windows
    from profilehmm.cli.hmmer.reporting import reporting
    from profilehmm.profiles.formats.hmmer import write_profiles

    alphabet, recipe = (
        DNA if given["--dna"] else RNA if given["--rna"] else None,
        building.recipe_from(given),
    )
    source = given.operands[0], given["--qformat"], given["--qsingle_seqs"]
    with (
        reporting(given, "query file", "target sequence database") as reporter,
        open_dna_queries(*source, alphabet, recipe, given["--cpu"]) as (libraries, are_built),
    ):
        options = reporter.search.options
        options["block_length"] = given["--block_length"]
        if given["--max"]:  # nhmmer keeps its first filter
            options.update({"filters": True, "filter_p_values": (None, 1, 1), "bias_filter": False})
        is_saved = are_built and given["--hmmout"] is not None
        saved = reporter.outputs.text(given["--hmmout"], replace=True) if is_saved else None

        def queries() -> Iterator[Library]:
            for library in libraries:
                if not are_built and ("--w_length" in given or "--w_beta" in given):
                    library = with_windows(library, recipe.tuning)
                if saved:
                    write_profiles(map(library.fetch, range(len(library))), saved)
                yield library

        reporter.write(reporter.search.run_each(queries()))
