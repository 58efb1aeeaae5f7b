"""`Database`, `db` and `--db` on libraries that are no databases."""

import gzip
import tarfile

import pytest
from typer.testing import CliRunner

import profilehmm as ph
from profilehmm.api.pressing import press
from profilehmm.cli.main import app
from profilehmm.errors import InputError
from tests.database.samples import hmmer_text, random_profile

PROFILES = [
    random_profile(name, 30, seed=n, accession=f"PF0000{n}.2") for n, name in enumerate("abc")
]
TEXT = hmmer_text(*PROFILES)
SEQUENCE = "".join(profile.consensus for profile in PROFILES)
EVERY_HIT = {"bits": -100, "filters": False}


@pytest.fixture(params=["text", "compressed", "pressed", "pressed only", "folder", "tar"])
def library(request, tmp_path):
    path = tmp_path / "lib"
    if request.param in ("folder", "tar"):
        path.mkdir()
        (path / "1.hmm").write_text(hmmer_text(PROFILES[0]))
        (path / "2.hmm").write_text(hmmer_text(*PROFILES[1:]))
        press(str(path / "2.hmm"))
    else:
        path.write_bytes((gzip.compress if request.param == "compressed" else bytes)(TEXT.encode()))
    if request.param.startswith("pressed"):
        press(str(path))
    if request.param == "pressed only":
        path.unlink()
    if request.param == "tar":
        with tarfile.open(tmp_path / "lib.tar", "w") as archive:
            archive.add(path, "lib")
        return tmp_path / "lib.tar"
    return path


def db(*arguments):
    return CliRunner().invoke(app, ["db", *map(str, arguments)])


def test_a_library_reads_as_a_database(library):
    with ph.Database(library) as opened:
        assert opened.names() == ["a", "b", "c"] and opened.info()["models"] == 3
        assert (opened["PF00002"].name, "PF00001.2" in opened, "PF0" in opened) == (
            "c",
            True,
            False,
        )
        assert {hit.model for hit in opened.scan([SEQUENCE], **EVERY_HIT)} == {"a", "b", "c"}
        with pytest.raises(InputError, match="can only be read"):
            opened.remove("a")
    with pytest.raises(InputError, match="did you mean 'b'"):
        ph.load("B", db=library)
    assert [hit.model for hit in ph.search("c", [SEQUENCE], db=library, **EVERY_HIT)] == ["c"]
    assert db("export", library).stdout == TEXT
    assert db("list", library).stdout.count("protein") == 3


def test_names_come_from_a_file(library, tmp_path):
    (names := tmp_path / "names.txt").write_bytes(
        b"\xef\xbb\xbf# mine\r\nc\r\n\r\nPF00000 a note\r\n"
    )
    assert db("export", library, "--names", names).stdout == hmmer_text(PROFILES[2], PROFILES[0])
    assert [model.name for model in ph.load_all(names, db=library)] == ["c", "a"]
    hits = ph.search(names, [SEQUENCE], db=library, **EVERY_HIT)
    assert [hit.model for hit in hits] == ["c", "a"]
    assert "also an input" in db("export", library, "-f", names, "-o", names, "--force").stderr
    names.write_text("# none\n")
    assert "holds no names" in db("export", library, "--names", names).stderr


def test_a_pressed_library_takes_the_clans_beside_it(tmp_path):
    (path := tmp_path / "lib.hmm").write_text(TEXT)
    press(str(path))
    (tmp_path / "clans.tsv").write_text("PF00001\tCL0007\tclan\tb\tthe second\n")
    with ph.Database(tmp_path) as opened:
        assert opened.columns()["clan"] == ["", "CL0007", ""] and opened["b"].clan == "CL0007"
        assert opened.store.library(ph.PROTEIN).clans == ["", "CL0007", ""]
        with pytest.raises(InputError, match="also an input"):
            opened.export(path, ["a"], force=True)
        path.write_text(TEXT * 2)
        with pytest.raises(InputError, match="was changed"):
            opened.scan(["ACDEFGHIKL"])


def test_a_repeated_name_is_exported_but_not_guessed_at(tmp_path):
    (path := tmp_path / "lib.hmm").write_text(TEXT * 2)
    assert db("export", path).stdout == TEXT * 2
    assert "2 models named 'a'" in db("export", path, "a").stderr
