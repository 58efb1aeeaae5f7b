import json
import subprocess
import sys
from pathlib import Path

import pytest

import profilehmm as ph
from tests.cli.running import run

ROLLS = "12345" * 3 + "6" * 14 + "12345" * 3


def rows(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    return [line.split("\t") for line in result.stdout.splitlines()]


@pytest.fixture
def rolls(tmp_path):
    (path := tmp_path / "rolls.fa").write_text(
        f">one x\r\n{ROLLS[:20]}\r\n{ROLLS[20:]}\r\n>none\r\n"
    )
    return path


def test_each_format(rolls):
    assert rows("decode", "casino", rolls) == [
        ["sequence", "start", "end", "length", "label"],
        ["one", "1", "15", "15", "fair"],
        ["one", "16", "29", "14", "loaded"],
        ["one", "30", "44", "15", "fair"],
    ]
    labels = "f" * 15 + "l" * 14 + "f" * 15
    assert (
        run("decode", "casino", rolls, "--format", "labels").stdout == f">one\n{labels}\n>none\n\n"
    )
    model = rolls.with_name("house.json")
    ph.save(ph.load("casino").replace(background="fair"), model)
    assert rows("decode", model, rolls, "--format", "bed") == [
        ["one", "15", "29", "loaded", "0", "."]
    ]
    header, *_, feature = rows("decode", model, rolls, "--format", "gff3")
    assert (header, feature[:5]) == (
        ["##gff-version 3"],
        ["one", "profilehmm", "loaded", "16", "29"],
    )


def test_each_report():
    def report(*options):
        result = run("decode", "coin", "--sequence", "0110111", "--format", "json", *options)
        return json.loads(result.stdout)

    assert report("--report", "summary")[0]["log_probability"] == pytest.approx(-6.1773, abs=1e-4)
    first = {"sequence": "seq1", "position": 1, "symbol": "0", "state": "fair", "label": "fair"}
    assert report("--report", "path")[0] == first
    assert report("--report", "viterbi")[0] == first | {"ln(fair)": -1.3863, "ln(biased)": -2.0794}
    wanted = ph.load("coin").posterior("0110111")[:, 1]
    for algorithm in ("posterior", "legal-posterior"):
        found = report("--report", "posteriors", "--algorithm", algorithm)
        assert [row["P(biased)"] for row in found] == pytest.approx(wanted, abs=1e-5)
        assert [row["label"] == "biased" for row in found] == (wanted > 0.5).tolist()


def test_sample_then_train_with_and_without_labels(tmp_path):
    drawn, labels, out, db = (tmp_path / name for name in ("r.fa", "r.labels", "m.json", "m.db"))
    rows("sample", "casino", "-N", 3, "-L", 8000, "--seed", 1, "--labels", labels, "-o", drawn)
    result = run("train", "casino", drawn, "--labels", labels, "-o", out, "--name", "mine")
    assert "mine: converged" in result.stderr
    assert ph.load(out).emissions[1, 5] == pytest.approx(0.5, abs=0.02)
    assert "use --force" in run("train", "casino", drawn, "-o", out).stderr

    history = tmp_path / "history.tsv"
    result = run("train", out, drawn, "-o", db, "--max-iterations", 1, "--history", history)
    assert "warning: mine: not converged after 1 iteration," in result.stderr
    assert history.read_text().startswith("start\titeration\tlog_probability\twinner\n0\t0\t-")
    assert len(rows("decode", "mine", drawn, "--db", db, "--report", "summary")) == 4


def test_a_chain_is_trained_to_a_new_order():
    result = run("train", "cpg-island", "examples/AL162458_island.fa", "--order", 2)
    assert len(json.loads(result.stdout)["transitions"]) == 16


def test_a_profile_is_sampled_and_decoded():
    consensus = ph.load("alignments/motif.fa").consensus.upper()
    assert rows("sample", "alignments/motif.fa", "--consensus") == [
        [">motif-consensus"],
        [consensus],
    ]
    assert len(rows("sample", "alignments/motif.fa", "-N", 4)) == 8
    path = rows("decode", "alignments/motif.fa", "--sequence", consensus, "--report", "path")
    assert [row[3] for row in path[1:]] == [f"M{node + 1}" for node in range(len(consensus))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("decode coin ROLLS", "rolls.fa, sequence 'one': '2' at position 2 is not among 0, 1"),
        ("decode cpg ROLLS", "has no dna residues"),
        ("decode cpg --sequence MKVLEFQ", "this is protein"),
        ("decode casino ROLLS --format bed --report path", "is a table"),
        ("decode casino ROLLS -o ROLLS", "is also an input"),
        ("train casino ROLLS --algorithm sharpen", "give --labels"),
        ("train casino ROLLS --order 2", "drop order"),
        ("train cpg-island --sequence ACGT --restarts 2", "drop restarts"),
        ("sample casino --consensus", "no consensus"),
        ("sample alignments/motif.fa -L 5", "draws its own lengths"),
    ],
)
def test_refusals(rolls, arguments, message):
    result = run(*(rolls if word == "ROLLS" else word for word in arguments.split()))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_sequences_come_from_one_place(rolls):
    assert run("decode", "casino").exit_code == 2
    assert run("decode", "casino", rolls, "--sequence", "1").exit_code == 2


def test_using_a_model_does_not_load_numba():
    code = "import sys, profilehmm as ph; ph.load('cpg').viterbi('ACG')"
    code += "; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_row_for_each_sequence_is_aligned():
    table = run(
        "decode",
        "membrane",
        "--format",
        "table",
        Path(__file__).parents[2] / "examples/membrane.fa",
    )
    assert len({line.rindex(" ") for line in table.stdout.splitlines()}) == 1
