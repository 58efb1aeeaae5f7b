import shutil
from pathlib import Path

import pytest
from pyhmmer import plan7
from typer.testing import CliRunner

import profilehmm as ph
from profilehmm.cli.main import app
from tests.builder.alignments import assert_same_probabilities

ALIGNMENTS = Path(__file__).parents[2] / "alignments"
GLOBIN = ALIGNMENTS / "globin.sto"


def build(*words):
    return CliRunner().invoke(app, ["build", *map(str, words)])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.hmm"


def test_hmmer_reads_what_the_table_lists(out):
    result = build(GLOBIN, ALIGNMENTS / "sh3.sto", "-o", out)
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header == [
        "name",
        "alphabet",
        "sequences",
        "effective_sequences",
        "length",
        "description",
    ]
    with plan7.HMMFile(out) as file:
        expected = [
            [h.name, "protein", str(h.nseq), f"{h.nseq_effective:.2f}", str(h.M), h.description]
            for h in file
        ]
    assert rows == expected
    assert len(rows) == 2


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--recipe textbook --symfrac 0.9", {"recipe": "textbook", "symfrac": 0.9}),
        ("--weights none --effective 2.5", {"weights": "none", "effective": 2.5}),
        ("--matrix pam250 --pseudocount-weight 4", {"matrix": "PAM250", "pseudocount_weight": 4}),
        ("--pseudocounts none --fragthresh 1", {"pseudocounts": "none", "fragthresh": 1}),
        ("--fast --no-tidy --effective none", {"recipe": "hmmer", "effective": "none"}),
    ],
)
def test_options_are_pythons(out, words, options):
    assert build(GLOBIN, "-o", out, "-n", "mine", *words.split()).exit_code == 0
    assert ph.load(out).name == "mine"
    assert_same_probabilities(ph.load(out), ph.build(GLOBIN, **options), 1e-5)


def test_a_folder_into_a_database(tmp_path):
    db = tmp_path / "families.db"
    assert build(ALIGNMENTS, "-o", db).exit_code == 0
    assert "--replace" in build(GLOBIN, "-o", db).stderr
    assert build(GLOBIN, "-o", db, "--replace").exit_code == 0
    assert len(ph.load_all(db)) == len(list(ALIGNMENTS.iterdir()))


def test_an_existing_output_is_refused_before_any_input_is_read(out):
    out.write_text("precious")
    assert "--force" in build("absent.sto", "-o", out).stderr
    assert build(GLOBIN, GLOBIN, "-o", out, "--force").exit_code == 1
    assert out.read_text() == "precious"
    assert build(GLOBIN, "-o", out, "--force").exit_code == 0
    assert ph.load(out).name == "globin"


def test_an_input_is_never_the_output(tmp_path):
    copy = Path(shutil.copy(GLOBIN, tmp_path))
    assert "also an input" in build(copy, "-o", copy, "--force").stderr
    assert copy.read_text() == GLOBIN.read_text()


def test_the_table_keeps_out_of_profiles_on_standard_output():
    result = build(GLOBIN, "-o", "-")
    assert result.stdout.startswith("HMMER3/f")
    assert result.stdout.endswith("//\n")
    assert "globin\tprotein" in result.stderr


def test_wrong_usage(out):
    assert build(GLOBIN, "-o", out, "--effective", "many").exit_code == 2
    assert build(GLOBIN, "-o", out, "--symfrac", "70").exit_code == 2
    assert not out.exists()


@pytest.fixture
def family(tmp_path):
    block = ph.read_sequences(GLOBIN)
    path = tmp_path / "family.fa"
    path.write_text("".join(f">{name}\n{block.text(i)}\n" for i, name in enumerate(block.names)))
    return path


def test_unaligned_sequences_give_the_profile_of_their_saved_alignment(family, out):
    saved, options = out.with_suffix(".sto"), ("--unaligned", "--seed", 4, "--restarts", 2)
    assert build(family, *options, "--save-alignment", saved, "-o", out).exit_code == 0
    assert build(family, *options, "-o", out.with_suffix(".db")).exit_code == 0
    expected = ph.build(family, unaligned=True, seed=4, restarts=2)
    for profile in (ph.load(out), ph.load(out.with_suffix(".db")), ph.build(saved)):
        assert (profile.name, profile.checksum) == ("family", expected.checksum)
        assert profile.match_emissions == pytest.approx(expected.match_emissions, abs=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--unaligned"),
        (["--seed", "1"], "serve only --unaligned"),
        (["--save-alignment", "new.sto"], "needs"),
        (["--unaligned", "--save-alignment", "out.hmm"], "also"),
        (["--unaligned", "--force", "--save-alignment", "family.fa"], "also an input"),
    ],
)
def test_a_refused_unaligned_build_writes_nothing(family, monkeypatch, words, message):
    monkeypatch.chdir(family.parent)
    before = family.read_text()
    result = build(family, *words, "-o", "out.hmm")
    assert message in f"{result.exception} {result.stderr}"
    assert [path.read_text() for path in family.parent.iterdir()] == [before]
