"""The ways to align a sequence to a profile, and to score the result."""

from typing import Literal

from profilehmm.errors import check_choice

Mode = Literal["local", "glocal", "global"]
Algorithm = Literal["forward", "viterbi"]


def check_choices(mode: str, algorithm: str = "forward") -> None:
    check_choice("mode", mode, Mode)
    check_choice("algorithm", algorithm, Algorithm)
