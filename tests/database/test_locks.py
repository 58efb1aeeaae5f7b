"""Readers and writers side by side, file systems without locks, and stopping midway."""

import os
import shutil
import subprocess
import sys

import pytest

from profilehmm.database import Store, file
from profilehmm.io.streams import discard_drafts
from tests.database.samples import random_profile

NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
static int refuse(const char *name, int file, int command, void *argument) {
    if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) return errno = CAUSE, -1;
    return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, name))(file, command, argument);
}
int plain(int, int, void *) __asm__("fcntl"), wide(int, int, void *) __asm__("fcntl64");
int plain(int file, int command, void *value) { return refuse("fcntl", file, command, value); }
int wide(int file, int command, void *value) { return refuse("fcntl64", file, command, value); }
"""
WITHOUT_LOCKS = """
import sys, profilehmm as ph
old, new, text = sys.argv[1:]
ph.save(ph.load(old), text)
ph.save(ph.load(text), new)
print(ph.load(new).name)
try:
    ph.save(ph.load(new), old, replace=True)
except ph.InputError as error:
    print(error)
"""


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "old.db", create=True) as store:
        store.add([random_profile("a")])
        yield store


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD")
@pytest.mark.parametrize("cause", ["ENOSYS", "ENOLCK"])  # from Lustre, and from NFS
def test_without_locks_all_works_but_changing_a_database(store, tmp_path, cause):
    shim, before = tmp_path / "no_locks.so", store.path.read_bytes()
    compiler = ["cc", "-shared", "-fPIC", f"-DCAUSE={cause}", "-xc", "-", "-o", shim, "-ldl"]
    subprocess.run(compiler, input=NO_LOCKS, text=True, check=True)
    said = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_LOCKS, store.path, tmp_path / "new.db", tmp_path / "a.hmm"],
        env=os.environ | {"LD_PRELOAD": str(shim)},
        text=True,
    )
    assert said.startswith(f"a\n{store.path} is on a file system without locks")
    assert store.path.read_bytes() == before


def test_a_waiting_writer_keeps_no_reader_out(store, monkeypatch):
    seen = []
    with Store(store.path) as writer, Store(store.path) as reader:
        search = store.snapshot()
        search.__enter__()

        def while_the_writer_waits(_seconds):
            monkeypatch.setattr(file, "PATIENCE_SECONDS", -1)
            seen.append(reader.names())
            search.__exit__(None, None, None)

        monkeypatch.setattr(file.time, "sleep", while_the_writer_waits)
        writer.add([random_profile("b")])
    assert (seen, store.names()) == ([["a"]], ["a", "b"])


def test_an_add_keeps_nobody_out_while_its_models_are_made(store, monkeypatch):
    monkeypatch.setattr(file, "PATIENCE_SECONDS", -1)

    def slow():
        yield random_profile("c")
        with Store(store.path) as other:
            other.add([random_profile("b")])

    store.add(slow())
    assert store.names() == ["a", "b", "c"]


def test_a_first_add_that_is_stopped_leaves_nothing(tmp_path, monkeypatch):
    for stop in (lambda: None, discard_drafts):  # by unwinding, or by ending the process at once
        left = []

        def stopped(draft, location, stop=stop, left=left):
            assert list(tmp_path.iterdir()) == [draft]
            stop()
            left.extend(tmp_path.iterdir())
            raise SystemExit

        monkeypatch.setattr(file, "_rename", stopped)
        with Store(tmp_path / "new.db", create=True) as store, pytest.raises(SystemExit):
            store.add([random_profile("a")])
        assert bool(left) == (stop is not discard_drafts)
        assert not list(tmp_path.iterdir())
