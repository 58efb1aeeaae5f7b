"""How results look in a notebook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

ROWS_IN_A_NOTEBOOK = 20

_COLUMNS_IN_A_NOTEBOOK = 24
_LONGEST_CELL = 100


class Tabular(ABC):
    """A result with a `to_dataframe`. Jupyter shows that table beneath the result's `repr`."""

    @abstractmethod
    def to_dataframe(self) -> pd.DataFrame: ...

    def _previews(self) -> list[pd.DataFrame]:
        return [self.to_dataframe()]

    def _repr_html_(self) -> str:
        return as_html(repr(self).removeprefix("<").removesuffix(">"), *self._previews())


def as_html(caption: str, *frames: pd.DataFrame) -> str:
    """A caption, and the first and last rows of each table, with all text escaped."""
    import html

    tables = "".join(map(_table, frames))
    # Without these classes, a $ in a name would start a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>{tables}</div>'


def _table(frame: pd.DataFrame) -> str:
    import pandas as pd

    return frame.to_html(
        index=any(frame.index.names),
        max_rows=ROWS_IN_A_NOTEBOOK,
        max_cols=_COLUMNS_IN_A_NOTEBOOK,
        float_format="{:.4g}".format,
        formatters=[_short if kind == pd.StringDtype() else None for kind in frame.dtypes],  # type: ignore[misc]
        border=0,
    )


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"
