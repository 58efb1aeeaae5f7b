"""Families that take each other's members."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from profilehmm.api.models import DatabaseSource, open_store
from profilehmm.api.searching import scan
from profilehmm.errors import InputWarning
from profilehmm.model.msa import MSA
from profilehmm.model.profile import Profile
from profilehmm.model.sequences import Sequences


def warn_of_overlaps(
    profiles: Sequence[Profile], msas: Sequence[MSA], db: DatabaseSource | None, cpu: int | None
) -> None:
    """Once for each pair, unless a clan or nesting already says that the two are expected to meet.

    A database keeps no members, so a family that is only there is represented by its consensus.
    """
    alphabet, ours = profiles[0].alphabet, {profile.name: profile for profile in profiles}
    stored = {p.name: p for p in _stored(db) if p.alphabet.is_nucleic == alphabet.is_nucleic}
    for name in ours.keys() & stored.keys():
        old, new = stored.pop(name), ours[name]
        if not (new.clan or new.nested):
            ours[name] = replace(new, clan=old.clan, nested=old.nested)
    families = ours | stored
    if len(families) < 2:
        return

    members = [msa.unaligned() for msa in msas]
    rows = [block.residues(i) for block in members for i in range(len(block))]
    owners = [msa.name for msa in msas for _ in msa.names]
    taken = _taken([*families.values()], Sequences.from_codes(alphabet, rows, owners), cpu)
    if stored:
        texts = [profile.consensus for profile in stored.values()]
        taken += _taken([*ours.values()], Sequences.from_texts(alphabet, texts, [*stored]), cpu)

    sizes, pairs = Counter(owners), dict[frozenset[str], list[str]]()
    for (taker, owner), count in taken.items():
        if taker != owner and not _are_kin(families[taker], families[owner]):
            what = f"{count:,} of the {sizes[owner]:,} members" if sizes[owner] else "the consensus"
            claims = pairs.setdefault(frozenset((taker, owner)), [])
            claims.append(f"{taker} takes {what} of {owner}")
    for claims in pairs.values():
        advice = "merge them, put them in one clan, or give each the other's members as decoys"
        warnings.warn(f"{', and '.join(claims)}: {advice}", InputWarning, stacklevel=3)


def _stored(db: DatabaseSource | None) -> list[Profile]:
    if db is None:
        return []
    with open_store(db) as store, store.snapshot():
        return [model for model in store.models() if isinstance(model, Profile)]


def _taken(
    profiles: Sequence[Profile], members: Sequences, cpu: int | None
) -> Counter[tuple[str, str]]:
    """By the family that includes them and their own, after which the members are named."""
    hits = scan(profiles, members, resolve="none", cpu=cpu)
    members_taken = {(hit.model, hit.sequence, hit.sequence_number) for hit in hits}
    return Counter((family, owner) for family, owner, _ in members_taken)


def _are_kin(one: Profile, other: Profile) -> bool:
    return bool(one.clan and one.clan == other.clan) or _nests(one, other) or _nests(other, one)


def _nests(inner: Profile, outer: Profile) -> bool:
    return not {inner.name, inner.accession.split(".")[0]}.isdisjoint(outer.nested)
