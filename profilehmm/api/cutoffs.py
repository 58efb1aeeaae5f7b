"""Gathering cutoffs for families of one's own, from their members and from decoys."""

from __future__ import annotations

import logging
import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner, builder
from profilehmm.alphabet import Alphabet
from profilehmm.api.building import build_all
from profilehmm.api.models import DatabaseSource
from profilehmm.api.overlaps import warn_of_overlaps
from profilehmm.api.reading import AlignmentSource, SequenceSource, read_alignments
from profilehmm.api.searching import search
from profilehmm.api.sources import refuse_shared_stdin
from profilehmm.builder.recipe import Recipe, RecipeName, recipe_named
from profilehmm.errors import InputError, InputWarning
from profilehmm.model.family import Cutoff, CutoffKind
from profilehmm.model.msa import MSA
from profilehmm.model.profile import Profile
from profilehmm.model.sequences import Sequences
from profilehmm.model.symbols import listed
from profilehmm.threads import in_order

Bits = NDArray[np.float64]

_CHANCE = 1e-8  # no cutoff is easier to reach by luck: an E-value of 0.01 in a million sequences
_MOST_BUILDS = 100  # for one family; beyond that, members are left out several at a time
_TYPICAL_LENGTH = 400  # a bare domain scores some bits more than it does within a protein


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion:
    """A profile with its new GA, TC and NC cutoffs, and the scores in bits that they rest on."""

    profile: Profile
    members: Sequence[str]
    members_bits: Bits  # each under a profile built without it
    decoys: Sequence[str]  # only those that score above chance
    decoys_bits: Bits

    @property
    def cutoff(self) -> float:
        return self.profile.cutoffs["GA"].sequence

    @property
    def missed(self) -> list[str]:
        """The members that fall short of the cutoff when they are left out."""
        return list(compress(self.members, self.members_bits < self.cutoff))

    @property
    def taken(self) -> list[str]:
        """The decoys that reach the cutoff."""
        return list(compress(self.decoys, self.decoys_bits >= self.cutoff))

    def summary(self) -> dict[str, Any]:
        """A row of the command's table."""
        return {
            "family": self.profile.name,
            "gathering": self.cutoff,
            "trusted": self.profile.cutoffs["TC"].sequence,
            "noise": self.profile.cutoffs["NC"].sequence,
            "members": len(self.members),
            "members_missed": len(self.missed),
            "decoys_taken": len(self.taken),
        }

    def __repr__(self) -> str:
        kept = f"{len(self.members) - len(self.missed):,} of {len(self.members):,} members"
        return f"<Suggestion for {self.profile.name}: {self.cutoff:g} bits, {kept}>"


def suggest_cutoffs(
    alignments: os.PathLike[str] | str | MSA | Iterable[AlignmentSource],
    decoys: SequenceSource | None = None,
    *,
    db: DatabaseSource | None = None,
    recipe: RecipeName | Recipe = "robust",
    alphabet: Alphabet | str | None = None,
    format: str | None = None,
    cpu: int | None = None,
) -> list[Suggestion]:
    """Build each alignment, and find the score that best parts its members from the `decoys`.

    Each member is scored by a profile built without it. Warns of members missed, of decoys taken,
    and of families that take each other's members, here or in `db`. `format` is the alignments'.
    To store the cutoffs, `save` the profiles.

    >>> [found] = suggest_cutoffs("alignments/sh2.sto")
    >>> 20 < found.cutoff < found.members_bits.min()
    np.True_
    """
    sources = [alignments] if isinstance(alignments, str | os.PathLike | MSA) else [*alignments]
    refuse_shared_stdin(*sources, decoys)
    msas = [
        _without_empty_rows(msa)
        for source in sources
        for msa in read_alignments(source, alphabet, format)
    ]
    if len({msa.alphabet.is_nucleic for msa in msas}) != 1:
        raise InputError("give one or more alignments, either all of protein or all of DNA or RNA")
    profiles = list(build_all(msas, recipe=recipe, cpu=cpu))
    rivals = _decoy_scores(profiles, decoys, alphabet, cpu)
    suggestions = [
        _suggest(profile, msa.names, _left_out_bits(msa, recipe_named(recipe), cpu), *theirs)
        for profile, msa, theirs in zip(profiles, msas, rivals, strict=True)
    ]
    for found in suggestions:
        for names, fault in ((found.missed, "misses members"), (found.taken, "takes decoys")):
            if names:
                message = f"{found.profile.name} at {found.cutoff:g} bits {fault} ({len(names):,})"
                warnings.warn(f"{message}: {listed(names)}", InputWarning, stacklevel=2)
    warn_of_overlaps([found.profile for found in suggestions], msas, db, cpu)
    return suggestions


def _without_empty_rows(msa: MSA) -> MSA:
    filled = msa.unaligned().lengths > 0
    if filled.all():
        return msa
    logging.getLogger("profilehmm").info("%s: left out %d empty row(s)", msa.name, sum(~filled))
    return _rows(msa, filled)


