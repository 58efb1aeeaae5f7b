"""The scores that a cutoff rests on: of a family's members, of decoys, and of chance."""

from __future__ import annotations

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from profilehmm import builder
from profilehmm.aligner.domains.finding import find_domains, sequence_scores
from profilehmm.aligner.records import all_pairs
from profilehmm.alphabet import Alphabet
from profilehmm.api.inputs.sequences import SequenceSource
from profilehmm.api.scoring import Bits, Method, profile_bits
from profilehmm.api.searching import search
from profilehmm.builder.recipe import Recipe
from profilehmm.errors import InputError, listed
from profilehmm.hits.views import Hit
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order

_CHANCE = 1e-8  # no cutoff is easier to reach by luck: an E-value of 0.01 in a million sequences
_MOST_BUILDS = 100  # for one family; beyond that, members are left out several at a time
_BUILDS_AT_ONCE = 10  # they are scored in one call, whose set-up outweighs a member
_TYPICAL_LENGTH = 400  # a bare domain scores some bits more than it does within a protein
_SHARED_RUN = 20  # residues in a row, by which a member is told from a mere namesake


def members_of(msa: MSA) -> MSA:
    """The alignment less its empty rows."""
    filled = msa.unaligned().lengths > 0
    if filled.all():
        return msa
    logging.getLogger("profilehmm").info("%s: left out %d empty row(s)", msa.name, sum(~filled))
    return _rows(msa, filled)


def _rows(msa: MSA, kept: NDArray[np.bool_]) -> MSA:
    names = list(compress(msa.names, kept))
    return replace(msa, names=names, rows=msa.rows[kept], descriptions=(), confidence=None)


def left_out_bits(msa: MSA, recipe: Recipe, cpu: int | None) -> Bits:
    """Each member's score under a profile built without it or its copies, which would vouch."""
    members, kinds = msa.unaligned(), dict[str, int]()
    folds = np.array([kinds.setdefault(members.text(i), len(kinds)) for i in range(len(members))])
    if len(kinds) < 2:
        raise InputError(f"alignment {msa.name} needs two different members to leave one out")
    folds %= _MOST_BUILDS
    bits, flank = np.empty(len(msa)), np.full(_TYPICAL_LENGTH, msa.alphabet.stop - 1, np.uint8)

    is_nucleic, count = msa.alphabet.is_nucleic, folds.max() + 1

    def padded(rows: NDArray[np.int64]) -> Sequences:
        texts = map(members.residues, rows.tolist())
        return Sequences.from_codes(msa.alphabet, [np.append(t, flank[len(t) :]) for t in texts])

    def score(first: int) -> None:
        own = range(first, min(first + _BUILDS_AT_ONCE, count))
        others = (_rows(msa, folds != fold) for fold in own)
        profiles = [builder.from_alignment(part, recipe, searchable=is_nucleic) for part in others]
        left_out = [np.flatnonzero(folds == fold) for fold in own]
        if is_nucleic:
            for profile, rows in zip(profiles, left_out, strict=True):
                bits[rows] = as_searched(profile, padded(rows), cpu=1)
            return
        rows = np.concatenate(left_out)
        block = padded(rows)
        pairs = all_pairs(1, block.lengths)
        pairs["profile"] = folds[rows] - first
        found = find_domains(profiles, block, pairs, align=False)
        bits[rows] = sequence_scores(pairs, block.lengths, found, True).bits

    with without_notes():  # the whole alignment's build has given them
        list(in_order(score, range(0, count, _BUILDS_AT_ONCE), cpu))
    return bits


def as_searched(profile: Profile, block: Sequences, cpu: int | None) -> Bits:
    """Each sequence's score. In DNA that is its best hit's on either strand, or else 0."""
    if not profile.alphabet.is_nucleic:
        return profile_bits([profile], block, Method(cpu=cpu))[:, 0]
    hits, bits = search(profile, block, bits=0, filters=False, cpu=cpu).hits, np.zeros(len(block))
    np.maximum.at(bits, hits["sequence"], hits["bits"])
    return bits


@contextmanager
def without_notes() -> Iterator[None]:
    logger = logging.getLogger("profilehmm")
    logger.addFilter(refuse := lambda _: False)
    try:
        yield
    finally:
        logger.removeFilter(refuse)


def chance_bits(profile: Profile) -> float:
    calibration = profile.calibration
    assert calibration
    return calibration.forward_location - math.log(_CHANCE) / calibration.forward_slope


def decoy_scores(
    profiles: Sequence[Profile],
    members: Sequence[Sequences],
    decoys: SequenceSource | None,
    alphabet: Alphabet | str | None,
    cpu: int | None,
) -> list[tuple[list[str], Bits]]:
    """For each profile, the names and scores of the decoys that score above chance.

    A family's own members are no decoys, though they lie in the proteome that it was grown from.
    """
    if decoys is None:
        return [([], np.empty(0)) for _ in profiles]
    least = min(map(chance_bits, profiles))
    found = search(profiles, decoys, bits=least, alphabet=alphabet, cpu=cpu)
    if not found.sequences.names:
        raise InputError("there are no sequences among the decoys: give some, or no --decoys")
    hits: dict[str, list[Hit]] = {profile.name: [] for profile in profiles}
    for hit in found:
        hits[hit.model].append(hit)
    scores = []
    for profile, ours in zip(profiles, members, strict=True):
        strong = [hit for hit in hits[profile.name] if hit.bits >= chance_bits(profile)]
        rivals = _without_members(strong, Members(ours))
        scores.append(([hit.sequence for hit in rivals], np.array([hit.bits for hit in rivals])))
    return scores


class Members:
    """Tells the sequences that a family's members were taken from."""

    def __init__(self, members: Sequences) -> None:
        self._members, self._rows = members, defaultdict[str, list[int]](list)
        for row, name in enumerate(members.names):
            for key in {name, re.sub(r"/\d+-\d+(_\d+)?$", "", name)}:
                self._rows[key].append(row)

    def within(self, name: str, residues: Iterable[str]) -> list[int]:
        """The members that have this name, less any `/from-to`, and a run of these residues."""
        if name not in self._rows:
            return []
        texts, text_of = list(residues), self._members.text
        return [row for row in self._rows[name] if any(_share_run(text_of(row), t) for t in texts)]


def _without_members(hits: Sequence[Hit], members: Members) -> list[Hit]:
    rivals, own = list[Hit](), list[Hit]()
    for hit in hits:
        is_own = members.within(hit.sequence, (domain.residues for domain in hit.domains))
        (own if is_own else rivals).append(hit)
    if own:
        names = listed([*dict.fromkeys(hit.sequence for hit in own)])
        logging.getLogger("profilehmm").info(
            "%s: left out %d of the decoys, which are members: %s", own[0].model, len(own), names
        )
    return rivals


def _share_run(*texts: str) -> bool:
    short, long = sorted((text.replace("U", "T") for text in texts), key=len)  # RNA is like DNA
    starts = range(max(len(short) - _SHARED_RUN, 0) + 1)
    return bool(short) and any(short[start : start + _SHARED_RUN] in long for start in starts)
