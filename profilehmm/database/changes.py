"""Adding and removing rows, within a write transaction that the caller holds."""

from __future__ import annotations

import dataclasses
import json
import sqlite3
from collections.abc import Container, Iterable, Iterator
from itertools import groupby, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from profilehmm.database import blobs
from profilehmm.database.file import damage_caught
from profilehmm.errors import InputError
from profilehmm.io.clans import Clans, Membership
from profilehmm.model.profile import Profile

if TYPE_CHECKING:
    from profilehmm.io.model_json import Stored

    Model = Profile | Stored

PROFILE = "profile"
_BATCH = 64
_SearchData = tuple[bytes, bytes, int]  # summary, filter scores and checksum


class Added(NamedTuple):
    """What one add did."""

    models: int  # with those that replaced others
    replaced: int
    memberships: int  # families that the clan files listed


def add(
    connection: sqlite3.Connection, path: Path, items: Iterable[Model | Clans], replace: bool
) -> Added:
    names: set[str] = set()
    memberships: list[Membership] = []
    replaced = 0

    def models() -> Iterator[Model]:
        for item in items:
            if isinstance(item, Clans):
                memberships.extend(item)
            else:
                yield item

    for model, search_data in _with_search_data(models()):
        name = model.name
        check_name(name, path, names, ())
        names.add(name)
        try:
            replaced += _put(connection, path, model, search_data, replace)
        except UnicodeEncodeError:  # from a file's name, say
            raise InputError(f"{name!a} has a name or description that is not UTF-8") from None
    _assign_clans(connection, memberships)
    return Added(len(names), replaced, len(memberships))


def check_name(name: str, path: Path, earlier: Container[str], stored: Container[str]) -> None:
    """Refuse a name that is blank, came earlier in this add, or is stored and must stay."""
    if not name.strip():
        raise InputError(f"a model needs a name to be kept in {path}")
    if name in earlier:
        raise InputError(f"two of the models to add are named {name!r}: rename or drop one")
    if name in stored:
        raise InputError(f"{path} already holds {name!r}: replace it with --replace")


def _put(
    connection: sqlite3.Connection,
    path: Path,
    model: Model,
    search_data: _SearchData,
    replace: bool,
) -> bool:
    """Whether the model took another's place."""
    if replace and isinstance(model, Profile) and not (model.clan or model.nested):
        model = _with_former_clan(connection, model)
    existed = delete(connection, model.name)
    if existed and not replace:
        raise InputError(f"{path} already holds {model.name!r}: replace it with --replace")
    _insert(connection, model, *search_data)
    return existed


def _with_search_data(models: Iterator[Model]) -> Iterator[tuple[Model, _SearchData]]:
    """Profiles are packed in batches, which spreads the cost of the many small array calls."""
    for alphabet, run in groupby(models, lambda m: m.alphabet if isinstance(m, Profile) else None):
        while batch := list(islice(run, _BATCH)):
            profiles = [model for model in batch if isinstance(model, Profile)]
            packed = blobs.pack_search_data(profiles) if alphabet else repeat((b"", b"", 0))
            yield from zip(batch, packed, strict=False)


def _with_former_clan(connection: sqlite3.Connection, profile: Profile) -> Profile:
    """HMMER's files cannot say that a family has left the clan that its seed gave it."""
    query = "SELECT clan, nested FROM models WHERE name = ? AND (clan != '' OR nested != '[]')"
    if not (row := connection.execute(query, (profile.name,)).fetchone()):
        return profile
    with damage_caught():
        return dataclasses.replace(profile, clan=row[0], nested=tuple(json.loads(row[1])))


def delete(connection: sqlite3.Connection, name: str) -> bool:
    """Whether there was such a model."""
    row = connection.execute("SELECT id FROM models WHERE name = ?", (name,)).fetchone()
    if row:
        for table in ("models", "filters", "parameters"):
            connection.execute(f"DELETE FROM {table} WHERE id = ?", row)
    return bool(row)


def stored_clans(connection: sqlite3.Connection) -> Clans:
    rows = connection.execute("SELECT accession, name, clan, nested FROM clans ORDER BY rowid")
    with damage_caught():
        return Clans(
            Membership._make([*row, nested and tuple(json.loads(nested))]) for *row, nested in rows
        )


def _insert(
    connection: sqlite3.Connection, model: Model, summary: bytes, scores: bytes, checksum: int
) -> None:
    if isinstance(model, Profile):
        text, arrays = blobs.pack_profile(model)
        kind, accession, clan, nested = PROFILE, model.accession, model.clan, model.nested
    else:
        from profilehmm.io.model_json import to_json

        text, arrays = to_json(model), b""
        kind, accession, clan, nested = model.kind, "", "", ()
    entry = (model.name, kind, model.alphabet.name, len(model), accession, clan, model.description)
    key = connection.execute(
        "INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*entry, json.dumps(nested), summary, checksum),
    ).lastrowid
    crc32 = blobs.crc32(summary, text, arrays)
    connection.execute("INSERT INTO parameters VALUES (?, ?, ?, ?)", (key, text, arrays, crc32))
    if scores:
        connection.execute("INSERT INTO filters VALUES (?, ?)", (key, scores))


def _assign_clans(connection: sqlite3.Connection, memberships: list[Membership]) -> None:
    """Clan files are kept whole, so that they hold for profiles that are added later too."""
    clans = stored_clans(connection)
    if memberships:
        clans = Clans([*clans, *memberships])
        connection.execute("DELETE FROM clans")
        connection.executemany(
            "INSERT INTO clans VALUES (?, ?, ?, ?)",
            ((m.accession, m.name, m.clan, _json_or_null(m.nested)) for m in clans),
        )
    if not clans:
        return
    rows = connection.execute("SELECT id, accession, name FROM models WHERE kind = ?", (PROFILE,))
    with damage_caught():
        found = {key: clans.find(accession, name) for key, accession, name in rows}
    connection.executemany(
        "UPDATE models SET clan = ?, nested = coalesce(?, nested) WHERE id = ?",
        ((m.clan, _json_or_null(m.nested), key) for key, m in found.items() if m),
    )


def _json_or_null(names: tuple[str, ...] | None) -> str | None:
    return None if names is None else json.dumps(names)
