"""An open database."""

from __future__ import annotations

import contextlib
import difflib
import itertools
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from profilehmm.alphabet import ALPHABETS, Alphabet
from profilehmm.database import blobs, changes, file
from profilehmm.database.changes import PROFILE, Added
from profilehmm.errors import InputError
from profilehmm.io.clans import Clans
from profilehmm.io.streams import PathLike
from profilehmm.model.library import Library
from profilehmm.model.profile import Profile

if TYPE_CHECKING:
    from profilehmm.database.changes import Model


class Entry(NamedTuple):
    """What is known of a model without loading it."""

    name: str
    kind: str  # profile, hmm, chain or genes
    alphabet: str
    length: int  # a profile's nodes, or a general model's states
    accession: str
    clan: str
    description: str


_SHARED_CACHE_KIB = 65_536
_ENTRIES = f"SELECT {', '.join(Entry._fields)} FROM models"


class Store:
    """Models in one SQLite file, in the order in which they were added. Threads may share it.

    With `create`, a file that does not exist reads as empty, and appears with the first add.
    """

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.path = Path(path)
        self.location = self.path.resolve()  # the working folder may change
        self.is_closed = False
        self._lock = threading.RLock()
        self._readers = 0
        self._reading = contextlib.ExitStack()
        self._version: int | None = None
        self._libraries: dict[Alphabet, Library] = {}
        self._counts: dict[tuple[str, str], int] | None = None
        if path == "-" or (self.path.exists() and not self.path.is_file()):
            raise InputError(f"{path} is a pipe or a folder: give the database's own file")
        if not (create or self.path.exists()):
            raise InputError(f"{path} does not exist: `profilehmm db add` makes a database")
        if not (create or self.exists):
            raise InputError(f"{path} is empty: `profilehmm db add` makes a database of it")
        self._connection, self._is_placeholder = file.create(), True
        try:
            with self.snapshot():
                pass
        except BaseException:
            self.close()
            raise

    @property
    def exists(self) -> bool:
        """A file of no bytes, as `touch` and `mktemp` leave, is no database yet."""
        return self.location.is_file() and self.location.stat().st_size > 0

    def close(self) -> None:
        with self._lock:
            self.is_closed, self._libraries = True, {}
            self._connection.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within this, every read in every thread sees one state, and writers wait. It nests."""
        with self._lock:
            if not self._readers:
                self._begin_reading()
            self._readers += 1
        try:
            yield
        finally:
            with self._lock:
                self._readers -= 1
                if not self._readers:
                    self._reading.close()

    def _begin_reading(self) -> None:
        self._check_open()
        if self._is_placeholder and self.exists:
            with file.faults_named(self.path):
                self._connection, placeholder = file.connect(self.location), self._connection
            placeholder.close()
            self._is_placeholder, self._version = False, None
        with contextlib.ExitStack() as reading:
            reading.enter_context(file.transaction(self._connection, self.path, write=False))
            (version,) = self._connection.execute("PRAGMA data_version").fetchone()
            if version != self._version:
                file.check_types(self._connection)
                self._version, self._libraries, self._counts = version, {}, None
            self._reading = reading.pop_all()

    def _check_open(self) -> None:
        if self.is_closed:
            raise InputError(f"{self.path} has been closed: open it again")

    @contextlib.contextmanager
    def _read(self) -> Iterator[sqlite3.Connection]:
        with self.snapshot(), self._lock, file.faults_named(self.path), file.damage_caught():
            yield self._connection

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._read() as connection:
            return connection.execute(query, values).fetchall()

    def entries(self) -> list[Entry]:
        return list(map(Entry._make, self._rows(f"{_ENTRIES} ORDER BY id")))

    def entry(self, name: str) -> Entry:
        with self.snapshot():
            return Entry._make(self._rows(f"{_ENTRIES} WHERE name = ?", self.resolve(name))[0])

    def names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT name FROM models ORDER BY id")]

    def counts(self) -> dict[tuple[str, str], int]:
        """How many models there are of each kind and alphabet name."""
        with self._read() as connection:
            if self._counts is None:
                rows = connection.execute(
                    "SELECT kind, alphabet, count(*) FROM models GROUP BY 1, 2 ORDER BY min(id)"
                )
                self._counts = {(kind, alphabet): count for kind, alphabet, count in rows}
            return dict(self._counts)

    def alphabets(self) -> list[Alphabet]:
        """The alphabets of the profiles."""
        counts = self.counts()
        return [alphabet for name, alphabet in ALPHABETS.items() if (PROFILE, name) in counts]

    def clans(self) -> Clans:
        """All that the added clan files said, also of families that are not here."""
        with self._read() as connection:
            return changes.stored_clans(connection)

    def find(self, name: str) -> str | None:
        """The name of the model with this name, or else this accession, whose version may lack."""
        name = name.encode(errors="replace").decode()  # as typed in another encoding
        rows = self._rows("SELECT name FROM models WHERE name = ?", name) or self._rows(
            """SELECT name FROM models
            WHERE accession != '' AND (accession = ?1 OR instr(accession, ?1 || '.') = 1)""",
            name,
        )
        if len(rows) > 1:
            names = ", ".join(repr(found) for (found,) in rows[:3])
            raise InputError(f"{self.path}: {name} is the accession of {names}: give one name")
        return rows[0][0] if rows else None

    def resolve(self, name: str) -> str:
        """As `find`, but a model that is not there is an error."""
        if found := self.find(name):
            return found
        close = difflib.get_close_matches(name, self.names(), 1)
        advice = f"did you mean {close[0]!r}?" if close else "`profilehmm db list` shows the names"
        raise InputError(f"{self.path} holds no model named {name!r}: {advice}")

    def get(self, name: str) -> Model:
        with self.snapshot():
            [(key,)] = self._rows("SELECT id FROM models WHERE name = ?", self.resolve(name))
            return self._load(key)

    def models(self) -> Iterator[Model]:
        """Every model, loaded one at a time. Hold a `snapshot` to keep writers out meanwhile."""
        for (key,) in self._rows("SELECT id FROM models ORDER BY id"):
            yield self._load(key)

    def _load(self, key: int) -> Model:
        rows = self._rows(
            """SELECT name, kind, alphabet, length, accession, clan, description, nested,
            summary, json, arrays, crc32
            FROM models LEFT JOIN parameters USING (id) WHERE id = ?""",
            key,
        )
        if not rows:
            raise InputError(f"{self.path} was changed while it was being read: try again")
        *described, nested, summary, text, arrays, crc32 = rows[0]
        name, kind, alphabet, length, accession, clan, description = described
        with file.faults_named(self.path), file.damage_caught():
            if blobs.crc32(summary, text, arrays) != crc32:
                raise file.DamageError(f"{name} fails its checksum")
            if kind != PROFILE:
                from profilehmm.io.model_json import from_json

                return from_json(text, name)
            family = {"name": name, "accession": accession, "description": description}
            family |= {"clan": clan, "nested": tuple(json.loads(nested))}
            return blobs.unpack_profile(
                summary, text, arrays, ALPHABETS[alphabet], length, **family
            )

    def library(self, alphabet: Alphabet) -> Library:
        """The profiles of one alphabet, which may be none. It is kept until the file changes."""
        with self._read() as connection:
            if alphabet not in self._libraries:
                self._libraries[alphabet] = self._read_library(connection, alphabet)
            return self._libraries[alphabet]

    def _read_library(self, connection: sqlite3.Connection, alphabet: Alphabet) -> Library:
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

        def fetch(index: int) -> Profile:
            profile = self._load(keys[index])
            assert isinstance(profile, Profile)
            return profile

        return Library(
            alphabet=alphabet,
            names=names,
            accessions=accessions,
            descriptions=descriptions,
            clans=clans,
            nested=[() if text == "[]" else tuple(json.loads(text)) for text in nested],
            fetch=fetch,
            **arrays,
        )

    def add(self, items: Iterable[Model | Clans], *, replace: bool = False) -> Added:
        """Add models and clans: all of them or, after any error, none."""
        self._check_open()
        if self.exists:
            with self._write() as connection:
                return changes.add(connection, self.path, items, replace)
        # A new database has no name until it is whole, so a kill meanwhile leaves nothing.
        with file.faults_named(self.path), contextlib.closing(file.create()) as new:
            with file.copy_beside(new, self.location):
                pass  # a folder that cannot be written is refused before the work
            with file.transaction(new, self.path, write=True):
                added = changes.add(new, self.path, items, replace)
            with file.copy_beside(new, self.location) as draft:
                if not file.publish(draft, self.location):  # another writer made the file first
                    with Store(draft) as ours:
                        self.add(itertools.chain([ours.clans()], ours.models()), replace=replace)
        return added

    def remove(self, names: Iterable[str]) -> int:
        """Remove models by name or accession: all of them or, if one is not there, none."""
        found = {self.resolve(name) for name in names}
        if not found:
            return 0
        with self._write() as connection:
            return sum(changes.delete(connection, name) for name in found)

    @contextlib.contextmanager
    def _write(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that our readers meet our writes as they meet any other."""
        with (
            file.faults_named(self.path),
            contextlib.closing(file.connect(self.location)) as connection,
            file.transaction(connection, self.path, write=True),
        ):
            # Readers wait once a change outgrows the cache.
            connection.execute(f"PRAGMA cache_size = -{_SHARED_CACHE_KIB}")
            yield connection
