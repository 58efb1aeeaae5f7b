"""The log-odds table: every sequence against every model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from profilehmm.arrays import Indices, pick
from profilehmm.display import Tabular
from profilehmm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 100_000

Choice: TypeAlias = "slice | ArrayLike"


@dataclass(frozen=True, eq=False, repr=False)
class ScoreTable(Tabular):
    """The score of every sequence under every model, as `score` returns it.

    Attributes:
        sequences: The names of the rows.
        models: The names of the columns.
        bits: The log-odds, sequences × models. A sequence that a model cannot emit scores −inf.
        lengths: The sequences' lengths, in the same shape, since models of different alphabets may
            count one sequence differently.
    """

    sequences: Sequence[str]
    models: Sequence[str]
    bits: NDArray[np.float64]
    lengths: NDArray[np.int64]

    __iter__ = None  # else `__getitem__` would make it iterable

    def __getitem__(self, key: Choice | tuple[Choice, Choice]) -> ScoreTable:
        """`table[sequences]` or `table[sequences, models]`, which is always a table.

        Each is a position, a name, a list of either, a slice or a mask.

        >>> import profilehmm as ph
        >>> table = ph.score("casino", {"fair": "1234", "loaded": "6666"})
        >>> table[table.bits.max(axis=1) > 0, "casino"].sequences
        ['loaded']
        """
        keys: tuple[Any, ...] = key if isinstance(key, tuple) else (key, slice(None))
        if len(keys) != 2:
            raise InputError("give [sequences] or [sequences, models], with several in a list")
        rows = _positions(keys[0], self.sequences, "sequence")
        columns = _positions(keys[1], self.models, "model")
        cells = np.ix_(rows, columns)
        names = pick(self.sequences, rows), pick(self.models, columns)
        return ScoreTable(*names, self.bits[cells], self.lengths[cells])

    def columns(self, rows: slice = slice(None)) -> dict[str, Any]:
        """A row for each pair: by sequence, then best model first."""
        ranks = np.argsort(-self.bits[rows], axis=1, kind="stable")
        bits, lengths = (
            np.take_along_axis(table[rows], ranks, axis=1).ravel()
            for table in (self.bits, self.lengths)
        )
        return {
            "sequence": np.repeat(np.array(self.sequences[rows], object), len(self.models)),
            "model": np.array(self.models, object)[ranks.ravel()],
            "sequence_length": lengths,
            "bits": bits,
            "bits_per_symbol": bits / np.where(lengths, lengths, np.nan),
        }

    def batches(self) -> Iterator[dict[str, Any]]:
        """`columns`, a few sequences at a time."""
        step = max(_BATCH_ROWS // max(len(self.models), 1), 1)
        return (self.columns(slice(at, at + step)) for at in range(0, len(self.bits) or 1, step))

    def to_dataframe(self, wide: bool = False) -> pd.DataFrame:
        """The scores as a DataFrame.

        Args:
            wide: Give a row for each sequence and a column for each model, in place of a row for
                each pair.
        """
        import pandas as pd

        if wide:
            index = pd.Index(list(self.sequences), dtype="string", name="sequence")
            return pd.DataFrame(
                self.bits, index, pd.Index(list(self.models), dtype="string", name="model")
            )
        return pd.DataFrame(self.columns()).astype({"sequence": "string", "model": "string"})

    def __repr__(self) -> str:
        return f"<ScoreTable: {len(self.sequences):,} sequences × {len(self.models):,} models>"

    def _previews(self) -> list[pd.DataFrame]:
        return [self.to_dataframe(wide=True)]


def _positions(choice: Any, names: Sequence[str], noun: str) -> Indices:
    """The positions that an index chooses. A name chooses everything of that name."""
    if not isinstance(choice, slice):
        choice = np.atleast_1d(choice)
        if all(isinstance(name, str) for name in choice):
            return _named(choice.tolist(), names, noun)
    try:
        positions: Indices = np.arange(len(names))[choice]
        if positions.ndim == 1:
            return positions
    except (IndexError, TypeError):
        pass
    raise InputError(
        f"choose among the {len(names):,} {noun}s by name, by position from 0, "
        "by a slice of positions, or by a mask with a value for each"
    )


def _named(wanted: list[str], names: Sequence[str], noun: str) -> Indices:
    places: dict[str, list[int]] = {name: [] for name in wanted}
    for place, name in enumerate(names):
        if name in places:
            places[name].append(place)
    if absent := [name for name, found in places.items() if not found]:
        raise InputError(f"the table has no {noun} {absent[0]!r}: it takes [sequences, models]")
    return np.array([place for found in places.values() for place in found], np.int64)
