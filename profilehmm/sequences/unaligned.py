"""A block of unaligned sequences, end to end in one array."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from profilehmm.alphabet import Alphabet, Codes, alphabet_named, dots_are_stops
from profilehmm.arrays import Indices
from profilehmm.display import ROWS_IN_A_NOTEBOOK, Tabular
from profilehmm.errors import InputError, excerpt
from profilehmm.sequences.likeness import look_aligned

if TYPE_CHECKING:
    import pandas as pd

_FILE_SUFFIX = re.compile(
    r"(?i:\.(fast[aq]|genbank|embl))$"
    r"|\.(fa[as]?|f[nfrs][an]|fq|mfa|afa|a[23]m|aa|pep|prot|cds|seq|txt|gb(k|ff)?|gp(ff)?|dat"
    r"|sto|stk|aln|phy|msf|nex|hmm|gz|bz2|xz|zst)$"
)


@dataclass(frozen=True, eq=False, repr=False)
class Sequences(Tabular):
    """Unaligned sequences of one alphabet, as `read_sequences` returns them.

    Attributes:
        alphabet: The alphabet of the codes.
        names: A name for each sequence. They need not be unique.
        descriptions: A description for each sequence, which may be empty.
        codes: All the residues, end to end, as positions in `alphabet.symbols`.
        offsets: Sequence `i` is `codes[offsets[i]:offsets[i + 1]]`.
        unfinished: In a stream of blocks, whether the one sequence goes on in the next block.
        accessions: One for each sequence, or none at all. Only GenBank, EMBL and UniProt have them.
        stopped: For each sequence, 1 if it had a final `*`, which is not among its codes. It is
            empty if none had.

    >>> from profilehmm.alphabet import DNA
    >>> Sequences.from_texts(DNA, ["ACGT", "gg"]).lengths.tolist()
    [4, 2]
    """

    alphabet: Alphabet
    names: Sequence[str]
    descriptions: Sequence[str]
    codes: Codes
    offsets: Indices
    unfinished: bool = False
    accessions: Sequence[str] = ()
    stopped: bytes = b""

    @classmethod
    def unnamed(cls, alphabet: Alphabet, codes: Codes, offsets: Indices) -> Sequences:
        """A block with empty names. Nothing is checked."""
        blanks = [""] * (len(offsets) - 1)
        return cls(alphabet, blanks, blanks, codes, offsets)

    @classmethod
    def from_codes(
        cls, alphabet: Alphabet | str, rows: Iterable[ArrayLike], names: Iterable[str] = ()
    ) -> Sequences:
        """Sequences from arrays of codes.

        Args:
            alphabet: An `Alphabet`, or `protein`, `dna` or `rna`.
            rows: For each sequence, its residues as positions in `alphabet.symbols`.
            names: A name for each sequence. By default they are seq1, seq2, …
        """
        alphabet, arrays = alphabet_named(alphabet), [np.asarray(row) for row in rows]
        if any(array.ndim != 1 for array in arrays):
            raise InputError("give a list with an array of codes for each sequence")
        if isinstance(names, str):
            raise InputError("the names are one string: give a list with a name for each sequence")
        names = [*map(checked_name, names)] or [
            f"seq{number}" for number in range(1, len(arrays) + 1)
        ]
        codes = np.concatenate([np.empty(0, np.uint8), *filter(len, arrays)])
        offsets = np.cumsum([0, *map(len, arrays)])
        return cls(alphabet, names, [""] * len(arrays), codes, offsets).checked()

    @classmethod
    def from_texts(
        cls, alphabet: Alphabet | str, texts: Iterable[str], names: Iterable[str] = ()
    ) -> Sequences:
        """Sequences from strings. Gaps, digits, spaces and a final stop are dropped.

        Args:
            alphabet: An `Alphabet`, or `protein`, `dna` or `rna`.
            texts: The letters of each sequence, in either case.
            names: A name for each sequence. By default they are seq1, seq2, …
        """
        if isinstance(texts, str | Mapping):
            raise InputError("give a list of texts; read_sequences takes a path or a dict")
        alphabet, texts, rows = alphabet_named(alphabet), list(texts), []
        if not all(isinstance(text, str) for text in texts):
            raise InputError("each text must be a str; read_sequences takes Biopython's objects")
        letters = [text.encode(errors="replace") for text in texts]
        is_row = look_aligned(letters)
        for number, text in enumerate(texts, 1):
            refuse_file_name(text, number)
            try:
                rows.append(alphabet.encode(text, is_row))
            except InputError as error:
                raise InputError(f"sequence {number}: {error}") from None
        dotted = (text for text in letters if b"." in text.rstrip()[:-1])
        if any(is_row or alphabet.is_nucleic or not dots_are_stops(text) for text in dotted):
            logging.getLogger("profilehmm").info("'.' is read as a gap, and dropped")
        return cls.from_codes(alphabet, rows, names)

    def checked(self) -> Sequences:
        """Validate a block that was made by hand, and convert its arrays to the kernels' types."""
        alphabet, offsets = alphabet_named(self.alphabet), np.asarray(self.offsets)
        codes = checked_codes(self.codes, 1, alphabet, alphabet.gap)
        is_list = offsets.ndim == 1 and offsets.dtype.kind in "iu" and len(offsets)
        rises = is_list and offsets[0] == 0 and (offsets[:-1] <= offsets[1:]).all()
        if not rises or offsets[-1] != len(codes):
            raise InputError(f"the offsets must rise from 0 to the number of codes, {len(codes):,}")
        check_counts(len(offsets) - 1, names=self.names, descriptions=self.descriptions)
        check_counts(len(offsets) - 1, accessions=self.accessions or self.names)
        offsets = np.ascontiguousarray(offsets, np.int64)
        return replace(self, alphabet=alphabet, codes=codes, offsets=offsets)

    @property
    def lengths(self) -> Indices:
        """The number of residues in each sequence."""
        return np.diff(self.offsets)

    def residues(self, index: int) -> Codes:
        """The codes of one sequence, counted from 0."""
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    def text(self, index: int) -> str:
        """The upper-case letters of one sequence, counted from 0."""
        return self.alphabet.decode(self.residues(index))

    def part(self, start: int, stop: int) -> Sequences:
        """Sequences `start` to `stop - 1`, sharing this block's memory."""
        offsets = self.offsets[start : stop + 1]
        return Sequences(
            self.alphabet,
            self.names[start:stop],
            self.descriptions[start:stop],
            self.codes[offsets[0] : offsets[-1]],
            offsets - offsets[0],
            self.unfinished,
            self.accessions[start:stop],
            self.stopped[start:stop],
        )

    def with_final_stops(self) -> Sequences:
        """As HMMER reads them, where a final `*` counts as a residue."""
        if not self.stopped:
            return self
        stopped = np.frombuffer(self.stopped, bool)
        codes = np.insert(self.codes, self.offsets[1:][stopped], self.alphabet.stop)
        offsets = self.offsets + np.append(0, stopped.cumsum())
        return replace(self, codes=codes, offsets=offsets, stopped=b"")

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each sequence: its name, description, length and residues."""
        import pandas as pd

        columns = {"name": self.names, "description": self.descriptions}
        frame = pd.DataFrame(columns, dtype="string").assign(length=self.lengths)
        return frame.assign(residues=pd.array([*map(self.text, range(len(self)))], "string"))

    def _previews(self) -> list[pd.DataFrame]:
        return [self.part(0, ROWS_IN_A_NOTEBOOK).to_dataframe()]

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.alphabet.name} sequences, {len(self.codes):,} residues>"


def checked_codes(codes: ArrayLike, dimensions: int, alphabet: Alphabet, limit: int) -> Codes:
    """The codes as contiguous bytes, if they are whole numbers below `limit`."""
    array = np.asarray(codes)
    if array.ndim != dimensions:
        raise InputError(f"the array of codes has {array.ndim} dimensions, not {dimensions}")
    is_whole = array.dtype.kind in "iu"
    if array.size and not (is_whole and array.min() >= 0 and array.max() < limit):
        found = f"from {array.min()} to {array.max()}" if is_whole else f"of type {array.dtype}"
        raise InputError(
            f"{alphabet.name} codes are whole numbers from 0 to {limit - 1}, not {found}: "
            "for letters, use read_sequences or read_alignments"
        )
    return np.ascontiguousarray(array, np.uint8)


def checked_name(name: object) -> str:
    """The name as text, unless it is Python's, numpy's or pandas' missing value."""
    if not isinstance(name, str) and str(name) in ("None", "nan", "<NA>"):
        raise InputError(f"a sequence's name is {name}: give a name for each")
    return str(name)


def refuse_file_name(item: object, number: int) -> None:
    """Refuse item `number` of a list of sequences if it is a path, as `MAG.faa` is."""
    if isinstance(item, os.PathLike) or (isinstance(item, str) and _names_a_file(item, number)):
        cause = "is a file name, where residues are expected; give read_sequences"
        cure = "one file, not in a list, or residues wrapped in Biopython's Seq"
        raise InputError(f"{excerpt(str(item))} {cause} {cure}")


def _names_a_file(text: str, number: int) -> bool:
    if number > 1 and "." not in text:  # saves a look at the disk for each sequence
        return False
    is_gapped = "..." in text or "--" in text
    return (not is_gapped and bool(_FILE_SUFFIX.search(text[-9:]))) or os.path.isfile(text)  # noqa: PTH113


def check_counts(sequences: int, **columns: Sequence[str]) -> None:
    for kind, column in columns.items():
        if len(column) != sequences:
            counts = f"{len(column):,} {kind} for {sequences:,} sequences"
            raise InputError(f"there are {counts}: give one for each")
