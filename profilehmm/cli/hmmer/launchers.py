"""Scripts that bear the names of HMMER's programs, and start ours."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from profilehmm.errors import InputError, listed
from profilehmm.io.streams import Outputs

_HEAD = b"#!/bin/sh\n# Written by `profilehmm hmmer --link`.\n"
_START = "from profilehmm.__main__ import main; main()"


def link(folder: str, programs: Sequence[str]) -> str:
    """Write a launcher for each program, or none. Returns the shell's line that puts them first."""
    if not folder:
        raise InputError("--link needs the name of a folder")
    place = Path(folder).absolute()
    paths = [place / name for name in programs]
    if others := [path.name for path in paths if os.path.lexists(path) and not _is_launcher(path)]:
        raise InputError(
            f"{folder} holds {listed(others)}, which profilehmm did not write: give another folder"
        )
    place.mkdir(parents=True, exist_ok=True)
    with Outputs() as outputs:
        for path in paths:
            # -P keeps the pipeline's working folder from hiding our modules.
            command = shlex.join([sys.executable, "-P", "-c", _START, "hmmer", path.name])
            outputs.binary(path).write(_HEAD + os.fsencode(f'exec {command} "$@"\n'))
    for path in paths:
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may run it
    return f'export PATH={shlex.quote(str(place))}:"$PATH"'


def _is_launcher(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEAD)) == _HEAD
