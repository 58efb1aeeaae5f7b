"""Sharing work among threads. It pays because kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_AHEAD = 4  # jobs in flight for each thread: enough that one slow job idles nobody


def thread_count(cpu: int | None) -> int:
    """By default, one for each core that this process may use. As in HMMER, 0 means 1."""
    if cpu is not None:
        return max(cpu, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    function: Callable[[Job], Result], jobs: Iterable[Job], cpu: int | None = None
) -> Generator[Result, None, None]:
    """As `map`, on threads. Jobs are taken only as they are needed, so they may be a stream."""
    threads = thread_count(cpu)
    if threads == 1:
        yield from map(function, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(function, job))
            if len(pending) > _AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
