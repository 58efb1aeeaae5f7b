"""The residue alphabets, and how letters become the codes that kernels read."""

from __future__ import annotations

import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputError

Codes = NDArray[np.uint8]

INVALID = 255
GAPS = b"-._"
MISSING = b"~?"
NOT_COLUMNS = (string.digits + string.whitespace).encode()
# `?` is not among these, since outside an alignment it may stand for a residue.
NOT_RESIDUES = GAPS + b"~" + NOT_COLUMNS


@dataclass(frozen=True, eq=False, repr=False)
class Alphabet:
    """Residues, and the other symbols that a sequence or an alignment may hold.

    A code is a position in `symbols`: first the `size` residues, then the ambiguous letters, the
    stop `*`, and the gap `-` and missing data `~`, which only alignments hold.
    The alphabets are `PROTEIN`, `DNA` and `RNA`.

    Attributes:
        name: `protein`, `dna` or `rna`.
        letters: The residues, in the order of their codes.
        ambiguous: For each ambiguous letter, the residues that it may stand for.
        background: Each residue's probability in the null model.
        synonyms: Other letters that are accepted, and the symbol that each is read as.

    >>> DNA.decode(DNA.encode("acgu n"))
    'ACGTN'
    """

    name: str
    letters: str
    ambiguous: Mapping[str, str]
    background: NDArray[np.float64]
    synonyms: Mapping[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of residues: 20 or 4."""
        return len(self.letters)

    @cached_property
    def symbols(self) -> str:
        """Every symbol, in the order of the codes."""
        return self.letters + "".join(self.ambiguous) + "*-~"

    @property
    def stop(self) -> int:
        """The code of `*`. The code before it is that of the unknown residue, X or N."""
        return self.symbols.index("*")

    @property
    def gap(self) -> int:
        """The gap's code, which is also the number of codes that a sequence can hold."""
        return self.symbols.index("-")

    @property
    def missing(self) -> int:
        """The code of missing data, `~`."""
        return self.symbols.index("~")

    @property
    def is_nucleic(self) -> bool:
        return self.size == 4

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        """Codes × residues: which residues each code can stand for."""
        meanings = (self.ambiguous.get(symbol, symbol) for symbol in self.symbols)
        return np.array([[letter in meaning for letter in self.letters] for meaning in meanings])

    @cached_property
    def translation(self) -> bytes:
        """For `bytes.translate`: the code of each byte, or `INVALID`."""
        table = bytearray([INVALID] * 256)
        spellings = {symbol: symbol for symbol in self.symbols} | dict.fromkeys(GAPS.decode(), "-")
        for letter, symbol in (spellings | dict(self.synonyms)).items():
            table[ord(letter)] = table[ord(letter.lower())] = self.symbols.index(symbol)
        return bytes(table)

    @cached_property
    def row_translation(self) -> bytes:
        """As `translation`, for the rows of an alignment, in which `?` is missing data."""
        return bytes(self.missing if b in MISSING else c for b, c in enumerate(self.translation))

    def encode(self, text: str, is_row: bool = False) -> Codes:
        """The codes of a sequence, without spaces, digits, gaps and a final stop.

        Args:
            text: The letters, in either case.
            is_row: Whether the text is a row of an alignment. Otherwise a protein's dots may be
                stops, as gffread writes them.

        Raises:
            InputError: If a letter is not in the alphabet.
        """
        letters = "".join(text.split()).encode("ascii", "backslashreplace")
        if not (is_row or self.is_nucleic) and dots_are_stops(letters):
            letters = letters.replace(b".", b"*")
        table, ignored = self.translation, NOT_RESIDUES + MISSING * is_row
        codes = letters.translate(None, ignored).removesuffix(b"*").translate(table)
        if INVALID in codes:
            known = {chr(byte) for byte in range(128) if byte in ignored or table[byte] != INVALID}
            foreign = next(c for c in text if not c.isspace() and c not in known)
            raise InputError(f"{foreign!r} is not a letter of the {self.name} alphabet")
        return np.frombuffer(codes, np.uint8)

    def decode(self, codes: Codes) -> str:
        """The upper-case letters of an array of codes."""
        return codes.tobytes().translate(self.symbols.encode().ljust(256)).decode()

    def __repr__(self) -> str:
        return self.name.upper()

    def __reduce__(self) -> str:
        return repr(self)  # unpickle as the module's own constant, so that `is` holds


def dots_are_stops(text: bytes) -> bool:
    """Whether a protein's dots are stops, as gffread writes them.

    They are gaps if the text also has a `-`, or if most of them are in runs of three.

    >>> dots_are_stops(b"MA.A..K."), dots_are_stops(b"MA.A...K"), dots_are_stops(b"MA.A-K")
    (True, False, False)
    """
    if b"." not in text or b"-" in text:
        return False
    columns = text.translate(None, NOT_COLUMNS)
    return 3 * columns.count(b"...") <= columns.count(b".") / 2


def _nucleic(name: str, fourth: str, other: str) -> Alphabet:
    iupac = {"R": "AG", "Y": "CT", "M": "AC", "K": "GT", "S": "CG", "W": "AT"}
    iupac |= {"H": "ACT", "B": "CGT", "V": "ACG", "D": "AGT", "N": "ACGT"}
    ambiguous = {letter: bases.replace("T", fourth) for letter, bases in iupac.items()}
    synonyms = {other: fourth, "X": "N", "I": "A"}
    return Alphabet(name, "ACG" + fourth, ambiguous, np.full(4, 0.25), synonyms)


_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# Swiss-Prot 50.8's composition: the null model that Pfam's scores and cutoffs assume.
_AMINO_BACKGROUND = """
    .0787945 .0151600 .0535222 .0668298 .0397062 .0695071 .0229198 .0590092 .0594422 .0963728
    .0237718 .0414386 .0482904 .0395639 .0540978 .0683364 .0540687 .0673417 .0114135 .0304133
"""
PROTEIN = Alphabet(
    "protein",
    _AMINO_ACIDS,
    {"B": "DN", "J": "IL", "Z": "EQ", "O": "K", "U": "C", "X": _AMINO_ACIDS},
    np.array(_AMINO_BACKGROUND.split(), float),
)
DNA = _nucleic("dna", "T", "U")
RNA = _nucleic("rna", "U", "T")
ALPHABETS = {alphabet.name: alphabet for alphabet in (PROTEIN, DNA, RNA)}


def alphabet_named(name: str | Alphabet) -> Alphabet:
    """`protein` (or `amino`), `dna` or `rna`, in any case."""
    if isinstance(name, Alphabet):
        return name
    if alphabet := (ALPHABETS | {"amino": PROTEIN}).get(name.lower()):
        return alphabet
    raise InputError(f"unknown alphabet {name!r}: use {', '.join(ALPHABETS)}")
