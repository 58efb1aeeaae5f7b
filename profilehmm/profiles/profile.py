"""A profile HMM of match, insert and delete states."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.modes import Algorithm, Mode, check_choices
from profilehmm.alphabet import Alphabet, Codes
from profilehmm.display import Tabular
from profilehmm.errors import InputError, InputWarning
from profilehmm.profiles.results import ProfilePath, ProfileTable
from profilehmm.sequences.family import Family
from profilehmm.sequences.guessing import Composition
from profilehmm.sequences.unaligned import Sequences

if TYPE_CHECKING:
    import pandas as pd

Probabilities = NDArray[np.float32]

MM, MI, MD, IM, II, DM, DD = range(7)  # the columns of `Profile.transitions`
MAX_NODES = 100_000
# A state's probabilities may sum to less than 1 and, as in HMMER, are used as they are.
# SUPERFAMILY's do, because their transitions between insert and delete states were dropped.
MOST_SUM = 1.01
_LEAST_USUAL_SUMS = np.array([0.99, 0.99, 0.8, 0.5, 0.8], np.float32)  # for each of `_PARTS`
_ONES = np.ones(32, np.float32)
_LEAVING = np.repeat(np.eye(3, dtype=np.float32), [3, 2, 2], axis=1)  # M, I and D × transitions
_PARTS = ["match emissions", "insert emissions"]
_PARTS += [f"{state} transitions" for state in ("match", "insert", "delete")]


class Calibration(NamedTuple):
    """Where the scores of random sequences lie, in bits, and how fast their tails fall."""

    ungapped_location: float
    ungapped_slope: float
    viterbi_location: float
    viterbi_slope: float
    forward_location: float
    forward_slope: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile(Family, Tabular):
    """A Plan 7 profile of M nodes, in probabilities.

    Row 0 of `insert_emissions` and `transitions` belongs to the begin state. Each annotation is
    one character a node, or empty.
    """

    alphabet: Alphabet
    match_emissions: Probabilities  # M × residues
    insert_emissions: Probabilities  # (M + 1) × residues
    transitions: Probabilities  # (M + 1) × (MM, MI, MD, IM, II, DM, DD)
    calibration: Calibration | None = None
    composition: Probabilities | None = None  # the mean emission, for the bias filter
    consensus: str = ""  # by default, each node's likeliest residue
    reference: str = ""
    structure: str = ""
    mask: str = ""
    columns: NDArray[np.int32] | None = None  # each node's alignment column, from 1
    sequence_count: int | None = None
    effective_count: float | None = None
    checksum: int | None = None
    max_length: int | None = None  # of a nucleotide hit

    def __post_init__(self) -> None:
        for name in ("match_emissions", "insert_emissions", "transitions", "composition"):
            if (table := getattr(self, name)) is not None:
                frozen = np.array(table, np.float32, order="C")
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)
        self._validate()
        if not self.consensus:
            object.__setattr__(self, "consensus", self._likeliest_residues())

    def __len__(self) -> int:
        return len(self.match_emissions)

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {len(self):,} {self.alphabet.name} nodes>"

    def to_dataframe(self) -> pd.DataFrame:
        """Nodes × residues: each match emission's log-odds against the background, in bits.

        >>> import profilehmm as ph
        >>> ph.build("alignments/motif.fa", recipe="textbook").to_dataframe().loc[1].idxmax()
        'A'
        """
        import pandas as pd

        with np.errstate(divide="ignore"):
            bits = np.log2(self.match_emissions / self.alphabet.background)
        nodes = pd.RangeIndex(1, len(self) + 1, name="node")
        return pd.DataFrame(bits, nodes, list(self.alphabet.letters))

    def _previews(self) -> list[pd.DataFrame]:
        return [self.to_dataframe().round(2)]

    def score(
        self, sequence: object, mode: Mode = "local", algorithm: Algorithm = "forward"
    ) -> float:
        """The log-odds of a sequence (a string or a Biopython record) in bits.

        `local` allows any number of matches to parts of the profile, as a search does; `glocal`
        any number to the whole profile; and `global` one of the whole sequence to the whole
        profile. Forward is corrected for biased composition, except in global mode.

        >>> import profilehmm as ph
        >>> motif = ph.build("alignments/motif.fa", recipe="textbook", pseudocounts="none",
        ...                  symfrac=0.7)
        >>> round(motif.score("ACACATC", mode="global"), 3)
        9.595
        """
        check_choices(mode, algorithm)
        block = Sequences.from_codes(self.alphabet, [self._encode(sequence)])
        return float(aligner.score_bits([self], block, mode, algorithm)[0, 0])

    def viterbi(self, sequence: object, mode: Mode = "local") -> ProfilePath:
        """The best path.

        >>> import profilehmm as ph
        >>> motif = ph.build("alignments/motif.fa", symfrac=0.7)
        >>> motif.viterbi("ACACATC", mode="global").names
        ['M1', 'M2', 'M3', 'I3', 'M4', 'M5', 'M6']
        """
        text, exact = self._exact(sequence, mode)
        return ProfilePath(self.name, len(self), mode, text, *exact.viterbi())

    def table(
        self,
        sequence: object,
        mode: Mode = "local",
        algorithm: Algorithm | Literal["backward"] = "forward",
    ) -> ProfileTable:
        """The dynamic-programming table in bits, with no correction for biased composition."""
        check_choices(mode, "forward" if algorithm == "backward" else algorithm)
        text, exact = self._exact(sequence, mode)
        bits, cells = exact.table(algorithm)
        return ProfileTable(self.name, algorithm, text, bits, *cells)

    def posterior(self, sequence: object, mode: Mode = "local") -> ProfileTable:
        """The probability that each match and insert state emits each residue."""
        text, exact = self._exact(sequence, mode)
        bits, cells = exact.posteriors()
        return ProfileTable(self.name, "posterior", text, bits, *cells)

    def _proper_transitions(self) -> NDArray[np.float64]:
        """Scaled so that each state's sum to 1, for a model that generates sequences."""
        steps = self.transitions.astype(float)
        return np.asarray(steps / (steps @ _LEAVING.T @ _LEAVING))

    def _exact(self, sequence: object, mode: Mode) -> tuple[str, aligner.Exact]:
        """The sequence as it was read, and the recurrences on it."""
        check_choices(mode)
        codes = self._encode(sequence)
        return self.alphabet.decode(codes), aligner.Exact(self, codes, mode, multihit=True)

    def _encode(self, sequence: object) -> Codes:
        letters = getattr(sequence, "seq", sequence)
        if not isinstance(letters, str) and not type(letters).__module__.startswith("Bio."):
            raise TypeError(f"expected a string or a Biopython sequence, not {type(sequence)}")
        text = str(letters)
        if not self.alphabet.is_nucleic and Composition([text.encode()]).is_plainly_nucleic:
            raise InputError(
                f"this is DNA or RNA, and {self.name} is a protein profile: "
                "translate it first, or have scan or search translate it"
            )
        return self.alphabet.encode(text)

    def _likeliest_residues(self) -> str:
        letters = self.alphabet.decode(self.match_emissions.argmax(axis=1).astype(np.uint8))
        sure = self.match_emissions.max(axis=1) >= (0.9 if self.alphabet.is_nucleic else 0.5)
        return "".join(np.where(sure, list(letters), list(letters.lower())))

    def _validate(self) -> None:
        """Kernels check nothing, so nothing malformed may pass this door."""
        nodes, residues = len(self), self.alphabet.size
        if not 1 <= nodes <= MAX_NODES:
            raise InputError(f"profile {self.name} has {nodes:,} nodes: 1 to {MAX_NODES:,} work")
        shapes = (self.match_emissions.shape, self.insert_emissions.shape, self.transitions.shape)
        if shapes != ((nodes, residues), (nodes + 1, residues), (nodes + 1, 7)):
            raise InputError(f"profile {self.name}: tables of shapes {shapes} do not fit together")
        emissions = np.vstack([self.match_emissions, self.insert_emissions])
        steps = self.transitions
        sums = np.concatenate([emissions @ _ONES[:residues], (_LEAVING @ steps.T).ravel()])
        is_usual = (sums >= _LEAST_USUAL_SUMS.repeat(nodes + 1)[1:]) & (sums <= MOST_SUM)
        if is_usual.all() and emissions.min() >= 0 and steps.min() >= 0:
            return
        negative = np.concatenate([(emissions < 0).any(axis=1), (_LEAVING @ (steps.T < 0)).ravel()])
        is_unsound = ~((sums > 0) & (sums <= MOST_SUM)) | negative.astype(bool)
        row = int(is_unsound.argmax() if is_unsound.any() else is_usual.argmin())
        part, node = divmod(row + 1, nodes + 1)  # there is no match state 0
        place = f"profile {self.name}, node {node}: the {_PARTS[part]}"
        if is_unsound.any():
            raise InputError(f"{place} are not probabilities that sum to 1")
        doubt = f"sum to only {sums[row]:.2g}; they are used as they are, as in HMMER"
        warnings.warn(f"{place} {doubt}", InputWarning, stacklevel=1)
