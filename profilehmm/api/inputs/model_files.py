"""Detecting what a file of models holds, and reading each kind."""

from __future__ import annotations

import contextlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from profilehmm.database import Store, is_sqlite
from profilehmm.errors import InputError
from profilehmm.io.recognising import holds_profiles
from profilehmm.io.streams import PathLike, label, open_bytes, uncompressed_name
from profilehmm.io.streams.reading import Member, archive_kind, peek
from profilehmm.profiles.formats.clans import Clans, holds_clans, read_clans
from profilehmm.profiles.formats.hmmer import read_profiles
from profilehmm.profiles.formats.hmmer.reader import (
    PRESSED_SUFFIXES,
    PROFILES_SUFFIX,
    is_pressed,
    is_seekable,
    library_file,
)
from profilehmm.profiles.formats.side_tables import SideTable, holds_side_table, read_side_table

if TYPE_CHECKING:
    from profilehmm.database.changes import Model

Content = Literal["database", "profiles", "json", "clans", "table", "alignments"]

# Side tables that are applied where they lie, and the subfolder that may hold their profiles.
_LIBRARY_TABLES = {"ko_list": "profiles", "scores_cutoff": "hmms"}  # KOfam and BUSCO
_NAMED = 12  # how many of the files left out a message names


@dataclass(frozen=True)
class ModelFile:
    """A file that can be read more than once."""

    path: PathLike
    content: Content
    is_optional: bool = False  # a table that was found in a library, and not asked for

    def read(self) -> Iterator[Model | Clans | SideTable]:
        """The file's models, clans or table. It is not for alignments, which have to be built."""
        if self.content == "database":
            with Store(self.path) as store, store.snapshot():
                yield store.clans()
                yield from store.models()
        elif self.content == "profiles":
            yield from _profiles(self.path)
        elif self.content == "json":
            from profilehmm.database.model_json import read_model

            yield read_model(self.path)
        elif self.content == "table":
            yield read_side_table(self.path, self.is_optional)
        else:
            yield read_clans(self.path)


def _profiles(path: PathLike) -> Iterator[Model]:
    if is_pressed(path):
        from profilehmm.profiles.formats.hmmer.pressed import open_pressed

        if pressed := open_pressed(path):
            return map(pressed.profile, range(len(pressed.headers)))
    return read_profiles(path)


def model_files(
    path: PathLike, cleanup: contextlib.ExitStack, tables: bool = False
) -> list[ModelFile]:
    """The file, or those of a folder or tar archive by name. `cleanup` removes any copy made.

    Side tables are recognised only if `tables` are wanted.
    """
    if path != "-" and Path(path).is_dir():
        visible = _visible(Path(path))
        for table in _library_tables(visible):
            if (folder := _folder_of(table)).is_dir():
                visible += _visible(folder)
        return _library(f"the folder {path}", visible, cleanup, tables)
    if _is_database(path):
        return [ModelFile(path, "database")]
    with open_bytes(path := library_file(path)) as stream:
        if archive_kind(head := peek(stream)) == "tar":
            from profilehmm.io.streams.archives import tar_members

            members = tar_members(stream, label(path), cleanup)
            return _library(f"the tar archive {label(path)}", members, cleanup, tables)
        file = _examine(path, stream, cleanup)
        return [ModelFile(file.path, "table") if tables and _is_table(file, head) else file]


def _visible(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}") from None


def _library_tables(paths: Iterable[PathLike]) -> list[PathLike]:
    return [path for path in paths if uncompressed_name(path).name in _LIBRARY_TABLES]


def _folder_of(table: PathLike) -> Path:
    return Path(table).with_name(_LIBRARY_TABLES[uncompressed_name(table).name])


def _is_table(file: ModelFile, head: bytes) -> bool:
    if file.content in ("database", "profiles", "json"):
        return False
    text = _text(head)
    is_named_so = uncompressed_name(file.path).suffix.lower() in (".tsv", ".csv")
    if is_named_so and file.content == "alignments" and not text.startswith((">", "# STOCKHOLM")):
        return True  # so that it is the table's reader that says what is wrong
    return holds_side_table(text, file.content == "clans")


def with_pipe_copied(source: Any, cleanup: contextlib.ExitStack) -> Any:
    """A source that can be read twice: a pipe becomes a temporary file, and an iterator a list."""
    if not isinstance(source, str | os.PathLike):
        return list(source) if isinstance(source, Iterator) else source
    is_pipe = source == "-" or Path(source).is_fifo()
    return model_files(source, cleanup)[0].path if is_pipe else source


