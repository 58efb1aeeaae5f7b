"""The labels that group a model's states, and their form as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.model.parameters import Axis
from profilehmm.model.symbols import SequenceLike, Symbols, check_names, flattened

UNKNOWN = "?"


@dataclass(frozen=True, eq=False)
class Labels:
    """A model's labels. Text uses their `letters` if all differ, and otherwise their `names`."""

    names: tuple[str, ...]
    numbers: Integers  # each state's label; a silent state's is `len(names)`
    background: str | None
    letters: tuple[str, ...]  # by default, the initials

    @classmethod
    def of(
        cls,
        states: Axis,
        emitting: Integers,
        labels: Mapping[str, str] | Sequence[str] | None,
        background: str | None,
        letters: Mapping[str, str] | None = None,
    ) -> Labels:
        given = {} if labels is None else dict(states.items(labels, "labels"))
        chosen = [str(given.get(state, states.names[state])) for state in emitting.tolist()]
        axis = Axis("label", dict.fromkeys(chosen))
        check_names("label", axis.names)
        if UNKNOWN in axis.names:
            raise InputError(f"{UNKNOWN!r} marks an unknown label: give that state another")
        if background is not None:
            background = axis.names[axis.number(background, "background")]
        numbers = np.full(len(states), len(axis), np.min_scalar_type(len(axis)))
        numbers[emitting] = [axis.number(label, "labels") for label in chosen]
        return cls(axis.names, numbers, background, _letters(axis, letters))

    def of_state(self, state: int) -> str:
        return self.names[int(self.numbers[state])]

    @cached_property
    def members(self) -> Floats:
        """States × labels, 1 where the state has the label."""
        members = np.asarray(self.numbers[:, None] == np.arange(len(self.names)), float)
        members.flags.writeable = False
        return members

    def encode(self, labels: SequenceLike, are_numbers: bool = False) -> Integers:
        """Label numbers, with `len(names)` for `?` or None."""
        if isinstance(labels := flattened(labels), list | tuple):
            labels = " ".join(UNKNOWN if label is None else str(label) for label in labels)
        in_full = isinstance(labels, str) and {*labels.split()} <= {*self._in_full.names}
        return (self._in_full if in_full else self._shortest).encode(labels, are_numbers)

    def decode(self, numbers: Integers) -> str:
        return self._shortest.decode(numbers)

    @cached_property
    def _in_full(self) -> Symbols:
        return Symbols(self.names, ((UNKNOWN, self.names),))

    @cached_property
    def _shortest(self) -> Symbols:
        distinct = len({*self.letters, UNKNOWN}) > len(self.letters)
        return Symbols(self.letters, ((UNKNOWN, self.letters),)) if distinct else self._in_full


def _letters(labels: Axis, chosen: Mapping[str, str] | None) -> tuple[str, ...]:
    given = dict(labels.items(chosen, "label_letters")) if chosen else {}
    letters = tuple(str(given.get(number, name[0])) for number, name in enumerate(labels.names))
    if given:
        check_names("label's letter", letters)
        if any(len(letter) > 1 or letter == UNKNOWN for letter in letters):
            raise InputError(f"label_letters: give each label one character, other than {UNKNOWN}")
    return letters
