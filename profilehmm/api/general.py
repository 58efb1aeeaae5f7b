"""General models applied to files: reading sequences in their alphabets, and log-odds."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from profilehmm.api.models import Model
from profilehmm.api.reading import SequenceSource, sequence_blocks
from profilehmm.errors import InputError, InputWarning
from profilehmm.hmm.graph import Integers
from profilehmm.io.batch import Entry, batched, excerpt
from profilehmm.io.biopython import entries
from profilehmm.io.records import BATCH_BYTES, read_records
from profilehmm.io.streams import label
from profilehmm.model.chain import MarkovChain
from profilehmm.model.general import Algorithm, GeneralModel, Null, SequenceError, encode_all
from profilehmm.model.hmm import HMM
from profilehmm.model.msa import MSA
from profilehmm.model.profile import Profile
from profilehmm.model.scores import ScoreTable
from profilehmm.model.sequences import Sequences
from profilehmm.model.symbols import Symbols

_COMMENT = re.compile(r"(?m)^[ \t]*[#;].*")


class Block(NamedTuple):
    """Some sequences of an input, as symbol numbers."""

    origin: str
    names: Sequence[str]
    codes: list[Integers]

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        try:
            yield
        except SequenceError as error:
            name = excerpt(self.names[error.number])
            raise InputError(f"{self.origin}, sequence {name}: {error.cause}") from None


def as_hmm(model: Model) -> HMM:
    if isinstance(model, Profile):
        return HMM.from_profile(model)
    return model.hmm if isinstance(model, MarkovChain) else model


def symbol_blocks(
    source: SequenceSource, symbols: Symbols, format: str | None = None
) -> Iterator[Block]:
    """Stream an input in a general model's alphabet."""
    origin = _origin(source)
    if symbols.residues:
        blocks = sequence_blocks(source, symbols.residues, format=format)
        return map(partial(_residue_block, origin), blocks, count())
    batches = batched(origin, _entries(source, format), BATCH_BYTES)
    return (_symbol_block(origin, batch.names, batch.texts, symbols) for batch in batches)


def read_block(source: SequenceSource, symbols: Symbols, format: str | None = None) -> Block:
    """A whole input in a general model's alphabet."""
    blocks = list(symbol_blocks(source, symbols, format))
    names = [name for block in blocks for name in block.names]
    return Block(_origin(source), names, [codes for block in blocks for codes in block.codes])


def log_odds(
    models: GeneralModel | Iterable[GeneralModel],
    source: SequenceSource,
    null: Null | None = None,
    algorithm: Algorithm = "forward",
    format: str | None = None,
) -> ScoreTable:
    """Each sequence against each model whose alphabet suits the input.

    `null` is None for each model's own, "uniform", "sequences" for the input's composition, or a
    model.

    >>> from profilehmm import catalog
    >>> log_odds(catalog.get("casino"), ["6666", "1234"]).bits.round(1).tolist()
    [[5.2], [-0.9]]
    """
    chosen = [models] if isinstance(models, GeneralModel) else list(models)
    inputs = _suitable_inputs(list(dict.fromkeys(m.alphabet for m in chosen)), source, format)
    chosen = [model for model in chosen if model.alphabet in inputs]
    nulls = dict.fromkeys(inputs, null)
    if isinstance(null, str) and null == "sequences":
        nulls = {a: _composition(block.codes, a) for a, block in inputs.items()}
    bits = [m.scores(inputs[m.alphabet].codes, nulls[m.alphabet], algorithm) for m in chosen]
    lengths = [[len(codes) for codes in inputs[model.alphabet].codes] for model in chosen]
    names = inputs[chosen[0].alphabet].names
    return ScoreTable(names, [m.name for m in chosen], np.array(bits).T, np.array(lengths, int).T)


def held(source: SequenceSource, format: str | None = None) -> list[Any]:
    """The input as records in memory, to be read more than once."""
    return [SimpleNamespace(id=name, seq=text) for name, _, text in _entries(source, format)]


def _suitable_inputs(
    alphabets: list[Symbols], source: SequenceSource, format: str | None
) -> dict[Symbols, Block]:
    if len(alphabets) == 1:
        return {alphabets[0]: read_block(source, alphabets[0], format)}
    records = held(source, format)
    inputs, faults = {}, []
    for symbols in alphabets:
        try:
            with warnings.catch_warnings(action="ignore", category=InputWarning):  # only a trial
                inputs[symbols] = read_block(records, symbols)
        except InputError as error:
            faults.append(f"; for {symbols.name}, {error}")
    if not inputs:
        raise InputError(f"no model's alphabet suits {_origin(source)}{''.join(faults[:1])}")
    return inputs


def _composition(codes: list[Integers], symbols: Symbols) -> Null:
    if not any(len(row) and row.min() < symbols.size for row in codes):
        return "background"  # there is nothing to count
    return MarkovChain.estimate(codes, symbols, order=0)


def _origin(source: SequenceSource) -> str:
    return label(source) if isinstance(source, str | os.PathLike) else "the input"


def _entries(source: SequenceSource, format: str | None) -> Iterator[Entry]:
    if isinstance(source, str | os.PathLike):
        return ((r.name, r.description, r.text.encode()) for r in read_records(source, format))
    if isinstance(source, Sequences | MSA):
        block = source.unaligned() if isinstance(source, MSA) else source
        return ((name, "", block.text(row).encode()) for row, name in enumerate(block.names))
    return entries(source)


def _residue_block(origin: str, block: Sequences, number: int) -> Block:
    if number == 0 and not len(block.codes):  # such as dice, whose digits would be dropped
        raise InputError(f"{origin} has no {block.alphabet.name} residues: check the model")
    return Block(origin, block.names, [block.residues(row) for row in range(len(block))])


def _symbol_block(origin: str, names: list[str], texts: list[bytes], symbols: Symbols) -> Block:
    block, lines = Block(origin, names, []), [text.decode(errors="replace") for text in texts]
    if not any(name.startswith(("#", ";")) for name in symbols.names):
        lines = [_COMMENT.sub("", text) if "#" in text or ";" in text else text for text in lines]
    with block.naming_faults():
        return block._replace(codes=encode_all(symbols, lines))
