"""Choosing which of several models' alphabets suit an input.

The choice depends on the symbols in the input, never on whether reading it fails. A typo in the
input is therefore reported, and not taken for a sign of another alphabet.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace

from profilehmm.alphabet import Alphabet
from profilehmm.api.inputs.models import Model
from profilehmm.api.inputs.sequences import SequenceSource
from profilehmm.api.inputs.symbols import raw_entries, without_comments
from profilehmm.model.symbols import Symbols
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.formats.batch import batched
from profilehmm.sequences.guessing import SAMPLE_BYTES
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.unaligned import Sequences

_NEARLY_ALL = 0.9


def alphabet_of(model: Model) -> Alphabet | Symbols:
    """An `Alphabet` for every model of residues, whatever its kind."""
    if isinstance(model, Profile):
        return model.alphabet
    return model.alphabet.residues or model.alphabet


def are_alike(one: Alphabet | Symbols, other: Alphabet | Symbols) -> bool:
    """Whether two alphabets read the same sequences. DNA and RNA do."""
    if isinstance(one, Alphabet) and isinstance(other, Alphabet):
        return one.is_nucleic == other.is_nucleic
    return one == other


def rereadable(source: SequenceSource, informat: str | None) -> SequenceSource:
    """The source or, for a pipe or an iterator, its records in memory."""
    is_file = isinstance(source, str | os.PathLike) and source != "-" and Path(source).is_file()
    if is_file or isinstance(source, Sequences | MSA):
        return source
    records = raw_entries(source, informat)
    return [SimpleNamespace(id=name, seq=text) for name, _, text in records]


def first_texts(source: SequenceSource, informat: str | None) -> list[str]:
    """The first records' text, enough to judge the alphabet by."""
    batch = next(batched("", raw_entries(source, informat), SAMPLE_BYTES), None)
    return [text[:SAMPLE_BYTES].decode(errors="replace") for text in batch.texts] if batch else []


def suitable(
    residues: Collection[Alphabet], others: Collection[Symbols], texts: list[str]
) -> tuple[list[Alphabet], list[Symbols]]:
    """The residue alphabets and the other alphabets that cover the most of the texts.

    Nearly any text can be read as protein, so another alphabet wins if it covers nearly all of it.
    A residue alphabet is kept too if the winner contains all its letters. The sequence reader later
    chooses between proteins and nucleic acids.
    """
    words = without_comments("\n".join(texts)).split()
    characters = Counter("".join(words))
    if not words:
        return [], list(others)
    counts = {True: Counter(words), False: characters}
    shares = {symbols: symbols.share_known(counts[symbols.are_words]) for symbols in others}
    best = max(shares.values())
    letters = sum(count for character, count in characters.items() if character.isalpha())
    if residues and best < _NEARLY_ALL and best < letters / characters.total():
        return list(residues), []
    chosen = [symbols for symbols in others if shares[symbols] == best]
    return [a for a in residues if any(set(a.letters) <= set(s.letters) for s in chosen)], chosen
