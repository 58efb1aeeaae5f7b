"""Models of every kind, with their clans, in one SQLite file."""

from profilehmm.database.changes import Added
from profilehmm.database.file import FORMAT, is_sqlite
from profilehmm.database.store import Entry, Store

__all__ = ["FORMAT", "Added", "Entry", "Store", "is_sqlite"]
