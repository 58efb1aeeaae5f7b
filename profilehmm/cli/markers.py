"""`profilehmm markers`."""

import os
from itertools import filterfalse
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, BadParameter, Option

from profilehmm.cli.options import (
    AlphabetName,
    Cpu,
    DatabasePath,
    GeneticCode,
    InFormat,
    Output,
    TableFormat,
    Translate,
    file_option,
)
from profilehmm.cli.progress import progress_bar

app = typer.Typer()


def _share(help: str) -> Any:
    return Option(min=0, max=1, metavar="SHARE", help=help)


@app.command(short_help="Find single-copy genes in genomes, and align them for a tree.")
def markers(
    context: typer.Context,
    families: Annotated[
        str, Argument(metavar="FAMILIES", help="Families that a genome has once, given as in scan.")
    ],
    sequences: Annotated[
        list[str],
        Argument(
            metavar="SEQUENCES...",
            help="A file for each genome, a folder of them, or a file that lists them.",
        ),
    ],
    out: Output = None,
    format: TableFormat = None,
    per: Annotated[
        Literal["source", "family"],
        Option(help="A row for each genome, or for each family in each, with its best hit."),
    ] = "source",
    hits: Annotated[str | None, file_option(help="Also write the table per family.")] = None,
    alignment: Annotated[
        str | None,
        file_option(
            "--save-alignment",
            "-A",
            help="Also write the best hits' match columns, joined, as aligned FASTA or as .sto.",
        ),
    ] = None,
    partitions: Annotated[
        str | None,
        file_option(
            help="Where each family's columns are listed; by default -A's name with .partitions."
        ),
    ] = None,
    min_completeness: Annotated[
        float, _share("Leave less complete genomes out of the alignment.")
    ] = 0,
    include_evalue: Annotated[
        float | None,
        Option("--incE", metavar="X", help="Count hits to this E-value; by default GA, or 0.01."),
    ] = None,
    include_bits: Annotated[
        float | None, Option("--incT", metavar="X", help="Count hits from this score.")
    ] = None,
    ga: Annotated[bool, Option("--cut_ga", help="Count hits by gathering cutoff.")] = False,
    tc: Annotated[bool, Option("--cut_tc", help="Count hits by trusted cutoff.")] = False,
    nc: Annotated[bool, Option("--cut_nc", help="Count hits by noise cutoff.")] = False,
    min_model_coverage: Annotated[
        float | None, _share("Count only domains that span this much of their profile.")
    ] = None,
    resolve: Annotated[
        Literal["none", "clans", "all"],
        Option(help="Among which families a stretch of sequence counts only for the best."),
    ] = "all",
    translate: Translate = False,
    genetic_code: GeneticCode = None,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    db: DatabasePath = None,
    cpu: Cpu = None,
    client: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Search on this Dask cluster.")
    ] = None,
) -> None:
    """Give each genome's completeness and duplication, and align its marker genes for a tree.

    These are the plain shares of the families that it has at all, and has more than once. They are
    not CheckM's estimates, which model lineages and linked genes.
    """
    from profilehmm.api.inputs.sequence_files import named_files, sequence_files
    from profilehmm.api.marker_genes import markers as find
    from profilehmm.api.search_options import SearchOptions
    from profilehmm.hits.columns import NUMBER_FORMATS
    from profilehmm.io.streams import Outputs, PathLike
    from profilehmm.io.tables import format_named_by, write_table
    from profilehmm.sequences.formats.writers import alignment_format_of, write_alignment

    cutoffs = [kind for kind, chosen in (("GA", ga), ("TC", tc), ("NC", nc)) if chosen]
    if len(cutoffs) > 1:
        raise BadParameter("give only one of --cut_ga, --cut_tc and --cut_nc")
    if alignment is None and (partitions or min_completeness):
        raise BadParameter("--partitions and --min-completeness are about the alignment: add -A")
    aligned_as = alignment_format_of(alignment, "afa")
    options: Any = {k: v for k, v in context.params.items() if k in SearchOptions.__annotations__}
    options |= {"cutoff": next(iter(cutoffs), None), "alignments": alignment is not None}
    several: list[PathLike] = [path if path == "-" else Path(path) for path in sequences]
    files = named_files(several) if sequences[1:] else sequence_files(sequences[0])
    source = files or sequences[0]
    numbers = NUMBER_FORMATS | {"completeness": ".3f", "duplication": ".3f"}

    read = [*filterfalse(os.path.isdir, sequences), *(files or {}).values()]
    with Outputs(inputs=[families, db, *read]) as outputs:
        tables: list[Any] = [("family", format_named_by(hits), outputs.text(hits))] if hits else []
        partitions = partitions or _beside(alignment)
        if out or "-" not in (hits, alignment, partitions):  # one format on stdout
            tables.append((per, format or format_named_by(out), outputs.text(out)))
        rows, columns = (outputs.text(path) if path else None for path in (alignment, partitions))
        with progress_bar("residues") as progress:
            found = find(families, source, progress=progress, **options)
        if rows:
            write_alignment(found.to_alignment(min_completeness), rows, aligned_as)
        if columns:
            columns.write(found.partitions())
        for level, kind, stream in tables:
            write_table(found.batches(level), stream, kind, numbers)


def _beside(alignment: str | None) -> str | None:
    """The default partition file. An alignment that goes to a pipe or a device has none."""
    from profilehmm.io.streams import uncompressed_name

    if not alignment or alignment == "-" or alignment.startswith("/dev/"):
        return None
    return str(Path(alignment).parent / f"{uncompressed_name(alignment).stem}.partitions")
