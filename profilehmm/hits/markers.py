"""Single-copy marker genes: each genome's copies and best hits, and their joined alignment."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.arrays import Floats, Indices, pick
from profilehmm.display import Tabular
from profilehmm.errors import InputError, InputWarning, check_choice, listed
from profilehmm.hits.hits import FamilyColumns, Hits
from profilehmm.hits.pairwise import steps_of
from profilehmm.io.text import distinct_words, one_words
from profilehmm.sequences.msa import MSA

if TYPE_CHECKING:
    import pandas as pd

MarkerLevel = Literal["source", "family"]  # what a table has a row for

_OF_BEST_HIT = "sequence ali_from ali_to strand bits evalue model_coverage sequence_description"


class GenomeMarkers(NamedTuple):
    """All that is kept of one genome's search."""

    copies: Indices  # of each family
    best: dict[str, NDArray[Any]]  # columns, with a row for each family that has a copy
    residues: Codes | None  # one for each node of each family

    @classmethod
    def of(cls, found: Hits, aligned: bool) -> GenomeMarkers:
        """From the result of `search`, which lists each family's best hit first."""
        profiles, lengths = found.hits["profile"][found.shown.hits], found.families.lengths
        present, firsts = np.unique(profiles, return_index=True)
        table = found.columns()
        best = {
            name: np.array(pick(column, firsts), object)
            if isinstance(column := table[name], list)
            else column[firsts]
            for name in _OF_BEST_HIT.split()
            if name in table
        }
        residues = None
        if aligned:
            residues = np.full(lengths.sum(), found.alphabet.gap, np.uint8)
            for start, row in zip((lengths.cumsum() - lengths)[present], firsts, strict=True):
                steps, _ = steps_of(found, _one_copy(found, row)[::-1])  # the best is written last
                matches = steps[steps["node"] > 0]
                residues[start + matches["node"] - 1] = matches["code"]
        return cls(np.bincount(profiles, minlength=len(lengths)), best, residues)


def _one_copy(found: Hits, row: int) -> NDArray[Any]:
    """A shown hit's best domain, then those that continue it, as they do across a long insertion.

    A repeat is left out, since it would make a chimera.
    """
    shown = found.shown
    domains = found.domains[shown.domains[shown.offsets[row] : shown.offsets[row + 1]]]
    if not len(domains):  # the hit is included for its total score, and no domain for its own
        hit = found.hits[shown.hits[row]]
        domains = found.domains[hit["first_domain"] :][: hit["domains"]]
    kept: list[int] = []
    for index in np.argsort(-domains["bits"], kind="stable").tolist():
        if all(_continue_each_other(domains[index], domains[other]) for other in kept):
            kept.append(index)
    return domains[kept]


def _continue_each_other(*pair: Any) -> bool:
    """Whether two domains lie in the profile's order, and share under half of the shorter."""
    first, second = sorted(pair, key=lambda d: d["ali_from"] * (-1 if d["strand"] < 0 else 1))
    shorter = min(domain["hmm_to"] - domain["hmm_from"] + 1 for domain in pair)
    return bool(first["hmm_to"] - second["hmm_from"] + 1 < shorter / 2)


