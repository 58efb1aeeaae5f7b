"""From batches of text to blocks of residue codes, in an alphabet that suits them."""

from __future__ import annotations

import re
import warnings
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from profilehmm.alphabet import INVALID, NOT_RESIDUES, PROTEIN, Alphabet, Codes
from profilehmm.errors import InputError, InputWarning
from profilehmm.io import limits
from profilehmm.io.batch import Batch, Pieces
from profilehmm.io.records import warn_of_no_sequences
from profilehmm.model.composition import PLAIN_LENGTH, SAMPLE_BYTES, Composition
from profilehmm.model.sequences import Sequences
from profilehmm.model.spans import Indices

# Comment lines; invisible characters, as pasted from web pages; and the NUL that ends an MMseqs2
# entry or the Ctrl-Z that ends a DOS file.
_CLUTTER = re.compile(r"(?m)(?<=\n)([ \t]*[#;].*|[\x00\x1a]$)|[^\S\n]+|[\ufeff\u200b\xad]")
_COMMENT = re.compile(rb"\n[ \t]*[#;].*")
_HASH, _SEMICOLON = b"#;"
_IS_BASE = np.array([symbol in "ACGTUN" for symbol in PROTEIN.symbols])
_TO_TRANSLATE = "translate it first, or use --translate with scan or search"


def encode_batches(
    batches: Iterator[Batch], origin: str, offered: Collection[Alphabet]
) -> Iterator[Sequences]:
    """A block for each batch, in whichever `offered` alphabet (any, if none) suits the first."""
    composition, batches = sampled(batches)
    alphabet = suited(composition.likeliest, offered)
    if alphabet is PROTEIN and composition.is_plainly_nucleic:
        raise wrong_alphabet(origin, composition.likeliest)
    doubts = [_empty_record, _nucleic_record] if alphabet is PROTEIN else [_empty_record]
    is_empty = True
    for batch in batches:
        is_empty = False
        block = _encode(batch, alphabet)
        for doubt in doubts.copy():
            if message := doubt(batch, block):
                warnings.warn(message, InputWarning, stacklevel=2)
                doubts.remove(doubt)  # once for a file is enough
        del batch  # a chromosome's text must go before the next is read
        yield block
        del block
    if is_empty:
        warn_of_no_sequences(origin)


def sampled(batches: Iterator[Batch]) -> tuple[Composition, Iterator[Batch]]:
    """The letters of the first records, and all the batches again."""
    head, packed, size = deque[Batch](), list[Pieces](), 0
    while size < SAMPLE_BYTES and (batch := next(batches, None)):
        packed.append(Pieces.of(batch.texts))
        head.append(replace(batch, texts=packed[-1]))
        size += packed[-1].size + len(batch)
    texts = chain.from_iterable(pieces.samples() for pieces in packed)
    sample = (
        _COMMENT.sub(b"", text) if _HASH in text or _SEMICOLON in text else text for text in texts
    )
    again = chain((head.popleft() for _ in range(len(head))), batches)  # which holds on to none
    return Composition(sample), again


def suited(found: Alphabet, offered: Collection[Alphabet]) -> Alphabet:
    """The offered alphabet nearest to the one found. DNA and RNA read each other."""
    if not offered or found in offered:
        return found
    return min(offered, key=lambda alphabet: alphabet.is_nucleic != found.is_nucleic)


def wrong_alphabet(place: str, found: Alphabet) -> InputError:
    if found.is_nucleic:
        return InputError(f"{place}: this is {found!r}, where protein is wanted; {_TO_TRANSLATE}")
    return InputError(f"{place}: this is protein, where DNA or RNA is wanted; use protein models")


def _encode(batch: Batch, alphabet: Alphabet) -> Sequences:
    codes, lengths = translated(batch, alphabet.translation, NOT_RESIDUES)
    filled = np.flatnonzero(lengths)
    lasts = lengths.cumsum()[filled] - 1
    if (is_stop := codes[lasts] == alphabet.stop).any() and not batch.unfinished:
        codes = np.delete(codes, lasts[is_stop])
        lengths[filled] -= is_stop
    limit = limits.NUCLEOTIDES if alphabet.is_nucleic else limits.PROTEIN_RESIDUES
    if lengths.max() > limit or (batch.unfinished and not alphabet.is_nucleic):
        count = f"{'at least ' * batch.unfinished}{lengths.max():,}"
        size = f"{count} residues are over the {alphabet.name} limit of {limit:,}"
        raise InputError(f"{batch.place(int(lengths.argmax()))}: {size}; split the sequence")
    residues = codes, np.append(0, lengths.cumsum())
    return Sequences(alphabet, batch.names, batch.descriptions, *residues, batch.unfinished)


def translated(batch: Batch, table: bytes, ignored: bytes) -> tuple[Codes, Indices]:
    """The texts' codes end to end, less the `ignored` bytes, and how many each has.

    A letter that is `INVALID` in the table is an `InputError`.
    """
    from profilehmm.io import scanning

    codes, offsets = scanning.translated(Pieces.of(batch.texts), table, ignored)
    if codes.max(initial=0) < INVALID:
        return codes, np.diff(offsets)
    texts = list(batch.texts)
    for index, text in enumerate(texts):
        if INVALID in text.translate(table, ignored):
            texts[index] = text = _uncluttered(text)
            if INVALID in text.translate(table, ignored):
                raise _foreign_letter(replace(batch.select([index]), texts=[text]), table, ignored)
    return translated(replace(batch, texts=texts), table, ignored)


def _uncluttered(text: bytes) -> bytes:
    """The text less comments and invisible characters. Its line breaks stay, for messages."""
    return _CLUTTER.sub("", text.decode(errors="replace")).encode()


def _foreign_letter(record: Batch, table: bytes, ignored: bytes) -> InputError:
    [text] = record.texts
    is_foreign = bytes(code == INVALID and byte not in ignored for byte, code in enumerate(table))
    offset = text.translate(is_foreign).index(1)
    letter = text[offset : offset + 4].decode(errors="replace")[0]
    place = record.place(0, offset)
    is_letter = letter.isascii() and letter.isalpha()  # and so an amino acid
    if is_letter and Composition([text]).likeliest is PROTEIN:
        return wrong_alphabet(place, PROTEIN)
    cause = f"{letter!r} is not a {'base' if is_letter else 'residue'}"
    return InputError(f"{place}: {cause}; remove it, or write X for an unknown (N in DNA)")


def _empty_record(batch: Batch, block: Sequences) -> str:
    index = int(block.lengths.argmin())
    return "" if block.lengths[index] else f"{batch.place(index)}: this record has no residues"


def _nucleic_record(batch: Batch, block: Sequences) -> str:
    """Hardly a protein starts with eight letters that are all bases, which makes the test cheap."""
    suspects = np.flatnonzero(block.lengths >= 2 * PLAIN_LENGTH)
    starts = block.codes[block.offsets[suspects, None] + np.arange(8)]
    for index in suspects[_IS_BASE[starts].all(axis=1)]:
        if Composition([batch.texts[index]]).is_plainly_nucleic:
            doubt = "this looks like DNA or RNA, but is read as protein like the rest"
            return f"{batch.place(index)}: {doubt}; {_TO_TRANSLATE}"
    return ""
