"""The parameters of a gene finder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from profilehmm.arrays import Floats
from profilehmm.errors import InputError
from profilehmm.genes.finding import Finder
from profilehmm.genes.gc_content import GC_ADJUSTED, GcAdjustment
from profilehmm.genes.grammar import CHOICES, CONTENTS, DURATIONS, START_CODONS
from profilehmm.genes.results import Genes
from profilehmm.genes.sensors import BASES, MAX_ORDER, MAX_SIGNAL_ORDER, WINDOWS
from profilehmm.genetic_code import codon_table
from profilehmm.model.base import NamedModel, by_name
from profilehmm.model.chain import MarkovChain
from profilehmm.model.engine.durations import Duration
from profilehmm.model.parameters import Axis, TableLike, constructed, distribution
from profilehmm.model.symbols import SequenceLike

if TYPE_CHECKING:
    import pandas as pd


class GeneModel(NamedModel):
    """A generalised HMM of the protein-coding genes on both strands. `train("genes")` makes one.

    Its signals overlap its contents, so it is not a distribution over sequences and gives no score.
    A chain, adjustment or duration may be given as a mapping of its arguments.

    Args:
        contents: a Markov chain for each codon position, for introns and for all noncoding DNA; and
            `flank`, a low-order chain of noncoding DNA that signals are compared with.
        tilts: a `GcAdjustment` for each codon position and for noncoding DNA, which says how the
            chain follows the local G+C content.
        signals: a chain for each position around a start, a stop, a donor and an acceptor.
        durations: the length distribution of each kind of exon, of introns, and of each kind of gap
            between genes.
        choices: the probabilities of each kind of exon, intron phase and gap.
        start_codons: the codons that may begin a gene.
        genetic_code: NCBI's number for the genetic code.
        name: the model's name.
        description: free text.
    """

    kind = "genes"
    contents: dict[str, MarkovChain]
    tilts: dict[str, GcAdjustment]
    signals: dict[str, tuple[MarkovChain, ...]]
    durations: dict[str, Duration]
    choices: dict[str, Floats]
    start_codons: tuple[str, ...]
    genetic_code: int

    def __init__(
        self,
        *,
        contents: Mapping[str, Any],
        tilts: Mapping[str, Any],
        signals: Mapping[str, Sequence[Any]],
        durations: Mapping[str, Any],
        choices: Mapping[str, TableLike],
        start_codons: Sequence[str] = ("ATG",),
        genetic_code: int = 1,
        name: str = "genes",
        description: str = "",
    ) -> None:
        super().__init__(name, description, BASES)
        codon_table(genetic_code)
        if not start_codons or not all(codon in START_CODONS for codon in start_codons):
            raise InputError(f"start_codons: give some of {', '.join(START_CODONS)}")
        self._set(start_codons=tuple(start_codons), genetic_code=genetic_code)
        self._set(
            contents={
                part: _chain(chain, MAX_ORDER, part)
                for part, chain in _each(contents, CONTENTS, "contents")
            },
            tilts={
                part: constructed(GcAdjustment, adjustment, part)
                for part, adjustment in _each(tilts, GC_ADJUSTED, "tilts")
            },
            signals={
                part: _signal(chains, part) for part, chains in _each(signals, WINDOWS, "signals")
            },
            durations={
                part: constructed(Duration, duration, part)
                for part, duration in _each(durations, DURATIONS, "durations")
            },
            choices={
                part: distribution(Axis("choice", CHOICES[part]), row, f"the choices of {part}")
                for part, row in _each(choices, CHOICES, "choices")
            },
        )

    def find(self, sequence: SequenceLike, name: str = "seq1") -> Genes:
        """Predict the genes on both strands of one DNA sequence.

        Args:
            sequence: text or a Biopython record.
            name: the sequence's name. Its genes are called `name.g1`, `name.g2` and so on.

        Returns:
            A list of `Gene`, from left to right, with a `to_dataframe`.
        """
        return Genes(self._finder.genes([name], [self.alphabet.encode(sequence)]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "genetic_code": self.genetic_code,
            "start_codons": list(self.start_codons),
            "choices": {part: by_name(CHOICES[part], row) for part, row in self.choices.items()},
            "tilts": {part: asdict(adjustment) for part, adjustment in self.tilts.items()},
            "durations": {part: duration.to_dict() for part, duration in self.durations.items()},
            "signals": {part: [*map(_arguments, chains)] for part, chains in self.signals.items()},
            "contents": {part: _arguments(chain) for part, chain in self.contents.items()},
        }

    def to_dataframe(self) -> pd.DataFrame:
        """The median and mean length of each part, in bases."""
        import pandas as pd

        rows = [(part, d.median, d.mean) for part, d in self.durations.items()]
        return pd.DataFrame(rows, columns=["part", "median", "mean"]).set_index("part")

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self)

    def __len__(self) -> int:
        return len(self.durations)

    def __repr__(self) -> str:
        return f"<GeneModel {self.name}: genetic code {self.genetic_code}>"


def _each(parts: Any, names: Iterable[str], place: str) -> list[tuple[str, Any]]:
    if not isinstance(parts, Mapping) or parts.keys() != set(names):
        raise InputError(f"{place}: give one for each of {', '.join(names)}")
    return [(name, parts[name]) for name in names]


def _chain(given: Any, order: int, place: str) -> MarkovChain:
    chain: MarkovChain = constructed(MarkovChain, given, place, alphabet=BASES)
    if chain.alphabet != BASES or chain.order > order:
        raise InputError(f"{place}: give a chain over DNA, of order {order} or less")
    return chain


def _signal(chains: Any, place: str) -> tuple[MarkovChain, ...]:
    width = WINDOWS[place].width
    if not isinstance(chains, Sequence) or len(chains) != width:
        raise InputError(f"{place}: give a list of {width} chains")
    return tuple(_chain(chain, MAX_SIGNAL_ORDER, place) for chain in chains)


def _arguments(chain: MarkovChain) -> dict[str, Any]:
    rows = chain.transitions if chain.order else chain.transitions[0]
    return {"order": chain.order, "transitions": np.asarray(rows).tolist()}
