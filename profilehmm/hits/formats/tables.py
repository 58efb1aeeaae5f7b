"""Hits as TSV, CSV or JSON with every column, or as a short table for people to read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np

from profilehmm.hits.columns import NUMBER_FORMATS, Table
from profilehmm.hits.hits import ROWS_AT_ONCE, Hits, Level, stacked
from profilehmm.hits.per_source import count_tables
from profilehmm.hits.stored import StoredHits
from profilehmm.io.tables import TableFormat, write_table

_WIDTH = 100  # where no terminal says otherwise
_COVERAGE = {"hmm%": "model_coverage", "seq%": "sequence_coverage"}
_FORMATS = NUMBER_FORMATS | {"E-value": NUMBER_FORMATS["evalue"]} | dict.fromkeys(_COVERAGE, ".0f")


def write_hit_table(
    stored: StoredHits, stream: TextIO, format: TableFormat, per: Level, unmatched: bool
) -> None:
    if per == "source":
        counts = count_tables(stored.by_sequence(), stored.first.families.names)
        return write_table(counts, stream, format)
    parts = stored.by_sequence() if per == "sequence" else stored.by_rank()
    batches: Iterator[Table] = (b for part in parts for b in part.batches(per, unmatched=unmatched))
    if format == "table":
        batches = _gathered(
            _source(batch) | _readable(stored.first, per, batch) for batch in batches
        )
    write_table(batches, stream, format, _FORMATS, _WIDTH)


def _source(table: Table) -> Table:
    return {"source": table["source"]} if "source" in table else {}


def _gathered(batches: Iterator[Table]) -> Iterator[Table]:
    """Small batches as one, so that the columns of many small files line up."""
    for batch in batches:
        held, rows = [batch], len(batch["sequence"])
        while rows < ROWS_AT_ONCE and (more := next(batches, None)):
            held += [more] * bool(len(more["sequence"]))
            rows += len(more["sequence"])
        yield stacked(held)


def _readable(found: Hits, per: Level, table: dict[str, Any]) -> Table:
    """The columns that a reader needs. A query is named only on the first of its rows."""
    scores = {"bits": table["bits"], "E-value": table["evalue"]}
    coverage = {title: 100 * table[name] for title, name in _COVERAGE.items() if name in table}
    if per != "sequence" and found.traits.has_strands:
        del coverage["seq%"]  # it rounds to 0 for a chromosome
    if per == "sequence":
        best = {"sequence": table["sequence"], "best model": table["best_model"], **scores}
        return best | {"margin": table["margin"], **coverage, "architecture": table["architecture"]}

    query, target = ("sequence", "model") if found.query == "sequence" else ("model", "sequence")
    keys = table["sequence_number"] if query == "sequence" else np.array(table[query], object)
    names = np.array(table[query], object)
    names[1:][keys[1:] == keys[:-1]] = ""
    columns = {query: names.tolist(), target: table[target]}
    if "ali_from" in table:
        columns |= {"from": table["ali_from"], "to": table["ali_to"]}
    columns |= {name: table[name] for name in ("strand", "frame") if name in table}
    columns |= scores
    if found.weak:
        columns["included"] = ["yes" if is_in else "weak" for is_in in table["included"].tolist()]
    if per == "hit" and not found.traits.hit_is_domain:
        columns["domains"] = table["domains"]
    return columns | coverage | {"description": table[f"{target}_description"]}
