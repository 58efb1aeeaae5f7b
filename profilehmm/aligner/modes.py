"""The ways to align a sequence to a profile, and to score the result."""

from typing import Literal, get_args

from profilehmm.errors import InputError

Mode = Literal["local", "glocal", "global"]
Algorithm = Literal["forward", "viterbi"]


def check_choices(mode: str, algorithm: str = "forward") -> None:
    for what, given, known in (("mode", mode, Mode), ("algorithm", algorithm, Algorithm)):
        if given not in get_args(known):
            raise InputError(f"unknown {what} {given!r}: use {', '.join(get_args(known))}")
