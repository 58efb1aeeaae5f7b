"""Decompressing a file to its very end, however many streams were joined in it."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from bz2 import BZ2Decompressor
    from lzma import LZMADecompressor

    from _typeshed import WriteableBuffer

_GZIP, _BZIP2, _XZ = b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0"
# pzstd begins with a skippable frame.
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")


def decompressor(file: io.BufferedReader) -> BinaryIO | io.RawIOBase | None:
    """What decompresses the file, or None if it is plain."""
    import bz2
    import lzma

    from xopen import xopen

    head = file.peek()
    if head.startswith(_GZIP):
        return xopen(file, "rb", threads=0, format="gz")
    if _ZSTD.match(head):
        return xopen(file, "rb", threads=0, format="zst")
    if head.startswith(_BZIP2):
        return _JoinedStreams(file, bz2.BZ2Decompressor)
    if head.startswith(_XZ):
        return _JoinedStreams(file, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    return None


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
