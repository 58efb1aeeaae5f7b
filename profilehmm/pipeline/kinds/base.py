"""What differs between the kinds of search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.hits.records import KINDS, KindName
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


@dataclass(frozen=True)
class Kind(ABC):
    """The size of a search, Z, is what a P-value is multiplied by to give an E-value."""

    name: ClassVar[KindName]
    options: PipelineOptions

    @abstractmethod
    def fragments(self, blocks: Iterable[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        """Each block, or piece of one, with the fragments that it completes."""

    @abstractmethod
    def search(self, library: Library, fragments: Fragments, least_bits: Floats) -> Findings:
        """The hits, within their fragments. No score below `least_bits` could be reported."""

    def sizes(self, loci: NDArray[Any]) -> Indices:
        """What each fragment adds to the size of the search."""
        return np.ones(len(loci), np.int64)

    def size_from_option(self, search_size: float) -> float:
        """The size of a search for sequences whose -Z is that."""
        return search_size

    def size_of_one_comparison(self, library: Library) -> Any:
        """How much of the size each profile's calibrated P-value stands for."""
        return 1

    def belong(self, domains: NDArray[Any], loci: NDArray[Any]) -> Mask:
        """Which hits, once placed, are their own fragment's and not a neighbour's."""
        return np.ones(len(loci), bool)

    def duplicates(self, hits: NDArray[Any], domains: NDArray[Any]) -> Mask:
        """Which hits repeat a better one."""
        return np.zeros(len(hits), bool)

    def warn_if_unsearched(self, lengths: Indices, size: int) -> None:  # noqa: B027
        """Say so, if sequences of these lengths gave nothing to search."""

    def place(self, hits: NDArray[Any], domains: NDArray[Any], loci: NDArray[Any]) -> None:
        """Move each hit from the fragment at its locus to the plus strand of its sequence."""
        theirs, width = loci.repeat(hits["domains"]), KINDS[self.name].bases_per_residue
        hits["sequence"], domains["strand"] = loci["sequence"], theirs["strand"]
        starts, stops, is_minus = theirs["start"], theirs["stop"], theirs["strand"] < 0
        for first, last in (("ali_from", "ali_to"), ("env_from", "env_to")):
            before, through = (domains[first] - 1) * width, domains[last] * width
            domains[first] = np.where(is_minus, stops - through, starts + before) + 1
            domains[last] = np.where(is_minus, stops - before, starts + through)
