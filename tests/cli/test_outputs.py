"""What an output may replace, which format its name asks for, and what is refused before work."""

import gzip
import io
import lzma
import tarfile

import pytest

import profilehmm as ph
from profilehmm import builder
from profilehmm.errors import InputError
from profilehmm.io.streams import output
from profilehmm.pipeline.stream import Search
from tests.api.examples import QUERIES, ROOT, family
from tests.cli.running import run

SH2, SH3 = ROOT / "alignments/sh2.sto", ROOT / "alignments/sh3.sto"
PEPTIDE = "FVALYDYESRTETDLSFKKGERLQIVNNTEGDWWLAHSLTTGQTGYIPSNYV"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_work(monkeypatch):
    """Call it to have any later search or building fail the test."""

    def forbid(*steps):
        for owner, name in steps or [(Search, "run")]:
            monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("the work was begun"))

    return forbid


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    ph.save(family("sh3"), folder / "profile")
    ph.save(family("sh3"), folder / "base.db")
    ph.save(ph.load("casino"), folder / "general")
    with tarfile.open(folder / "archive", "w") as archive:
        archive.add(folder / "profile", "sh3.hmm")
    typed = b'\xef\xbb\xbf\r\n{"alphabet": "HT",\r\n "transitions" : {}}'
    return {path.name: path.read_bytes() for path in folder.iterdir()} | {"typed": typed}


@pytest.mark.parametrize("packed", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("kind", ["profile", "base.db", "general", "typed", "archive"])
def test_a_result_never_replaces_models_under_any_name(tmp_path, models, kind, packed):
    (path := tmp_path / "hits.tsv").write_bytes(content := packed(models[kind]))
    with pytest.raises(InputError, match=r"hits\.tsv holds .*another file"):
        ph.write_hits(ph.scan(family("sh3"), [PEPTIDE]), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize(
    "command",
    [
        *(
            ["search", SH2, QUERIES, "--force", option]
            for option in ("-o", "-A", "--tblout", "--domtblout", "--fasta")
        ),
        ["search", SH2, QUERIES, "--iterations", 1, "-A"],
        ["build", QUERIES, "--unaligned", "-o", "new.hmm", "--force", "--save-alignment"],
        ["score", SH2, QUERIES, "-o"],
        ["align", SH2, QUERIES, "-o"],
        ["cutoff", SH2, "-o"],
        ["decode", "casino", "--sequence", "1266", "-o"],
        ["sample", "casino", "-o"],
        ["sample", "casino", "--labels"],
        ["train", "casino", "--sequence", "1266", "-o", "new.json", "--history"],
    ],
)
def test_no_option_of_a_command_replaces_a_profile(tmp_path, models, command):
    (path := tmp_path / "mine").write_bytes(models["profile"])
    result = run(*command, "mine")
    assert result.exit_code == 1 and "mine holds profiles" in result.stderr
    assert path.read_bytes() == models["profile"]


def test_force_replaces_profiles_but_no_compressed_database(tmp_path, models):
    (path := tmp_path / "mine.gz").write_bytes(gzip.compress(models["profile"]))
    ph.save(family("sh2"), path, force=True)
    assert ph.load(path).name == "sh2"
    path.write_bytes(gzip.compress(models["base.db"]))
    with pytest.raises(InputError, match="holds a database"):
        ph.save(family("sh2"), path, force=True)


@pytest.mark.parametrize("name", ["hits.json", "hits.sto", "hits.tsv.gz"])
def test_a_result_replaces_an_earlier_one_even_if_that_is_cut_short(tmp_path, name):
    hits, path = ph.scan(family("sh3"), QUERIES), tmp_path / name
    ph.write_hits(hits, path)
    whole = path.read_bytes()
    for old in (whole, whole[:50], b""):
        path.write_bytes(old)
        ph.write_hits(hits, path)
        assert len(path.read_bytes()) == len(whole)


def test_a_model_that_appears_meanwhile_is_kept_and_so_is_the_result(tmp_path, models):
    path = tmp_path / "out"
    with pytest.raises(InputError, match="appeared"), output(path) as stream:
        stream.write("hits")
        path.write_bytes(models["profile"])
    [other] = set(tmp_path.iterdir()) - {path}
    assert (path.read_bytes(), other.read_text()) == (models["profile"], "hits")


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.afa", "afa"),
        ("a.FASTA", "afa"),
        ("a.a2m", "a2m"),
        ("a.a3m", "a3m"),
        ("a.sto", "stockholm"),
        ("a.txt", "stockholm"),
    ],
)
def test_the_suffix_chooses_the_format_of_a_saved_alignment(tmp_path, name, format):
    [once] = ph.search(family("sh3"), QUERIES).to_alignments()
    [again] = ph.iterate(family("sh3"), QUERIES, 2).alignments()
    for msa, options in ((once, []), (again, ["--iterations", 2])):
        assert run("search", SH3, QUERIES, "-A", name, *options).exit_code == 0
        ph.write_alignment(msa, expected := io.StringIO(), format)
        assert (tmp_path / name).read_text() == expected.getvalue()


def test_hits_are_written_aligned_where_the_suffix_says_so(tmp_path):
    hits = ph.search(family("sh3"), QUERIES)
    ph.write_hits(hits, "python.a3m")
    assert run("search", SH3, QUERIES, "-o", "command.a3m").exit_code == 0
    ph.write_alignment(next(hits.to_alignments()), "expected.a3m")
    assert len({path.read_text() for path in tmp_path.iterdir()}) == 1
    with pytest.raises(InputError, match="afa holds one alignment, and there are 2 families"):
        ph.write_hits(ph.search([family("sh2"), family("sh3")], QUERIES), "both.afa")


def test_a_piped_query_heads_its_saved_alignment(tmp_path):
    options = ["--iterations", 2, "-A", "a.a3m", "--save-profile", "a.db"]
    assert run("search", "-", QUERIES, *options, stdin=f">src\n{PEPTIDE}\n").exit_code == 0
    assert (tmp_path / "a.a3m").read_text().startswith(f">src\n{PEPTIDE}\n>")
    assert ph.load("a.db").name == "src"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-A", "a.afa"], "afa holds one alignment, and there are 2 families"),
        (["-o", "a.a2m"], "a2m holds one alignment"),
        (["-A", "a.a3m.gz", "--iterations", 2], "a3m holds one alignment"),
        (["-A", "a.phy"], "not written as .phy"),
        (["--iterations", 2, "--save-profile", "own.db"], "already holds 'sh3'"),
        (["--iterations", 2, "--save-profile", "absent/own.db"], "folder does not exist"),
        (["--iterations", 2, "--save-profile", "new.db", "-o", "new.db"], "also another output"),
    ],
)
def test_a_search_that_could_not_be_saved_is_not_begun(tmp_path, no_work, options, message):
    ph.save([family("sh2"), family("sh3")], "two.hmm")
    ph.save(family("sh3"), "own.db")
    no_work()
    result = run("search", "two.hmm", QUERIES, *options)
    assert result.exit_code and message in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"two.hmm", "own.db"}


@pytest.mark.parametrize(
    "inputs",
    [[SH2, SH3], [SH3.parent], [SH2, "-n", "sh3"], [SH2, SH3, "--unaligned"]],
)
def test_a_name_that_is_taken_is_refused_before_any_building(no_work, inputs):
    ph.save(family("sh3"), "own.db")
    no_work((builder, "from_alignment"), (builder, "from_sequences"))
    result = run("build", *inputs, "-o", "own.db")
    assert result.exit_code == 1 and "already holds 'sh3'" in result.stderr
