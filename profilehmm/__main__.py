"""The `profilehmm` command's process: settings that suit a short run, and a quick exit."""

import atexit
import gc
import os
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's parameters


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    # Our matrices are small. By default, numpy's BLAS starts a thread with 40 MB for every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _keep_freed_memory()
    # This runs after the threads have ended and the later handlers have cleared up. It spares
    # Python from taking every module apart.
    status: list[int] = []
    atexit.register(lambda: status and os._exit(status[0]))
    if sys.argv[1:2] == ["hmmer"]:  # these have a parser of their own, and need not load Typer
        from profilehmm.cli.hmmer import run
    else:
        from profilehmm.cli.main import run

    try:
        run()
    except SystemExit as end:
        status += [end.code] if isinstance(end.code, int) else []
        raise


def _keep_freed_memory() -> None:
    """Or glibc gives each block's buffers back to the system, and faults them in again."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_MMAP_THRESHOLD, 16 << 20)
            mallopt(_TRIM_THRESHOLD, 64 << 20)


if __name__ == "__main__":
    main()
