"""Decompressing a file to its very end, however many streams were joined in it."""

from __future__ import annotations

import io
import re
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from bz2 import BZ2Decompressor
    from concurrent.futures import Future
    from lzma import LZMADecompressor

    from _typeshed import WriteableBuffer

_PIECE_BYTES, _MOST_PIECES = 1 << 18, 32
_GZIP, _BZIP2, _XZ = b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0"
# pzstd begins with a skippable frame.
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")


def decompressor(file: io.BufferedReader) -> BinaryIO | io.RawIOBase | None:
    """What decompresses the file, or None if it is plain."""
    head = file.peek()
    if head.startswith(_GZIP) or _ZSTD.match(head):
        from xopen import xopen

        return xopen(file, "rb", threads=0, format="gz" if head.startswith(_GZIP) else "zst")
    if head.startswith(_BZIP2):
        import bz2

        return _JoinedStreams(file, bz2.BZ2Decompressor)
    if head.startswith(_XZ):
        import lzma

        return _JoinedStreams(file, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    return None


class ReadAhead(io.RawIOBase):
    """Decompresses the next megabytes on another thread, while the last are being used."""

    def __init__(self, content: BinaryIO | io.RawIOBase) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._thread, self._content = ThreadPoolExecutor(1), content
        self._ready, self._coming = io.BytesIO(), deque([self._ask()])

    def _ask(self) -> Future[bytes | None]:
        return self._thread.submit(self._content.read, _PIECE_BYTES)

    def readinto(self, buffer: WriteableBuffer) -> int:
        if count := self._ready.readinto(buffer):
            return count
        self._ready = io.BytesIO(self._coming.popleft().result() or b"")
        # It runs further ahead as more is read, since some callers want only the first lines.
        self._coming.extend(self._ask() for _ in range(1 + (len(self._coming) < _MOST_PIECES)))
        return self._ready.readinto(buffer)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._content.close()
        super().close()


class _JoinedStreams(io.RawIOBase):
    """Concatenated bzip2 or xz streams. `bz2.open` and `lzma.open` hide a damaged later one."""

    def __init__(
        self, file: io.BufferedReader, start: Callable[[], BZ2Decompressor | LZMADecompressor]
    ) -> None:
        self.file, self.start, self.stream = file, start, start()

    def readinto(self, buffer: WriteableBuffer) -> int:
        space, content = memoryview(buffer), b""
        while not content:
            data = b""
            if self.stream.eof:
                if not (data := self._after_padding()):
                    return 0
                self.stream = self.start()
            elif self.stream.needs_input and not (data := self.file.read1()):
                raise EOFError("it ends within a stream")
            content = self.stream.decompress(data, len(space))
        space[: len(content)] = content
        return len(content)

    def _after_padding(self) -> bytes:
        """The start of whatever follows a stream and any null bytes."""
        data = self.stream.unused_data.lstrip(b"\0")
        while not data and (block := self.file.read1()):
            data = block.lstrip(b"\0")
        return data
