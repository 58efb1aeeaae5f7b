"""What the benchmarks share: timing calls and whole processes, and printing a row."""

import os
import subprocess
import time

CORES = sorted(os.sched_getaffinity(0))


def seconds(call, repeats=1):
    """The best wall time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*command, **environment):
    """Run a command to its end; return its wall seconds and its peak memory in MB."""
    words, start = list(map(str, command)), time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(words, env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{' '.join(words)} exited with {child.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def use_cores(count):
    """Hold this process and its children to so many cores, so that timings compare."""
    os.sched_setaffinity(0, CORES[:count])


def report(what, ours, theirs, peer):
    print(f"{what:48}{ours:8.3f} s  {peer} {theirs:7.3f} s  {theirs / ours:5.1f}×", flush=True)
