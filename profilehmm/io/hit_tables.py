"""Hits as TSV, CSV or JSON with every column, or as a table that is cut to be read."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

import numpy as np

from profilehmm.io.tables import TableFormat, write_table
from profilehmm.io.text import visible
from profilehmm.model.hit_columns import NUMBER_FORMATS, Table
from profilehmm.model.hits import Hits, Level

_WIDTH = 100  # where no terminal says otherwise
_LEAST_ROOM = 20  # for the last column, however long the names are
_GUTTER = 2
_COVERAGE = {"profile%": "profile_coverage", "seq%": "sequence_coverage"}
_FORMATS = NUMBER_FORMATS | {"E-value": NUMBER_FORMATS["evalue"]} | dict.fromkeys(_COVERAGE, ".0f")


def write_hit_table(
    found: Hits, stream: TextIO, format: TableFormat, per: Level, unmatched: bool
) -> None:
    batches = found.batches(per, unmatched=unmatched)
    if format == "table":
        width = shutil.get_terminal_size().columns if stream.isatty() else _WIDTH
        batches = _fitted((_readable(found, per, batch) for batch in batches), width)
    write_table(batches, stream, format, _FORMATS)


def _readable(found: Hits, per: Level, table: dict[str, Any]) -> Table:
    """The columns that a reader needs. A query is named only on the first of its rows."""
    scores = {"bits": table["bits"], "E-value": table["evalue"]}
    coverage = {title: 100 * table[name] for title, name in _COVERAGE.items() if name in table}
    if per == "sequence":
        best = {"sequence": table["sequence"], "best family": table["best_family"], **scores}
        return best | {"margin": table["margin"], **coverage, "architecture": table["architecture"]}

    query, target = ("sequence", "family") if found.query == "sequence" else ("family", "sequence")
    keys = table["sequence_number"] if query == "sequence" else np.array(table[query], object)
    names = np.array(table[query], object)
    names[1:][keys[1:] == keys[:-1]] = ""
    columns = {query: names.tolist(), target: table[target]}
    if per == "domain":
        columns |= {"from": table["ali_from"], "to": table["ali_to"]}
    columns |= scores
    if found.weak:
        columns["included"] = ["yes" if is_in else "weak" for is_in in table["included"].tolist()]
    if per == "hit":
        columns["domains"] = table["domains"]
    return columns | coverage | {"description": table[f"{target}_description"]}


def _fitted(batches: Iterator[Table], width: int) -> Iterator[Table]:
    """Cut the last column's texts to the room that the others leave in the first batch."""
    first = next(batches)
    *others, last = first
    used = sum(_widest(name, first[name]) + _GUTTER for name in others)
    room = max(width - used, _LEAST_ROOM)
    for batch in chain([first], batches):
        texts = [text if len(text) <= room else text[: room - 1] + "…" for text in batch[last]]
        yield batch | {last: texts}


def _widest(name: str, column: Any) -> int:
    if isinstance(column, list):
        return max(len(visible(text)) for text in (name, *column))
    return max([len(name), *(len(format(v, _FORMATS.get(name, ""))) for v in np.unique(column))])
