"""The formats that Biopython reads for us, and its objects as batches."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, TextIO, TypeVar

from profilehmm.errors import InputError, excerpt, fault
from profilehmm.sequences.formats.batch import Batch, Entry, FlatEntry, batched
from profilehmm.sequences.unaligned import checked_name, refuse_file_name

SEQUENCE_FORMATS = ("fastq", "genbank", "embl", "uniprot")
_UNIPROT_LINES = ("ID", "AC", "DE", "  ", "//")
_GENBANK_TAGS = ("LOCUS ", "VERSION ", "DEFINITION ")
_NO_ACCESSION = (".", "unknown")  # as plasmid editors and annotation servers write
_COLUMN_KEYS = {  # as `Bio.AlignIO` and `Bio.Align` spell them
    "reference": ("reference_annotation", "reference coordinate annotation"),
    "structure": ("secondary_structure", "consensus secondary structure"),
    "mask": ("GC:MM", "model mask"),
}
_ONLY_IN_NAMES = re.compile(rb"[0-9_|/]")
_PHYLIP_HEADER = re.compile(r"(?m)^[^\S\n]*[+-]?\d[\d_]*[^\S\n]+[+-]?\d[\d_]*[^\S\n]*$")
_PHYLIP_LAYOUTS = {
    "phylip": ("phylip-relaxed", "phylip", "phylip-sequential"),
    "phylipi": ("phylip-relaxed", "phylip"),
    "phylips": ("phylip-sequential",),
}

_Record = TypeVar("_Record")


def entries(source: Any) -> Iterator[Entry]:
    """The entries of a `SeqRecord` or a `Seq`, or of a list or dict of those and of strings."""
    if isinstance(source, Mapping):
        unnamed = entries(source.values())
        names = map(checked_name, source)
        return ((name, *entry[1:]) for name, entry in zip(names, unnamed, strict=True))
    if hasattr(source, "columns") and hasattr(source, "iloc"):  # it would iterate over its headings
        raise InputError("a DataFrame is not sequences: give dict(zip(names, sequences))")
    is_single = hasattr(source, "seq") or hasattr(source, "defined") or isinstance(source, bytes)
    return map(_entry, [source] if is_single else source, count(1))


def alignment_batch(source: Any, origin: str) -> Batch:
    """The rows of either kind of Biopython alignment, or of anything that `entries` takes."""
    batch = Batch.of(origin, list(entries(source)))
    if hasattr(source, "coordinates"):  # an `Alignment`, whose rows are bare strings
        names = [getattr(item, "id", None) for item in source.sequences]
        pairs = zip(names, batch.names, strict=True)
        batch = replace(batch, names=[name or default for name, default in pairs])
    marks = getattr(source, "column_annotations", {})
    for field, keys in _COLUMN_KEYS.items():
        batch.annotation[field] = "".join(marks.get(key, "") for key in keys)
    return batch


def _entry(item: Any, number: int) -> Entry:
    """The name, description and text of a `SeqRecord`, a `Seq` or a string."""
    refuse_file_name(item, number)
    name = getattr(item, "id", None)
    name = f"seq{number}" if name in (None, "", "<unknown id>") else str(name)
    description = getattr(item, "description", "").replace("<unknown description>", "")
    description = f"{description} ".removeprefix(f"{name} ").strip()
    residues = getattr(item, "seq", item)
    if isinstance(residues, str):
        return name, description, residues.encode(errors="replace")
    if not isinstance(residues, bytes) and not hasattr(residues, "defined"):
        raise InputError(f"item {number} is of type {type(residues).__name__}, not a sequence")
    if not getattr(residues, "defined", True):
        raise InputError(f"{excerpt(name)} has no residues; fetch the record with its sequence")
    return name, description, bytes(residues)


def read_sequences(
    stream: TextIO, origin: str, format: str, size: int, as_hmmer: bool
) -> Iterator[Batch]:
    """Batches of FASTQ, GenBank, EMBL or UniProt records."""
    records: Iterator[Entry | FlatEntry] = (
        _fastq_entries(stream) if format == "fastq" else _flat_entries(stream, format, as_hmmer)
    )
    return batched(origin, _guarded(records, origin, format), size)


def _fastq_entries(stream: TextIO) -> Iterator[Entry]:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    for number, (title, residues, _) in enumerate(FastqGeneralIterator(stream), 1):
        name, *description = title.split(None, 1) or [f"seq{number}"]
        yield name, "".join(description), residues.encode()


def _flat_entries(stream: TextIO, format: str, as_hmmer: bool) -> Iterator[FlatEntry]:
    """Records are split here, since Biopython would not notice that a file is cut short."""
    from Bio import SeqIO

    lines: list[str] = []
    number = 0
    for line in stream:
        if not line.isspace() and (format != "uniprot" or line.startswith(_UNIPROT_LINES)):
            lines.append(line)
        if line.startswith("//"):
            number += 1
            if format == "uniprot":
                yield _uniprot_entry(lines, as_hmmer)
            else:
                record = _quietly(SeqIO.read, io.StringIO("".join(lines)), format)
                if record.id in _NO_ACCESSION:
                    record.id = record.name  # as HMMER names it
                name, description, text = _entry(record, number)
                header = (_genbank_header if format == "genbank" else _embl_header)(lines)
                if as_hmmer:
                    name, description = header[0] or name, header[1]
                yield name, description, text, header[2]
            lines.clear()
    if lines:
        raise ValueError("there is no final '//' line, so the file may be cut short")


def _uniprot_entry(lines: list[str], as_hmmer: bool) -> FlatEntry:
    """Parsed here, since Biopython needs an accession and a known data class. Named by its ID."""
    name, description, accession = _embl_header(lines)
    if len(_tagged(lines, "ID")) != 1 or not name:
        raise ValueError("each record needs one ID line above it, and a '//' line below")
    description = description if as_hmmer else " ".join(_tagged(lines, "DE"))
    return name, description, "".join(_tagged(lines, "  ")).replace(" ", "").encode(), accession


def _embl_header(lines: list[str]) -> tuple[str, str, str]:
    """The name, description and accession that HMMER takes from an EMBL or UniProt record."""
    name, accession = (re.split(r"[\s;]", " ".join(_tagged(lines, tag)))[0] for tag in ("ID", "AC"))
    indented = (line[5:].rstrip() for line in lines if line.startswith("DE"))
    return name, " ".join(indented), accession


def _genbank_header(lines: list[str]) -> tuple[str, str, str]:
    """As `_embl_header`. HMMER reads only the first line of the definition."""
    locus, version, definition = (" ".join(_tagged(lines, tag)) for tag in _GENBANK_TAGS)
    return locus.partition(" ")[0], definition, version.partition(" ")[0]


def _tagged(lines: list[str], tag: str) -> list[str]:
    return [line[len(tag) :].strip() for line in lines if line.startswith(tag)]


def _quietly(read: Callable[[TextIO, str], Any], stream: TextIO, format: str) -> Any:
    """Read without Biopython's warnings, which are mostly about features and layout."""
    with warnings.catch_warnings(action="ignore"):
        return read(stream, format)


