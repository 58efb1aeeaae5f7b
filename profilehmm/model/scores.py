"""The log-odds table: every sequence against every model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.display import Tabular

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class ScoreTable(Tabular):
    """`bits` is sequences × models. A sequence that a model cannot emit scores −inf."""

    sequences: Sequence[str]
    models: Sequence[str]
    bits: NDArray[np.float64]
    lengths: NDArray[np.int64]  # as `bits`, since alphabets may count a sequence differently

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
        step = max(_BATCH_ROWS // len(self.models), 1)
        return (self.columns(slice(at, at + step)) for at in range(0, len(self.bits) or 1, step))

    def to_dataframe(self, wide: bool = False) -> pd.DataFrame:
        """`columns` or, if `wide`, the bits with a row for each sequence and a column a model."""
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
