"""The table per source: a row for each file, and a column of counts for each family."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.arrays import Indices
from profilehmm.hits.columns import Table
from profilehmm.io.text import distinct_names

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

_CELLS_AT_ONCE = 1 << 20


def count_tables(parts: Iterable[Hits], families: Sequence[str]) -> Iterator[Table]:
    """The included hits that are shown, counted in batches of rows. A part is of one file."""
    if len({"source", *families}) <= len(families):
        families = distinct_names(["source", *families], "family")[1:]
    files = groupby(parts, lambda part: part.source)
    rows = ((source, sum(map(_counts, own))) for source, own in files)
    while batch := list(islice(rows, 1 + _CELLS_AT_ONCE // len(families))):
        sources, counts = zip(*batch, strict=True)
        yield {"source": list(sources), **dict(zip(families, np.array(counts).T, strict=True))}


def _counts(found: Hits) -> Indices:
    profiles = found.hits["profile"][found.showing(weak=False).shown.hits]
    return np.bincount(profiles, minlength=len(found.families.names))
