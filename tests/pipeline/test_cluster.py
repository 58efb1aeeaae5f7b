"""Searches on a real Dask cluster: two worker processes on loopback."""

import gc
import io
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import profilehmm as ph
from profilehmm.pipeline import work
from profilehmm.pipeline.cluster import client as cluster
from tests.api.examples import ROOT, family
from tests.cli.running import run
from tests.pipeline.proteins import flanked, members

CODONS = dict(
    zip(
        "ACDEFGHIKLMNPQRSTVWY",
        "GCT TGT GAT GAA TTT GGT CAT ATT AAA CTT ATG AAT CCT CAA CGT TCT ACT GTT TGG TAT".split(),  # noqa: SIM905
        strict=True,
    )
)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(work, "FILTERED_CELLS", 1 << 15)


@pytest.fixture(scope="module")
def families():
    return [family("globin"), family("sh2")]


@pytest.fixture(scope="module")
def proteins(families):
    rng = np.random.default_rng(1)
    return [flanked(rng, text) for profile in families for text in members(rng, profile, 60)]


def text(hits):
    stream = io.StringIO()
    for format in ("tsv", "domtblout", "alignments"):
        ph.write_hits(hits, stream, format)
    assert len(hits) > 10
    return stream.getvalue()


def leftovers(client):
    def on_scheduler(dask_scheduler):
        names = *dask_scheduler.plugins, *dask_scheduler.worker_plugins, *dask_scheduler.handlers
        return [name for name in names if "profilehmm" in name] + list(dask_scheduler.tasks)

    def on_worker(dask_worker):
        return [name for name in dask_worker.plugins if "profilehmm" in name] + [*dask_worker.data]

    theirs = client.run(on_worker).values()
    return client.run_on_scheduler(on_scheduler) + [name for names in theirs for name in names]


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def once(action):
    """A `progress` that acts after the first unit."""
    actions = [action]
    return lambda *_: actions and actions.pop()()


def test_proteins(client, families, proteins):
    for find in (ph.scan, ph.search):
        assert text(find(families, proteins, client=client)) == text(find(families, proteins))
    eventually(lambda: not leftovers(client))
    held = client.run(lambda: sum(type(thing) is ph.Profile for thing in gc.get_objects()))
    assert not any(held.values())


def test_translated(client, families, proteins):
    genes = ["".join(CODONS[letter] for letter in protein) for protein in proteins[::4]]
    ours = ph.search(families, genes, translate=True, client=client)
    assert text(ours) == text(ph.search(families, genes, translate=True))


def test_nucleotide(client):
    rng = np.random.default_rng(2)
    repeats = ["".join(rng.choice(list("ACGT"), 80)) for _ in range(3)]
    profiles = [ph.build([repeat], name=f"repeat{i}") for i, repeat in enumerate(repeats)]
    contigs = ["".join(r + "".join(rng.choice(list("ACGT"), 3000)) for r in repeats * 3)] * 2
    assert text(ph.search(profiles, contigs, client=client)) == text(ph.search(profiles, contigs))


def test_iterations(client, families, proteins):
    ours, local = (ph.iterate(families, proteins[::4], 2, client=c) for c in (client, None))
    assert text(ours.hits) == text(local.hits)


def test_blocks_without_work(client, families):
    with pytest.warns(ph.InputWarning, match="nothing was searched"):
        hits = ph.search(families, ["ACGT"] * 3, translate=True, client=client)
    assert len(hits.sequences.names) == 3


def test_the_command_sends_a_database(client, families, proteins, tmp_path):
    with ph.Database(tmp_path / "families.db", create=True) as db:
        db.add(families)
    words = "scan", tmp_path / "families.db", "-"
    fasta = "".join(f">p{i}\n{protein}\n" for i, protein in enumerate(proteins))
    result = run(*words, "--scheduler", client.scheduler.address, stdin=fasta)
    assert "globin" in result.stdout
    assert result.stdout == run(*words, stdin=fasta).stdout


def test_each_worker_asks_for_the_families_once_and_few_units_fly(client, families, proteins):
    counts = []

    def count(dask_scheduler):
        asked = dask_scheduler.digests_total
        return len(dask_scheduler.tasks), asked["families"]

    def watch(dask_scheduler):
        class Counting(dict):
            def __getitem__(self, name):
                dask_scheduler.digests_total["families"] += name.startswith("profilehmm")
                return super().__getitem__(name)

        dask_scheduler.handlers = Counting(dask_scheduler.handlers)

    client.run_on_scheduler(watch)
    note = lambda *_: counts.append(client.run_on_scheduler(count))  # noqa: E731
    ph.search(families, proteins * 2, client=client, progress=note)
    flying, asked = np.max(counts, axis=0)
    assert asked == 2
    assert flying < len(counts) / 2


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interrupted_search_leaves_nothing(client, families, proteins, fault):
    def fail(*_):
        raise fault

    with pytest.raises(fault) as kept:  # as a notebook keeps the traceback
        ph.search(families, proteins, client=client, progress=fail)
    eventually(lambda: kept and not leftovers(client))


def test_a_killed_command_leaves_nothing(client, proteins):
    words = "search", ROOT / "alignments/globin.sto", "-", "--scheduler", client.scheduler.address
    command = [sys.executable, "-m", "profilehmm", *words]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT) as process:
        process.stdin.write(f">p\n{'ACDEFGHIKL' * 100}\n".encode() * 5000)
        eventually(lambda: len(leftovers(client)) >= 5)
        process.kill()
    eventually(lambda: not leftovers(client))


def test_a_worker_with_another_version(client, families, proteins, monkeypatch):
    monkeypatch.setattr(cluster, "version", lambda _: "0.0")
    with pytest.raises(ph.InputError, match=r"has profilehmm \S+: install profilehmm 0.0 on every"):
        ph.search(families, proteins, client=client)


def test_a_worker_is_killed_midway(client, families, proteins):
    victim = min(client.run(os.getpid).values())
    kill = once(lambda: os.kill(victim, signal.SIGKILL))
    hits = ph.search(families, proteins, client=client, progress=kill)
    assert text(hits) == text(ph.search(families, proteins))
    eventually(lambda: len(client.nthreads()) == 2)
    assert victim not in client.run(os.getpid).values()


def test_workers_may_lack_profilehmm_or_come_late(client, families, proteins):
    def forget():
        sys.modules.update({name: None for name in [*sys.modules, "profilehmm"] if "lehmm" in name})

    client.run(forget)
    with pytest.raises(ph.InputError, match=r"worker at tcp://127.0.0.1:\d+ has no profilehmm"):
        ph.search(families, proteins, client=client)

    client.cluster.scale(0)
    eventually(lambda: not client.nthreads() and not client.cluster.workers)
    with ThreadPoolExecutor(1) as pool:
        hits = pool.submit(ph.search, families, proteins, client=client)
        eventually(lambda: client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.tasks]))
        client.cluster.scale(2)
    assert text(hits.result()) == text(ph.search(families, proteins))


def test_no_scheduler_answers(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("scan", ROOT / "alignments/globin.sto", "-", "--scheduler", address)
    assert result.exit_code == 1
    assert result.stderr.startswith("error: no Dask scheduler answers at 'tcp://127.0.0.1:")
    assert result.stderr.count("\n") == 1


def test_dask_is_not_installed(families, monkeypatch):
    monkeypatch.delitem(sys.modules, cluster.__name__)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ph.InputError, match=r"pip install 'dask\[distributed\]'"):
        ph.search(families, ["ACDEF"], client="unused")
