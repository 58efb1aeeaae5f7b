"""Rows to models and libraries, within a read transaction that the caller holds."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from profilehmm.alphabet import ALPHABETS, Alphabet
from profilehmm.database import blobs
from profilehmm.database.blobs import StoredProfile
from profilehmm.database.collection import PROFILE
from profilehmm.database.file import DamageError
from profilehmm.profiles.library import Library

if TYPE_CHECKING:
    from profilehmm.database.changes import Model

MODEL_ROW = """SELECT name, kind, alphabet, length, accession, clan, description, nested,
    summary, json, arrays, crc32
    FROM models LEFT JOIN parameters USING (id) WHERE id = ? AND name = ?"""


def check_rows(connection: sqlite3.Connection) -> None:
    """Check every row's types and sizes, since queries by kind would skip a damaged row."""
    texts = ("name", "kind", "alphabet", "accession", "clan", "description", "nested")
    typed = " AND ".join(f"typeof({column}) = 'text'" for column in texts)
    sizes = " ".join(f"WHEN '{a.name}' THEN {blobs.summary_bytes(a)}" for a in ALPHABETS.values())
    rows, sound = connection.execute(
        f"""SELECT count(*), total({typed} AND typeof(length) = 'integer' AND length(summary) = CASE
            WHEN kind = '{PROFILE}' THEN CASE alphabet {sizes} END
            WHEN kind IN ('hmm', 'chain', 'genes') THEN 0 END)
        FROM models NOT INDEXED"""
    ).fetchone()
    if sound != rows:
        raise DamageError("a model's kind, alphabet or description is unsound")
    if connection.execute("SELECT count(*) FROM models").fetchone() != (rows,):  # by the index
        raise DamageError("its models and its index of names differ in number")


def model_of(row: tuple[Any, ...]) -> Model:
    """The model in a `MODEL_ROW`."""
    name, kind, alphabet, length, accession, clan, description, nested = row[:8]
    summary, text, arrays, crc32 = row[8:]
    check_sum(name, summary, text, arrays, crc32)
    if kind != PROFILE:
        from profilehmm.database.model_json import from_json

        return from_json(text, name)
    family = {"name": name, "accession": accession, "description": description}
    family |= {"clan": clan, "nested": _nested(nested)}
    return blobs.unpack_profile(summary, text, arrays, ALPHABETS[alphabet], length, **family)


def stored_profiles(
    connection: sqlite3.Connection, alphabet: Alphabet, wanted: Iterable[tuple[int, str]]
) -> list[StoredProfile]:
    """The profiles with these ids and names. One that has gone is left out."""
    query = """SELECT length, summary, json, arrays, crc32
        FROM models LEFT JOIN parameters USING (id) WHERE id = ? AND name = ?"""
    profiles = []
    for key, name in wanted:
        for nodes, summary, text, arrays, crc32 in connection.execute(query, (key, name)):
            check_sum(name, summary, text, arrays, crc32)
            profiles.append(StoredProfile(text, arrays, alphabet, nodes))
    blobs.check_tables(profiles)
    return profiles


def read_library(
    connection: sqlite3.Connection,
    alphabet: Alphabet,
    fetch: Callable[[int, str], Any],
    load: Callable[[list[tuple[int, str]]], list[StoredProfile]],
) -> Library:
    """The profiles of one alphabet. `fetch` and `load` read them later, by id and name."""
    chosen, values = "WHERE kind = ? AND alphabet = ? ORDER BY id", (PROFILE, alphabet.name)
    rows = connection.execute(
        f"""SELECT id, name, accession, description, clan, nested, length, summary, checksum
        FROM models {chosen}""",
        values,
    ).fetchall()
    keys, names, accessions, descriptions, clans, nested, lengths, summaries, checksums = (
        list(zip(*rows, strict=True)) or [()] * 9
    )
    query = f"SELECT scores FROM models CROSS JOIN filters USING (id) {chosen}"
    with contextlib.closing(connection.execute(query, values)) as cursor:
        filters = (scores for (scores,) in cursor)
        arrays = blobs.unpack_search_data(alphabet, lengths, summaries, filters, checksums)
    return Library(
        alphabet=alphabet,
        names=names,
        accessions=accessions,
        descriptions=descriptions,
        clans=clans,
        nested=list(map(_nested, nested)),
        fetch=lambda index: fetch(keys[index], names[index]),
        load=lambda indices: load([(keys[index], names[index]) for index in indices]),
        **arrays,
    )


def check_sum(name: str, summary: bytes, text: str, arrays: bytes, crc32: int) -> None:
    if blobs.crc32(summary, text, arrays) != crc32:
        raise DamageError(f"{name} fails its checksum")


def _nested(text: str) -> tuple[str, ...]:
    return () if text == "[]" else tuple(json.loads(text))
