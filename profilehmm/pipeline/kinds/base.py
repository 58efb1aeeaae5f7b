"""What differs between the kinds of search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.hits.records import KINDS, KindName
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


@dataclass(frozen=True)
class Kind(ABC):
    """One kind of search. Its *size*, Z, is what a P-value is multiplied by to give an E-value."""

    name: ClassVar[KindName]
    options: PipelineOptions

    @property
    @abstractmethod
    def p_values(self) -> FilterPValues:
        """Those of the filters."""

    @abstractmethod
    def fragments(self, blocks: Iterable[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        """Each block, or piece of one, with the fragments that it completes."""

    @abstractmethod
    def search(self, library: Library, fragments: Fragments, least_bits: Floats) -> Findings:
        """The hits, in their fragments' coordinates. Those below `least_bits` may be left out."""

    def sizes(self, loci: NDArray[Any]) -> Indices:
        """What each fragment adds to the size of the search."""
        return np.ones(len(loci), np.int64)

    def size_from_option(self, search_size: float) -> float:
        """The size of a search that is given this value of -Z, when the queries are profiles."""
        return search_size

    def size_of_one_comparison(self, library: Library) -> Any:
        """How much of the size each profile's calibrated P-value stands for."""
        return 1

    def in_own_fragment(self, domains: NDArray[Any], loci: NDArray[Any]) -> Mask:
        """Which placed hits belong to their own fragment, and not to an overlapping one."""
        return np.ones(len(loci), bool)

    def duplicates(self, hits: NDArray[Any], domains: NDArray[Any]) -> Mask:
        """Which hits repeat a better one."""
        return np.zeros(len(hits), bool)

    def warn_if_unsearched(self, lengths: Indices, size: int) -> None:  # noqa: B027
        """Warn if sequences of these lengths gave nothing to search."""

    def place(self, hits: NDArray[Any], domains: NDArray[Any], loci: NDArray[Any]) -> None:
        """Convert each hit's coordinates from its fragment to the plus strand of its sequence."""
        placed, width = loci.repeat(hits["domains"]), KINDS[self.name].bases_per_residue
        hits["sequence"], domains["strand"] = loci["sequence"], placed["strand"]
        starts, stops, is_minus = placed["start"], placed["stop"], placed["strand"] < 0
        for first, last in (("ali_from", "ali_to"), ("env_from", "env_to")):
            before, through = (domains[first] - 1) * width, domains[last] * width
            domains[first] = np.where(is_minus, stops - through, starts + before) + 1
            domains[last] = np.where(is_minus, stops - before, starts + through)
