"""The ready-made membrane model. None of the examples is among its training data."""

import re
from pathlib import Path

import numpy as np
import pytest

import profilehmm as ph
from profilehmm.model.formats.labels import read_labels
from tests.cli.running import run

PROTEINS = Path(__file__).parents[2] / "examples/membrane.fa"
MODEL = ph.load("membrane")
BLOCK = ph.read_sequences(PROTEINS)
KINASE, BINDER, RECEPTOR, AQUAPORIN, BARREL = map(BLOCK.text, range(5))
GRAMMAR = re.compile(r"(S+(?=O))?(I+(M+O+M+I+)*(M+O+)?|O+(M+I+M+O+)*(M+I+)?)")


def decode(*options):
    result = run("decode", "membrane", PROTEINS, *options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_the_default_output_is_a_line_for_each_protein():
    heading, *rows = (line.split("\t") for line in decode().splitlines())
    assert heading == ["sequence", "length", "kind", "signal_end", "helices", "topology"]
    assert [row[2] for row in rows] == [
        "soluble",
        "signal",
        "signal+membrane",
        "membrane",
        "signal",
    ]
    assert [row[4] for row in rows] == ["0", "0", "1", "6", "0"]
    assert rows[1][1:] == ["514", "signal", "23", "0", "s1-23o"]
    assert re.fullmatch(r"i(\d+-\d+o\d+-\d+i){3}", rows[3][5])


@pytest.mark.parametrize("format", ["labels", "gff3"])
def test_what_is_decoded_can_be_trained_on(tmp_path, format):
    decode("--format", format, "-o", path := tmp_path / f"found.{format}")
    decoded = ph.decode(MODEL, PROTEINS)
    known = read_labels(path, MODEL.labels, BLOCK.names, [len(one.path) for one in decoded])
    assert list(map(MODEL.labels.decode, known)) == [one.path.text for one in decoded]
    trained = ph.train(MODEL, PROTEINS, path, max_iterations=1).model
    assert (trained.algorithm, trained.report) == ("legal-posterior", "topology")


def test_training_on_a_few_proteins_keeps_what_the_model_knew():
    known = [KINASE, BINDER]
    labels = [path.text for path in MODEL.decode(known)]
    fit = ph.train(MODEL, known, labels)
    assert fit.model.anchor == (3, 700)
    assert "sharpened after 20 iterations, ln P(labels given sequences) = " in str(fit)
    found = ph.decode(fit.model, [RECEPTOR, AQUAPORIN]).to_dataframe()
    assert found.helices.tolist() == [1, 6]
    counted = ph.train(MODEL, known, labels, algorithm="baum-welch", restarts=0, max_iterations=1)
    assert counted.model.anchor is None


def test_gff3_types_are_ontology_terms():
    rows = [
        line.split("\t")
        for line in decode("--format", "gff3").splitlines()
        if "HAVR1_RAT\t" in line
    ]
    assert [row[2] for row in rows] == [
        "signal_peptide",
        "non_cytoplasmic_polypeptide_region",
        "transmembrane_helix",
        "cytoplasmic_polypeptide_region",
    ]


@pytest.mark.parametrize(
    ("protein", "kind", "helices"),
    [
        ("M", "soluble", 0),
        ("LL", "soluble", 0),
        ("X" * 300, "soluble", 0),
        (KINASE + "X" * 100 + KINASE, "soluble", 0),
        (BINDER[1:], "signal", 0),
        (BINDER[:50] + "UBZXOJ" + BINDER[50:].lower() + "*", "signal", 0),
        (AQUAPORIN[:15] + "X" + AQUAPORIN[16:], "membrane", 6),
        (KINASE * 100 + AQUAPORIN + KINASE * 10, "membrane", 6),
    ],
    ids=range(8),
)
def test_awkward_proteins_get_an_answer(protein, kind, helices):
    [row] = ph.decode(MODEL, [protein]).to_dataframe().itertuples()
    assert (row.length, row.kind, row.helices) == (len(protein.rstrip("*")), kind, helices)


@pytest.mark.parametrize(
    "repeat",
    [KINASE, "SRSRSPKR", "PTTTPITTTTTVTPTPTPTGTQT", "GPPGAPGEKGPR", "LEEKLKELEQK", "PEVPKKVVPEEK"],
    ids=["kinase", "splicing factor", "mucin", "collagen", "coiled coil", "titin"],
)
def test_a_long_tail_neither_hides_helices_nor_makes_any(repeat):
    tail = repeat * (30_000 // len(repeat))
    found = ph.decode(MODEL, [AQUAPORIN + tail, KINASE + tail]).to_dataframe()
    assert found.helices.tolist() == [6, 0]


def test_any_sequence_gets_a_possible_topology():
    rng = np.random.default_rng(0)
    oily = ["".join(rng.choice(list("LLLIVFAGSKDPX"), length)) for length in range(1, 200, 3)]
    for path in MODEL.decode([*oily, "L" * 500]):
        assert GRAMMAR.fullmatch(path.text) and path.log_probability > -np.inf
        assert all(16 <= len(helix) <= 28 for helix in re.findall("M+", path.text))
