"""Training a general model from files."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from profilehmm.api.general import as_hmm, read_block
from profilehmm.api.genes import train_genes
from profilehmm.api.models import DatabaseSource, ModelSource, load
from profilehmm.api.reading import SequenceSource
from profilehmm.errors import InputError
from profilehmm.io.labels import read_labels
from profilehmm.io.model_json import Stored
from profilehmm.io.streams import PathLike
from profilehmm.model.chain import MarkovChain
from profilehmm.model.genes.model import GeneModel
from profilehmm.model.hmm import HMM
from profilehmm.model.symbols import SequenceLike
from profilehmm.model.training import Fit


def train(
    model: ModelSource,
    sequences: SequenceSource,
    labels: PathLike | Iterable[SequenceLike | None] | None = None,
    *,
    name: str | None = None,
    db: DatabaseSource | None = None,
    informat: str | None = None,
    **options: Any,
) -> Fit[Stored]:
    """Learn a model's probabilities from sequences, keeping its shape.

    `labels` is a labels, BED or GFF3 file, or the labels of each sequence. The `options` are those
    of `HMM.fit` or `MarkovChain.fit`. A profile is trained as a general HMM.

    The model `genes` is a gene finder, learned from a genome and its annotation. Its one option
    is `genetic_code`.

    >>> train("coin", ["0101011111"], ["fffffbbbbb"]).model.emissions.round(2).tolist()
    [[0.57, 0.43], [0.14, 0.86]]
    """
    given = (
        None if isinstance(model, str) and model == "genes" and db is None else load(model, db=db)
    )
    if given is None or isinstance(given, GeneModel):
        options.pop("cpu", None)
        return train_genes(sequences, labels, given, name, informat, **options)
    if "genetic_code" in options:
        raise InputError(f"{given.name} is no gene model: drop genetic_code")
    given = given if isinstance(given, MarkovChain) else as_hmm(given)
    if isinstance(given, MarkovChain):
        options.pop("cpu", None)
        if unsuited := [*options.keys() - {"pseudocount", "order"}, *["labels"] * bool(labels)]:
            raise InputError(f"{given.name} is a chain, and is only counted: drop {min(unsuited)}")
    elif "order" in options:
        raise InputError(f"{given.name} is an HMM, whose order is part of its shape: drop order")
    block = read_block(sequences, given.alphabet, informat)
    if isinstance(labels, str | os.PathLike) and isinstance(given, HMM):
        labels = read_labels(labels, given.labels, block.names, list(map(len, block.codes)))
    if labels is not None:
        options["labels"] = labels
    with block.naming_faults():
        fit: Fit[HMM | MarkovChain] = given.fit(block.codes, **options)
    return fit if name is None else dataclasses.replace(fit, model=fit.model.replace(name=name))
