"""Compiling and the cache, shown on a small kernel in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import profilehmm as ph
from profilehmm.simd.levels import LEVELS

KERNEL = """
from profilehmm import simd
from profilehmm.subject.first.step import STEP

@simd.kernel
def advance(number):
    return number + STEP
"""

SCRIPT = """
import logging, sys
from profilehmm.subject.second.kernel import advance

logging.basicConfig(stream=sys.stdout, level="INFO", format="%(message)s")
print(advance(40), "numba" in sys.modules)
"""
COMPILED, LOADED = "compiling for this processor; later runs skip this\n42 False", "42 False"


@pytest.fixture
def package(tmp_path):
    folder, unwanted = tmp_path / "profilehmm", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(ph.__file__).parent, folder, ignore=unwanted)
    for name, text in {"first/step.py": "STEP = 2", "second/kernel.py": KERNEL}.items():
        (folder / "subject" / name).parent.mkdir(parents=True)
        (folder / "subject" / name).write_text(text)
    return folder


def start(package, script=SCRIPT, **variables):
    """The user's own cache folder lies beside the package."""
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings |= {"XDG_CACHE_HOME": str(package.parent / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    options = {"cwd": package.parent, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script], env=settings | variables, **options)


def run(package, script=SCRIPT, **variables):
    return start(package, script, **variables).communicate(timeout=120)[0].strip()


def entries(package):
    return sorted(package.glob("__pycache__/kernels/*"))


def test_first_runs_at_once_leave_one_sound_entry(package):
    processes = [start(package) for _ in range(3)]
    assert all(LOADED in process.communicate(timeout=120)[0] for process in processes)
    assert [path.suffix for path in entries(package)] == [".o"]
    assert run(package) == LOADED


def test_numbas_settings_are_left_to_the_users_own_code(package):
    assert run(package, NUMBA_DISABLE_JIT="1", NUMBA_CPU_NAME="nonsense") == COMPILED


def test_an_edit_in_another_folder_of_the_subject_is_noticed(package):
    run(package)
    (package / "subject/first/step.py").write_text("STEP = 3")
    assert run(package) == COMPILED.replace("42", "43")


@pytest.mark.parametrize("damage", ["truncated", "overwritten"])
def test_a_damaged_entry_is_replaced(package, damage):
    run(package)
    [path] = entries(package)
    entry = path.read_bytes()
    path.write_bytes(entry[:100] + (bytes(200) + entry[300:] if damage == "overwritten" else b""))
    assert [run(package), run(package)] == [COMPILED, LOADED]


def test_a_package_that_cannot_be_written_to_caches_in_the_users_folder(package):
    (package / "__pycache__").touch()  # unlike permissions, this stops root too
    assert [run(package), run(package)] == [COMPILED, LOADED]


def test_without_any_writable_folder_kernels_still_run_and_say_what_to_do(package):
    for blocked in (package / "__pycache__", package.parent / "cache"):
        blocked.touch()
    printed = run(package)
    assert printed.endswith(LOADED) and "set NUMBA_CACHE_DIR" in printed


def test_what_was_compiled_in_the_package_serves_those_who_cache_elsewhere(package):
    run(package)
    assert run(package, NUMBA_CACHE_DIR=str(package.parent / "elsewhere")) == LOADED


def test_a_compiler_that_has_ended_is_replaced(package):
    ending = """
from profilehmm.simd import compiling
for [process] in compiling._idle.values():
    process.kill()
print(advance(0.5))"""
    assert run(package, SCRIPT + ending) == f"{COMPILED}\n2.5"


def test_each_level_is_compiled_ahead_and_kept_apart(package, monkeypatch):
    monkeypatch.delenv("PROFILEHMM_VECTOR_BYTES", raising=False)  # each level has its own width
    (package / "simd/variants.txt").write_text('profilehmm.subject.second.kernel advance ["int64"]')
    compiling = f"import profilehmm as ph; print(ph.compile({[*LEVELS]}), ph.compile('all'))"
    assert run(package, compiling) == "6 0"
    machines = [path.read_bytes()[8:][18] for path in entries(package)]  # ELF's e_machine
    assert sys.platform != "linux" or machines == [183, 62, 62, 62, 62, 62]
    assert run(package) == LOADED
