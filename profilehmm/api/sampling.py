"""Sequences drawn from models of every kind."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from profilehmm.api.inputs.models import DatabaseSource, Model, ModelSource, load_all
from profilehmm.api.inputs.symbols import as_hmm
from profilehmm.display import Tabular
from profilehmm.errors import InputError, check_not_negative
from profilehmm.io.streams import Destination, Outputs
from profilehmm.model.base import Seed
from profilehmm.model.formats.labels import write_record
from profilehmm.model.sampling import draws
from profilehmm.profiles.profile import Profile
from profilehmm.profiles.sampling import profile_draws

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_LENGTH = 300


class Drawn(NamedTuple):
    name: str
    text: str
    labels: str  # of the state that emitted each symbol


class Samples(list[Drawn], Tabular):
    def write(self, to: Destination = None, labels: Destination = None) -> None:
        """As FASTA, to a path, an open text stream or, by default, standard output.

        The labels go to `labels`, if that is given, as `train` reads them.
        """
        with Outputs() as outputs:
            texts, known = outputs.text(to), None if labels is None else outputs.text(labels)
            for drawn in self:
                write_record(texts, drawn.name, drawn.text)
                if known:
                    write_record(known, drawn.name, drawn.labels)

    def to_dataframe(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self, columns=Drawn._fields, dtype="string")

    def __repr__(self) -> str:
        return f"<{len(self):,} sampled sequences>"


def sample(
    models: ModelSource,
    count: int = 1,
    length: int | None = None,
    *,
    consensus: bool = False,
    seed: Seed = None,
    db: DatabaseSource | None = None,
) -> Samples:
    """Draw sequences from each model, or give each profile's consensus.

    Profiles, and models with an end, choose their own lengths. For others it is 300 by default.

    >>> [(drawn.name, len(drawn.text)) for drawn in sample("casino", 2, length=10)]
    [('casino-1', 10), ('casino-2', 10)]
    """
    check_not_negative(count=count)
    chosen, rng = load_all(models, db=db), np.random.default_rng(seed)
    if consensus:
        return Samples(map(_consensus, chosen))
    return Samples(
        Drawn(f"{model.name}-{number}", text, labels)
        for model in chosen
        for number, (text, labels) in enumerate(_draws(model, count, length, rng), 1)
    )


def _draws(
    model: Model, count: int, length: int | None, rng: np.random.Generator
) -> Iterator[tuple[str, str]]:
    if isinstance(model, Profile) and length is None:
        return profile_draws(model, count, rng)
    hmm = as_hmm(model)
    if length is None and not hmm.graph.has_end:
        length = DEFAULT_LENGTH
    return (
        (hmm.alphabet.decode(symbols), hmm.labels.decode(hmm.labels.numbers.take(states)))
        for symbols, states in islice(draws(hmm, length, rng), count)
    )


def _consensus(model: Model) -> Drawn:
    if not isinstance(model, Profile):
        raise InputError(
            f"{model.name} is no profile, so it has no consensus: draw samples instead"
        )
    return Drawn(f"{model.name}-consensus", model.consensus.upper(), "m" * len(model))
