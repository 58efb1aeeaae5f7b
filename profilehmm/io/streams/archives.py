"""The files in a tar archive. They are never unpacked, so no name in it can reach the disk."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import PurePosixPath
from typing import IO, BinaryIO, cast

from profilehmm.errors import InputError
from profilehmm.io.streams.reading import BUFFER_BYTES, Member


def tar_members(content: BinaryIO, origin: str, cleanup: ExitStack) -> list[Member]:
    """The files at any depth that are not hidden, in order of path. They last until `cleanup`."""
    try:
        copy = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(content, copy)
        copy.seek(0)
    except OSError as error:
        raise InputError(
            f"cannot make a temporary copy of {origin}: {error.strerror}; "
            "set TMPDIR to a folder with room, or unpack the archive"
        ) from None
    try:
        archive = cleanup.enter_context(tarfile.TarFile(fileobj=copy))
        # Of two entries with one path the later holds, as it does on unpacking.
        entries = {PurePosixPath(entry.name): entry for entry in archive if not entry.isdir()}
        _check_end(copy, archive.offset)
    except tarfile.TarError as error:
        raise InputError(
            f"{origin}: the tar archive is damaged or cut short ({error}); fetch the file again"
        ) from None
    return [
        Member(f"{origin}/{path}", partial(_open, archive, entry))
        for path, entry in sorted(entries.items())
        if not any(part.startswith(".") and part != ".." for part in path.parts)
    ]


def _check_end(file: IO[bytes], offset: int) -> None:
    """Require the null blocks that end an archive: `tarfile` stops quietly at a bad header."""
    file.seek(offset)
    if any(block.strip(b"\0") for block in iter(partial(file.read, BUFFER_BYTES), b"")):
        raise tarfile.ReadError("a header is unsound, or more follows the end")
    if file.tell() < offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("its end is missing")


def _open(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> BinaryIO:
    try:
        if file := archive.extractfile(entry):
            return cast(BinaryIO, file)
    except (KeyError, RecursionError):  # a link that leads out of the archive, or to itself
        pass
    raise FileNotFoundError(0, "it is neither a file nor a link to one within the archive")
