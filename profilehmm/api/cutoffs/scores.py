"""The scores that a cutoff rests on: of a family's members, of decoys, and of chance."""

from __future__ import annotations

import logging
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import compress

import numpy as np

from profilehmm import builder
from profilehmm.aligner.domains.finding import find_domains, sequence_scores
from profilehmm.aligner.records import all_pairs
from profilehmm.alphabet import Alphabet
from profilehmm.api.inputs.model_files import with_pipe_copied
from profilehmm.api.inputs.sequences import SequenceSource, sequence_blocks
from profilehmm.api.scoring import Method, profile_bits
from profilehmm.api.searching import search
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.builder.recipe import Recipe
from profilehmm.errors import InputError, InputWarning, listed
from profilehmm.genetic_code import reverse_complement
from profilehmm.hits.views import Hit
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import unversioned
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order

_CHANCE = 1e-8  # the largest P-value of a cutoff: an E-value of 0.01 in a million sequences
_MOST_BUILDS = 100  # for one family; beyond that, members are left out several at a time
_BUILDS_AT_ONCE = 10  # scored in one call, whose set-up costs more than scoring one member
_TYPICAL_LENGTH = 400  # a bare domain scores some bits more than it does within a protein
_SHARED_RUN = 20  # consecutive residues that tell a member from another sequence of its name


def members_of(msa: MSA) -> MSA:
    """The alignment less its empty rows."""
    filled = msa.unaligned().lengths > 0
    if filled.all():
        return msa
    logging.getLogger("profilehmm").info("%s: left out %d empty row(s)", msa.name, sum(~filled))
    return _rows(msa, filled)


def _rows(msa: MSA, kept: Mask) -> MSA:
    names = list(compress(msa.names, kept))
    return replace(msa, names=names, rows=msa.rows[kept], descriptions=(), confidence=None)


def left_out_bits(msa: MSA, recipe: Recipe, cpu: int | None) -> Floats:
    """Leave-one-out scores: each member's, under a profile built without it or its copies."""
    members, kinds = msa.unaligned(), dict[str, int]()
    folds = np.array([kinds.setdefault(members.text(i), len(kinds)) for i in range(len(members))])
    if len(kinds) < 2:
        raise InputError(f"alignment {msa.name} needs two different members to leave one out")
    folds %= _MOST_BUILDS
    bits, flank = np.empty(len(msa)), np.full(_TYPICAL_LENGTH, msa.alphabet.stop - 1, np.uint8)

    is_nucleic, count = msa.alphabet.is_nucleic, folds.max() + 1

    def padded(rows: Indices) -> Sequences:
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

    with without_notes():  # building the whole alignment has logged the same notes
        list(in_order(score, range(0, count, _BUILDS_AT_ONCE), cpu))
    return bits


def as_searched(profile: Profile, block: Sequences, cpu: int | None) -> Floats:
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
    """The score that a random sequence reaches with probability `_CHANCE`."""
    calibration = profile.calibration
    assert calibration
    return calibration.forward_location - math.log(_CHANCE) / calibration.forward_slope


def decoy_scores(
    profiles: Sequence[Profile],
    members: Sequence[Sequences],
    decoys: SequenceSource | None,
    alphabet: Alphabet | str | None,
    cpu: int | None,
) -> list[tuple[list[str], Floats]]:
    """For each profile, the names and scores of the decoys that score above chance.

    A family's own members are left out, so the decoys may be the proteome that it was grown from.
    """
    if decoys is None:
        return [([], np.empty(0)) for _ in profiles]
    least = min(map(chance_bits, profiles))
    with ExitStack() as cleanup:
        decoys = with_pipe_copied(decoys, cleanup)
        found = search(profiles, decoys, bits=least, alphabet=alphabet, cpu=cpu)
        if not found.sequences.names:
            raise InputError("there are no sequences among the decoys: give some, or no --decoys")
        chance = {profile.name: chance_bits(profile) for profile in profiles}
        strong = [hit for hit in found if hit.bits >= chance[hit.model]]
        families = {p.name: Members(ours) for p, ours in zip(profiles, members, strict=True)}
        with without_notes(), warnings.catch_warnings(action="ignore", category=InputWarning):
            own = _hits_on_members(strong, families, sequence_blocks(decoys, found.alphabet))
    rivals: dict[str, list[Hit]] = {name: [] for name in families}
    left_out = defaultdict[str, list[str]](list)
    for hit in strong:
        if hit in own:
            left_out[hit.model].append(hit.sequence)
        else:
            rivals[hit.model].append(hit)
    for family, names in left_out.items():
        note = "%s: left out %d of the decoys, which are members: %s"
        logging.getLogger("profilehmm").info(
            note, family, len(names), listed([*dict.fromkeys(names)])
        )
    return [
        ([hit.sequence for hit in hits], np.array([hit.bits for hit in hits]))
        for hits in rivals.values()
    ]