def _guarded(records: Iterator[_Record], origin: str, format: str) -> Iterator[_Record]:
    """The records, with any failure of the parser turned into an `InputError`."""
    number = 1
    try:
        for record in records:
            yield record
            number += 1
    except MemoryError:
        raise
    except Exception as error:  # Biopython's parsers fail with every kind of exception
        if error.__cause__ and isinstance(error, InputError):
            raise  # from the stream, and worded already
        cause = " ".join(str(error).split())[:150] or "its layout is not the standard one"
        raise InputError(f"{origin}, record {number}: not readable as {format}: {cause}") from None


def read_nexus(stream: TextIO, origin: str) -> Batch:
    from profilehmm.sequences.formats.nexus import nexus_entries

    return Batch.of(origin, list(_guarded(nexus_entries(stream), origin, "NEXUS")))


def read_phylip(stream: TextIO, origin: str, line: int, format: str) -> Batch:
    """PHYLIP does not say which layout it has. Take the one that fits the header's sizes."""
    height, width = (int(word) for word in stream.readline(500).split()[:2])
    body = stream.read()
    claim = f"the PHYLIP header promises {height:,} rows of {width:,} columns"
    if not 0 < height * width <= len(body) or height > body.count("\n") + 1:
        raise fault(origin, line, f"{claim}, which the file does not hold")
    if second := _PHYLIP_HEADER.search(body):  # Biopython would believe whatever size it claims
        line += 1 + body.count("\n", 0, second.start())
        raise fault(origin, line, "a second PHYLIP alignment starts here; give each its own file")
    text = f"{height} {width}\n{body.lstrip(chr(10))}"
    readings = []
    for layout in _PHYLIP_LAYOUTS[format]:
        with suppress(ValueError, AssertionError, IndexError):
            rows = _alignment(text, layout)
            # In the wrong layout, names slide into the rows and leave blanks behind.
            sound = [row for row in rows if row.id and not _ONLY_IN_NAMES.search(bytes(row.seq))]
            if list(map(len, sound)) == [width] * height:
                readings.append(list(entries(rows)))
    if not readings:
        raise fault(origin, line, f"{claim}, but the rows do not fit that in any PHYLIP layout")
    if len({tuple(residues for _, _, residues in rows) for rows in readings}) > 1:
        cause = "this PHYLIP file reads both as interleaved and as sequential"
        raise fault(origin, line, f"{cause}; give --informat phylipi or --informat phylips")
    return Batch.of(origin, readings[0])


def _alignment(text: str, format: str) -> Any:
    from Bio import AlignIO

    return _quietly(AlignIO.read, io.StringIO(text), format)
