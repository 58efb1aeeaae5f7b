"""Profiles to HMMER3/f text."""

from __future__ import annotations

import functools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputError, InputWarning
from profilehmm.io.hmmer.header import ANNOTATIONS, STATISTICS
from profilehmm.io.printf import exact_scores
from profilehmm.model.profile import Probabilities, Profile

_TRANSITION_NAMES = ("m->m", "m->i", "m->d", "i->m", "i->i", "d->m", "d->d")
_INDENT = " " * 8
_FIELD = 9  # characters of a number, with the space before it


def write_profiles(profiles: Iterable[Profile], stream: TextIO) -> None:
    """Write profiles of one alphabet, with five decimals of each −ln p.

    A clan and nested families go on `CL` and `NE` lines, which HMMER skips.
    """
    first = None
    for profile in profiles:
        first = first or profile
        if profile.alphabet is not first.alphabet:
            raise InputError(
                f"a HMMER file holds one alphabet, but {first.name} is {first.alphabet.name} and "
                f"{profile.name} is {profile.alphabet.name}: write them apart, or to a database"
            )
        stream.write("\n".join([*_header(profile), *_body(profile), "//\n"]))


def _header(profile: Profile) -> Iterator[str]:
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
        ("NSEQ", profile.sequence_count),
        ("EFFN", profile.effective_count and f"{max(profile.effective_count, 1e-6):f}"),
        ("CKSUM", None if profile.checksum is None else str(profile.checksum)),
        ("CL", _word(profile.clan)),
        *(("NE", _word(name)) for name in profile.nested),
    ]
    for kind, cutoff in profile.cutoffs.items():
        scores = cutoff[:1] if alphabet.is_nucleic and cutoff[0] == cutoff[1] else cutoff
        tags.append((kind, exact_scores(scores)))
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
        yield "  COMPO " + _rows(profile.composition[None])[0]
    states = [
        f"{_INDENT}{inserts}\n{_INDENT}{transitions}"
        for inserts, transitions in zip(
            _rows(profile.insert_emissions), _rows(profile.transitions), strict=True
        )
    ]
    yield states[0]
    blank = "-" * len(profile)
    columns = blank if profile.columns is None else profile.columns.tolist()
    marks = (re.sub(r"[^!-~]", ".", getattr(profile, f)) or blank for f in ANNOTATIONS.values())
    notes = map(" ".join, zip(*marks, strict=True))
    for node, (matches, column, note) in enumerate(
        zip(_rows(profile.match_emissions), columns, notes, strict=True), 1
    ):
        yield f" {node:6d} {matches} {column:>6} {note}\n{states[node]}"


def _rows(probabilities: Probabilities) -> list[str]:
    """Each row's −ln p as ` %8.5f` gives them, put together from ready-made halves."""
    with np.errstate(divide="ignore"):
        costs = -np.log(probabilities, dtype=np.float64)
    head, tail = np.divmod(np.rint(costs.clip(0, 99.99999) * 1e5).astype(np.int32), 1000)
    heads, tails = _halves()
    fields = np.empty(costs.shape, [("head", heads.dtype), ("tail", tails.dtype)])
    fields["head"], fields["tail"] = heads[head], tails[tail]
    fields[probabilities == 0] = (b" " * 6, b"  *")
    text, width = fields.tobytes().decode(), _FIELD * costs.shape[1]
    return [text[start : start + width] for start in range(0, len(text), width)]


@functools.cache
def _halves() -> tuple[NDArray[np.bytes_], NDArray[np.bytes_]]:
    heads = [b"%6.2f" % (hundredths / 100) for hundredths in range(10_000)]
    return np.array(heads), np.array([b"%03d" % rest for rest in range(1000)])
