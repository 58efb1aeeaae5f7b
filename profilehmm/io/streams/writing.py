"""Opening outputs, which appear whole or not at all."""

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
from profilehmm.io.streams.reading import BUFFER_BYTES, PathLike

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Destination = PathLike | TextIO | None  # None is standard output

_all_drafts: set[Path] = set()  # of every `Outputs` that is open


@contextmanager
def output(
    to: Destination, *, replace: bool = True, inputs: Iterable[object] = ()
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
    """

    def __init__(self, inputs: Iterable[object] = ()) -> None:
        self._inputs = [path for path in inputs if isinstance(path, str | os.PathLike)]
        self._streams = ExitStack()
        self._drafts: dict[Path, Path] = {}  # by the file that each will become
        self._must_be_new: set[Path] = set()

    def text(self, to: Destination, *, replace: bool = True) -> TextIO:
        """Open an output for UTF-8 text. Unless `replace`, an existing file is refused.

        A stream is used as it is, and left open.
        """
        if to is None or to == "-":
            self._streams.callback(sys.stdout.flush)
            return sys.stdout
        if not isinstance(to, str | os.PathLike):
            return to
        content = self.binary(to, replace=replace)
        return self._streams.enter_context(
            io.TextIOWrapper(content, encoding="utf-8", errors="backslashreplace", newline="\n")
        )

    def binary(self, path: PathLike | None, *, replace: bool = True) -> BinaryIO:
        """As `text`, for bytes."""
        if path is None or path == "-":
            return self.text(None).buffer
        from xopen import xopen

        with _writing(path):
            sink = self._open(path, replace)
        file = self._streams.enter_context(io.BufferedWriter(sink, BUFFER_BYTES))
        return self._streams.enter_context(xopen(file, "wb", threads=0))

    def _open(self, path: PathLike, replace: bool) -> _Sink:
        old = _status(path)
        if old and not stat.S_ISREG(old.st_mode):
            return _Sink(path, os.open(path, os.O_WRONLY))
        if old:
            self._refuse_input(path, old)
            for descriptor in (1, 2):  # as /dev/stdout is, when the shell sends it to a file
                if _is_same(descriptor, old):
                    return _Sink(path, os.dup(descriptor))
            if old.st_size and Path(path).suffix.lower() == ".db":
                raise InputError(f"{path} is a database's name: write this to another file")
            if not replace:
                raise InputError(f"{path} exists: use --force to replace it")
            os.close(os.open(path, os.O_WRONLY))  # renaming would get round write protection
        elif os.fspath(path).endswith(os.sep):
            raise InputError(f"cannot write {path}: it names a folder; give a file name")
        target = Path(os.path.realpath(path))
        if target in self._drafts:
            raise InputError(f"{path} is named for two outputs: give each its own file")
        draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
        self._drafts[target] = draft
        _all_drafts.add(draft)
        if not replace:
            self._must_be_new.add(target)
        sink = _Sink(path, os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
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
        """Give a draft its name; or another, and a complaint, if that was taken in the meantime."""
        with _writing(target):
            try:
                if target in self._must_be_new:
                    target.touch(exist_ok=False)  # claims the name, even without hard links
            except FileExistsError:
                other = target.with_name(f"new-{os.urandom(4).hex()}-{target.name[-40:]}")
                self._drafts[target].replace(other)
                return f"{target} appeared in the meantime and is kept: the output is in {other}"
            self._drafts[target].replace(target)
        return ""


def discard_drafts(drafts: Iterable[Path] = _all_drafts) -> None:
    """Remove unfinished outputs: by default all, for a process that must end without unwinding."""
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()
        _all_drafts.discard(draft)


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
    """Names the file in a fault where it arises. xopen chooses the compression by its `name`."""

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
