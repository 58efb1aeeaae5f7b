"""Names for the formats in which a name is one word and stands for one thing."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputWarning
from profilehmm.io.shelf import Shelf, Sorter
from profilehmm.io.text import distinct_words

_HASHES_AT_ONCE = 1 << 18


def distinct_names(names: Sequence[str], kind: str) -> Sequence[str]:
    """`distinct_words`, with a warning if a name comes again."""
    if repeats := len(names) - len(set(names)):
        warnings.warn(
            f"{repeats:,} of {len(names):,} {kind} names repeat an earlier one: "
            "in HMMER's tables, GFF3 and BED they end in _2, _3 and so on",
            InputWarning,
            stacklevel=2,
        )
    return distinct_words(names)


def surely_distinct(batches: Iterable[Sequence[str]]) -> bool:
    """Whether `distinct_names` would leave them all alone, judged without holding them all."""
    hashes, count = Shelf[NDArray[Any]](), 0
    for names in map(list, batches):
        if distinct_words(names) != names:
            return False
        hashes.add(_union([np.fromiter(map(hash, names), np.int64, len(names))]))
        count += len(names)
    sorter = Sorter[NDArray[Any]](_HASHES_AT_ONCE, len, np.asarray, lambda a, rows: a[rows], _union)
    return sum(map(len, sorter.sorted(hashes))) == count


def _union(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    every = np.sort(np.concatenate(parts))  # many times faster than `np.unique`
    return np.delete(every, np.flatnonzero(every[1:] == every[:-1]))