def _rows(msa: MSA, kept: NDArray[np.bool_]) -> MSA:
    names = list(compress(msa.names, kept))
    return replace(msa, names=names, rows=msa.rows[kept], descriptions=(), confidence=None)


def _left_out_bits(msa: MSA, recipe: Recipe, cpu: int | None) -> Bits:
    """Identical members are left out together, or one would vouch for the other."""
    members, kinds = msa.unaligned(), dict[str, int]()
    folds = np.array([kinds.setdefault(members.text(i), len(kinds)) for i in range(len(members))])
    if len(kinds) < 2:
        raise InputError(f"alignment {msa.name} needs two different members to leave one out")
    folds %= _MOST_BUILDS
    bits, flank = np.empty(len(msa)), np.full(_TYPICAL_LENGTH, msa.alphabet.stop - 1, np.uint8)

    def score(fold: int) -> None:
        profile = builder.from_alignment(_rows(msa, folds != fold), recipe)
        rows = map(members.residues, np.flatnonzero(folds == fold).tolist())
        block = Sequences.from_codes(msa.alphabet, [np.append(r, flank[len(r) :]) for r in rows])
        bits[folds == fold] = _as_searched(profile, block)

    with _without_notes():  # the whole alignment's build has given them
        list(in_order(score, range(folds.max() + 1), cpu))
    return bits


def _as_searched(profile: Profile, block: Sequences) -> Bits:
    """Each sequence's score. In DNA that is its best hit's, or 0 if it has none."""
    if not profile.alphabet.is_nucleic:
        return np.asarray(aligner.score_bits([profile], block)[0])
    hits, bits = search(profile, block, bits=0, filters=False, cpu=1).hits, np.zeros(len(block))
    np.maximum.at(bits, hits["sequence"], hits["bits"])
    return bits


@contextmanager
def _without_notes() -> Iterator[None]:
    logger = logging.getLogger("profilehmm")
    logger.addFilter(refuse := lambda _: False)
    try:
        yield
    finally:
        logger.removeFilter(refuse)


def _chance_bits(profile: Profile) -> float:
    assert profile.calibration
    *_, location, slope = profile.calibration
    return location - math.log(_CHANCE) / slope


def _decoy_scores(
    profiles: Sequence[Profile],
    decoys: SequenceSource | None,
    alphabet: Alphabet | str | None,
    cpu: int | None,
) -> list[tuple[list[str], Bits]]:
    if decoys is None:
        return [([], np.empty(0)) for _ in profiles]
    least = min(map(_chance_bits, profiles))
    found = search(profiles, decoys, bits=least, alphabet=alphabet, cpu=cpu)
    if not found.sequences.names:
        raise InputError("there are no sequences among the decoys: give some, or no --decoys")
    numbers = {name: number for number, name in enumerate(found.families.names)}
    each = (found.hits[found.hits["profile"] == numbers[profile.name]] for profile in profiles)
    each = (own[own["bits"] >= _chance_bits(p)] for own, p in zip(each, profiles, strict=True))
    return [
        ([found.sequences.names[i] for i in hits["sequence"]], hits["bits"].astype(float))
        for hits in each
    ]


def _suggest(
    profile: Profile, members: Sequence[str], ours: Bits, decoys: Sequence[str], theirs: Bits
) -> Suggestion:
    levels = _levels(ours, theirs, chance := _chance_bits(profile))
    if not levels:
        raise InputError(
            f"no member of {profile.name}, when left out, scores above chance ({chance:.1f} bits): "
            "add members, or search by E-value"
        )
    cutoffs = {kind: Cutoff(bits, bits) for kind, bits in levels.items()}
    return Suggestion(replace(profile, cutoffs=cutoffs), members, ours, decoys, theirs)


def _levels(members: Bits, decoys: Bits, chance: float) -> dict[CutoffKind, float]:
    """The ends and middle of the gap that makes the fewest errors; of two as good, the higher.

    It counts in hundredths of a bit, as HMMER's files do, so that storing changes no verdict.

    >>> _levels(np.array([43.691, 60]), np.array([43.683]), 20)
    {'GA': 43.69, 'TC': 43.69, 'NC': 43.68}
    """
    ours, theirs = (np.floor(100 * np.sort(bits)) for bits in (members, decoys))
    least = math.floor(100 * chance)
    candidates = np.unique(ours[ours > least])[::-1]
    if not len(candidates):
        return {}
    errors = ours.searchsorted(candidates) + len(theirs) - theirs.searchsorted(candidates)
    trusted = int(candidates[errors.argmin()])
    noise = int(theirs[theirs < trusted].max(initial=least))
    return {"GA": (trusted + noise + 1) // 2 / 100, "TC": trusted / 100, "NC": noise / 100}
