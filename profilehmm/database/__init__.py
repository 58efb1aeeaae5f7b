"""Models of every kind, with their clans, in one SQLite file."""

from profilehmm.database.changes import Added
from profilehmm.database.collection import ModelCollection, ModelSummary
from profilehmm.database.file import FORMAT, is_sqlite
from profilehmm.database.store import Store

__all__ = ["FORMAT", "Added", "ModelCollection", "ModelSummary", "Store", "is_sqlite"]
