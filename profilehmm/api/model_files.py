"""What a file of models holds, told by its content, and how each kind is read."""

from __future__ import annotations

import contextlib
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from profilehmm.database import Store, is_sqlite
from profilehmm.errors import InputError
from profilehmm.io.clans import Clans, holds_clans, read_clans
from profilehmm.io.hmmer import holds_profiles, read_profiles
from profilehmm.io.streams import PathLike, label, open_bytes, uncompressed_name

if TYPE_CHECKING:
    from profilehmm.database.changes import Model

Content = Literal["database", "profiles", "json", "clans", "alignments"]

_HEAD_BYTES = 1 << 16
# What lies beside models in a folder: notes, indexes, backups, and the desktop's own files.
_BYSTANDER = re.compile(
    r"(readme|licen[cs]e|copying|credits)(\.\w+)?|thumbs\.db|desktop\.ini"
    r"|.*(\.(md|h3[fimp]|ssi|fai|bak)|-journal|~)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ModelFile:
    """A file that can be read more than once."""

    path: PathLike
    content: Content

    def read(self) -> Iterator[Model | Clans]:
        """All but alignments, which have to be built."""
        if self.content == "database":
            with Store(self.path) as store, store.snapshot():
                yield store.clans()
                yield from store.models()
        elif self.content == "profiles":
            yield from read_profiles(self.path)
        elif self.content == "json":
            from profilehmm.io.model_json import read_model

            yield read_model(self.path)
        else:
            yield read_clans(self.path)


def model_files(path: PathLike, cleanup: contextlib.ExitStack) -> list[ModelFile]:
    """The file, or those of the folder in order of name. `cleanup` removes any copy made."""
    if path == "-" or not Path(path).is_dir():
        return [_examine(path, cleanup)]
    try:
        visible = sorted(p for p in Path(path).iterdir() if not p.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot list {path}: {error.strerror}") from None
    skipped = [p for p in visible if p.is_dir() or _BYSTANDER.fullmatch(p.name)]
    if skipped:
        names = ", ".join(p.name for p in skipped[:5]) + ", …" * (len(skipped) > 5)
        logging.getLogger("profilehmm").info("in %s, not read as models: %s", path, names)
    if len(skipped) == len(visible):
        raise InputError(f"the folder {path} holds no alignments or models")
    return [_examine(p, cleanup) for p in visible if p not in skipped]


def _examine(path: PathLike, cleanup: contextlib.ExitStack) -> ModelFile:
    is_plain = path != "-" and Path(path).is_file()
    if is_plain and is_sqlite(Path(path)):
        return ModelFile(path, "database")
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
        if not head:
            raise InputError(f"{label(path)} is empty")
        is_database = head.startswith(b"SQLite format 3\0")
        if is_database or not is_plain:  # SQLite reads plain files only, and a pipe reads once
            path = cleanup.enter_context(_stand_in(path))
            with path.open("wb") as copy:
                copy.write(head)
                shutil.copyfileobj(stream, copy)
    text = head.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    if is_database:
        return ModelFile(path, "database")
    if holds_profiles(head):
        return ModelFile(path, "profiles")
    if text.lstrip().startswith(("{", "[")):
        return ModelFile(path, "json")
    if holds_clans(text):
        return ModelFile(path, "clans")
    # A database that has lost its first bytes is still better named as one.
    return ModelFile(path, "database" if Path(path).suffix == ".db" else "alignments")


@contextlib.contextmanager
def _stand_in(original: PathLike) -> Iterator[Path]:
    """Where to put a temporary copy. Errors about the copy name the original."""
    with tempfile.TemporaryDirectory(prefix="profilehmm-") as folder:
        copy = Path(folder, uncompressed_name(original))
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), label(original))) from None
