"""Scores in any of their forms, as a table in which a pair without a score is NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from profilehmm.errors import InputError, listed
from profilehmm.hits.hits import Hits
from profilehmm.hits.score_table import ScoreTable
from profilehmm.hits.stored import StoredHits

if TYPE_CHECKING:
    import pandas as pd

Scores: TypeAlias = "ScoreTable | Hits | StoredHits | pd.DataFrame"

_FORMS = "the columns sequence, model and bits, or a row a sequence and a column of bits a model"


def as_table(scores: Scores) -> ScoreTable:
    if isinstance(scores, ScoreTable):
        return scores
    import pandas as pd

    if isinstance(scores, StoredHits):
        scores = scores.whole()
    frame = scores.to_dataframe() if isinstance(scores, Hits) else scores
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"give a ScoreTable, Hits or a DataFrame, not {type(scores).__name__}")
    if {"sequence", "model", "bits"} <= {*frame.columns}:
        frame = _widened(frame)
    elif "sequence" in frame.columns:  # as read back from a file
        frame = frame.set_index("sequence")
    _require_numbers(frame)
    bits = frame.to_numpy(float, na_value=np.nan)
    unknown_lengths = np.broadcast_to(np.int64(0), bits.shape)
    return ScoreTable([*map(str, frame.index)], [*map(str, frame.columns)], bits, unknown_lengths)


def _widened(frame: pd.DataFrame) -> pd.DataFrame:
    """A pair gets its best hit or domain. Sequences that share a name stay apart."""
    _require_numbers(frame[["bits"]])
    pairs = frame[["sequence", "model", "bits"]].astype({"sequence": str, "model": str})
    repeats = pairs.groupby(["sequence", "model"]).cumcount()
    pairs = pairs.assign(number=frame.get("sequence_number", repeats).to_numpy())
    best = pairs.groupby(["number", "sequence", "model"], sort=False)["bits"].max()
    rows = pairs.set_index(["number", "sequence"]).index.unique()
    return best.unstack().reindex(rows, columns=pairs["model"].unique()).droplevel("number")


def _require_numbers(frame: pd.DataFrame) -> None:
    others = [str(name) for name, kind in frame.dtypes.items() if kind.kind not in "fiu"]
    if others and len(frame):
        raise InputError(f"the DataFrame has no scores in {listed(others)}: give {_FORMS}")
