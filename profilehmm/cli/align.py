"""`profilehmm align`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from profilehmm.cli.options import (
    AlignmentMode,
    AlphabetName,
    Cpu,
    DatabasePath,
    InFormat,
    Output,
    SequencesPath,
    SequenceText,
    model_paths,
    sequence_source,
)

app = typer.Typer()


@app.command()
def align(
    model: Annotated[
        str,
        Argument(
            metavar="MODEL", help="One profile: a HMMER3 file, an alignment or a name in --db."
        ),
    ],
    sequences: SequencesPath = None,
    sequence: SequenceText = None,
    out: Output = None,
    format: Annotated[
        Literal["stockholm", "a2m", "a3m", "afa"] | None,
        Option(help="By default as -o's suffix says, or Stockholm. afa is aligned FASTA."),
    ] = None,
    mode: AlignmentMode = "local",
    trim: Annotated[
        bool, Option("--trim", help="Leave out the residues before and after the match.")
    ] = False,
    matches_only: Annotated[
        bool, Option("--matches-only", help="Leave out insertions too: a column for each node.")
    ] = False,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    db: DatabasePath = None,
    cpu: Cpu = None,
) -> None:
    """Align sequences to a profile. By default no residue is left out."""
    import profilehmm as ph
    from profilehmm.io.streams import output
    from profilehmm.sequences.formats.writers import alignment_format_of, write_alignment

    source = sequence_source(sequences, sequence)
    format = format or alignment_format_of(out)
    with output(out, inputs=[sequences, *model_paths(model, db)]) as stream:
        msa = ph.align(
            model,
            source,
            mode=mode,
            trim=trim,
            matches_only=matches_only,
            db=db,
            alphabet=alphabet,
            informat=informat,
            cpu=cpu,
        )
        write_alignment(msa, stream, format)
