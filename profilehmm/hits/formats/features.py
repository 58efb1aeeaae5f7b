"""Included domains as GFF3 or BED, on alignment coordinates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TextIO

import numpy as np

from profilehmm.arrays import distinct, pick, slices
from profilehmm.hits.columns import (
    NUMBER_FORMATS,
    Table,
    along_sequences,
    domain_columns,
    evaluated,
)
from profilehmm.hits.hits import ROWS_AT_ONCE
from profilehmm.hits.stored import StoredHits
from profilehmm.io.features import write_bed, write_gff3, write_gff3_header, write_gff3_regions

_ATTRIBUTES = (
    "accession",
    "clan",
    "evalue",
    "conditional_evalue",
    "model_coverage",
    "sequence_coverage",
    "frame",
)


def write_hit_gff3(stored: StoredHits, stream: TextIO) -> None:
    """The score is in bits, `Name` is the family, and `Target` the part of it that is matched."""
    stored = stored.showing(weak=False).with_distinct_names()
    write_gff3_header(stream)
    for found in stored.by_sequence():
        annotated = distinct(found.hits["sequence"][found.shown.owners])
        names, lengths = pick(found.sequences.names, annotated), found.sequences.lengths[annotated]
        write_gff3_regions(stream, dict(zip(names, lengths.tolist(), strict=True)))
    for table in _tables(stored):
        if stored.first.traits.has_strands:
            del table["sequence_coverage"]  # it rounds to 0 for a chromosome
        nodes = (np.asarray(table[end]).tolist() for end in ("hmm_from", "hmm_to"))
        targets = zip(table["model"], *nodes, strict=True)
        write_gff3(
            stream,
            seqid=table["sequence"],
            type="nucleotide_match" if stored.first.alphabet.is_nucleic else "protein_match",
            start=table["ali_from"],
            end=table["ali_to"],
            score=table["bits"],
            strand=table.get("strand"),
            attributes={
                "Name": table["model"],
                "Target": [f"{family} {first} {last}" for family, first, last in targets],
                **{name: table[name] for name in _ATTRIBUTES if name in table},
                "Note": table["model_description"],
            },
            number_formats=NUMBER_FORMATS | {"score": NUMBER_FORMATS["bits"]},
        )


def write_hit_bed(stored: StoredHits, stream: TextIO) -> None:
    """The name is the family, and the score is in bits."""
    for table in _tables(stored.showing(weak=False).with_distinct_names()):
        write_bed(
            stream,
            seqid=table["sequence"],
            start=table["ali_from"],
            end=table["ali_to"],
            name=table["model"],
            score=table["bits"],
            strand=table.get("strand"),
        )


def _tables(stored: StoredHits) -> Iterator[Table]:
    for found in stored.by_sequence():
        order = along_sequences(found)
        for rows in slices(len(order), ROWS_AT_ONCE):
            yield evaluated(domain_columns(found, order[rows]))
