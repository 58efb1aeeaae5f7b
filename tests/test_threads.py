"""How many threads start."""

import math
import os
import resource

import pytest

from profilehmm import threads

V1 = "sys/fs/cgroup/cpu"
PERIOD = {f"{V1}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"sys/fs/cgroup/cpu.max": "250000 100000\n"}, 2.5),
        ("0::/", {"sys/fs/cgroup/cpu.max": "max 100000\n"}, math.inf),
        (
            "0::/job/step:1",
            {
                "sys/fs/cgroup/job/cpu.max": "100000 50000\n",
                "sys/fs/cgroup/job/step:1/cpu.max": "400000 100000\n",
                "sys/fs/cgroup/other/cpu.max": "100000 100000\n",
            },
            2,
        ),
        ("4:cpu,cpuacct:/docker/ab\n0::/", {f"{V1}/cpu.cfs_quota_us": "50000\n", **PERIOD}, 0.5),
        ("4:cpu:/", {f"{V1}/cpu.cfs_quota_us": "-1\n", **PERIOD}, math.inf),
        ("4:cpuset:/", {f"{V1}/cpu.cfs_quota_us": "50000\n", **PERIOD}, math.inf),
        (None, {}, math.inf),
    ],
)
def test_the_quota_is_the_least_of_our_group_and_its_parents(tmp_path, groups, files, cores):
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads._cpu_quota(tmp_path) == cores


@pytest.mark.parametrize(
    ("cpu", "quota", "gigabytes", "count"),
    [
        (None, math.inf, None, 8),
        (None, 20, None, 8),
        (None, 2.5, None, 3),
        (None, 0.1, None, 1),
        (12, 2, None, 12),
        (0, 2, None, 1),
        (None, math.inf, 2, 6),
        (64, math.inf, 1, 2),
        (64, math.inf, 0.4, 1),
    ],
)
def test_threads_keep_within_cores_quota_and_memory(monkeypatch, cpu, quota, gigabytes, count):
    limit = int(gigabytes * 2**30) if gigabytes else resource.RLIM_INFINITY
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(threads, "_cpu_quota", lambda: quota)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (limit, limit))
    assert threads.thread_count(cpu) == count