class Members:
    """Recognises the sequences that a family's members were taken from."""

    def __init__(self, members: Sequences) -> None:
        self._texts = [_as_dna(members.text(row)) for row in range(len(members))]
        self.longest = max(map(len, self._texts), default=0)
        self._prefix = min(map(len, self._texts), default=0)
        self._by_name, self._by_prefix = (defaultdict[str, list[int]](list) for _ in range(2))
        for row, (name, text) in enumerate(zip(members.names, self._texts, strict=True)):
            self._by_prefix[text[: self._prefix]].append(row)
            for alias in _aliases(name):
                self._by_name[alias].append(row)

    def within(self, name: str, residues: Iterable[str], context: str = "") -> list[int]:
        """The rows of the members that share a run with any of the `residues`.

        A member must also have this name, or lie whole in the `context` around the residues.
        """
        rows = {row for alias in _aliases(name) for row in self._by_name.get(alias, ())}
        context = _as_dna(context)
        for start in range(len(context)):
            candidates = self._by_prefix.get(context[start : start + self._prefix], ())
            rows.update(row for row in candidates if context.startswith(self._texts[row], start))
        texts = list(map(_as_dna, residues)) if rows else []
        return [row for row in sorted(rows) if any(_share_run(self._texts[row], t) for t in texts)]


def _aliases(name: str) -> set[str]:
    """The names under which a sequence, or an alignment's row cut from it, may appear.

    >>> sorted(_aliases("sp|P00525.3|SRC_AVISR/148-230"))
    ['P00525', 'SRC_AVISR', 'sp|P00525.3|SRC_AVISR']
    """
    whole = re.sub(r"/\d+-\d+(_\d+)?$", "", name)
    uniprot = whole.split("|")[1:] if whole.count("|") == 2 else []
    return {unversioned(alias) for alias in (whole, *uniprot) if alias}


def _hits_on_members(
    hits: Sequence[Hit], families: Mapping[str, Members], decoys: Iterable[Sequences]
) -> set[Hit]:
    """The decoys are read again, since a hit's alignment may leave out a member's ends."""
    waiting, own, first = sorted(hits, key=lambda hit: -hit.sequence_number), set[Hit](), 1
    for block in decoys if waiting else ():
        while waiting and waiting[-1].sequence_number < first + len(block):
            hit = waiting.pop()
            members, codes = families[hit.model], block.residues(hit.sequence_number - first)
            if hit.ali_from and hit.ali_to:  # in DNA a hit is one place, on one strand
                codes = codes[max(hit.ali_from - members.longest, 0) : hit.ali_to + members.longest]
            if hit.strand == "-":
                codes = reverse_complement(codes)
            aligned = (domain.residues for domain in hit.domains)
            if members.within(hit.sequence, aligned, block.alphabet.decode(codes)):
                own.add(hit)
        first += len(block)
    return own


def _as_dna(text: str) -> str:
    return text.replace("U", "T")


def _share_run(*texts: str) -> bool:
    short, long = sorted(texts, key=len)
    starts = range(max(len(short) - _SHARED_RUN, 0) + 1)
    return bool(short) and any(short[start : start + _SHARED_RUN] in long for start in starts)
