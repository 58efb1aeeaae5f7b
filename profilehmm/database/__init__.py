"""Models of every kind, with their clans, in one SQLite file."""

from profilehmm.database.changes import Added
from profilehmm.database.file import FORMAT, is_sqlite
from profilehmm.database.store import ModelSummary, Store

__all__ = ["FORMAT", "Added", "ModelSummary", "Store", "is_sqlite"]
