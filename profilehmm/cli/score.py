"""`profilehmm score`."""

from typing import Annotated

import typer
from typer import Argument

from profilehmm.cli.options import (
    AlignmentMode,
    AlphabetName,
    Cpu,
    DatabasePath,
    InFormat,
    NoNull2,
    NullModel,
    Output,
    ScoreAlgorithm,
    SequencesPath,
    SequenceText,
    TableFormat,
    model_paths,
    sequence_source,
)

app = typer.Typer()

Models = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A database, a HMMER3 or JSON file, an alignment, a folder of those, or a name.",
    ),
]

_NUMBER_FORMATS = {"bits": ".3f", "bits_per_symbol": ".4f"}


@app.command()
def score(
    model: Models,
    sequences: SequencesPath = None,
    sequence: SequenceText = None,
    out: Output = None,
    format: TableFormat = None,
    mode: AlignmentMode = "local",
    algorithm: ScoreAlgorithm = "forward",
    null: NullModel = None,
    no_null2: NoNull2 = False,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    db: DatabasePath = None,
    cpu: Cpu = None,
) -> None:
    """The log-odds of every sequence under every model, in bits."""
    import profilehmm as ph
    from profilehmm.io.streams import output
    from profilehmm.io.tables import format_named_by, write_table

    source = sequence_source(sequences, sequence)
    with output(out, inputs=[sequences, *model_paths(model, db), *model_paths(null, db)]) as stream:
        table = ph.score(
            model,
            source,
            mode=mode,
            algorithm=algorithm,
            null=null,
            bias_correction=not no_null2,
            db=db,
            alphabet=alphabet,
            informat=informat,
            cpu=cpu,
        )
        write_table(table.batches(), stream, format or format_named_by(out), _NUMBER_FORMATS)
