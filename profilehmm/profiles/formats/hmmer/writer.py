"""Profiles to HMMER3/f text."""

from __future__ import annotations

import functools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputError, InputWarning
from profilehmm.io.printf import TextGrid, as_grid, exact_scores, side_by_side
from profilehmm.profiles.formats.hmmer.header import ANNOTATIONS, STATISTICS
from profilehmm.profiles.profile import Probabilities, Profile

_TRANSITION_NAMES = ("m->m", "m->i", "m->d", "i->m", "i->i", "d->m", "d->d")
_INDENT = " " * 8
_FIELD = 9  # characters of a number, with the space before it


def write_profiles(profiles: Iterable[Profile], stream: TextIO) -> None:
    """Write profiles of one alphabet, with five decimals of each −ln p.

    A clan and nested families go on `CL` and `NE` lines, which HMMER skips. So it does `BEST`,
    which follows a cutoff that is for a hit's best domain.
    """
    first = None
    for profile in profiles:
        first = first or profile
        if profile.alphabet is not first.alphabet:
            raise InputError(
                f"a HMMER file holds one alphabet, but {first.name} is {first.alphabet.name} and "
                f"{profile.name} is {profile.alphabet.name}: write them apart, or to a database"
            )
        write_record(profile, stream)


def write_record(
    profile: Profile, stream: TextIO, date: str = "", commands: Sequence[str] = ()
) -> None:
    """Write one profile, with `DATE` and `COM` lines for when and how it was made."""
    stream.write("\n".join([*_header(profile, date, commands), ""]) + "".join(_body(profile)))


def _header(profile: Profile, date: str, commands: Sequence[str]) -> Iterator[str]:
    alphabet = profile.alphabet
    tags = [
        ("NAME", _word(profile.name or " ")),
        ("ACC", _word(profile.accession)),
        ("DESC", " ".join(profile.description.replace("\0", " ").splitlines()).strip()),
        ("LENG", len(profile)),
        ("MAXL", profile.max_length),
        ("ALPH", alphabet.name.upper() if alphabet.is_nucleic else "amino"),
        *(
            (tag, "yes" if getattr(profile, ANNOTATIONS[tag]) else "no")
            for tag in ("RF", "MM", "CONS", "CS")
        ),
        ("MAP", "no" if profile.columns is None else "yes"),
        ("DATE", date),
        *(("COM", f"[{number}] {command}") for number, command in enumerate(commands, 1)),
        ("NSEQ", profile.sequence_count),
        ("EFFN", profile.effective_count and f"{max(profile.effective_count, 1e-6):f}"),
        ("CKSUM", None if profile.checksum is None else str(profile.checksum)),
        ("CL", _word(profile.clan)),
        *(("NE", _word(name)) for name in profile.nested),
    ]
    for kind, cutoff in profile.cutoffs.items():
        pair = cutoff.finite
        scores = pair[:1] if alphabet.is_nucleic and pair[0] == pair[1] else pair
        tags += [(kind, exact_scores(scores)), ("BEST", kind * cutoff.is_by_domain)]
    yield "HMMER3/f [profilehmm]"
    yield from (f"{tag:<5} {value}" for tag, value in tags if value)
    if numbers := profile.calibration:
        for name, location, slope in zip(STATISTICS, numbers[::2], numbers[1::2], strict=True):
            yield f"STATS LOCAL {name:<8} {location:8.4f} {slope:8.5f}"
    yield "HMM     " + "".join(f"     {letter}   " for letter in alphabet.letters)
    yield _INDENT[1:] + "".join(name.rjust(_FIELD) for name in _TRANSITION_NAMES)


def _word(text: str) -> str:
    """HMMER ends a name at white space, and takes a leading `#` for a comment."""
    word = re.sub(r"^#|[\s\0]", "_", text)
    if word != text:
        message = f"{text!r} is written as {word!r}: HMMER's names are single words"
        warnings.warn(message, InputWarning, stacklevel=2)
    return word


def _body(profile: Profile) -> Iterator[str]:
    if profile.composition is not None:
        yield "  COMPO " + side_by_side(_costs(profile.composition[None]), "\n")
    inserts, transitions = _costs(profile.insert_emissions), _costs(profile.transitions)
    yield _INDENT + side_by_side(inserts[:1], f"\n{_INDENT}", transitions[:1], "\n")
    nodes = [b" %6d " % node for node in range(1, len(profile) + 1)]
    columns: TextGrid | str = "-".rjust(7)
    if profile.columns is not None:
        columns = as_grid(np.array([b" %6d" % column for column in profile.columns.tolist()]))
    marks: list[TextGrid | str] = []
    for field in ANNOTATIONS.values():
        letters = re.sub(r"[^!-~]", ".", getattr(profile, field)).encode()
        marks += [" ", as_grid(np.frombuffer(letters, np.uint8)) if letters else "-"]
    yield side_by_side(
        as_grid(np.array(nodes)),
        *(_costs(profile.match_emissions), columns, *marks),
        *(f"\n{_INDENT}", inserts[1:], f"\n{_INDENT}", transitions[1:], "\n"),
    )
    yield "//\n"


def _costs(probabilities: Probabilities) -> TextGrid:
    """Each row's −ln p as ` %8.5f` gives them, joined from two tables of digits."""
    with np.errstate(divide="ignore"):
        # HMMER rounds to single precision first, which decides the last digit of 2% of them.
        costs = -np.log(probabilities, dtype=np.float64).astype(np.float32).astype(float)
    rounded = np.rint(costs.clip(0, 99.99999) * 1e5).astype(np.int32)
    (heads, tails), head = _halves(), rounded // 1000
    fields = np.empty(costs.shape, [("space", "u1"), ("number", "<u8")])
    fields["space"] = ord(" ")
    fields["number"] = heads.take(head) | tails.take(rounded - 1000 * head)
    fields["number"][probabilities == 0] = int.from_bytes(b"*".rjust(8), "little")
    return as_grid(fields)


@functools.cache
def _halves() -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    heads = np.array([b"%5.2f" % (hundredths / 100) for hundredths in range(10_000)], "S8")
    tails = np.array([bytes(5) + b"%03d" % rest for rest in range(1000)])
    return heads.view("<u8"), tails.view("<u8")
