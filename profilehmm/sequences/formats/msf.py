"""Reading GCG's MSF. Biopython's reader refuses other headers, block widths and non-ASCII text."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TextIO

from profilehmm.errors import InputError, excerpt, fault
from profilehmm.sequences.formats.batch import Batch
from profilehmm.sequences.formats.interleaved import InterleavedRows

_DECLARATION = re.compile(r"\s*Name:\s*(\S+).*?\sLen:\s*([0-9]{1,9})\b")


def read_msf(stream: TextIO, origin: str, line: int) -> Batch:
    """A list of names and lengths, a `//` line, and blocks of rows."""
    lines, lengths, rows = enumerate(stream, line), dict[str, int](), InterleavedRows(origin)
    for _, text in lines:
        if text.strip() == "//":
            break
        if declared := _DECLARATION.match(text):
            lengths[declared[1]] = int(declared[2])
    for number, text in lines:
        name, *pieces = text.split() or [""]
        residues = "".join(pieces).replace("~", "-")  # which GCG writes for gaps at the ends
        if not name or (name + residues).isdigit():  # blank, or the numbers of columns
            rows.end_block()
        elif name not in lengths:
            raise fault(origin, number, f"{excerpt(name)} has no 'Name:' line in the MSF header")
        elif residues:
            rows.add([name, residues], number)
    batch = rows.batch()
    width = max(map(len, batch.texts), default=0)
    if not lengths or len(batch) < len(lengths) or width < max(lengths.values()):
        cause = "the rows that an MSF header lists are not all below a '//' line"
        raise InputError(f"{origin}: {cause}, so the file may be cut short")
    # A row may end early, if its header says so.
    texts = [
        text.ljust(max(lengths.values()), b"-") if len(text) == lengths[name] else text
        for name, text in zip(batch.names, batch.texts, strict=True)
    ]
    return replace(batch, texts=texts)
