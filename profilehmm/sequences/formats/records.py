"""The records of a sequence or alignment file in any format, as text with no alphabet."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from profilehmm.alphabet import GAPS, MISSING
from profilehmm.errors import InputWarning
from profilehmm.io.streams import PathLike, Progress, label, open_text, uncompressed_name
from profilehmm.sequences.formats import biopython
from profilehmm.sequences.formats.batch import Batch
from profilehmm.sequences.formats.detection import FASTA_FORMATS, find_start
from profilehmm.sequences.formats.fasta import read_fasta
from profilehmm.sequences.formats.hhsuite import sequences_only
from profilehmm.sequences.formats.interleaved import read_clustal
from profilehmm.sequences.formats.msf import read_msf
from profilehmm.sequences.formats.stockholm import read_stockholm

BATCH_BYTES = 1 << 20
_A2M_SUFFIXES = (".a2m", ".a3m")
_ALIGNMENT_SUFFIXES = (".afa", ".afasta", ".aln", *_A2M_SUFFIXES)


class Record(NamedTuple):
    """One sequence as text.

    `text` keeps its digits, spaces and inner line breaks. `line` is 0 where it is not known.
    """

    name: str
    description: str
    text: str
    line: int


def read_records(path: PathLike, format: str | None = None) -> Iterator[Record]:
    """Each sequence of a file. The rows of an alignment format come without their gaps.

    >>> next(read_records("alignments/motif.fa")).line
    1
    """
    with open_batches(path, format) as (format, batches):
        if format is None:
            warn_of_no_sequences(label(path))
        gaps = b"" if format == "fasta" else GAPS + MISSING
        for batch in batches:
            texts = (text.translate(None, gaps).decode().strip() for text in batch.texts)
            lines = batch.lines or [0] * len(batch)
            yield from map(Record, batch.names, batch.descriptions, texts, lines)


def is_named_a2m(path: PathLike, format: str) -> bool:
    return format in ("a2m", "a3m") or uncompressed_name(path).suffix.lower() in _A2M_SUFFIXES


def is_named_alignment(path: PathLike, format: str | None) -> bool:
    """Whether the file's format or suffix says that its records are aligned."""
    holds_sequences = format == "fasta" or format in biopython.SEQUENCE_FORMATS
    return not holds_sequences or uncompressed_name(path).suffix.lower() in _ALIGNMENT_SUFFIXES


def warn_of_no_sequences(origin: str) -> None:
    warnings.warn(f"{origin} holds no sequences", InputWarning, stacklevel=2)


@contextmanager
def open_batches(
    path: PathLike,
    format: str | None = None,
    size: int = BATCH_BYTES,
    progress: Progress | None = None,
    in_pieces: bool = False,
    as_hmmer: bool = False,
) -> Iterator[tuple[str | None, Iterator[Batch]]]:
    """The file's format (None if it is empty) and its batches.

    A batch is about `size` bytes of sequences or, in formats that only hold alignments, a family.
    `as_hmmer` names and describes GenBank and EMBL records as HMMER does, and not as Biopython.
    """
    origin = label(path)
    with open_text(path, progress) as stream:
        format, line = find_start(stream, origin, format)
        batches: Iterator[Batch]
        if format is None:
            batches = iter(())
        elif format in FASTA_FORMATS:
            batches = read_fasta(stream, origin, line, size, in_pieces)
        elif format in biopython.SEQUENCE_FORMATS:
            batches = biopython.read_sequences(stream, origin, format, size, as_hmmer)
        elif format == "stockholm":
            batches = read_stockholm(stream, origin, line)
        elif format == "clustal":
            batches = filter(len, [read_clustal(stream, origin, line)])
        elif format == "msf":
            batches = iter([read_msf(stream, origin, line)])
        elif format == "nexus":
            batches = iter([biopython.read_nexus(stream, origin)])
        else:
            batches = iter([biopython.read_phylip(stream, origin, line, format)])
        yield format, sequences_only(batches, is_named_a2m(path, format or ""))
