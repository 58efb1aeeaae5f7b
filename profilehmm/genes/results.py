"""The genes that a model finds in an input, as objects, tables and files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from profilehmm.display import Tabular
from profilehmm.errors import InputError
from profilehmm.genes.formats import write_gene_bed, write_gene_gff3, write_proteins
from profilehmm.genes.gene import Gene
from profilehmm.io.tables import write_table

if TYPE_CHECKING:
    import pandas as pd


_WRITERS = {"gff3": write_gene_gff3, "bed": write_gene_bed, "proteins": write_proteins}


class Genes(list[Gene], Tabular):
    """A list of predicted `Gene`, in order along each sequence."""

    def to_dataframe(self, report: str = "summary") -> pd.DataFrame:
        """A row for each gene or, if `report` is `segments`, for each coding exon."""
        import pandas as pd

        frame = pd.DataFrame(_columns(self, report))
        return frame.astype(dict.fromkeys(frame.columns[frame.dtypes != np.int64], "string"))

    def __repr__(self) -> str:
        return f"<{len(self):,} genes>"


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
