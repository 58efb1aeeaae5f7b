"""One sequence's Viterbi path through a profile, and its dynamic-programming tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.modes import SEARCH_MODES
from profilehmm.arrays import Floats, Mask
from profilehmm.display import Tabular

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ProfilePath(Tabular):
    """A path through a profile. It has no states if the profile cannot emit the sequence.

    Attributes:
        model: The profile's name.
        model_length: Its number of nodes.
        mode: The alignment mode, such as `local`.
        sequence: The residues as they were read.
        bits: The path's log-odds score.
        nodes: For each residue, k in match state k, −k in insert state k, and otherwise 0.
        firsts: For each residue, whether a domain starts there.
    """

    model: str
    model_length: int
    mode: str
    sequence: str
    bits: float
    nodes: NDArray[np.int32]
    firsts: Mask

    @property
    def names(self) -> list[str]:
        """The states, such as M3 and D4. N, J and C lie before, between and after domains."""
        return [state for state, _ in self._steps()]

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each state on the path. A delete state has no position or residue."""
        import pandas as pd

        rows = [(s, at, self.sequence[at - 1] if at else None) for s, at in self._steps()]
        types = {"state": "string", "position": "Int64", "residue": "string"}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def _steps(self) -> list[tuple[str, int | None]]:
        if self.bits == -np.inf:
            return []
        steps: list[tuple[str, int | None]] = []
        whole, previous, to_come = self.mode not in SEARCH_MODES, 0, self.firsts.sum()

        def delete_through(last: int) -> None:
            steps.extend((f"D{node}", None) for node in range(previous + 1, last + 1))

        for position, (node, first) in enumerate(zip(self.nodes, self.firsts, strict=True), 1):
            if whole and previous and (first or not node):
                delete_through(self.model_length)
                previous = 0
            if first:
                previous, to_come = 0 if whole else node - 1, to_come - 1
            if node or self.mode == "global":
                delete_through(node - 1)
                steps.append((f"M{node}" if node > 0 else f"I{-node}", position))
                previous = abs(node)
            else:
                outside = "N" if to_come == self.firsts.sum() else "J" if to_come else "C"
                steps.append((outside, position))
        if whole and (previous or self.mode == "global"):
            delete_through(self.model_length)
        return steps

    def __repr__(self) -> str:
        states = self.names
        shown = " ".join(states if len(states) <= 12 else [*states[:8], "…", *states[-3:]])
        return f"<{self.mode} path through {self.model}, {self.bits:.1f} bits: {shown}>"


@dataclass(frozen=True, eq=False, repr=False)
class ProfileTable(Tabular):
    """A value for each residue in each emitting state: bits, or posterior probabilities.

    Attributes:
        model: The profile's name.
        kind: `forward`, `backward`, `viterbi` or `posterior`.
        sequence: The residues as they were read.
        bits: The log-odds score of the whole sequence.
        match: Residues × match states, from M1.
        insert: Residues × insert states, from I0.
    """

    model: str
    kind: str
    sequence: str
    bits: float
    match: Floats
    insert: Floats

    def to_dataframe(self) -> pd.DataFrame:
        """Positions × states, in the order I0, M1, I1, M2 and so on."""
        import pandas as pd

        length, nodes = self.match.shape
        cells = np.empty((length, 2 * nodes + 1))
        cells[:, ::2], cells[:, 1::2] = self.insert, self.match
        states = [f"{kind}{node}" for node in range(nodes + 1) for kind in "MI"][1:]
        return pd.DataFrame(cells, pd.RangeIndex(1, length + 1, name="position"), states)

    def __repr__(self) -> str:
        length, nodes = self.match.shape
        return (
            f"<{self.kind} table of {self.model}: {length:,} residues × {nodes:,} nodes, "
            f"{self.bits:.1f} bits>"
        )
