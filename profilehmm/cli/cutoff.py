"""`profilehmm cutoff`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from profilehmm.builder.recipe import RecipeName
from profilehmm.cli.options import (
    AlphabetName,
    Cpu,
    Force,
    InFormat,
    Output,
    ProfileName,
    Replace,
    TableFormat,
)

app = typer.Typer()


@app.command()
def cutoff(
    alignments: Annotated[
        list[str],
        Argument(metavar="ALIGNMENT...", help="Each family's aligned members, or folders of them."),
    ],
    decoys: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Sequences to keep out; members among them are ignored. "
            "Without decoys, the cutoff keeps out only chance hits.",
        ),
    ] = None,
    save: Annotated[
        str | None,
        Option("--save-profile", metavar="FILE", help="Store profiles and cutoffs: .db or .hmm."),
    ] = None,
    name: ProfileName = None,
    db: Annotated[
        str | None,
        Option(metavar="FILE", help="Check for overlaps here; by default in --save-profile."),
    ] = None,
    recipe: Annotated[RecipeName, Option(help="How to build the profiles.")] = "robust",
    out: Output = None,
    format: TableFormat = None,
    force: Force = False,
    replace: Replace = False,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    cpu: Cpu = None,
) -> None:
    """Suggest gathering cutoffs for your own families.

    It also warns of families that take each other's members.
    """
    import profilehmm as ph
    from profilehmm.api.building import alignments_in
    from profilehmm.api.inputs.models import check_can_save, is_database, names_database
    from profilehmm.api.inputs.sources import refuse_shared_stdin
    from profilehmm.io.streams import Outputs
    from profilehmm.io.tables import format_named_by, write_table
    from profilehmm.io.text import one_word
    from profilehmm.profiles.formats.hmmer import write_profiles

    if save == "-" and out in (None, "-"):
        raise typer.BadParameter("--save-profile - needs standard output: give the table -o FILE")
    inputs = [*alignments, decoys, db]
    db = db or (save if is_database(save) else None)
    if save and out and Path(save).resolve() == Path(out).resolve():
        raise typer.BadParameter("-o and --save-profile name the same file: give each its own")
    refuse_shared_stdin(*alignments, decoys)
    with Outputs(inputs) as outputs:
        stream, in_database = outputs.text(out), names_database(save)
        text = None if save is None or in_database else outputs.text(save, replace=force)
        msas = list(alignments_in(alignments, alphabet, informat))
        check_can_save(save, [one_word(name)] if name else [msa.name for msa in msas], replace)
        found = ph.suggest_cutoffs(
            msas, decoys, name=name, db=db, recipe=recipe, alphabet=alphabet, cpu=cpu
        )
        profiles = [one.profile for one in found]
        if in_database:
            ph.save(profiles, save, replace=replace)
        elif text is not None:
            write_profiles(profiles, text)
        rows = [one.summary() for one in found]
        columns = {column: [row[column] for row in rows] for column in rows[0]}
        bits = dict.fromkeys(("gathering", "trusted", "noise"), ".2f")
        write_table(columns, stream, format or format_named_by(out), bits)
