"""Learning a gene model from an annotated genome."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from profilehmm.alphabet import Codes
from profilehmm.api.inputs.sequences import SequenceSource
from profilehmm.api.inputs.symbols import SymbolBlock, read_block
from profilehmm.errors import InputError, InputWarning, excerpt, listed
from profilehmm.genes.estimation import estimate
from profilehmm.genes.examples import usable
from profilehmm.genes.formats import read_annotation
from profilehmm.genes.model import GeneModel
from profilehmm.genes.sensors import BASES
from profilehmm.io.streams import label
from profilehmm.model.training.fit import Fit

if TYPE_CHECKING:
    import pandas as pd

_FEW_GENES = 50


@dataclass(frozen=True, eq=False, repr=False)
class GeneFit(Fit[GeneModel]):
    """A gene model, and what it was learned from. Isoforms with the same CDS count as one.

    Attributes:
        genes: the number of genes used.
        transcripts: the number of distinct coding sequences used.
        left_out: the number of transcripts left out, by reason.
        unannotated: the number of sequences with no usable gene, which were not used at all.
    """

    genes: int
    transcripts: int
    left_out: dict[str, int]
    unannotated: int

    def __str__(self) -> str:
        parts = [f"learned from {self.transcripts:,} coding sequences of {self.genes:,} genes"]
        if self.left_out:
            parts.append(f"left out {_reasons(self.left_out)}")
        if self.unannotated:
            parts.append(f"sequences without such a gene, and so not used: {self.unannotated:,}")
        return f"{self.model.name}: {'; '.join(parts)}"

    def to_dataframe(self) -> pd.DataFrame:
        """How many transcripts were used, and how many were left out for each reason."""
        import pandas as pd

        rows = [("used", self.transcripts)]
        rows += [(f"left out: {reason}", count) for reason, count in self.left_out.items()]
        return pd.DataFrame(rows, columns=["outcome", "transcripts"]).astype({"outcome": "string"})

    @property
    def history(self) -> NoReturn:
        self.columns()

    def columns(self) -> NoReturn:
        raise InputError(f"{self.model.name} is a gene model, only counted: it has no history")


def train_genes(
    sequences: SequenceSource,
    labels: object,
    like: GeneModel | None,
    name: str | None,
    informat: str | None,
    genetic_code: int | None = None,
    **unexpected: object,
) -> GeneFit:
    """Learn a gene model. The default genetic code is the annotation's, else `like`'s, else 1."""
    if unexpected:
        raise InputError(
            f"a gene model is only counted, and smooths itself: drop {min(unexpected)}"
        )
    if not isinstance(labels, str | os.PathLike):
        raise InputError(
            "a gene model learns from annotation: give a GFF3 or GTF file as --labels; "
            "if this genome has none, train on a close relative's"
        )
    origin, (transcripts, set_aside, stated) = label(labels), read_annotation(labels)
    if not transcripts and not set_aside:
        raise InputError(f"{origin} has no CDS features: give annotation of protein-coding genes")
    genome = _by_name(read_block(sequences, BASES, informat))
    if genetic_code is None:
        genetic_code = stated or (like.genetic_code if like else 1)
    genes, start_codons, reasons = usable(transcripts, genome, genetic_code)
    reasons.update(reason for _, reason in set_aside)
    placed = sum(gene.sequence in genome for gene in transcripts)
    if transcripts and not placed:
        theirs = listed([*dict.fromkeys(gene.sequence for gene in transcripts)])
        raise InputError(f"{origin} annotates {theirs}, not {listed([*genome])}: match the names")
    if sum(gene.has_start and gene.has_stop for gene in genes) <= placed / 4:
        raise InputError(
            f"{origin}: most coding sequences are no whole genes ({_reasons(reasons) or 'partial'}"
            "): check that it annotates this assembly, and the --genetic-code"
        )
    annotated = [*genes, *transcripts, *(gene for gene, _ in set_aside)]
    model = estimate(genome, genes, annotated, start_codons, genetic_code)
    count = len({(gene.sequence, gene.name) for gene in genes})
    if count < _FEW_GENES:
        message = f"{origin} has only {count} usable genes, which make a poor model: give hundreds"
        warnings.warn(message, InputWarning, stacklevel=3)
    name = name or (like or model).name
    model = model.replace(name=name, description=f"gene model learned from {count:,} genes")
    unannotated = len(genome.keys() - {gene.sequence for gene in genes})
    return GeneFit(model, True, (), 0, count, len(genes), dict(reasons.most_common()), unannotated)


def _by_name(block: SymbolBlock) -> dict[str, Codes]:
    for name, count in Counter(block.names).most_common(1):
        if count > 1:
            raise InputError(
                f"{block.origin}: {count} sequences are called {excerpt(name)}: rename"
            )
    return {n: np.asarray(c, np.uint8) for n, c in zip(block.names, block.codes, strict=True)}


def _reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