@dataclass(frozen=True, eq=False, repr=False)
class Markers(Tabular):
    """The copies of single-copy families in each genome, as `markers` returns them.

    Attributes:
        sources: The genomes' names.
        families: The `names`, `accessions`, `descriptions` and `lengths` of the profiles.
    """

    sources: Sequence[str]
    families: FamilyColumns
    _alphabet: Alphabet
    _genomes: Sequence[GenomeMarkers]

    @property
    def copies(self) -> Indices:
        """The number of hits, sources × families."""
        return np.array([genome.copies for genome in self._genomes])

    @property
    def completeness(self) -> Floats:
        """For each source, the share of the families that it has."""
        return np.asarray((self.copies > 0).mean(axis=1))

    @property
    def duplication(self) -> Floats:
        """For each source, the share of the families that it has more than once."""
        return np.asarray((self.copies > 1).mean(axis=1))

    def batches(self, per: MarkerLevel = "source") -> Iterator[dict[str, Any]]:
        """The table of `to_dataframe`, as dicts of columns that each hold some of its rows."""
        check_choice("level", per, MarkerLevel)
        if per == "family":
            return map(self._best_hits, self.sources, self._genomes)
        copies = self.copies
        summary = {
            "source": list(self.sources),
            "completeness": self.completeness,
            "duplication": self.duplication,
            "markers": np.full(len(copies), copies.shape[1]),
            "single": (copies == 1).sum(axis=1),
            "duplicated": (copies > 1).sum(axis=1),
            "missing": (copies == 0).sum(axis=1),
        }
        return iter([summary])

    def _best_hits(self, source: str, genome: GenomeMarkers) -> dict[str, Any]:
        table: dict[str, Any] = {
            "source": [source] * len(genome.copies),
            "model": list(self.families.names),
            "accession": list(self.families.accessions),
            "copies": genome.copies,
        }
        for name, values in genome.best.items():
            column = np.full(len(genome.copies), {"f": np.nan, "O": ""}.get(values.dtype.kind))
            table[name] = column = column if values.dtype.kind == "f" else column.astype(object)
            column[genome.copies > 0] = values
        return table

    def to_dataframe(self, per: MarkerLevel = "source") -> pd.DataFrame:
        """Each genome's completeness and duplication, or each family's best hit in it.

        Args:
            per: What a row is: a "source", or a "family" in a source, even if it has no copy.
        """
        import pandas as pd

        frame = pd.concat(map(pd.DataFrame, self.batches(per)), ignore_index=True)
        texts = (name for name, kind in frame.dtypes.items() if kind.kind == "O")
        return frame.astype(
            {n: "Int64" if n in ("ali_from", "ali_to") else "string" for n in texts}
        )

    def to_alignment(self, min_completeness: float = 0) -> MSA:
        """The match columns of each family's best hit, joined, with a row for each genome.

        What a genome lacks is gaps. In the rows' names, `_` replaces what Newick trees reserve.

        Args:
            min_completeness: Leave out the genomes that have a smaller share of the families.
        """
        kept = self.completeness >= min_completeness
        if not kept.any():
            best = f"the best has {self.completeness.max():.3f}"
            raise InputError(f"no genome has a completeness of {min_completeness:g}: {best}")
        rows = [genome.residues for genome in compress(self._genomes, kept)]
        if rows[0] is None:
            raise InputError("these markers have no residues: search without alignments=False")
        if empty := [*compress(self.sources, kept & (self.completeness == 0))]:
            warnings.warn(
                f"no tree can place {listed(empty)}, with no marker and so only gaps: "
                "--min-completeness leaves such genomes out",
                InputWarning,
                stacklevel=2,
            )
        names = [re.sub(r"""[][(),:;'"]""", "_", name) for name in one_words(self.sources)]
        names = [*compress(distinct_words(names), kept)]
        return MSA(name="markers", alphabet=self._alphabet, names=names, rows=np.array(rows))

    def partitions(self) -> str:
        """Each family's columns in `to_alignment`, in the format that RAxML and IQ-TREE read."""
        model, lengths = "DNA" if self._alphabet.is_nucleic else "LG", self.families.lengths
        names = distinct_words([re.sub(r"[^A-Za-z0-9_.-]", "_", n) for n in self.families.names])
        spans = zip(names, lengths.cumsum() - lengths + 1, lengths.cumsum(), strict=True)
        return "".join(f"{model}, {name} = {first}-{last}\n" for name, first, last in spans)

    def __repr__(self) -> str:
        return f"<Markers: {len(self.sources):,} sources × {len(self.families.names):,} families>"
