"""`profilehmm hmmer --link`, and what the launchers start."""

import gzip
import os
import re
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from profilehmm.cli.hmmer import PROGRAMS
from tests.api.examples import QUERIES, ROOT
from tests.cli.running import run


def test_a_launcher_runs_its_program_without_typer(tmp_path):
    folder = tmp_path / "a folder"
    assert run("hmmer", "--link", folder).exit_code == run("hmmer", "--link", folder).exit_code == 0
    assert sorted(path.name for path in folder.iterdir()) == sorted(PROGRAMS)
    (tmp_path / "numpy.py").write_text("raise SystemExit('the working folder hid a module')")

    def launch(*words):
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        command = [folder / "hmmsearch", *words]
        done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=tmp_path)
        assert done.returncode == 0
        return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    text, imported = launch("-h")
    [version] = [line for line in text.splitlines() if "HMMER" in line]
    assert version.split()[2] == "3.4" and "profilehmm" in text
    assert imported.isdisjoint({"typer", "numpy"})
    text, imported = launch(ROOT / "alignments/globin.sto", QUERIES)
    assert text.endswith("[ok]\n") and "typer" not in imported


def test_no_other_program_is_replaced(tmp_path):
    (tmp_path / "hmmscan").write_bytes(b"\x7fELF")
    (tmp_path / "nhmmer").symlink_to("gone")
    result = run("hmmer", "--link", tmp_path)
    assert result.exit_code == 1 and "holds hmmscan, nhmmer" in result.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_wrong_usage():
    assert run("hmmer", "hmmemit").exit_code == run("hmmer").exit_code == 2
    result = run("hmmer", "hmmsearch", "only.hmm")
    assert result.exit_code == 1 and "Usage: hmmsearch" in result.stdout


@pytest.mark.parametrize("name", PROGRAMS[:6])
def test_every_option_of_the_manual_is_honoured_or_refused(name):
    page = Path(f"/usr/share/man/man1/{name}.1.gz")
    if not page.exists():
        pytest.skip("needs HMMER's man pages")
    text = gzip.decompress(page.read_bytes()).decode().replace("\\-", "-")
    documented = set(re.findall(r"^\.TP\s*\n\.BI? +(-[-\w]+)", text, re.M))
    known = import_module(f"profilehmm.cli.hmmer.{name}").PROGRAM.options
    assert documented and documented <= known.keys()
