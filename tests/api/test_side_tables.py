"""Side tables, repeated names and `db set`."""

import dataclasses
import shutil
import sqlite3
from pathlib import Path

import pytest

import profilehmm as ph
from tests.cli.running import run
from tests.database.samples import assert_same, hmmer_text, random_profile

A = random_profile("a", accession="PF00001.3", nested=("b",))
B = random_profile("b", 7, accession="PF00002.1")


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ph.Database("x.db", create=True) as db:
        db.add(A, B, "coin")
        yield db


def test_a_table_reaches_stored_and_new_profiles(db, caplog):
    table = written("t.csv", "id,GA,description\nPF00001,50,first\nc.hmm,60,\nabsent,1,x\n")
    with caplog.at_level("INFO", "profilehmm"):
        db.add(table, random_profile("c", description="kept"))
    assert "of 2 of 3 profiles; rows for other families: 1" in caplog.text
    cutoffs = {**A.cutoffs, "GA": (50, 50)}
    assert_same(db["a"], dataclasses.replace(A, description="first", cutoffs=cutoffs))
    assert_same(db["b"], B)
    assert db["c"].description == "kept" and db.names() == ["a", "b", "coin", "c"]
    assert db.store.library(ph.PROTEIN).cutoffs[:, 0, 0].tolist() == [50, 21.1, 60]
    assert_same(ph.load([A, table]), db["a"])


@pytest.mark.parametrize("rows", ["x,1\n", "a,1\nb,high\n"])
def test_a_faulty_table_changes_nothing(db, rows):
    before = db.path.read_bytes()
    with pytest.raises(ph.InputError, match=r"t\.csv"):
        db.add("casino", written("t.csv", "name,GA\n" + rows))
    assert db.path.read_bytes() == before


def test_pfams_clan_table_with_headings_is_still_kept_whole(db):
    text = "family\tclan\tclan name\tname\tdescription\nPF00009\tCL0023\tP-loop\tz\tGTPase\n"
    assert db.add(written("clans.tsv", text)).memberships == 1
    db.add(written("own.tsv", "name\tclan\na\tCL0001\n"))
    assert db["a"].clan == "CL0001"


@pytest.mark.parametrize("packed", [False, True])
def test_a_busco_lineage_as_it_is_downloaded(db, packed):
    written("odb10/hmms/1at2.hmm", hmmer_text(random_profile("1at2")))
    written("odb10/ancestral", ">1at2\nMKVLA\n>2at2\nMKV\n")
    written("odb10/lengths_cutoff", "1at2\t0\t11.2\t150\n")
    written("odb10/scores_cutoff", "1at2\t83.16\n")
    source = shutil.make_archive("odb10", "gztar", base_dir="odb10") if packed else "./odb10"
    assert db.add(source).models == 1
    with ph.Database(source) as files:
        for profile in (db["1at2"], ph.load(source), files["1at2"]):
            assert profile.cutoffs["GA"].sequence == 83.16


def test_profiles_that_share_a_name_are_numbered(db):
    for file, name, nodes in [("p", "x", 3), ("q", "x", 4), ("r", "x_2", 5)]:
        written(f"lib/{file}.hmm", hmmer_text(random_profile(name, nodes)))
    written("lib/s.sto", "# STOCKHOLM 1.0\n#=GF ID x\nu MKVLAGE\nv MKILAGD\n//\n")
    table = written("t.tsv", "name\tdescription\nx\tshared\n")
    note = r"x, x_3, x_4 \(from lib/p.hmm, lib/q.hmm, lib/s.sto\)"
    for replace in (False, True):
        with pytest.warns(ph.InputWarning, match=note):
            assert db.add(Path("lib"), table, replace=replace)[:2] == (4, 4 * replace)
        rows = db.to_dataframe()[["name", "length", "description"]].to_numpy().tolist()[3:]
        assert rows == [
            ["x", 3, "shared"],
            ["x_3", 4, "shared"],
            ["x_2", 5, ""],
            ["x_4", 7, "shared"],
        ]


def test_set_changes_only_what_is_given(db):
    options = ["--name", "z", "--ga", "30:25", "--tc", "40", "--nc", "none", "--clan", "CL9"]
    assert run("db", "set", "x.db", "PF00002", *options, "--description", "é 2").exit_code == 0
    cutoffs = {"GA": (30, 25), "TC": (40, 40)}
    changed = dataclasses.replace(B, name="z", clan="CL9", description="é 2", cutoffs=cutoffs)
    assert_same(db["z"], changed)
    assert (db["a"].nested, list(db.store.library(ph.PROTEIN).names)) == (("z",), ["a", "z"])
    db.set("coin", name="penny", description="")
    assert (db["penny"].name, db["penny"].description) == ("penny", "")
    db.set("z", accession="", cutoffs={"GA": 60}, score_type="domain")
    assert db.info("z")["GA best domain"] == 60 and "PF00002" not in db


def test_a_clan_that_was_set_outlasts_the_stored_clan_file(db):
    db.add(written("clans.tsv", "PF00001\tCL0192\tGPCR\ta\tx\n"))
    db.set("a", clan="")
    db.add("casino")
    assert db["a"].clan == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ["a"],
        ["absent", "--ga", "1"],
        ["a", "--ga", "1", "--name", "b"],
        ["a", "--ga", "1", "--name", "two words"],
        ["a", "--name", "z", "--ga", "nan"],
        ["a", "--ga", "1:2:3"],
        ["a", "--ga", "25,20"],
        ["a", "--name", "z", "--score-type", "full"],
        ["coin", "--name", "z", "--ga", "1"],
    ],
)
def test_a_refused_set_changes_nothing(db, arguments):
    before, result = db.path.read_bytes(), run("db", "set", "x.db", *arguments)
    assert isinstance(result.exception, SystemExit) and result.stderr
    assert db.path.read_bytes() == before


def test_a_cutoff_that_was_set_is_not_taken_for_rfams(db):
    db.add(random_profile("tRNA", alphabet=ph.DNA, accession="RF00005"))
    db.set("RF00005", cutoffs={"GA": 12})
    assert db["RF00005"].gathering == (12, 12)


def test_set_does_not_hide_damage(db):
    connection = sqlite3.connect("x.db", isolation_level=None)
    connection.execute("UPDATE parameters SET json = json || ' '")
    connection.close()
    with pytest.raises(ph.InputError, match="checksum"):
        db.set("a", cutoffs={"GA": 1})
