"""`score`: the exact log-odds of every sequence under every model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.modes import Algorithm, Mode, check_choices
from profilehmm.alphabet import Alphabet
from profilehmm.api import general
from profilehmm.api.models import DatabaseSource, Model, ModelSource, load, load_all
from profilehmm.api.reading import SequenceSource, read_sequences
from profilehmm.errors import InputError
from profilehmm.model.general import GeneralModel
from profilehmm.model.profile import Profile
from profilehmm.model.scores import ScoreTable
from profilehmm.model.sequences import Sequences
from profilehmm.model.symbols import listed
from profilehmm.pipeline import work
from profilehmm.threads import in_order

_COMPOSITIONS = ("background", "uniform", "sequences")


class _Method(NamedTuple):
    mode: Mode
    algorithm: Algorithm
    correct_bias: bool
    alphabet: Alphabet | str | None
    format: str | None
    cpu: int | None


def score(
    models: ModelSource,
    sequences: SequenceSource,
    *,
    mode: Mode = "local",
    algorithm: Algorithm = "forward",
    null: ModelSource | None = None,
    correct_bias: bool = True,
    db: DatabaseSource | None = None,
    alphabet: Alphabet | str | None = None,
    format: str | None = None,
    cpu: int | None = None,
) -> ScoreTable:
    """Score every pair in bits, with no filter or threshold.

    `mode` and `correct_bias` apply to profiles, as in `Profile.score`. `null` is by default each
    model's own; or "background", "uniform", "sequences" for the input's composition, or a model,
    which makes this a classifier. Models that do not suit the input are left out, with a note.

    >>> table = score("alignments/globin.sto", "examples/queries.fa")
    >>> bool(table.bits.max() > 100 > 0 > table.bits.min())
    True
    >>> score("casino", ["6666", "1234"]).to_dataframe()["bits"].round(1).tolist()
    [5.2, -0.9]
    """
    check_choices(mode, algorithm)
    method = _Method(mode, algorithm, correct_bias, alphabet, format, cpu)
    chosen = load_all(models, db=db)
    rival = None if null is None or null in _COMPOSITIONS else load(null, db=db)
    kinds = {isinstance(model, Profile) for model in [*chosen, rival or chosen[0]]}
    if len(kinds) > 1:
        sequences = general.held(sequences, format)  # a pipe can be read only once
    if rival is None or kinds == {False}:
        table = _score(chosen, sequences, method, rival or null)
    else:
        table = _score(chosen, sequences, method, "background")
        theirs = _score([rival], sequences, method, "background").bits
        table = replace(table, bits=table.bits - np.where(table.bits == -np.inf, 0, theirs))
    if left_out := sorted({model.name for model in chosen} - set(table.models)):
        note = "left out %d models whose alphabet does not suit the input (%s)"
        logging.getLogger("profilehmm").info(note, len(left_out), listed(left_out))
    return table


def _score(models: list[Model], source: SequenceSource, method: _Method, null: Any) -> ScoreTable:
    profiles = [model for model in models if isinstance(model, Profile)]
    others = [model for model in models if isinstance(model, GeneralModel)]
    tables, faults = [], []
    for group in filter(None, (profiles, others)):
        try:
            tables.append(
                _score_profiles(profiles, source, method, null)
                if group is profiles
                else general.log_odds(others, source, null, method.algorithm, method.format)
            )
        except InputError as error:
            faults.append(error)
    if not tables:
        raise faults[0]
    if len(tables) == 1:
        return tables[0]
    return ScoreTable(
        tables[0].sequences,
        [name for table in tables for name in table.models],
        np.hstack([table.bits for table in tables]),
        np.hstack([table.lengths for table in tables]),
    )


def _score_profiles(
    offered: Sequence[Profile], source: SequenceSource, method: _Method, null: str | None
) -> ScoreTable:
    alphabets = list(dict.fromkeys(profile.alphabet for profile in offered))
    block = read_sequences(source, method.alphabet or alphabets, method.format)
    profiles = [p for p in offered if p.alphabet.is_nucleic == block.alphabet.is_nucleic]
    if len(block) and not len(block.codes):  # as dice rolls are, once their digits are dropped
        raise InputError("the sequences hold no residues")
    if not profiles:
        raise InputError(f"no profile suits {block.alphabet.name} sequences")
    how = (method.mode, method.algorithm, _composition(null, block), method.correct_bias)
    bits = np.empty((len(block), len(profiles)))

    def fill(unit: tuple[slice, slice]) -> None:
        ours, theirs = unit
        part = block.part(theirs.start, theirs.stop)
        bits[theirs, ours] = aligner.score_bits(profiles[ours], part, *how).T

    fast = method.mode == "local" and method.algorithm == "forward"
    cells = work.UNFILTERED_CELLS if fast else work.EXACT_CELLS
    for _ in in_order(
        fill, work.units(np.cumsum([0, *map(len, profiles)]), block, cells), method.cpu
    ):
        pass
    lengths = np.broadcast_to(block.lengths[:, None], bits.shape)
    return ScoreTable(block.names, [profile.name for profile in profiles], bits, lengths)


def _composition(null: str | None, block: Sequences) -> NDArray[np.float64] | None:
    size = block.alphabet.size
    if null == "sequences":  # one more of each keeps a residue that only an X stands for possible
        counts = np.bincount(block.codes, minlength=size)[:size] + 1
        return np.asarray(counts / counts.sum())
    return np.full(size, 1 / size) if null == "uniform" else None
