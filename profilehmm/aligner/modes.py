"""The ways to align a sequence to a profile, and to score the result."""

from typing import Literal, get_args

from profilehmm.errors import check_choice

SearchMode = Literal["local", "dual"]  # the modes that find fragments and have E-values
Mode = Literal[SearchMode, "glocal", "global"]
Algorithm = Literal["forward", "viterbi"]

SEARCH_MODES = get_args(SearchMode)


def check_choices(mode: str, algorithm: str = "forward") -> None:
    check_choice("mode", mode, Mode)
    check_choice("algorithm", algorithm, Algorithm)
