"""hmmpress and hmmfetch, beside HMMER's own."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from profilehmm.cli.hmmer import dispatch
from tests.database.samples import hmmer_text, random_profile

PROFILES = [random_profile(name, 30, seed=n, accession=f"PF{n}.1") for n, name in enumerate("cab")]
TEXT = hmmer_text(*PROFILES).replace("NSEQ", "DATE  Mon Jan  1 2001\nCOM   [1] hmmbuild x\nNSEQ")
FETCHES = [
    *("hmmfetch lib a", "hmmfetch lib PF2.1", "hmmfetch lib PF2", "hmmfetch -f lib keys"),
    *("hmmfetch -o out lib b", "hmmfetch -O lib b", "hmmfetch -fo out lib keys"),
]


def prepared(folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("lib").write_text(TEXT)
    Path("keys").write_text("# keys\nb\nPF0.1 a note\n")


def ours(line, capsys):
    try:
        dispatch(line.split())
    except (SystemExit, RuntimeError):  # Typer's Exit is one
        return None
    finally:
        text = capsys.readouterr().out
    return text


def theirs(line, _):
    done = subprocess.run(line.split(), capture_output=True, text=True)
    return None if done.returncode else done.stdout


@pytest.mark.skipif(not shutil.which("hmmpress"), reason="HMMER is not installed")
@pytest.mark.parametrize(
    "first",
    [
        [],
        ["hmmfetch --index lib"] * 2,
        ["hmmpress lib", "hmmpress lib", "hmmpress -f lib", "hmmfetch --index lib"],
        ["hmmpress none", "hmmpress -", "hmmfetch --index -", "hmmfetch lib", "hmmpress keys"],
    ],
)
def test_they_say_and_write_what_hmmers_do(tmp_path, monkeypatch, capsys, first):
    results = []
    for run in (theirs, ours):
        prepared(tmp_path / run.__name__, monkeypatch)
        texts = [run(line, capsys) for line in (*first, *FETCHES)]
        texts += [Path(name).read_text() for name in ("out", "b")]
        indexes = {path.name: path.read_bytes() for path in Path().glob("lib.*i")}
        results.append(([text and re.sub("HMMER3/f .*", "", text) for text in texts], indexes))
    assert results[0] == results[1]


@pytest.mark.parametrize("indexing", ["hmmfetch --index lib", "hmmpress lib"])
def test_a_stale_index_gives_no_stale_profile(tmp_path, monkeypatch, capsys, indexing):
    prepared(tmp_path / "own", monkeypatch)
    ours(indexing, capsys)
    changed = [random_profile(name, 9) for name in "bda"]
    Path("lib").write_text(hmmer_text(*changed))
    for profile in changed:
        assert ours(f"hmmfetch lib {profile.name}", capsys) == hmmer_text(profile)
    assert ours("hmmfetch lib c", capsys) is None
    assert ours("hmmfetch -o lib lib a", capsys) is None
    assert Path("lib").read_text() == hmmer_text(*changed)


def test_hmmfetch_fills_a_file_that_the_caller_holds_open(tmp_path, monkeypatch, capsys):
    prepared(tmp_path / "own", monkeypatch)
    with Path("held").open("w+") as held:
        ours("hmmfetch -o held lib a", capsys)
        assert held.read() == ours("hmmfetch lib a", capsys) != ""