def seekable_file(path: PathLike, cleanup: contextlib.ExitStack) -> PathLike:
    """The file, or an uncompressed copy of it."""
    if is_seekable(path):
        return path
    with open_bytes(path) as stream:
        return _copied(path, stream, cleanup)


def _library(
    origin: str, paths: Sequence[PathLike], cleanup: contextlib.ExitStack, tables: bool
) -> list[ModelFile]:
    side_tables = _library_tables(paths)
    # Beside its folder of profiles, a BUSCO lineage has FASTA files that are no alignments.
    folders = {*map(_folder_of, side_tables)} & {Path(path).parent for path in paths}
    found = {
        path: None if folders and Path(path).parent not in folders else _library_file(path, cleanup)
        for path in paths
        if Path(path) not in folders
    }
    # A pressed library's binary profiles are left out if its text is there.
    texts = {
        _plain_path(file.path) for file in found.values() if file and file.content == "profiles"
    }
    for path in found:
        name = _plain_path(path)
        if name.endswith(PROFILES_SUFFIX) and name.removesuffix(PROFILES_SUFFIX) in texts:
            found[path] = None
    files = [file for file in found.values() if file]
    libraries = {text.removesuffix(PROFILES_SUFFIX) for text in texts}
    pressed = {library + suffix for library in libraries for suffix in PRESSED_SUFFIXES}
    left_out = (path for path, file in found.items() if not file)
    names = [Path(path).name for path in left_out if _plain_path(path) not in pressed]
    others = ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (
        len(names) > _NAMED
    )
    if not files:
        raise InputError(f"{origin} holds no alignments or models{others and ', only '}{others}")
    if others:
        logging.getLogger("profilehmm").info("in %s, not read as models: %s", origin, others)
    return files + [ModelFile(path, "table", is_optional=True) for path in side_tables if tables]


def _plain_path(path: PathLike) -> str:
    return os.fspath(Path(path).parent / uncompressed_name(path))


def _library_file(path: PathLike, cleanup: contextlib.ExitStack) -> ModelFile | None:
    """None for a file that is no model: a list, a table, or the archive the models came in."""
    from profilehmm.api.inputs import library_folders

    if library_folders.is_named_as_other(path) or Path(path).is_dir():
        return None
    if not library_folders.has_model_suffix(path) and _is_dangling_link(path):
        return None
    if _is_database(path):
        return ModelFile(path, "database")
    with open_bytes(path) as stream:
        head = peek(stream)
        if archive_kind(head):
            return None
        is_doubtful = _content(head) in ("json", "alignments")
        if is_doubtful and not library_folders.may_hold_models(path, _text(head)):
            return None
        return _examine(path, stream, cleanup)


def _is_dangling_link(path: PathLike) -> bool:
    if not isinstance(path, Member):
        return not Path(path).exists()
    try:
        path.open().close()
    except FileNotFoundError:
        return True
    return False


def _is_database(path: PathLike) -> bool:
    return path != "-" and is_sqlite(Path(path))


def _examine(path: PathLike, stream: BinaryIO, cleanup: contextlib.ExitStack) -> ModelFile:
    if not (head := peek(stream)):
        advice = ": remove it to use the files that were pressed from it" * is_pressed(path)
        raise InputError(f"{label(path)} is empty{advice}")
    content = _content(head)
    is_pipe = path == "-" or not (isinstance(path, Member) or Path(path).is_file())
    if content == "database" or is_pipe:  # SQLite reads plain files only, and a pipe reads once
        path = _copied(path, stream, cleanup)
    if content == "alignments" and Path(path).suffix == ".db":
        content = "database"  # it has lost its first bytes: report a damaged database
    return ModelFile(path, content)


def _content(head: bytes) -> Content:
    """Anything that is not recognised is left to the readers of alignments."""
    if head.startswith(b"SQLite format 3\0"):
        return "database"
    if holds_profiles(head):
        return "profiles"
    text = _text(head)
    if text.lstrip().startswith(("{", "[")):
        return "json"
    return "clans" if holds_clans(text) else "alignments"


def _text(head: bytes) -> str:
    return head.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def _copied(path: PathLike, stream: BinaryIO, cleanup: contextlib.ExitStack) -> Path:
    copy = cleanup.enter_context(_temporary_copy(path))
    with copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


@contextlib.contextmanager
def _temporary_copy(original: PathLike) -> Iterator[Path]:
    """Where to put a temporary copy. Errors about the copy name the original."""
    with tempfile.TemporaryDirectory(prefix="profilehmm-") as folder:
        copy = Path(folder, uncompressed_name(original))
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), label(original))) from None
