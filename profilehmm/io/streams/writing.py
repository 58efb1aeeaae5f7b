"""Opening outputs, which appear whole or not at all.

Each is written to a hidden draft file beside its target, and renamed when the job has succeeded.
"""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self, TextIO

from profilehmm.errors import InputError
from profilehmm.io.streams.reading import BUFFER_BYTES, PathLike, uncompressed_name

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Destination = PathLike | TextIO | None  # None is standard output

_all_drafts: set[Path] = set()  # of every `Outputs` that is open
_WRITE = os.O_WRONLY | getattr(os, "O_BINARY", 0)  # or Windows changes every byte 10 into two


@contextmanager
def output(
    to: Destination, *, replace: bool | None = None, inputs: Iterable[object] = ()
) -> Iterator[TextIO]:
    """Write to one destination, by the rules of `Outputs`."""
    with Outputs(inputs) as outputs:
        yield outputs.text(to, replace=replace)


@contextmanager
def output_bytes(path: PathLike | None, *, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """As `output`, for bytes."""
    with Outputs(inputs) as outputs:
        yield outputs.binary(path)


class Outputs:
    """The outputs of one job. They all appear when the `with` block ends well, or none does.

    Open them before the work, so that a bad path is refused at once::

        with Outputs(inputs=[families, proteins]) as outputs:
            hits = outputs.text(None)  # standard output
            domains = outputs.text("domains.tsv.gz")
            ...

    A file is compressed as its suffix says. It takes the permissions of the file that it replaces,
    and a symbolic link is followed. Pipes and devices are written directly. A path that is among
    `inputs` is refused; items of `inputs` that are not paths are ignored.

    By default an output is a result, which replaces any file but one of models. `replace=True`
    replaces those too, and `replace=False` no file at all. A database is never replaced.

    With `in_place`, a finished output is copied into a file that exists, and not renamed over it.
    A caller that made a temporary file and holds it open then reads the output there.
    """

    def __init__(self, inputs: Iterable[object] = (), in_place: bool = False) -> None:
        self._in_place, self._held_open = in_place, dict[Path, PathLike]()
        self._inputs = [path for path in inputs if isinstance(path, str | os.PathLike)]
        self._streams = ExitStack()
        self._drafts: dict[Path, Path] = {}  # by the file that each will become
        self._replace: dict[Path, bool | None] = {}

    def text(self, to: Destination, *, replace: bool | None = None) -> TextIO:
        """Open an output for UTF-8 text. A stream is used as it is, and left open."""
        if to is None or to == "-":
            self._streams.callback(sys.stdout.flush)
            return sys.stdout
        if not isinstance(to, str | os.PathLike):
            return to
        content = self.binary(to, replace=replace)
        return self._streams.enter_context(
            io.TextIOWrapper(content, encoding="utf-8", errors="backslashreplace", newline="\n")
        )

    def binary(self, path: PathLike | None, *, replace: bool | None = None) -> BinaryIO:
        """As `text`, for bytes."""
        if path is None or path == "-":
            return self.text(None).buffer

        with _writing(path):
            sink = self._open(path, replace)
        file = self._streams.enter_context(io.BufferedWriter(sink, BUFFER_BYTES))
        if uncompressed_name(path).name == Path(path).name:
            return file
        from xopen import xopen

        return self._streams.enter_context(xopen(file, "wb", threads=0))

    def includes(self, path: PathLike) -> bool:
        """Whether one of the outputs that are open will become this file."""
        return Path(os.path.realpath(path)) in self._drafts

    def _open(self, path: PathLike, replace: bool | None) -> _Sink:
        old = _status(path)
        if old and not stat.S_ISREG(old.st_mode):
            return _Sink(path, os.open(path, _WRITE))
        if old:
            self._refuse_input(path, old)
            for descriptor in (1, 2):  # as /dev/stdout is, when the shell sends it to a file
                if _is_same(descriptor, old):
                    return _Sink(path, os.dup(descriptor))
            if held := _protected_content(path, replace):
                raise InputError(f"{path} holds {held}: write this to another file")
            if replace is False:
                raise InputError(f"{path} exists: use --force to replace it")
            os.close(os.open(path, os.O_WRONLY))  # renaming would get round write protection
        elif os.fspath(path).endswith(("/", os.sep)):
            raise InputError(f"cannot write {path}: it names a folder; give a file name")
        if self.includes(path):
            raise InputError(f"{path} is named for two outputs: give each its own file")
        target = Path(os.path.realpath(path))
        draft = _new_draft(target)
        self._drafts[target], self._replace[target] = draft, replace
        sink = _Sink(path, os.open(draft, _WRITE | os.O_CREAT | os.O_EXCL, 0o666))
        if old and self._in_place:
            self._held_open[target] = path  # as /dev/fd/3, it may have no other name
        if old:
            with suppress(PermissionError):  # some file systems have no permissions
                draft.chmod(stat.S_IMODE(old.st_mode))
        return sink

    def _refuse_input(self, path: PathLike, old: os.stat_result) -> None:
        for source in self._inputs:
            files = Path(source).iterdir() if os.path.isdir(source) else [source]  # noqa: PTH112
            if any(_is_same(0 if file == "-" else file, old) for file in files):
                raise InputError(f"{path} is also an input: write to another file")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure:
                with suppress(InputError, OSError):  # the first fault is the one to report
                    self._streams.close()
                return
            self._streams.close()
            if clashes := [clash for target in self._drafts if (clash := self._rename(target))]:
                raise InputError("; ".join(clashes))
        finally:
            discard_drafts(self._drafts.values())

    def _rename(self, target: Path) -> str:
        """Rename a draft to its target. If that appeared meanwhile, use another name and say so."""
        with _writing(target):
            if not _claim(target, self._replace[target]):
                other = target.with_name(f"new-{os.urandom(4).hex()}-{target.name[-40:]}")
                self._drafts[target].replace(other)
                return f"{target} appeared in the meantime and is kept: the output is in {other}"
            if target in self._held_open:
                _copy(self._drafts[target], self._held_open[target])
            else:
                self._drafts[target].replace(target)
        return ""


def _copy(draft: Path, path: PathLike) -> None:
    """Fill a file with the draft's content or, if that fails, leave it empty."""
    import shutil

    try:
        shutil.copyfile(draft, path)
    except BaseException:
        os.truncate(path, 0)
        raise


def _new_draft(target: Path) -> Path:
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    _all_drafts.add(draft)
    return draft


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """The name of a hidden file, which is gone after the block or after `discard_drafts`."""
    draft = _new_draft(target)
    try:
        yield draft
    finally:
        discard_drafts([draft])


def discard_drafts(drafts: Iterable[Path] = _all_drafts) -> None:
    """Remove unfinished outputs: by default all, for a process that must end without unwinding."""
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()
        _all_drafts.discard(draft)


def _protected_content(path: PathLike, replace: bool | None) -> str | None:
    """What an existing file holds, in words, if an output must not replace it."""
    from profilehmm.io.recognising import DATABASE, models_in

    is_named_so = Path(path).suffix.lower() == ".db" and Path(path).stat().st_size
    held = DATABASE if is_named_so else models_in(path)
    return held if replace is None or held == DATABASE else None


def _claim(target: Path, replace: bool | None) -> bool:
    """Whether a finished output may have this name."""
    if replace is not False:
        return not (target.is_file() and _protected_content(target, replace))
    try:
        target.touch(exist_ok=False)  # takes the name at once, even without hard links
    except FileExistsError:
        return False
    return True


def _status(path: PathLike) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


def _is_same(file: PathLike | int, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(file), status)  # noqa: PTH116
    except (OSError, ValueError):
        return False


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else None
        raise InputError(f"cannot write {path}: {cause or error.strerror}") from error


class _Sink(io.RawIOBase):
    """A file whose write errors name it. xopen chooses the compression by its `name`."""

    def __init__(self, path: PathLike, descriptor: int) -> None:
        self.name, self.descriptor = os.fspath(path), descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer) -> int:
        with _writing(self.name):
            return os.write(self.descriptor, data)

    def close(self) -> None:
        if self.closed:
            return
        super().close()
        with _writing(self.name):
            try:
                if stat.S_ISREG(os.fstat(self.descriptor).st_mode):
                    os.fsync(self.descriptor)  # else a crash can leave the new name with no data
            finally:
                os.close(self.descriptor)
