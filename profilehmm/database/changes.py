"""Adding and removing rows, within a write transaction that the caller holds."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Container, Iterable, Iterator
from itertools import groupby, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from profilehmm.database import blobs
from profilehmm.database.collection import PROFILE, summary_of
from profilehmm.database.file import damage_caught
from profilehmm.errors import InputError
from profilehmm.io.text import numbered_repeats
from profilehmm.profiles.formats.clans import Clans, Membership
from profilehmm.profiles.formats.side_tables import SideTable
from profilehmm.profiles.profile import Profile

if TYPE_CHECKING:
    from profilehmm.database.model_json import Stored

    Model = Profile | Stored

_BATCH = 64
_SearchData = tuple[bytes, bytes, int]  # summary, filter scores and checksum


class Added(NamedTuple):
    """What one `Database.add` did.

    Attributes:
        models: How many models were added, including replacements.
        replaced: How many of them replaced a model of the same name.
        memberships: How many families the clan files listed.
    """

    models: int
    replaced: int
    memberships: int


class Staged(NamedTuple):
    """What an add has read, besides the rows of its models."""

    names: list[str]
    memberships: list[Membership]
    tables: list[SideTable]
    former_names: dict[str, str]  # of the profiles that were numbered


class _Row(NamedTuple):
    """One model's columns in `models`, `parameters` and `filters`."""

    name: str
    kind: str
    alphabet: str
    length: int
    accession: str
    clan: str
    description: str
    nested: str
    summary: bytes
    checksum: int
    json: str
    arrays: bytes
    crc32: int
    scores: bytes | None


_ROWS = f"""SELECT {", ".join(_Row._fields)}
    FROM models JOIN parameters USING (id) LEFT JOIN filters USING (id) ORDER BY id"""


def stage(
    new: sqlite3.Connection,
    path: Path,
    items: Iterable[Model | Clans | SideTable],
    stored: Container[str],
    number_repeats: bool,
) -> Staged:
    """Put the models in an empty database."""
    staged, seen = Staged([], [], [], {}), set[str]()

    def models() -> Iterator[Model]:
        for item in items:
            if isinstance(item, Clans):
                staged.memberships.extend(item)
            elif isinstance(item, SideTable):
                staged.tables.append(item)
            else:
                yield item

    for model, search_data in _with_search_data(models()):
        may_repeat = number_repeats and isinstance(model, Profile)
        check_name(model.name, path, () if may_repeat else seen, stored)
        row = _row(model, *search_data)
        # A repeat's number has to wait, since a later model may have that very name.
        name = f" repeat {len(staged.names)}" if model.name in seen else model.name
        seen.add(model.name)
        staged.names.append(model.name)
        try:
            _insert(new, row._replace(name=name))
        except UnicodeEncodeError:  # from a file's name, say
            raise InputError(
                f"{model.name!a} has a name or description that is not UTF-8"
            ) from None
    for index, name in enumerate(numbered_repeats(staged.names)):
        if name != staged.names[index]:
            staged.former_names[name] = staged.names[index]
            new.execute("UPDATE models SET name = ? WHERE name = ?", (name, f" repeat {index}"))
    return staged


def merge(
    connection: sqlite3.Connection, new: sqlite3.Connection, path: Path, replace: bool
) -> int:
    """Copy the staged models in. Return how many replaced a stored model."""
    replaced = 0
    for row in map(_Row._make, new.execute(_ROWS)):
        query = "SELECT clan, nested FROM models WHERE name = ?"
        if former := connection.execute(query, (row.name,)).fetchone():
            check_name(row.name, path, (), () if replace else [row.name])
            # HMMER's files hold no clans, so a replacement without one keeps the old clan.
            if row.kind == PROFILE and (row.clan, row.nested) == ("", "[]"):
                row = row._replace(clan=former[0], nested=former[1])
            replaced += delete(connection, row.name)
        _insert(connection, row)
    return replaced


def check_name(name: str, path: Path, earlier: Container[str], stored: Container[str]) -> None:
    """Refuse a name that is blank, came earlier in this add, or is stored and must stay."""
    if not name.strip():
        raise InputError(f"a model needs a name to be kept in {path}")
    if name in earlier:
        raise InputError(f"two of the models to add are named {name!r}: rename or drop one")
    if name in stored:
        raise InputError(f"{path} already holds {name!r}: replace it with --replace")


def _with_search_data(models: Iterator[Model]) -> Iterator[tuple[Model, _SearchData]]:
    """Profiles are packed in batches, which spreads the cost of the many small array calls."""
    for alphabet, run in groupby(models, lambda m: m.alphabet if isinstance(m, Profile) else None):
        while batch := list(islice(run, _BATCH)):
            profiles = [model for model in batch if isinstance(model, Profile)]
            packed = blobs.pack_search_data(profiles) if alphabet else repeat((b"", b"", 0))
            yield from zip(batch, packed, strict=False)


def delete(connection: sqlite3.Connection, name: str) -> bool:
    """Delete a model, and return whether it was there."""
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


def _row(model: Model, summary: bytes, scores: bytes, checksum: int) -> _Row:
    if isinstance(model, Profile):
        text, arrays = blobs.pack_profile(model)
        nested = model.nested
    else:
        from profilehmm.database.model_json import to_json

        text, arrays = to_json(model), b""
        nested = ()
    entry, crc32 = summary_of(model), blobs.crc32(summary, text, arrays)
    return _Row(*entry, json.dumps(nested), summary, checksum, text, arrays, crc32, scores)


def _insert(connection: sqlite3.Connection, row: _Row) -> None:
    *entry, text, arrays, crc32, scores = row
    key = connection.execute(
        "INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entry
    ).lastrowid
    connection.execute("INSERT INTO parameters VALUES (?, ?, ?, ?)", (key, text, arrays, crc32))
    if scores:
        connection.execute("INSERT INTO filters VALUES (?, ?)", (key, scores))


def assign_clans(connection: sqlite3.Connection, memberships: list[Membership]) -> None:
    """Store the memberships and apply all stored ones, so that they reach later profiles too."""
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
