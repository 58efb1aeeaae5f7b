"""`profilehmm train`."""

import logging
import warnings
from typing import Annotated, Any, Literal

import typer
from typer import Option

from profilehmm.cli.options import (
    AlphabetName,
    Cpu,
    DatabasePath,
    Force,
    InFormat,
    ModelName,
    Replace,
    SequencesPath,
    SequenceText,
    model_paths,
    sequence_source,
)
from profilehmm.errors import InputWarning

app = typer.Typer()

_EXAMPLE = """A model of your own is a JSON file such as:

\b
{"alphabet": "dna", "states": ["AT-rich", "GC-rich"],
 "start": [0.5, 0.5], "transitions": [[0.99, 0.01], [0.01, 0.99]],
 "emissions": [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]]}

A gene finder is learned from an annotated genome of the same or a close species:

\b
profilehmm train genes GENOME --labels ANNOTATION.gff3 -o genes.json
"""


@app.command(epilog=_EXAMPLE)
def train(
    model: ModelName,
    sequences: SequencesPath = None,
    labels: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Known labels: as decode writes them, or a .bed or .gff3. For genes: GFF3 or GTF.",
        ),
    ] = None,
    out: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="A .json file, or a .db to add to."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", "-n", metavar="NAME", help="The trained model's name.")
    ] = None,
    algorithm: Annotated[
        Literal["baum-welch", "viterbi", "sharpen"] | None,
        Option(
            help="Count over all paths (the default) or along the best; or adjust MODEL to give "
            "the --labels (the default for one that was made so, such as cpg and membrane)."
        ),
    ] = None,
    restarts: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Random starts besides MODEL, whose states may come to mean something else. "
            "By default none, or 8 if some of its states cannot be told apart.",
        ),
    ] = None,
    max_iterations: Annotated[
        int | None, Option(min=0, metavar="N", help="By default 500, or 20 to sharpen.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(min=0, metavar="NATS", help="Stop at a smaller gain; by default 1e-4.")
    ] = None,
    pseudocount: Annotated[
        float | None,
        Option(
            min=0,
            metavar="X",
            help="Added to each count; 0 is plain Baum-Welch. By default 1 with labels or for a "
            "chain; otherwise each row of MODEL counts as two observations.",
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="For the random starts; by default 0.")
    ] = None,
    order: Annotated[int | None, Option(min=0, metavar="K", help="A chain's new order.")] = None,
    genetic_code: Annotated[
        int | None,
        Option(metavar="N", help="For genes: NCBI's number. By default the annotation's, or 1."),
    ] = None,
    history: Annotated[
        str | None, Option(metavar="FILE", help="Write ln P at each iteration of each start.")
    ] = None,
    text: SequenceText = None,
    db: DatabasePath = None,
    alphabet: AlphabetName = None,
    informat: InFormat = None,
    cpu: Cpu = None,
    force: Force = False,
    replace: Replace = False,
) -> None:
    """Learn a general model's probabilities, or a gene finder."""
    from profilehmm.api import training
    from profilehmm.api.inputs import models
    from profilehmm.database.model_json import to_json
    from profilehmm.io.streams import Outputs
    from profilehmm.io.tables import write_table

    source = sequence_source(sequences, text)
    settings: dict[str, Any] = {
        "algorithm": algorithm,
        "restarts": restarts,
        "max_iterations": max_iterations,
        "tolerance": tolerance,
        "pseudocount": pseudocount,
        "seed": seed,
        "order": order,
        "genetic_code": genetic_code,
    }
    options = {key: value for key, value in settings.items() if value is not None}
    with Outputs([sequences, labels, *model_paths(model, db)]) as outputs:
        stream = None if models.names_database(out) else outputs.text(out, replace=force)
        curves = outputs.text(history) if history else None
        given = training.starting_model(model, db)
        models.check_can_save(out, [name or (model if given is None else given.name)], replace)
        start = model if given is None else given
        fit = training.train(
            start,
            source,
            labels,
            name=name,
            alphabet=alphabet,
            informat=informat,
            cpu=cpu,
            **options,
        )
        if curves:
            write_table(fit.columns(), curves, "tsv", {"log_probability": ".6f"})
        if stream:
            stream.write(to_json(fit.model))
        else:
            models.save(fit.model, out, replace=replace)
    if fit.converged is False:
        warnings.warn(f"{fit}; raise --max-iterations", InputWarning, stacklevel=1)
    else:
        logging.getLogger("profilehmm").info(fit)
