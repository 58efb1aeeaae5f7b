"""The ways to align a sequence to a profile, and to score the result."""

from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.errors import check_choice

SearchMode = Literal["local", "dual"]  # the modes that find fragments and have E-values
Mode = Literal[SearchMode, "glocal", "global"]
Algorithm = Literal["forward", "viterbi"]

SEARCH_MODES = get_args(SearchMode)


class Plan7(Protocol):
    """The parts of a profile that the kernels read."""

    @property
    def alphabet(self) -> Alphabet: ...
    @property
    def match_emissions(self) -> NDArray[np.float32]: ...
    @property
    def insert_emissions(self) -> NDArray[np.float32]: ...
    @property
    def transitions(self) -> NDArray[np.float32]: ...
    def __len__(self) -> int: ...


def check_choices(mode: str, algorithm: str = "forward") -> None:
    check_choice("mode", mode, Mode)
    check_choice("algorithm", algorithm, Algorithm)
