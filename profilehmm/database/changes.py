"""Adding and removing rows, within a write transaction that the caller holds."""

from __future__ import annotations

import json
import sqlite3
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from profilehmm.database import blobs
from profilehmm.database.file import damage_caught
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.clans import Clans, Membership
from profilehmm.model.profile import Profile

if TYPE_CHECKING:
    from profilehmm.model.chain import MarkovChain
    from profilehmm.model.hmm import HMM

    Model = Profile | HMM | MarkovChain

PROFILE = "profile"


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
    for item in items:
        if isinstance(item, Clans):
            memberships.extend(item)
            continue
        if not item.name.strip():
            raise InputError(f"a model needs a name to be kept in {path}")
        if not replace and item.name in names:
            raise InputError(
                f"two of the models to add are named {item.name!r}: rename one, or keep the "
                "later with --replace; nothing was added"
            )
        existed = delete(connection, item.name)
        if existed and not replace:
            raise InputError(
                f"{path} already holds {item.name!r}: replace it with --replace; nothing was added"
            )
        if item.name in names:
            message = f"two of the models to add are named {item.name!r}: the later is kept"
            warnings.warn(message, InputWarning, stacklevel=2)
        else:
            replaced += existed
        names.add(item.name)
        _insert(connection, item)
    _assign_clans(connection, memberships)
    return Added(len(names), replaced, len(memberships))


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
        return Clans(Membership(*row[:3], row[3] and tuple(json.loads(row[3]))) for row in rows)


def _insert(connection: sqlite3.Connection, model: Model) -> None:
    row: dict[str, object] = {
        "name": model.name,
        "length": len(model),
        "description": model.description,
    }
    if isinstance(model, Profile):
        text, arrays = blobs.pack_profile(model)
        summary, scores, checksum = blobs.pack_search_data(model)
        row |= {"kind": PROFILE, "alphabet": model.alphabet.name, "accession": model.accession}
        row |= {"clan": model.clan, "nested": json.dumps(model.nested)}
        row |= {"summary": summary, "checksum": checksum}
    else:
        from profilehmm.io.model_json import to_json

        text, arrays, scores = to_json(model), b"", b""
        row |= {"kind": model.kind, "alphabet": model.alphabet.name, "accession": ""}
        row |= {"clan": "", "nested": "[]"}
    key = connection.execute(
        f"INSERT INTO models ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
    ).lastrowid
    connection.execute(
        "INSERT INTO parameters VALUES (?, ?, ?, ?)", (key, text, arrays, blobs.crc32(text, arrays))
    )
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
