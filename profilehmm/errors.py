"""What is the user's to fix, as opposed to a fault of ours."""

from collections.abc import Collection, Iterable
from typing import get_args


class InputError(ValueError):
    """Input that cannot be used. The one-line message names the place, the cause and the cure."""


class InputWarning(UserWarning):
    """Input that was used, but perhaps not as its owner expects."""


def check_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that is not among those of a `Literal`."""
    if value not in get_args(choices):
        raise InputError(f"unknown {name} {value!r}: use {', '.join(get_args(choices))}")


def check_options(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword that is not among those which a function hands on."""
    if unknown := [name for name in given if name not in known]:
        from difflib import get_close_matches

        close = get_close_matches(unknown[0], known, 1)
        advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
        raise InputError(f"unknown option {unknown[0]!r}: {advice}")
