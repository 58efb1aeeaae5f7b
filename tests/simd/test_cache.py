"""The compile cache, shown on a small kernel in a package of its own."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from profilehmm import simd
from step import STEP

@simd.kernel
def advance(number):
    return number + STEP

print(advance(40), "loaded" if advance.stats.cache_hits else "compiled")
"""

FACTORY = """
from profilehmm import simd

def adding(step):
    return simd.kernel(lambda number: number + step)

print(adding(1)(40), adding(2)(40))
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "package").mkdir()
    (folder / "kernel.py").write_text(KERNEL)
    (folder / "step.py").write_text("STEP = 2")
    return folder


def start(package, **variables):
    """The user's own cache folder lies beside the package."""
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings |= {"XDG_CACHE_HOME": str(package.parent / "cache"), "HOME": str(package.parent)}
    command = [sys.executable, package / "kernel.py"]
    return subprocess.Popen(command, env=settings | variables, stdout=subprocess.PIPE, text=True)


def run(package, **variables):
    return start(package, **variables).communicate(timeout=120)[0].strip()


def test_first_runs_at_once_leave_one_sound_entry(package):
    processes = [start(package) for _ in range(3)]
    assert all(process.communicate(timeout=120)[0].startswith("42 ") for process in processes)
    assert [path.suffix for path in package.glob("__pycache__/[!s]*")] == [".nbc"]
    assert run(package) == "42 loaded"


def test_disabling_the_jit_applies_only_to_the_users_own_code(package):
    theirs = "import numba; print(type(numba.njit(lambda: 0)).__name__)"
    (package / "kernel.py").write_text(KERNEL + theirs)
    assert run(package, NUMBA_DISABLE_JIT="1").split() == ["42", "compiled", "function"]


def test_an_edit_to_another_file_is_noticed(package):
    run(package)
    (package / "step.py").write_text("STEP = 30")
    assert run(package) == "70 compiled"


def test_an_edit_in_another_folder_of_the_subject_is_noticed(package):
    subject = package / "tool/subject"
    for name in ("first", "second"):
        (subject / name).mkdir(parents=True)
    kernel = KERNEL.replace("from step", "from tool.subject.first.step")
    (subject / "second/kernel.py").write_text(kernel)
    (package / "kernel.py").write_text("import tool.subject.second.kernel")
    for step in (2, 30):
        (subject / "first/step.py").write_text(f"STEP = {step}")
        assert [run(package), run(package)] == [f"{40 + step} compiled", f"{40 + step} loaded"]


@pytest.mark.parametrize("damage", ["truncated", "overwritten"])
def test_a_damaged_entry_is_replaced(package, damage):
    run(package)
    [path] = package.glob("__pycache__/*.nbc")
    entry = path.read_bytes()
    path.write_bytes(entry[:300] + (bytes(200) + entry[500:] if damage == "overwritten" else b""))
    assert [run(package), run(package)] == ["42 compiled", "42 loaded"]


def test_a_package_that_cannot_be_written_to_caches_in_the_users_folder(package):
    (package / "__pycache__").touch()  # unlike permissions, this stops root too
    assert [run(package), run(package)] == ["42 compiled", "42 loaded"]


def test_without_any_writable_folder_kernels_still_run_and_say_what_to_do(package):
    for blocked in ("package/__pycache__", "cache", "Library"):
        (package.parent / blocked).touch()
    notes = "import logging, sys; logging.basicConfig(stream=sys.stdout, level='INFO')"
    (package / "step.py").write_text(f"{notes}; STEP = 2")
    printed = run(package)
    assert printed.endswith("42 compiled") and "set NUMBA_CACHE_DIR" in printed


def test_what_was_compiled_beside_the_source_serves_those_who_cache_elsewhere(package):
    run(package)
    assert run(package, NUMBA_CACHE_DIR=str(package.parent / "elsewhere")) == "42 loaded"


def test_a_folder_that_is_lost_during_the_run_does_not_fail_it(package):
    lose = "import os, shutil; shutil.rmtree(at := os.environ['NUMBA_CACHE_DIR']); open(at, 'w')"
    (package / "kernel.py").write_text(KERNEL.replace("print(", f"{lose}\nprint("))
    assert run(package, NUMBA_CACHE_DIR=str(package.parent / "lost")) == "42 compiled"


def test_kernels_from_one_factory_keep_their_own_constants(package):
    (package / "kernel.py").write_text(FACTORY)
    assert run(package) == "41 42"


def test_vectors_are_narrow_where_numba_will_not_use_avx(package, monkeypatch):
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    (package / "kernel.py").write_text("from profilehmm import simd; print(simd.REGISTER_BYTES)")
    assert run(package, NUMBA_ENABLE_AVX="0") == "16"
