"""hmmpress: write the binary files that HMMER's hmmscan needs."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from profilehmm.cli.hmmer.parsing import Arguments, Option, Program
from profilehmm.errors import InputError

if TYPE_CHECKING:
    from profilehmm.profiles.formats.hmmer.index import Key

PROGRAM = Program(
    "hmmpress",
    "prepare an HMM database for faster hmmscan searches",
    "[-options] <hmmfile>",
    {"Options": [Option("-f", "replace any files of an earlier pressing")]},
    operands=(1,),
)

_FILES = {  # by suffix: what a refusal calls it, and what the report says of it
    ".h3m": ("Binary HMM file", "Models pressed into binary file:"),
    ".h3i": ("SSI index file", "SSI index for binary model file:"),
    ".h3f": ("Binary MSV filter file", "Profiles (MSV part) pressed into:"),
    ".h3p": ("Binary profile file", "Profiles (remainder) pressed into:"),
}


def run(given: Arguments) -> None:
    from profilehmm.api.pressing import press

    [path] = given.operands
    for suffix in sorted(_FILES, key=lambda suffix: suffix != ".h3i"):
        if not given["-f"] and os.path.lexists(path + suffix):
            name = f"{_FILES[suffix][0]} {path}{suffix}"
            raise InputError(f"{name} already exists; delete old hmmpress indices first, or use -f")
    print(f"Working...    done.\nPressed and indexed {counted(press(path, force=given['-f']))}.")
    for suffix, (_, line) in _FILES.items():
        print(f"{line:34} {path}{suffix}")


def counted(keys: Sequence["Key"]) -> str:
    accessions = sum(bool(key.accession) for key in keys)
    others = f" and {accessions} accessions" if accessions else ""
    return f"{len(keys)} HMMs ({len(keys)} names{others})"
