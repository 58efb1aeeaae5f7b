"""Ready-made models. Each is a JSON file in this folder, which is also an example to copy."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from profilehmm.errors import InputError

if TYPE_CHECKING:
    from profilehmm.database.model_json import Stored

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The names of the ready-made models, in alphabetical order."""
    return sorted(path.stem for path in _FOLDER.glob("*.json"))


@functools.cache
def get(name: str) -> Stored:
    """The ready-made model of that name.

    >>> get("casino")
    <HMM casino: 2 states over 123456>
    """
    from profilehmm.database.model_json import read_model

    if name not in names():
        raise InputError(f"no ready-made model is called {name!r}: use {', '.join(names())}")
    return read_model(_FOLDER / f"{name}.json")
