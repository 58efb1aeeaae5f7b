"""Warning of families whose cutoffs include each other's members."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from profilehmm.api.inputs.models import DatabaseSource, open_store
from profilehmm.api.searching import scan
from profilehmm.errors import InputWarning
from profilehmm.profiles.formats.clans import Clans
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import nesting_pairs
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.unaligned import Sequences


def warn_of_overlaps(
    profiles: Sequence[Profile], msas: Sequence[MSA], db: DatabaseSource | None, cpu: int | None
) -> None:
    """Warn once for each pair, unless the two share a clan or are declared to nest.

    A database keeps no members, so a family that is only there is represented by its consensus.
    """
    alphabet, ours = profiles[0].alphabet, {profile.name: profile for profile in profiles}
    clans, theirs = _stored(db)
    stored = {p.name: p for p in theirs if p.alphabet.is_nucleic == alphabet.is_nucleic}
    for name in ours.keys() & stored.keys():
        old, new = stored.pop(name), ours[name]
        if not (new.clan or new.nested):
            ours[name] = replace(new, clan=old.clan, nested=old.nested)
    families = {name: clans.apply(profile) for name, profile in ours.items()} | stored
    if len(families) < 2:
        return

    members = [msa.unaligned() for msa in msas]
    rows = [block.residues(i) for block in members for i in range(len(block))]
    owners = [name for name, msa in zip(ours, msas, strict=True) for _ in msa.names]
    taken = _taken([*families.values()], Sequences.from_codes(alphabet, rows), owners, cpu)
    if stored:
        texts = [profile.consensus for profile in stored.values()]
        taken += _taken([*ours.values()], Sequences.from_texts(alphabet, texts), [*stored], cpu)

    sizes, pairs = Counter(owners), dict[frozenset[str], list[str]]()
    nesting = _nesting([*families.values()])
    for (taker, owner), count in taken.items():
        one_clan = families[taker].clan == families[owner].clan != ""
        if not (taker == owner or one_clan or (taker, owner) in nesting):
            what = f"{count:,} of the {sizes[owner]:,} members" if sizes[owner] else "the consensus"
            claims = pairs.setdefault(frozenset((taker, owner)), [])
            claims.append(f"{taker} takes {what} of {owner}")
    for claims in pairs.values():
        advice = "merge them, put them in one clan, or give each the other's members as decoys"
        warnings.warn(f"{', and '.join(claims)}: {advice}", InputWarning, stacklevel=3)


def _stored(db: DatabaseSource | None) -> tuple[Clans, list[Profile]]:
    if db is None:
        return Clans(), []
    with open_store(db) as store, store.snapshot():
        return store.clans(), [model for model in store.models() if isinstance(model, Profile)]


def _taken(
    profiles: Sequence[Profile], members: Sequences, owners: Sequence[str], cpu: int | None
) -> Counter[tuple[str, str]]:
    """Count the included members by (the family that includes them, their own family)."""
    hits = scan(profiles, members, resolve="none", cpu=cpu)
    members_taken = dict.fromkeys((hit.model, hit.sequence_number) for hit in hits)
    return Counter((family, owners[number - 1]) for family, number in members_taken)


def _nesting(profiles: Sequence[Profile]) -> set[tuple[str, str]]:
    names = [profile.name for profile in profiles]
    pairs = nesting_pairs(names, [p.accession for p in profiles], [p.nested for p in profiles])
    return {(names[one], names[other]) for one, other in pairs}
