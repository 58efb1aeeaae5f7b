"""The part of a profile that is to be drawn."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profilehmm.api.inputs.models import ModelSource, load
from profilehmm.arrays import Floats, logarithm
from profilehmm.errors import InputError
from profilehmm.plot.style import counted, plain
from profilehmm.profiles.profile import Profile


class Nodes(NamedTuple):
    """Nodes `first` to `last`, which count from 1."""

    profile: Profile
    first: int
    last: int

    @classmethod
    def of(cls, source: ModelSource, first: int, last: int | None) -> Nodes:
        profile = load(source)
        if not isinstance(profile, Profile):
            raise InputError(
                f"{profile.name} is not a profile: the states plot shows its emissions"
            )
        last = len(profile) if last is None else last
        if not 1 <= first <= last <= len(profile):
            raise InputError(
                f"{profile.name} has no nodes {first} to {last}: choose from 1 to {len(profile)}"
            )
        return cls(profile, first, last)

    @property
    def rows(self) -> slice:
        return slice(self.first - 1, self.last)

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def emissions(self) -> Floats:
        return self.profile.match_emissions[self.rows].astype(float)

    @property
    def bits(self) -> Floats:
        """Nodes × residues: the log-odds of each match emission against the background."""
        return np.asarray(logarithm(self.emissions / self.profile.alphabet.background) / np.log(2))

    @property
    def heading(self) -> str:
        part = f"{self.first:,}–{self.last:,} of " * (self.size < len(self.profile))
        return f"{plain(self.profile.name)}: {part}{counted(len(self.profile), 'node')}"
