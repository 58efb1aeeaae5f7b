import json
import math

import numpy as np
import pytest

import profilehmm as ph
from tests.api.examples import QUERIES, ROOT, families, family
from tests.cli.running import run

ISLAND = ROOT / "examples/AL162458_island.fa"
MOTIF_BITS = {
    "ACACATC": 9.595,
    "ACAATG": 7.068,
    "TCAACTATC": 4.307,
    "ACACAGC": 7.595,
    "AGAATC": 7.068,
    "ACCGATC": 6.595,
    "TGCTAGG": -1.405,
    "GCAATG": -math.inf,
}
WEATHER = ph.MarkovChain(alphabet=["sun", "rain"], order=0, transitions=[0.8, 0.2], name="weather")


def bits(*arguments, stdin=""):
    result = run(*arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    return {(row[0], row[1]): float(row[header.index("bits")]) for row in rows}


def one(*arguments):
    [value] = bits("score", *arguments).values()
    return value


@pytest.fixture(scope="module")
def motif(tmp_path_factory):
    path = tmp_path_factory.mktemp("motif") / "motif.hmm"
    recipe = ["--recipe", "textbook", "--pseudocounts", "none", "--symfrac", 0.7]
    assert run("build", *recipe, ROOT / "alignments/motif.fa", "-o", path).exit_code == 0
    return path


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, motif):
    path = tmp_path_factory.mktemp("mixed") / "mixed.db"
    ph.save(ph.load_all([family("sh2"), motif, "casino", "coin", "cpg-island", WEATHER]), path)
    return path


def test_the_textbooks_motif_table(motif):
    fasta = "".join(f">{text}\n{text}\n" for text in MOTIF_BITS)
    found = bits("score", motif, "-", "--mode", "global", stdin=fasta)
    # TGCTAGG scores −1.4054996, so the five decimals of a HMMER file tip its last digit.
    wanted = {(text, "motif"): value for text, value in MOTIF_BITS.items()}
    assert found == pytest.approx(wanted, abs=1.1e-3)


@pytest.mark.parametrize("options", [[], ["--nonull2"], ["--mode", "dual"]])
def test_score_prints_the_number_that_scan_prints(options, tmp_path):
    ph.save(families(), db := tmp_path / "families.db")
    scanned = bits("scan", db, QUERIES, "-E", 10, *options)
    scored = bits("score", db, QUERIES, *options)
    assert len(scanned) > 15 and len(scored) == 5 * len(ph.read_sequences(QUERIES))
    assert {pair: scored[pair] for pair in scanned} == pytest.approx(scanned, abs=0.0505)


@pytest.mark.parametrize("mode", ["local", "dual", "glocal", "global"])
@pytest.mark.parametrize("algorithm", ["forward", "viterbi"])
def test_the_method_agrees_with_the_command(mode, algorithm):
    text = ph.read_sequences(QUERIES).text(1)
    how = ["--sequence", text, "--mode", mode, "--algorithm", algorithm]
    wanted = family("sh2").score(text, mode, algorithm)
    assert one(ROOT / "alignments/sh2.sto", *how) == pytest.approx(wanted, abs=1e-3)


def test_only_forward_is_corrected_and_glocal_by_the_local_amount():
    def correction(**how):
        on, off = (
            ph.score(family("sh3"), QUERIES, bias_correction=c, **how) for c in (True, False)
        )
        return (off.bits - on.bits).ravel()

    assert correction().max() > 0.5
    assert not correction(mode="global").any() and not correction(algorithm="viterbi").any()
    assert np.median(abs(correction(mode="glocal") - correction())) < 1e-3


def test_each_null_of_a_profile():
    sh2, text = ROOT / "alignments/sh2.sto", ph.read_sequences(QUERIES).text(1)
    codes, how = ph.PROTEIN.encode(text), ["--sequence", text, "--mode", "global"]
    own, counts = one(sh2, *how), np.bincount(codes, minlength=20) + 1
    for null, odds in (("uniform", np.full(20, 0.05)), ("sequences", counts / counts.sum())):
        shift = np.log2(ph.PROTEIN.background / odds)[codes].sum()
        assert one(sh2, *how, "--null", null) == pytest.approx(own + shift, abs=5e-3)
    sh3 = ROOT / "alignments/sh3.sto"
    assert one(sh2, *how, "--null", sh3) == pytest.approx(own - one(sh3, *how), abs=2e-3)


def test_a_null_of_another_kind(motif):
    how, chain = ["--sequence", "ACACATC", "--mode", "global"], ph.load("cpg-island")
    wanted = math.log2(0.0471859) - chain.log_probability("ACACATC") / math.log(2)
    assert one(motif, *how, "--null", "cpg-island") == pytest.approx(wanted, abs=1e-3)
    assert one("cpg-island", *how, "--null", motif) == pytest.approx(-wanted, abs=1e-3)


