import io
import json
import os
import subprocess
import sys

import pytest

import profilehmm as ph
from profilehmm.api import searching
from tests.api.examples import QUERIES, families, family
from tests.cli.running import run

COMMAND = [sys.executable, "-X", "importtime", "-m", "profilehmm", "scan"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("families") / "x.db"
    ph.save(families(), path)
    return path


@pytest.mark.parametrize("command", ["scan", "search"])
def test_the_command_writes_what_python_does(command, db, tmp_path):
    flags = {"tsv": "-o", "tblout": "--tblout", "domtblout": "--domtblout"}
    flags |= {"stockholm": "-A", "fasta": "--fasta"}
    words = [word for format, flag in flags.items() for word in (flag, tmp_path / format)]
    result = run(command, db, QUERIES, *words, "--stats")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "seconds" in result.stderr
    hits = getattr(searching, command)(db, QUERIES)
    for format in flags:
        ph.write_hits(hits, expected := io.StringIO(), format)
        ours, footer = (tmp_path / format).read_text().partition("# Query file:")[::2]
        assert ours == expected.getvalue().partition("# Query file:")[0]
        if "tblout" in format:
            assert footer.split()[0] == str(QUERIES if command == "scan" else db)


@pytest.mark.parametrize(
    ("name", "format"),
    [("x.fa", "fasta"), ("x.STO", "stockholm"), ("x.bed", "bed"), ("x.tblout", "tblout")],
)
def test_a_suffix_chooses_the_format(name, format, db, tmp_path):
    assert run("scan", db, QUERIES, "-o", tmp_path / name).exit_code == 0
    ph.write_hits(ph.scan(db, QUERIES), expected := io.StringIO(), format)
    assert (tmp_path / name).read_text() == expected.getvalue()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-E 1 --domE 2", {"evalue": 1, "domain_evalue": 2}),
        ("-T -1 --domT 2", {"bits": -1, "domain_bits": 2}),
        ("--incE 1 --incdomE 2", {"include_evalue": 1, "include_domain_evalue": 2}),
        ("--incT 1 --incdomT 2", {"include_bits": 1, "include_domain_bits": 2}),
        ("-Z 1 --domZ 2 --cut_tc", {"search_size": 1, "domain_size": 2, "cutoff": "TC"}),
        ("--max --cut_nc", {"filters": False, "bias_filter": True, "cutoff": "NC"}),
        ("--nobias --cut_ga", {"bias_filter": False, "bias_correction": True, "cutoff": "GA"}),
        ("--nonull2 --cpu 0", {"bias_correction": False, "filters": True, "cpu": 0}),
    ],
)
def test_hmmers_spellings(words, expected, db, monkeypatch):
    hits, given = searching.scan_to_disk(db, ["ACDEFGHIKL"]), {}
    monkeypatch.setattr(searching, "scan_to_disk", lambda *_, **more: given.update(more) or hits)
    assert run("scan", db, QUERIES, *words.split()).exit_code == 0
    assert given.items() >= expected.items()


def test_another_output_can_take_standard_output(db):
    lines = run("search", db, QUERIES, "--fasta", "-").stdout.splitlines()
    assert {line[0] for line in lines[::2]} == {">"}


def test_an_empty_table_points_to_weak_hits(db):
    result = run("scan", db, QUERIES, "--incT", 9999)
    assert result.stdout.count("\n") == 1
    assert "-E 10 shows" in result.stderr


def test_a_typed_sequence_and_a_named_family(db):
    typed = ("--sequence", family("sh3").consensus, "--format", "json", "--unmatched")
    for name, best in [("sh3", "sh3"), ("globin", "")]:
        [row] = json.loads(run("scan", name, "--db", db, *typed).stdout)
        assert (row["sequence"], row["best_model"]) == ("seq1", best)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "x.fa --sequence ACD",
        "x.fa --cut_ga --cut_tc",
        "x.fa --cut_ga -E 1",
        "x.fa -E -1",
        "x.fa --format gff3 --unmatched",
    ],
)
def test_wrong_usage(words, db):
    assert run("scan", db, *words.split()).exit_code == 2


def test_a_failed_run_leaves_every_file_as_it_was(db, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.write_text("kept")
    for words, cause in [
        ((tmp_path / "absent.fa", "-o", new), "absent.fa"),
        ((QUERIES, "-o", tmp_path / "no/folder"), "folder does not exist"),
        ((QUERIES, "-o", db), "also an input"),
    ]:
        result = run("scan", db, "--tblout", old, *words)
        assert result.exit_code == 1
        assert cause in result.stderr
        assert result.stderr.count("\n") == 1
        assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "kept")


def test_a_piped_run_imports_nothing_heavy(db, tmp_path):
    words = [*COMMAND, db, "-", "--tblout", tmp_path / "t", "--domtblout", tmp_path / "d"]
    ran = subprocess.run(words, input=QUERIES.read_text(), capture_output=True, text=True)
    assert "\tglobin\t" in ran.stdout
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"pandas", "Bio", "rich", "matplotlib"}


def test_a_terminal_gets_a_progress_bar(db):
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "profilehmm", "scan", db, QUERIES]
    environment = os.environ | {"TERM": "xterm"}
    ran = subprocess.run(words, stdout=subprocess.PIPE, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16)
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert b" residues" in shown
    assert ran.stdout.startswith(b"sequence\tmodel\t")
