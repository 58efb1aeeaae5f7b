"""A membrane protein in one line, from a path whose labels are written I, M, O and S."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from profilehmm.errors import InputError
from profilehmm.model.paths import StatePath


@dataclass(frozen=True)
class Topology:
    """A letter for each residue: Inside, Membrane helix, Outside or Signal peptide.

    >>> protein = Topology("SSSOOMMMMII")
    >>> protein.kind, protein.signal_end, protein.helices, str(protein)
    ('signal+membrane', 3, [(6, 9)], 's1-3o6-9i')
    """

    labels: str

    @classmethod
    def of(cls, path: StatePath) -> Topology:
        letters = path.model.labels.letters
        if "M" not in letters or not {*letters} <= {*"IMOS"} or len({*letters}) < len(letters):
            raise InputError(
                f"{path.model.name} has no topology to report, since its labels are not written "
                "I, M, O and S: use the model membrane, or another report"
            )
        return cls(path.text)

    @property
    def signal_end(self) -> int:
        """The residue after which the signal peptide is cut, or 0 if there is none."""
        return len(self.labels) - len(self.labels.lstrip("S"))

    @property
    def helices(self) -> list[tuple[int, int]]:
        """The first and last residue of each helix, counting from 1."""
        return [(run.start() + 1, run.end()) for run in re.finditer("M+", self.labels)]

    @property
    def kind(self) -> str:
        parts = ["signal"] * bool(self.signal_end) + ["membrane"] * ("M" in self.labels)
        return "+".join(parts) or "soluble"

    def columns(self) -> dict[str, Any]:
        """One row of the `topology` report."""
        return {
            "length": np.array([len(self.labels)]),
            "kind": np.array([self.kind], object),
            "signal_end": np.array([self.signal_end]),
            "helices": np.array([len(self.helices)]),
            "topology": np.array([str(self)], object),
        }

    def __str__(self) -> str:
        """As TMHMM writes it, with `s` before the span of a signal peptide."""
        parts = []
        for run in re.finditer("I+|M+|O+|S+", self.labels):
            span = f"{run.start() + 1}-{run.end()}"
            parts.append({"I": "i", "O": "o", "M": span, "S": f"s{span}"}[run[0][0]])
        return "".join(parts)
