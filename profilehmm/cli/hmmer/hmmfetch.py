"""hmmfetch: take profiles out of a library by name or accession, or index it."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from profilehmm.cli.hmmer.hmmpress import counted
from profilehmm.cli.hmmer.parsing import Arguments, Option, Program, UsageError
from profilehmm.errors import InputError, InputWarning, listed

if TYPE_CHECKING:
    from profilehmm.profiles.formats.hmmer.record import Record

PROGRAM = Program(
    "hmmfetch",
    "retrieve profile HMM(s) from a file",
    "[options] <hmmfile> <key>\n[options] -f <hmmfile> <keyfile>\n[options] --index <hmmfile>",
    {
        "Options": [
            Option("-f", "take the names or accessions from <keyfile>", excludes="--index"),
            Option("-o", "write to this file, not to standard output", str, excludes="-O --index"),
            Option("-O", "write to a file named <key>", excludes="-o -f --index"),
            Option("--index", "write the index <hmmfile>.ssi"),
        ]
    },
    operands=(1, 2),
)


def run(given: Arguments) -> None:
    if len(given.operands) != (1 if given["--index"] else 2):
        raise UsageError("Incorrect number of command line arguments.")
    if given["--index"]:
        _index(given.operands[0])
        return
    from profilehmm.api.pressing import write_text
    from profilehmm.io.streams import Outputs
    from profilehmm.profiles.formats.hmmer.reader import library_file

    path, key = given.operands
    if given["-f"] and path == key == "-":
        raise UsageError("Either <hmmfile> or <keyfile> can be - but not both.")
    out, count = key if given["-O"] else given["-o"], 0
    inputs = [path, library_file(path), f"{path}.h3m", given["-f"] and key]
    with Outputs(inputs, in_place=True) as outputs:
        stream = outputs.text(out, replace=True)
        for record in _listed(path, key) if given["-f"] else _named(path, [key]):
            write_text(record, stream)
            count += 1
    if out is not None:
        print(f"\nRetrieved {count} HMMs." if given["-f"] else f"\n\nRetrieved HMM {key}.")


def _index(path: str) -> None:
    from profilehmm.api.pressing import write_index

    if path == "-":
        raise UsageError("Can't use - with --index, can't index <stdin>.")
    if Path(pressed := f"{path}.h3m").is_file():  # which HMMER reads in the place of the text
        path = pressed
    if Path(f"{path}.ssi").exists():
        raise InputError(f"SSI index {path}.ssi already exists; delete or rename it")
    print(f"Working...    done.\nIndexed {counted(write_index(path))}.")
    print(f"SSI index written to file {path}.ssi")


def _named(path: str, keys: list[str]) -> Iterator["Record"]:
    from profilehmm.api.pressing import fetch, is_indexed

    found = fetch(path, keys)
    if missing := [key for key in keys if key not in found]:
        place = "SSI index for file" if is_indexed(path) else "file"
        raise InputError(f"HMM {listed(missing)} not found in {place} {path}")
    return (found[key] for key in keys)


def _listed(path: str, key_file: str) -> Iterator["Record"]:
    """As in HMMER: with an index in the order of the keys, and without one in the library's."""
    from profilehmm.api.inputs.name_lists import read_names
    from profilehmm.api.pressing import is_indexed, records_named

    keys = read_names(key_file)
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise InputError(f"HMM key {repeated[0]} occurs more than once in file {key_file}")
    if is_indexed(path):
        yield from _named(path, keys)
        return
    unseen = set(keys)
    for record in records_named(path, set(keys)):
        unseen -= {record.name, record.accession}
        yield record
    if unseen:
        warnings.warn(f"not found in {path}: {listed(sorted(unseen))}", InputWarning, stacklevel=1)
