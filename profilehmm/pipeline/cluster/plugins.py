"""What a search installs on a Dask cluster, so that each worker gets the families once.

Scattered data would be lost with the workers that hold it, and Dask drops the copies of a result
from idle workers. So the scheduler keeps the job, and each worker asks for it with its first unit.

This module is pickled by value and imports nothing from profilehmm. The scheduler therefore does
not need the package, and a worker that lacks it can report that.
"""

import asyncio
import pickle
import threading
from contextlib import suppress
from importlib import import_module, metadata
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin
from distributed.protocol.serialize import to_serialize
from distributed.utils import sync


class JobStore(SchedulerPlugin):
    """Holds the pickled job until the search ends or its client disconnects."""

    def __init__(self, name: str, client: str, job: bytes) -> None:
        self.name, self._client, self._job = name, client, job

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        # Unlike a plugin's own bytes, these are not copied for each worker that is being served.
        scheduler.handlers[self.name] = lambda: to_serialize(self._job)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            self._leaving = asyncio.create_task(self.leave())

    async def leave(self) -> None:
        del self._scheduler.handlers[self.name], self._job
        self._scheduler.remove_plugin(self.name)
        with suppress(ValueError, OSError):  # it was never registered, or a worker has just died
            await self._scheduler.unregister_worker_plugin(None, self.name)


class Searcher(WorkerPlugin):
    """Searches units. Dask gives one to every worker, also to those that join or restart later."""

    def __init__(self, name: str, version: str) -> None:
        self.name, self._version = name, version
        self._job: Any = None
        self._has_ended = False

    def setup(self, worker: Any) -> None:
        self._worker, self._lock = worker, threading.Lock()

    def teardown(self, worker: Any) -> None:
        self._job, self._has_ended = None, True  # Dask itself cannot stop a running task

    def search(self, unit: bytes) -> Any:
        with self._lock:
            if (job := self._job) is None:
                self._check_version()
                ask = getattr(self._worker.scheduler, self.name)
                job = self._job = pickle.loads(sync(self._worker.loop, ask))
        return job.search_in_steps(pickle.loads(unit), lambda: self._has_ended)

    def _check_version(self) -> None:
        try:
            found = f"profilehmm {metadata.version(import_module('profilehmm').__name__)}"
        except ImportError:
            found = "no profilehmm"
        if found != (own := f"profilehmm {self._version}"):
            raise ImportError(
                f"the worker at {self._worker.address} has {found}: install {own} on every worker"
            )