def test_each_null_of_a_general_model():
    chain, text = ph.load("cpg-island"), ph.read_sequences(ISLAND).text(0)
    counts = np.array([text.count(base) + 1 for base in "ACGT"])
    nulls = {"uniform": "uniform", "sequences": counts / counts.sum()}
    for word, null in (nulls | {"cpg-background": ph.load("cpg-background")}).items():
        found = one("cpg-island", ISLAND, "--null", word)
        assert found == pytest.approx(chain.score(text, null), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "options", "models"),
    [
        ("MKVLEEQW", [], {"sh2"}),
        ("ACACATC", [], {"motif", "cpg-island"}),
        ("1 acacauc", [], {"motif", "cpg-island"}),
        ("ACACATC", ["--alphabet", "protein"], {"sh2"}),
        ("1111111111111116", [], {"casino"}),
        ("111", [], {"casino", "coin"}),
        ("111", ["--null", "coin"], {"coin"}),
        ("sun rain sun", [], {"weather"}),
    ],
)
def test_a_mixed_database_uses_what_suits(mixed, text, options, models, tmp_path):
    (path := tmp_path / "input.fa").write_text(f">x\n{text}\n")
    for source in (path, "-"):
        result = run("score", mixed, source, *options, stdin=path.read_text())
        assert {line.split("\t")[1] for line in result.stdout.splitlines()[1:]} == models
        assert f"left out {6 - len(models)} of 6 models" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ACGTACGTACGT\nAC!T", "input.fa, line 3, sequence 'x': '!' is not a residue"),
        ("ACGT" * 9 + "E", "input.fa, line 2, sequence 'x'"),
        ("1234567", "input.fa, sequence 'x': '7' at position 7"),
        ("123456l23456", "'l' at position 7"),
        ("sun rain " * 9 + "snow", "'snow' at position 19"),
    ],
)
def test_a_slip_is_not_taken_for_another_alphabet(mixed, text, message, tmp_path):
    (path := tmp_path / "input.fa").write_text(f">x\n{text}\n")
    result = run("score", mixed, path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_models_of_one_name_are_told_apart():
    other = ph.load("coin").replace(name="casino")
    with pytest.warns(ph.InputWarning, match="1 of 2 model names repeat"):
        table = ph.score(["casino", other], ["111"])
    assert table.models == ["casino", "casino_2"]
    assert table.bits[0] == pytest.approx([ph.load("casino").score("111"), other.score("111")])


@pytest.mark.parametrize("options", [[], ["--null", "sequences"], ["--mode", "glocal"]])
def test_no_sequences_give_a_header_and_one_warning(mixed, motif, options):
    for model in (mixed, motif, "casino"):
        result = run("score", model, "-", *options, stdin="")
        assert result.stdout == "sequence\tmodel\tsequence_length\tbits\tbits_per_symbol\n"
        assert result.stderr == "warning: standard input holds no sequences\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["SH2", ISLAND], "where protein is wanted"),
        (["SH2", "--sequence", "123456"], "has no protein residues"),
        (["SH2", QUERIES, "--null", "cpg"], "cpg cannot be the null of sh2"),
        (["SH2", QUERIES, "--alphabet", "dna"], "no model suits dna"),
        (["cpg", QUERIES], "this is protein"),
        (["casino", "--sequence", "1", "--null", "unifrom"], "unifrom is neither a file nor"),
        (["-", "-"], "cannot both come from standard input"),
    ],
)
def test_refusals(arguments, message):
    result = run("score", *(ROOT / "alignments/sh2.sto" if a == "SH2" else a for a in arguments))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize("method", ["score", "viterbi", "table", "posterior"])
def test_a_protein_profile_refuses_plain_dna_in_python_too(method):
    with pytest.raises(ph.InputError, match="this is DNA or RNA"):
        getattr(family("sh2"), method)(ph.read_sequences(ISLAND).text(0))
    assert getattr(family("sh2"), method)("GATTACA")  # which may be a peptide


@pytest.mark.parametrize("mode", ["local", "dual"])
def test_a_fragments_path_deletes_nothing_beyond_its_ends(mode):
    path = family("sh2").viterbi(family("sh2").consensus[20:50], mode)
    assert path.names == [f"M{node}" for node in range(21, 51)]


def test_the_outputs_suffix_names_its_format(tmp_path, monkeypatch, mixed):
    monkeypatch.chdir(tmp_path)
    for command in (["score", "coin", "--sequence", 1], ["decode", "coin", "--sequence", 1]):
        assert run(*command, "-o", "out.json").exit_code == 0
        assert json.loads((tmp_path / "out.json").read_text())[0]["sequence"] == "seq1"
        assert run(*command, "-o", "coin").exit_code == 0  # the name of a model, and no input
    assert run("db", "list", mixed, "-o", "out.csv").exit_code == 0
    assert (tmp_path / "out.csv").read_text().startswith("name,kind,")
