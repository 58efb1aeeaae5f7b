"""The classroom examples."""

import math

import numpy as np
import pytest

from profilehmm import HMM, MarkovChain, catalog
from profilehmm.model import lengths

ROLLS = "1245526462146146136136661664661636616366163616515615115146123562344"


@pytest.fixture
def motif():
    """ACA---ATG, TCAACTATC, ACAC--AGC, AGA---ATC and ACCG--ATC, counted along their paths."""
    states = ["1", "2", "3", "insert", "4", "5", "6"]
    onward = {"1": {"2": 1}, "2": {"3": 1}, "4": {"5": 1}, "5": {"6": 1}}
    blank = HMM(
        states=states,
        alphabet="dna",
        start={"1": 1},
        transitions=onward | {state: {"insert": 0.5, "4": 0.5} for state in ("3", "insert")},
        end={"6": 1},
        emissions=np.full((7, 4), 0.25),
    )
    rows = ["ACAATG", "TCAACTATC", "ACACAGC", "AGAATC", "ACCGATC"]
    paths = [["1", "2", "3", *["insert"] * (len(row) - 6), "4", "5", "6"] for row in rows]
    return blank.estimate(rows, paths, pseudocount=0)


def test_the_motif_is_counted(motif):
    assert motif.emissions[3] == pytest.approx([0.2, 0.4, 0.2, 0.2])
    assert motif.transitions[2:4, 3] == pytest.approx([0.6, 0.4])
    assert motif.score("GCAATG") == -math.inf


@pytest.mark.parametrize(
    ("sequence", "probability", "nats", "bits"),
    [
        ("ACACATC", 0.0471859, 6.650, 9.595),
        ("ACAATG", 0.032768, 4.899, 7.068),
        ("TCAACTATC", 7.54975e-5, 2.985, 4.307),
        ("ACACAGC", 0.0117965, 5.264, 7.595),
        ("AGAATC", 0.032768, 4.899, 7.068),
        ("ACCGATC", 0.00589824, 4.571, 6.595),
        ("TGCTAGG", 2.304e-5, -0.974, -1.405),
    ],
)
def test_the_motifs_log_odds(motif, sequence, probability, nats, bits):
    assert math.exp(motif.log_probability(sequence)) == pytest.approx(probability, rel=2e-6)
    assert motif.score(sequence) == pytest.approx(bits, abs=5e-4)
    assert motif.score(sequence) * math.log(2) == pytest.approx(nats, abs=5e-4)


@pytest.mark.parametrize(
    ("rolls", "die", "probability"),
    [
        ("1215621624", "fair", 5.2115864721e-9),
        ("1215621624", "loaded", 7.8781176216e-10),
        ("1665626636", "loaded", 4.9238235135e-7),
    ],
)
def test_rolls_of_one_die(rolls, die, probability):
    found = catalog.get("casino").joint_log_probability(rolls, [die] * 10)
    assert math.exp(found) == pytest.approx(probability, rel=1e-10, abs=0)


def test_the_casino():
    casino = catalog.get("casino")
    for algorithm in ("forward", "backward"):
        assert casino.log_probability(ROLLS, algorithm) == pytest.approx(-111.8406298, abs=1e-7)
    path = casino.viterbi(ROLLS)
    assert path.text == "f" * 6 + "l" * 40 + "f" * 21
    assert path.log_probability == pytest.approx(-116.6500958, abs=1e-7)
    loaded = casino.posterior(ROLLS)[[0, 29, 66], 1]
    assert loaded == pytest.approx([0.15240446, 0.98924025, 0.11896111], abs=1e-8)


def test_the_coin():
    coin = catalog.get("coin")
    assert math.exp(coin.log_probability("0110111")) == pytest.approx(0.010581416, abs=1e-9)
    path = coin.viterbi("0110111")
    assert path.states.tolist() == [0] * 7
    assert math.exp(path.log_probability) == pytest.approx(0.00207594141, abs=1e-11)


def test_the_viterbi_table_of_a_heavier_coin():
    coin = catalog.get("coin").replace(emissions=[[0.5, 0.5], [0.05, 0.95]])
    flips = "010101111111"
    assert "".join(map(str, coin.viterbi(flips).states)) == "000001111111"
    table = np.exp(coin.table(flips, "viterbi"))
    assert table.loc[1].tolist() == pytest.approx([0.25, 0.025])
    assert table.loc[12, "biased"] == pytest.approx(0.00037534 / 2, rel=2e-5)
    pointers = coin.back_pointers(flips)["biased"]
    assert pointers[[1, 6, 7]].tolist() == ["begin", "fair", "biased"]


def test_a_chain_is_counted():
    pairs = ["CA"] * 816 + ["CC"] * 902 + ["CG"] * 1296 + ["CT"] * 1776
    chain = MarkovChain.estimate(pairs, "dna", pseudocount=0)
    assert round(chain.to_dataframe().loc["C", "A"], 2) == 0.17


def test_a_loop_lasts_a_geometric_time():
    found = catalog.get("casino").length_distribution(1000, "loaded")
    assert found[:4] == pytest.approx([0, 0.05, 0.95 * 0.05, 0.95**2 * 0.05])
    assert found @ np.arange(1001) == pytest.approx(1 / (1 - 0.95))


@pytest.mark.parametrize(
    ("length", "probability"),
    [
        (lengths.geometric(4), lambda n: 0.75 ** (n - 1) * 0.25 * (n >= 1)),
        (lengths.at_least(5, mean=8), lambda n: 0.75 ** (n - 5) * 0.25 * (n >= 5)),
        (lengths.between(2, 8), lambda n: (2 <= n <= 8) / 7),
        (
            lengths.negative_binomial(3, mean=12),
            lambda n: n and math.comb(n - 1, 2) * 0.75 ** (n - 3) * 0.25**3,
        ),
        (lengths.histogram({1: 1, 4: 3, 9: 0}), lambda n: {1: 0.25, 4: 0.75}.get(n, 0)),
    ],
)
def test_other_lengths(length, probability):
    casino = catalog.get("casino").with_length("loaded", length)
    assert casino.length_distribution(30, "loaded") == pytest.approx([*map(probability, range(31))])
    assert casino.length_distribution(2, "fair") == pytest.approx([0, 0.05, 0.95 * 0.05])
    alone = HMM(
        states="x", alphabet="a", start=[1], transitions=[[0.5]], end=[0.5], emissions=[[1]]
    )
    alone = alone.with_length("x", length)
    assert alone.length_distribution(30) == pytest.approx([*map(probability, range(31))])


def test_the_plain_posterior_path_may_be_forbidden():
    model = HMM(
        states="abc",
        alphabet="x",
        start=[0.4, 0.3, 0.3],
        transitions=[[1, 0, 0], [0, 1, 0], [0, 1, 0]],
        emissions=np.ones((3, 1)),
    )
    plain, legal = (model.decode(["xx"], how)[0] for how in ("posterior", "legal-posterior"))
    assert (plain.text, plain.log_probability) == ("ab", -math.inf)
    assert legal.text in ("bb", "cb")
    assert legal.log_probability == pytest.approx(math.log(0.3))
