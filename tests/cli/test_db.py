import json
import random
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

import profilehmm as ph
from profilehmm.cli.main import app
from tests.database.samples import hmmer_text, random_profile

COMMAND = [sys.executable, "-c", "from profilehmm.cli.main import run; run()", "db"]
TEXT = hmmer_text(random_profile("a", description="[bold]x"), random_profile("b"))


def db(*arguments):
    return CliRunner().invoke(app, ["db", *map(str, arguments)])


@pytest.fixture
def path(tmp_path):
    (tmp_path / "two.hmm").write_text(TEXT)
    assert "added 2 models" in db("add", tmp_path / "x.db", tmp_path / "two.hmm").stderr
    return tmp_path / "x.db"


def test_the_commands(path):
    assert db("export", path).stdout == TEXT
    assert db("add", path, "coin").exit_code == db("remove", path, "b").exit_code == 0
    header, *rows = (line.split("\t") for line in db("list", path).stdout.splitlines())
    assert header[:2] == ["name", "kind"]
    assert [row[:2] for row in rows] == [["a", "profile"], ["coin", "hmm"]]
    assert "models\t2\n" in db("info", path).stdout
    assert (
        json.loads(db("info", path, "a", "--format", "json").stdout)[0]["description"] == "[bold]x"
    )


def test_refusals_are_one_line_and_change_nothing(path):
    before = path.read_bytes()
    for arguments in [
        ("add", path, "coin", path.with_name("two.hmm")),
        ("add", path.with_name("two.hmm"), "coin"),
        ("add", path / "no" / "folder.db", "coin"),
        ("remove", path, "a", "absent"),
        ("list", path, "-o", path),
        ("remove", path.parent, "a"),
        ("add", "-", "coin"),
        ("export", path, "-o", path, "--force"),
    ]:
        result = db(*arguments)
        assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1), arguments
    assert (path.read_bytes(), path.with_name("two.hmm").read_text()) == (before, TEXT)


def test_stdin(tmp_path):
    subprocess.run([*COMMAND, "add", tmp_path / "x.db", "-"], input=TEXT.encode(), check=True)
    assert db("export", tmp_path / "x.db").stdout == TEXT


def test_listing_needs_no_numba(path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "list", path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "sqlite3" in imports and "numba" not in imports and "pandas" not in imports


def test_a_killed_add_is_whole_or_absent(path):
    """Each kill comes a random while after the add has begun to write."""
    many = path.with_name("many.hmm")
    text = hmmer_text(random_profile("NAME", 100))
    many.write_text("".join(text.replace("NAME\n", f"p{n}\n") for n in range(100)))
    before, journal, rng = path.read_bytes(), path.with_name("x.db-journal"), random.Random(1)
    for _ in range(4):
        journal.unlink(missing_ok=True)
        path.write_bytes(before)
        with subprocess.Popen([*COMMAND, "add", path, many]) as process:
            while process.poll() is None and not journal.exists():
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.08))
            process.kill()
        assert len(ph.load_all(path)) in (2, 102)


def test_two_writers_and_several_readers_lose_nothing(path):
    script = """if True:
        import dataclasses, sys, profilehmm as ph
        with ph.Database(sys.argv[1]) as db:
            for n in range(20):
                if sys.argv[2] == "read":
                    with db.store.snapshot():
                        assert len(list(db)) == len(db.store.library(ph.PROTEIN))
                        assert len(db) % 2 == 0
                else:
                    db.add(dataclasses.replace(db[x], name=f"{sys.argv[2]}{n}{x}") for x in "ab")
    """
    roles = ["first", "second", "read", "read", "read"]
    processes = [subprocess.Popen([sys.executable, "-c", script, path, role]) for role in roles]
    assert [process.wait() for process in processes] == [0] * 5
    assert len({model.name for model in ph.load_all(path)}) == 82
