"""Opening inputs, which may be compressed."""

from __future__ import annotations

import io
import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO, cast

from profilehmm.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

PathLike = str | os.PathLike[str]  # "-" is standard input or output
Progress = Callable[[float], object]  # is told the share of a file read so far, from 0 to 1

BUFFER_BYTES = 1 << 16
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def label(path: PathLike) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else os.fspath(path)


def uncompressed_name(path: PathLike) -> Path:
    """The file's name without its folder or a compression suffix.

    >>> uncompressed_name("seeds/globin.sto.gz").stem
    'globin'
    """
    name = Path("stdin" if path == "-" else Path(path).name)
    return Path(name.stem) if name.suffix in _COMPRESSED else name


@contextmanager
def open_bytes(path: PathLike, progress: Progress | None = None) -> Iterator[BinaryIO]:
    """Read a file, decompressed as its content requires. Any fault is an `InputError`.

    `progress` is never called for a pipe, whose size is unknown.
    """
    from xopen import xopen

    with ExitStack() as stack:
        with _reading(path):
            # Given a file with no name, xopen goes by the content and not by the suffix.
            descriptor = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            file = stack.enter_context(open(descriptor, "rb", closefd=False))
            content = stack.enter_context(xopen(file, "rb", threads=0))
        source = _Source(path, file, content, progress)
        yield stack.enter_context(io.BufferedReader(source, BUFFER_BYTES))


@contextmanager
def open_text(path: PathLike, progress: Progress | None = None) -> Iterator[TextIO]:
    """`open_bytes` as UTF-8 text with any line ends. A byte that is not UTF-8 reads as U+FFFD."""
    with open_bytes(path, progress) as content:
        if _peek(content).startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise InputError(f"{label(path)}: the file is UTF-16 text; save it as UTF-8")
        yield _decoded(content)


def first_lines(stream: TextIO) -> list[str]:
    """The lines in the first 64 kB of a stream fresh from `open_text`, which stays unread."""
    return _decoded(io.BytesIO(_peek(stream.buffer))).readlines()


def _decoded(content: BinaryIO) -> TextIO:
    return io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace")


def _peek(content: BinaryIO) -> bytes:
    return cast("io.BufferedReader", content).peek()


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has error classes of its own
        cause = getattr(error, "strerror", None) or (
            f"the compressed data is damaged or cut short ({error}); fetch the file again"
        )
        raise InputError(f"cannot read {label(path)}: {cause}") from error


class _Source(io.RawIOBase):
    """Names the file in a fault where it arises, so that no other file's fault is put on it."""

    def __init__(
        self, path: PathLike, file: BinaryIO, content: BinaryIO, progress: Progress | None
    ) -> None:
        self.path, self.file, self.progress = path, file, progress
        self.content = cast("io.BufferedIOBase", content)
        self.size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        self.is_spent = False  # asked again, a terminal would wait for another Ctrl-D

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        if self.is_spent:
            return 0
        with _reading(self.path):
            count = self.content.readinto(buffer)
        self.is_spent = count < len(memoryview(buffer))
        if self.progress and self.size:
            self.progress(min(1, self.file.tell() / self.size))
        return count
