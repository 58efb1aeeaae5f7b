"""Sharing work among threads. Kernels release the GIL, so the threads run in parallel."""

import functools
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_AHEAD = 4  # jobs in flight for each thread, so that one slow job leaves no thread idle
# Address space for Python with its libraries, and for a thread's stack, heap and BLAS buffer.
_START_BYTES, _THREAD_BYTES = 512 << 20, 256 << 20


def thread_count(cpu: int | None) -> int:
    """The number of threads for `cpu`: by default one for each usable core. As in HMMER, 0 means 1.

    It is capped to fit `ulimit -v`, since LLVM and BLAS abort when address space runs out.
    """
    return max(1, math.ceil(min(_cores() if cpu is None else cpu, _threads_that_fit())))


def _threads_that_fit() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return math.inf if limit == resource.RLIM_INFINITY else (limit - _START_BYTES) // _THREAD_BYTES


def _cores() -> float:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _cpu_quota())


@functools.cache
def _cpu_quota(root: Path = Path("/")) -> float:
    """How many cores' time Linux's control groups allow, as `docker run --cpus` sets it."""
    least = math.inf
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_bytes().splitlines():
            _, controllers, group = os.fsdecode(line).split(":", 2)
            if not controllers:  # version 2
                mount, files = "", ["cpu.max"]
            elif "cpu" in controllers.split(","):
                mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            else:
                continue
            # A parent's quota binds too, and a container may see its own group as the top one.
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                least = min(least, _quota_in(root / "sys/fs/cgroup" / mount / folder, files))
    return least


def _quota_in(folder: Path, files: list[str]) -> float:
    """A group with no quota has "max" or -1 in its place, or lacks the files."""
    with suppress(OSError, ValueError):
        quota, period = map(int, b" ".join((folder / name).read_bytes() for name in files).split())
        if quota > 0:
            return quota / period
    return math.inf


def in_order(
    function: Callable[[Job], Result], jobs: Iterable[Job], cpu: int | None = None
) -> Generator[Result, None, None]:
    """As `map`, on threads. Jobs are taken only as they are needed, so they may be a stream."""
    threads = thread_count(cpu)
    if threads == 1:
        yield from map(function, jobs)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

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
