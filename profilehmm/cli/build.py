"""`profilehmm build`: alignments to profiles."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

from profilehmm.builder.recipe import Effective, Matrix, Pseudocounts, RecipeName, Weights
from profilehmm.cli.options import AlphabetName, Cpu, Force, InFormat, Replace

if TYPE_CHECKING:
    from profilehmm.model.profile import Profile

app = typer.Typer()

_COLUMNS = ("name", "alphabet", "sequences", "effective", "nodes", "description")


@app.command()
def build(
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Alignment files, folders of them, or - for stdin."),
    ],
    out: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="A .hmm file, or a .db to add to.")
    ],
    name: Annotated[
        str | None, Option("--name", "-n", help="The profile's name, for a single alignment.")
    ] = None,
    recipe: Annotated[
        RecipeName | None,
        Option(help="By default robust, or hmmer for an alignment with curated cutoffs."),
    ] = None,
    hand: Annotated[
        bool | None,
        Option("--hand/--fast", help="Match columns from RF or A2M case / by occupancy."),
    ] = None,
    symfrac: Annotated[
        float | None, Option(min=0, max=1, help="The least share of residues in a match column.")
    ] = None,
    fragthresh: Annotated[
        float | None, Option(min=0, max=1, help="The most of the columns that a fragment fills.")
    ] = None,
    tidy: Annotated[
        bool | None, Option(help="Leave out empty rows and columns, and overhanging ends.")
    ] = None,
    weights: Annotated[Weights | None, Option(help="How to weight the sequences.")] = None,
    effective: Annotated[
        str | None, Option(metavar="entropy|none|N", help="The effective number of sequences.")
    ] = None,
    pseudocounts: Annotated[Pseudocounts | None, Option(help="What to add to the counts.")] = None,
    pseudocount_weight: Annotated[float | None, Option(help="How much of it to add.")] = None,
    matrix: Annotated[
        Matrix | None, Option(case_sensitive=False, help="The scores behind matrix pseudocounts.")
    ] = None,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    cpu: Cpu = None,
    force: Force = False,
    replace: Replace = False,
) -> None:
    """Build a profile from each alignment."""
    from profilehmm.api.building import build_all
    from profilehmm.api.models import names_database, save
    from profilehmm.io.hmmer import write_profiles
    from profilehmm.io.streams import output
    from profilehmm.io.tables import write_table

    profiles = build_all(
        inputs,
        name=name,
        alphabet=alphabet,
        format=informat,
        recipe=recipe,
        cpu=cpu,
        tidy=tidy,
        hand=hand,
        symfrac=symfrac,
        fragthresh=fragthresh,
        weights=weights,
        effective=_number_or_word(effective),
        pseudocounts=pseudocounts,
        pseudocount_weight=pseudocount_weight,
        matrix=matrix,
    )
    table: dict[str, list[Any]] = {column: [] for column in _COLUMNS}
    if names_database(out):
        save(_noted(profiles, table), out, replace=replace)
    else:
        with output(out, replace=force, inputs=inputs) as stream:
            write_profiles(_noted(profiles, table), stream)
    report = sys.stderr if out in ("-", "/dev/stdout") else sys.stdout
    write_table(table, report, None, {"effective": ".2f"})


def _number_or_word(text: str | None) -> Effective | None:
    if text is None or text in ("entropy", "none"):
        return cast(Effective | None, text)
    with contextlib.suppress(ValueError):
        return float(text)
    raise typer.BadParameter("use entropy, none or a number", param_hint="--effective")


def _noted(profiles: Iterable["Profile"], table: dict[str, list[Any]]) -> Iterator["Profile"]:
    for profile in profiles:
        counts = (profile.sequence_count, profile.effective_count, len(profile))
        row = (profile.name, profile.alphabet.name, *counts, profile.description)
        for column, cell in zip(table.values(), row, strict=True):
            column.append(cell)
        yield profile
