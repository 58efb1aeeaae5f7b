"""Gene models applied to files: learning one from an annotated genome, and finding genes."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import numpy as np

from profilehmm.alphabet import Codes
from profilehmm.api.general import Block, read_block, symbol_blocks
from profilehmm.api.reading import SequenceSource
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.batch import excerpt
from profilehmm.io.features import write_gff3_header
from profilehmm.io.genes import read_annotation, write_gene_bed, write_gene_gff3, write_proteins
from profilehmm.io.streams import label
from profilehmm.io.tables import write_table
from profilehmm.model.display import Tabular
from profilehmm.model.genes.estimation import estimate
from profilehmm.model.genes.examples import usable
from profilehmm.model.genes.gene import Gene
from profilehmm.model.genes.model import GeneModel
from profilehmm.model.genes.sensors import BASES
from profilehmm.model.symbols import listed
from profilehmm.model.training import Fit

if TYPE_CHECKING:
    import pandas as pd

_FEW_GENES = 50
_WRITERS = {"gff3": write_gene_gff3, "bed": write_gene_bed, "proteins": write_proteins}


@dataclass(frozen=True, eq=False, repr=False)
class GeneFit(Fit[GeneModel]):
    """A gene model, and what it was learned from. Isoforms with the same CDS count as one."""

    genes: int
    transcripts: int
    left_out: dict[str, int]  # transcripts, by reason
    unannotated: int  # sequences with no usable gene, of which nothing was counted

    def __str__(self) -> str:
        parts = [f"learned from {self.transcripts:,} coding sequences of {self.genes:,} genes"]
        if self.left_out:
            parts.append(f"left out {_reasons(self.left_out)}")
        if self.unannotated:
            parts.append(f"sequences without such a gene, and so not used: {self.unannotated:,}")
        return f"{self.model.name}: {'; '.join(parts)}"

    @property
    def history(self) -> NoReturn:
        self.columns()

    def columns(self) -> NoReturn:
        raise InputError(f"{self.model.name} is a gene model, only counted: it has no history")


class Genes(list[Gene], Tabular):
    """Predicted genes, in order along each sequence."""

    def to_dataframe(self, report: str = "summary") -> pd.DataFrame:
        """A row for each gene or, as `segments`, for each coding exon."""
        import pandas as pd

        frame = pd.DataFrame(_columns(self, report))
        return frame.astype(dict.fromkeys(frame.columns[frame.dtypes != np.int64], "string"))

    def __repr__(self) -> str:
        return f"<{len(self):,} genes>"


def train_genes(
    sequences: SequenceSource,
    labels: object,
    like: GeneModel | None,
    name: str | None,
    informat: str | None,
    genetic_code: int | None = None,
    **unsuited: object,
) -> GeneFit:
    """The genetic code is by default the annotation's, else that of the model `like`, else 1."""
    if unsuited:
        raise InputError(f"a gene model is only counted, and smooths itself: drop {min(unsuited)}")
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


def found_genes(
    model: GeneModel,
    sequences: SequenceSource,
    method: str | None,
    informat: str | None,
    cpu: int | None,
) -> Iterator[list[Gene]]:
    """Those of each block of the input, numbered on from one sequence to the next."""
    if method not in (None, "viterbi"):
        raise InputError(
            f"{model.name} is a gene model, which is decoded by Viterbi: drop --method"
        )
    count = 0

    def in_block(block: Block) -> list[Gene]:
        nonlocal count
        genes = model.finder.genes(block.names, block.codes, count + 1, cpu)
        count += len(genes)
        return genes

    return map(in_block, symbol_blocks(sequences, BASES, informat))


def write_genes(
    batches: Iterable[list[Gene]], stream: TextIO, format: Any, report: str | None
) -> None:
    if format == "labels":
        raise InputError("genes may overlap, so they have no labels: choose gff3, bed or proteins")
    if format not in _WRITERS:
        # The empty batch gives headings if there is no input.
        parts = (_columns(genes, report or "summary") for genes in chain(batches, [[]]))
        write_table(parts, stream, format)
        return
    if format == "gff3":
        write_gff3_header(stream)
    for genes in batches:
        _WRITERS[format](stream, genes)


def _columns(genes: Sequence[Gene], report: str) -> dict[str, Any]:
    rows: list[tuple[Any, ...]]
    if report == "summary":
        numbers = ["exons", "amino_acids"]
        rows = [(g, g.start, g.end, len(g.exons), len(g.protein)) for g in genes]
    elif report == "segments":
        numbers = ["length", "phase"]
        rows = [
            (gene, start, end, end - start + 1, phase)
            for gene in genes
            for (start, end), phase in zip(gene.exons, gene.phases, strict=True)
        ]
    else:
        raise InputError(f"a gene model has no {report} report: choose summary or segments")

    def texts(field: str) -> Any:
        return np.array([getattr(row[0], field) for row in rows], object)

    start, end, *values = np.array([row[1:] for row in rows], np.int64).reshape(-1, 4).T
    columns = {"sequence": texts("sequence"), "gene": texts("name"), "start": start, "end": end}
    columns |= {"strand": texts("strand"), **dict(zip(numbers, values, strict=True))}
    return columns | {"partial": texts("partial")}


def _by_name(block: Block) -> dict[str, Codes]:
    for name, count in Counter(block.names).most_common(1):
        if count > 1:
            raise InputError(
                f"{block.origin}: {count} sequences are called {excerpt(name)}: rename"
            )
    return {n: np.asarray(c, np.uint8) for n, c in zip(block.names, block.codes, strict=True)}


def _reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
