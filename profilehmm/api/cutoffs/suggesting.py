"""Gathering cutoffs for families of one's own, from their members and from decoys."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from profilehmm.alphabet import Alphabet
from profilehmm.api.building import AlignmentSources, alignments_in, build_all, each_source
from profilehmm.api.cutoffs.overlaps import warn_of_overlaps
from profilehmm.api.cutoffs.scores import chance_bits, decoy_scores, left_out_bits, members_of
from profilehmm.api.inputs.models import DatabaseSource
from profilehmm.api.inputs.sequences import SequenceSource
from profilehmm.api.inputs.sources import refuse_shared_stdin
from profilehmm.arrays import Floats
from profilehmm.builder.recipe import Recipe, RecipeName, recipe_named
from profilehmm.display import Tabular
from profilehmm.errors import InputError, InputWarning, listed
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import is_from_rfam
from profilehmm.sequences.family import Cutoff, CutoffKind

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion(Tabular):
    """A family's suggested cutoffs, and the scores in bits that they rest on.

    Attributes:
        profile: The profile, with its new GA, TC and NC cutoffs.
        members: The names of the alignment's rows.
        members_bits: Each member's score under a profile built without it.
        decoys: The names of the decoys that score above chance.
        decoys_bits: Their scores.
    """

    profile: Profile
    members: Sequence[str]
    members_bits: Floats
    decoys: Sequence[str]
    decoys_bits: Floats

    @property
    def cutoff(self) -> float:
        """The gathering cutoff (GA), in bits."""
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
            "model": self.profile.name,
            "gathering": self.cutoff,
            "trusted": self.profile.cutoffs["TC"].sequence,
            "noise": self.profile.cutoffs["NC"].sequence,
            "members": len(self.members),
            "members_missed": len(self.missed),
            "decoys_taken": len(self.taken),
        }

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each member and decoy: `sequence`, `role`, `bits` and whether `included`."""
        import pandas as pd

        bits = np.append(self.members_bits, self.decoys_bits)
        roles = ["member"] * len(self.members) + ["decoy"] * len(self.decoys)
        texts = pd.DataFrame({"sequence": [*self.members, *self.decoys], "role": roles})
        return texts.astype("string").assign(bits=bits, included=bits >= self.cutoff)

    def __repr__(self) -> str:
        kept = f"{len(self.members) - len(self.missed):,} of {len(self.members):,} members"
        return f"<Suggestion for {self.profile.name}: {self.cutoff:g} bits, {kept}>"


def suggest_cutoffs(
    alignments: AlignmentSources,
    decoys: SequenceSource | None = None,
    *,
    name: str | None = None,
    db: DatabaseSource | None = None,
    recipe: RecipeName | Recipe = "robust",
    alphabet: Alphabet | str | None = None,
    informat: str | None = None,
    cpu: int | None = None,
) -> list[Suggestion]:
    """Build each alignment, and find the score that best separates its members from decoys.

    Each member is scored by a profile built without it. There are warnings for members missed, for
    decoys taken, and for families that take each other's members.

    Args:
        alignments: One alignment or several, as for `build_all`.
        decoys: Sequences to keep out. Members among them are ignored. Without decoys, the cutoff
            keeps out only chance hits.
        name: The profile's name, if there is only one alignment.
        db: A database whose families are also checked for overlaps.
        recipe: How to build the profiles, as for `build`.
        alphabet: "protein", "dna" or "rna"; by default it is detected.
        informat: The alignments' format; by default it is detected.
        cpu: The number of threads; by default one for each core.

    Returns:
        A suggestion for each alignment. To store the cutoffs, `save` their profiles.

    Examples:
        >>> [found] = suggest_cutoffs("alignments/sh2.sto")
        >>> 20 < found.cutoff < found.members_bits.min()
        np.True_
    """
    sources = list(each_source(alignments))
    refuse_shared_stdin(*sources, decoys)
    msas = [members_of(msa) for msa in alignments_in(sources, alphabet, informat)]
    if len({msa.alphabet.is_nucleic for msa in msas}) != 1:
        raise InputError("give one or more alignments, either all of protein or all of DNA or RNA")
    profiles = list(build_all(msas, name=name, recipe=recipe, cpu=cpu))
    rivals = decoy_scores(profiles, [msa.unaligned() for msa in msas], decoys, alphabet, cpu)
    suggestions = [
        _suggest(profile, msa.names, left_out_bits(msa, recipe_named(recipe), cpu), *theirs)
        for profile, msa, theirs in zip(profiles, msas, rivals, strict=True)
    ]
    for found in suggestions:
        for names, fault in ((found.missed, "misses members"), (found.taken, "takes decoys")):
            if names:
                message = f"{found.profile.name} at {found.cutoff:g} bits {fault} ({len(names):,})"
                warnings.warn(f"{message}: {listed(names)}", InputWarning, stacklevel=2)
    warn_of_overlaps([found.profile for found in suggestions], msas, db, cpu)
    return suggestions


def _suggest(
    profile: Profile, members: Sequence[str], ours: Floats, decoys: Sequence[str], theirs: Floats
) -> Suggestion:
    chance = chance_bits(profile)
    levels = _cutoffs_from_scores(ours, theirs, chance)
    if not levels:
        raise InputError(
            f"no member of {profile.name}, when left out, scores above chance ({chance:.1f} bits): "
            "add members, or search by E-value"
        )
    cutoffs = {kind: Cutoff(bits, bits) for kind, bits in levels.items()}
    accession = profile.accession + ".1" * is_from_rfam(profile.accession)
    return Suggestion(
        replace(profile, cutoffs=cutoffs, accession=accession), members, ours, decoys, theirs
    )


def _cutoffs_from_scores(members: Floats, decoys: Floats, chance: float) -> dict[CutoffKind, float]:
    """TC, NC and GA: the top, bottom and middle of the gap that makes the fewest errors.

    Of two gaps that tie, the higher is taken. Scores are rounded down to hundredths of a bit, as in
    HMMER's files, so that storing a cutoff does not change what it includes.

    >>> _cutoffs_from_scores(np.array([43.691, 60]), np.array([43.683]), 20)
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
