"""Training a general model from files."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any

from profilehmm.api.gene_training import train_genes
from profilehmm.api.general import Block, as_hmm, read_block
from profilehmm.api.models import DatabaseSource, ModelSource, load
from profilehmm.api.reading import SequenceSource
from profilehmm.errors import InputError
from profilehmm.io.labels import read_labels
from profilehmm.io.model_json import Stored
from profilehmm.io.streams import PathLike
from profilehmm.model.chain import MarkovChain
from profilehmm.model.genes.model import GeneModel
from profilehmm.model.hmm import HMM
from profilehmm.model.symbols import SequenceLike, listed
from profilehmm.model.training import Fit


def train(
    model: ModelSource,
    sequences: SequenceSource,
    labels: PathLike | Iterable[SequenceLike | None] | Mapping[str, SequenceLike] | None = None,
    *,
    name: str | None = None,
    db: DatabaseSource | None = None,
    informat: str | None = None,
    cpu: int | None = None,
    **options: Any,
) -> Fit[Stored]:
    """Learn a model's probabilities from sequences, keeping its shape.

    `labels` is a labels, BED or GFF3 file, or the labels of each sequence, in order or by name.
    The `options` are those of `HMM.fit` or `MarkovChain.fit`. A profile is trained as an HMM.

    The model `genes` is a gene finder, learned from a genome and its annotation. Its one option
    is `genetic_code`.

    >>> train("coin", ["0101011111"], ["fffffbbbbb"]).model.emissions.round(2).tolist()
    [[0.57, 0.43], [0.14, 0.86]]
    """
    if isinstance(model, str) and model == "genes" and db is None:
        return train_genes(sequences, labels, None, name, informat, **options)
    given = load(model, db=db)
    if isinstance(given, GeneModel):
        return train_genes(sequences, labels, given, name, informat, **options)
    if "genetic_code" in options:
        raise InputError(f"{given.name} is no gene model: drop genetic_code")
    if isinstance(given, MarkovChain):
        if labels is not None:
            options["labels"] = labels
        if unsuited := options.keys() - {"pseudocount", "order"}:
            raise InputError(f"{given.name} is a chain, and is only counted: drop {min(unsuited)}")
        block = read_block(sequences, given.alphabet, informat)
    else:
        if "order" in options:
            raise InputError(
                f"{given.name} is an HMM, whose order is part of its shape: drop order"
            )
        given = as_hmm(given)
        block = read_block(sequences, given.alphabet, informat)
        options |= {"labels": _in_order(labels, given, block), "cpu": cpu}
    with block.naming_faults():
        fit: Fit[HMM | MarkovChain] = given.fit(block.codes, **options)
    return fit if name is None else dataclasses.replace(fit, model=fit.model.replace(name=name))


def _in_order(labels: Any, model: HMM, block: Block) -> Any:
    """The labels of each sequence of the block, however they were given."""
    if isinstance(labels, str | os.PathLike):
        return read_labels(labels, model.labels, block.names, block.lengths.tolist())
    if not isinstance(labels, Mapping):
        return labels
    if unpaired := sorted(map(str, labels.keys() ^ set(block.names))):
        raise InputError(
            f"the labels and the sequences differ in {listed(unpaired)}: give the same names, "
            "with None where the labels are not known"
        )
    return [labels[name] for name in block.names]
