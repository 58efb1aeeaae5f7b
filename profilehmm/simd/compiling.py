"""Having variants compiled, by processes of their own.

They run side by side, keep numba's memory and settings apart from the user's, and end when idle.
"""

import functools
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress

from profilehmm.errors import InputError
from profilehmm.simd import cache
from profilehmm.simd.cache import Target
from profilehmm.simd.variants import Variant, listed_variants
from profilehmm.threads import in_order, thread_count

_Process = subprocess.Popen[bytes]

_NO_FOLDER = "the compiled code cannot be kept: set NUMBA_CACHE_DIR to a writable folder"

_idle = defaultdict[Target, list[_Process]](list)
_promised: dict[Variant, Future[bytes]] = {}  # so that none is compiled twice
_promising = threading.Lock()

if hasattr(os, "register_at_fork"):  # the processes and threads stay with the parent
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_promised.clear)


def compile_when_needed(variant: Variant, expected: Sequence[str]) -> bytes:
    """Its code. The variants of the `expected` kernels are compiled too, on every core."""
    _note_once("compiling for this processor; later runs skip this")
    listed = listed_variants()
    wanted = [
        *(other for name in expected for other in listed if other.symbol.startswith(name)),
        variant,
    ]
    with _promising:
        queue = deque(own for own in dict.fromkeys(wanted) if own not in _promised)
        _promised.update({own: Future() for own in queue})
    for _ in range(min(thread_count(None), len(queue))):
        threading.Thread(target=_compile_each, args=[queue], daemon=True).start()
    try:
        return _promised[variant].result()
    except Exception:
        _promised.pop(variant, None)  # the next call may have more memory
        raise


def compile_listed(
    targets: Iterable[Target], cpu: int | None, progress: Callable[[int, int], object]
) -> int:
    """Every variant of the package that the cache lacks. Returns how many there were."""

    def compile_one(job: tuple[Variant, Target]) -> None:
        if not cache.save(*job, _compile(*job)):
            raise InputError(_NO_FOLDER)

    jobs = [(variant, target) for target in targets for variant in listed_variants()]
    jobs = [job for job in jobs if cache.load(*job) is None]
    for done, _ in enumerate(in_order(compile_one, jobs, cpu), 1):
        progress(done, len(jobs))
    return len(jobs)


def _compile_each(queue: deque[Variant]) -> None:
    with suppress(IndexError):
        while variant := queue.popleft():
            try:
                code = cache.load(variant, Target()) or _compile_and_keep(variant)
                _promised[variant].set_result(code)
            except Exception as error:
                _promised[variant].set_exception(error)


def _compile_and_keep(variant: Variant) -> bytes:
    code = _compile(variant, Target())
    if not cache.save(variant, Target(), code):  # that costs the next run time, not this its result
        _note_once(_NO_FOLDER)
    return code


def _compile(variant: Variant, target: Target) -> bytes:
    while True:
        try:
            process, is_new = _idle[target].pop(), False
        except IndexError:
            process, is_new = _start(target), True
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(tuple(variant)))
            answer = pickle.load(process.stdout)
            break
        except (OSError, EOFError):
            with process:  # which closes its pipes, and waits for it
                if is_new:
                    raise InputError(
                        "the compiler stopped: give it more memory, or run `profilehmm compile` "
                        "where there is more"
                    ) from None
    _idle[target].append(process)
    if isinstance(answer, str):
        raise RuntimeError(f"{variant.module}.{variant.name} does not compile:\n{answer}")
    return bytes(answer)


def _start(target: Target) -> _Process:
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    environment |= {
        "PROFILEHMM_COMPILER": "1",
        "PROFILEHMM_LEVEL": target.level,
        "PROFILEHMM_VECTOR_BYTES": str(target.register_bytes),
        "NUMBA_BOUNDSCHECK": str(int(target.checks_bounds)),
        "NUMBA_OPT": "0",  # each kernel is optimised once, whole, and for its level
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
    }
    command = [sys.executable, "-P", "-m", "profilehmm.simd.llvm"]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=quiet, env=environment)


@functools.cache
def _note_once(message: str) -> None:
    logging.getLogger("profilehmm").info(message)
