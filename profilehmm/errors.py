"""What is the user's to fix, as opposed to a fault of ours."""

from typing import get_args


class InputError(ValueError):
    """Input that cannot be used. The one-line message names the place, the cause and the cure."""


class InputWarning(UserWarning):
    """Input that was used, but perhaps not as its owner expects."""


def check_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that is not among those of a `Literal`."""
    if value not in get_args(choices):
        raise InputError(f"unknown {name} {value!r}: use {', '.join(get_args(choices))}")
