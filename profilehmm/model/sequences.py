"""A block of unaligned sequences, end to end in one array."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.model.display import ROWS_IN_A_NOTEBOOK, Tabular

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sequences(Tabular):
    """Sequence `i` is `codes[offsets[i]:offsets[i + 1]]`. Names need not be unique.

    >>> from profilehmm.alphabet import DNA
    >>> Sequences.from_texts(DNA, ["ACGT", "gg"]).lengths.tolist()
    [4, 2]
    """

    alphabet: Alphabet
    names: Sequence[str]
    descriptions: Sequence[str]
    codes: Codes
    offsets: NDArray[np.int64]
    unfinished: bool = False  # in a stream: whether its one sequence goes on in the next block

    @classmethod
    def unnamed(cls, alphabet: Alphabet, codes: Codes, offsets: NDArray[np.int64]) -> Sequences:
        blanks = [""] * (len(offsets) - 1)
        return cls(alphabet, blanks, blanks, codes, offsets)

    @classmethod
    def from_codes(
        cls, alphabet: Alphabet, rows: Sequence[Codes], names: Sequence[str] = ()
    ) -> Sequences:
        """Sequences that come without names are called seq1, seq2 and so on."""
        names = names or [f"seq{number}" for number in range(1, len(rows) + 1)]
        codes = np.concatenate([np.empty(0, np.uint8), *rows])
        return cls(alphabet, names, [""] * len(rows), codes, np.cumsum([0, *map(len, rows)]))

    @classmethod
    def from_texts(
        cls, alphabet: Alphabet, texts: Iterable[str], names: Sequence[str] = ()
    ) -> Sequences:
        return cls.from_codes(alphabet, [alphabet.encode(text) for text in texts], names)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def residues(self, index: int) -> Codes:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    def text(self, index: int) -> str:
        return self.alphabet.decode(self.residues(index))

    def part(self, start: int, stop: int) -> Sequences:
        """Sequences `start` to `stop - 1`, sharing this block's memory."""
        offsets = self.offsets[start : stop + 1]
        return Sequences(
            self.alphabet,
            self.names[start:stop],
            self.descriptions[start:stop],
            self.codes[offsets[0] : offsets[-1]],
            offsets - offsets[0],
            self.unfinished,
        )

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each sequence: its name, description, length and residues."""
        import pandas as pd

        columns = {"name": self.names, "description": self.descriptions}
        frame = pd.DataFrame(columns, dtype="string").assign(length=self.lengths)
        return frame.assign(residues=pd.array([*map(self.text, range(len(self)))], "string"))

    def _previews(self) -> list[pd.DataFrame]:
        return [self.part(0, ROWS_IN_A_NOTEBOOK).to_dataframe()]

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.alphabet.name} sequences, {len(self.codes):,} residues>"
