"""Alignment files of any format as `MSA` objects."""

from __future__ import annotations

import logging
import string
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np

from profilehmm.alphabet import PROTEIN, Alphabet
from profilehmm.errors import InputError
from profilehmm.io import a2m
from profilehmm.io.batch import Batch
from profilehmm.io.biopython import SEQUENCE_FORMATS
from profilehmm.io.encoding import translated, uncluttered
from profilehmm.io.formats import FASTA_FORMATS
from profilehmm.io.records import open_batches
from profilehmm.io.shape import check_size, common_length
from profilehmm.io.stockholm import COLUMN_TAGS
from profilehmm.io.streams import PathLike, label, uncompressed_name
from profilehmm.io.text import one_word
from profilehmm.model.composition import Composition
from profilehmm.model.msa import MSA

_NOT_COLUMNS = (string.whitespace + string.digits).encode()
_COLUMNS = (string.ascii_letters + "-._~*").encode()


def read_alignment_file(
    path: PathLike, alphabet: Alphabet | None = None, format: str | None = None
) -> Iterator[MSA]:
    """Each alignment of a file. One with no name takes the file's, numbered among several."""
    file_name = uncompressed_name(path)
    stem = one_word(file_name.stem) or "alignment"
    with open_batches(path, format) as (format, batches):
        if format in FASTA_FORMATS or format in SEQUENCE_FORMATS:
            batches = _as_one_alignment(batches, format, file_name.suffix.lower())
        previous = None
        for number, (batch, following) in enumerate(pairwise(chain(batches, [None])), 1):
            assert batch is not None
            name = stem if number == 1 and following is None else f"{stem}_{number}"
            msa = to_msa(batch, name, alphabet or _guess(batch, previous))
            previous = msa.alphabet
            yield msa
    if previous is None:
        raise InputError(f"{label(path)}: the file is empty: there is no alignment in it")


def _guess(batch: Batch, previous: Alphabet | None = None) -> Alphabet:
    """A family has the alphabet of the one before it, unless its letters plainly say otherwise."""
    composition = Composition(batch.texts)
    if previous is PROTEIN and not composition.is_plainly_nucleic:
        return PROTEIN
    if previous and previous.is_nucleic and composition.likeliest.is_nucleic:
        return previous
    return composition.likeliest


def _as_one_alignment(batches: Iterable[Batch], format: str, suffix: str) -> Iterator[Batch]:
    if (batch := _joined(batches)) is None:
        return
    if format in ("a2m", "a3m"):
        batch = a2m.padded(batch)
    elif format == "fasta" and a2m.case_marks_columns(batch.texts, suffix in (".a2m", ".a3m")):
        if suffix not in (".a2m", ".a3m"):
            note = "%s: read as A2M, with lower case as insertions; --informat afa ignores case"
            logging.getLogger("profilehmm").info(note, batch.origin)
        batch = a2m.padded(batch)
    yield batch


def _joined(batches: Iterable[Batch]) -> Batch | None:
    """All the records in one batch, with nothing but columns in their texts."""
    whole, lines = None, list[int]()
    for batch in batches:
        whole = whole or Batch(batch.origin, [], [], [], lines)
        texts = _columns_only(batch)
        whole.names.extend(batch.names)
        whole.descriptions.extend(batch.descriptions)
        whole.texts.extend(texts)
        lines.extend(batch.lines)
        check_size(whole.origin, len(whole), min(map(len, texts)))
    return whole


def _columns_only(batch: Batch) -> list[bytes]:
    texts = batch.texts
    if b"".join(texts).translate(None, _COLUMNS + _NOT_COLUMNS):
        texts = list(map(uncluttered, texts))
        translated(batch, PROTEIN, _NOT_COLUMNS)  # which has every letter: names what is left
    return [text.translate(None, _NOT_COLUMNS) for text in texts]


def to_msa(batch: Batch, name: str, alphabet: Alphabet | None = None) -> MSA:
    """The rows as they are, if they make an alignment. `name` serves if the batch brings none."""
    if not batch:
        raise InputError(f"{batch.origin}: the alignment has no sequences")
    alphabet = alphabet or _guess(batch)
    check_size(batch.origin, len(batch), min(map(len, batch.texts)))
    codes = translated(batch, alphabet, _NOT_COLUMNS)
    width = common_length(batch, codes, "columns", _cure_for_ragged(codes, alphabet))
    rows = np.frombuffer(b"".join(codes), np.uint8).reshape(len(batch), width)
    annotation: dict[str, Any] = batch.annotation | {"name": batch.annotation.get("name") or name}
    msa = MSA(
        **annotation,
        alphabet=alphabet,
        names=batch.names,
        descriptions=batch.descriptions,
        rows=rows,
    )
    place = f"{batch.origin}, alignment {msa.name!r}"
    if rows.min(initial=alphabet.stop) >= alphabet.stop:
        raise InputError(f"{place}: the rows hold no residues, only gaps")
    for field, tag in COLUMN_TAGS.items():
        if (length := len(getattr(msa, field))) not in (0, width):
            sizes = f"the {tag} line has {length:,} columns, but the rows have {width:,}"
            raise InputError(f"{place}: {sizes}; mend or remove that line")
    return msa


def _cure_for_ragged(codes: list[bytes], alphabet: Alphabet) -> str:
    if any(alphabet.gap in row for row in codes):
        return "all rows of an alignment must be equally long"
    return "the sequences are not aligned: align them, or use build --unaligned or search --queries"
