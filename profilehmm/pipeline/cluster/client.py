"""Doing the units of a search on a Dask cluster, in place of threads."""

import logging
import pickle
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from typing import Any

import cloudpickle
import numpy as np
from distributed import Client, Future, KilledWorker, get_worker
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from profilehmm.arrays import Indices, batches_of, distinct
from profilehmm.errors import InputError
from profilehmm.pipeline.cluster import plugins
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.job import Job, Unit
from profilehmm.sequences.unaligned import Sequences

_AHEAD = 3  # units in flight for each thread of the cluster
# A cluster's unit holds at least _LEAST_STEPS of a thread's units, and one for every
# _THREADS_PER_STEP threads if that is more. About forty units then finish each second however large
# the cluster is, which keeps the scheduler's load low.
_LEAST_STEPS, _THREADS_PER_STEP = 16, 8
_RECOUNT_SECONDS, _CONNECT_SECONDS = 1, 10
_PROTOCOL = 5  # keeps read-only arrays read-only, and copies less

cloudpickle.register_pickle_by_value(plugins)


@contextmanager
def connected(client: Client | str) -> Iterator["Cluster"]:
    """The cluster of a client, which stays open, or the one at a scheduler's address."""
    if not isinstance(client, str):
        yield Cluster(client)
        return
    try:
        own = Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {client!r}: give the address that it printed as it "
            "started, such as tcp://HOST:8786"
        ) from error
    with silence_logging_cmgr(logging.CRITICAL), closing(own):  # Dask would log tracebacks
        yield Cluster(own)


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._threads, self._counted = client, 0, -np.inf

    def cut(
        self, table_starts: Indices, block: Sequences, cells: int
    ) -> Iterator[tuple[slice, slice]]:
        """As `work.units`, but with all profiles at once, so that a sequence travels once."""
        cells *= max(_LEAST_STEPS, self._thread_count() // _THREADS_PER_STEP)
        for sequences in batches_of(block.offsets, cells // table_starts[-1]):
            residues = block.offsets[sequences.stop] - block.offsets[sequences.start]
            for profiles in batches_of(table_starts, cells // max(residues, 1)):
                yield profiles, sequences

    def search(self, job: Job, units: Iterator[Unit]) -> Generator[Findings, None, None]:
        """What each unit finds, in order. Dask reruns the units of a worker that dies."""
        name = f"profilehmm_{uuid.uuid4().hex}"
        with self._as_input_errors(), self._cleared_up(name):
            consensus = self._install(name, job)
            if not self._thread_count():
                logging.getLogger("profilehmm").info("waiting for the cluster's first worker")
            for found in self._in_order(name, units):
                with_hits = distinct(found.hits["profile"]).tolist()
                yield found._replace(consensus={i: consensus[i] for i in with_hits})

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise InputError(str(error)) from error
        except KilledWorker as error:
            raise InputError(
                f"{error.allowed_failures + 1} workers died on one piece of work, the last at "
                f"{error.last_worker.address}: see their logs, and give them more memory"
            ) from error
        except Exception as error:  # the type depends on which call notices the lost scheduler
            is_lost = isinstance(error, CancelledError | CommClosedError)
            if not is_lost and self._client.status == "running":
                raise
            raise InputError("the Dask scheduler has gone or restarted: search again") from error

    def _install(self, name: str, job: Job) -> list[str]:
        """Send every profile, since workers share no disk, and keep only their consensus."""
        job = job._replace(library=job.library.in_memory())
        profiles = job.library.load(range(len(job.library)))
        store = plugins.JobStore(name, self._client.id, pickle.dumps(job, _PROTOCOL))
        self._client.register_plugin(store)
        self._client.register_plugin(plugins.Searcher(name, version("profilehmm")))
        return [profile.consensus for profile in profiles]

    @contextmanager
    def _cleared_up(self, name: str) -> Iterator[None]:
        async def leave(dask_scheduler: Any) -> None:
            if name in dask_scheduler.plugins:
                await dask_scheduler.plugins[name].leave()

        try:
            yield
        finally:
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.run_on_scheduler(leave)

    def _in_order(self, name: str, units: Iterator[Unit]) -> Iterator[Findings]:
        def search(unit: bytes) -> Any:  # a local function is pickled by value
            return get_worker().plugins[name].search(unit)  # type: ignore[attr-defined]

        pending: deque[Future[Findings]] = deque()
        try:
            while True:
                while len(pending) <= _AHEAD * self._thread_count() and (unit := next(units, None)):
                    data = pickle.dumps(unit, _PROTOCOL)
                    pending.append(self._client.submit(search, data, pure=False))  # no hashing
                if not pending:
                    return
                if pending[0].done():
                    yield pending[0].result()
                    pending.popleft().release()
                else:
                    with suppress(TimeoutError):  # to see whether workers have joined
                        pending[0].exception(_RECOUNT_SECONDS)
        finally:
            for future in pending:
                future.release()

    def _thread_count(self) -> int:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return self._threads
