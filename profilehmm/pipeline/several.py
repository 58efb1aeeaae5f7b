"""Searches of several inputs that share one job, and whose units form one stream of work.

So a cluster gets the families once, and no worker waits while an input's last units finish.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import TYPE_CHECKING

from profilehmm.hits.hits import Query
from profilehmm.hits.stored import StoredHits
from profilehmm.pipeline.job import Job, Unit
from profilehmm.pipeline.recurring import RecurringProteins
from profilehmm.pipeline.stream import Search
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.pipeline.cluster.client import Cluster


def search_each(
    job: Job,
    query: Query,
    inputs: Iterable[Iterable[Sequences]],
    progress: Callable[[float], None],
    cpu: int | None,
    cluster: Cluster | None,
) -> Generator[StoredHits, None, None]:
    """What a `Search` of each input alone would give."""
    owners = deque[Search]()  # of the units that the workers have
    begun, recurring = deque[Search](), RecurringProteins()

    def units() -> Iterator[Unit]:
        for blocks in inputs:
            search = Search(job, query, progress, recurring)
            begun.append(search)
            for unit in search.units(blocks, cluster):
                owners.append(search)
                yield unit

    results = cluster.search(job, units()) if cluster else in_order(job.search, units(), cpu)
    with closing(results):
        for search, own in groupby(results, lambda _: owners.popleft()):
            while (empty := begun.popleft()) is not search:
                yield empty.collect(iter(()), in_parts=True)
            yield search.collect(own, in_parts=True)
    yield from (empty.collect(iter(()), in_parts=True) for empty in begun)
