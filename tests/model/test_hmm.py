import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from profilehmm import HMM, InputError, catalog
from profilehmm.model import lengths, paths
from tests.model.engine.oracle import random_model

CASINO = catalog.get("casino")
WEATHER = HMM(
    states=["rainy", "really-sunny"],
    alphabet=["walk", "shop", "clean"],
    ambiguous={"?": ["walk", "shop", "clean"], "out": ["walk", "shop"]},
    start={"rainy": 0.6, "really-sunny": 0.4},
    transitions=[[0.7, 0.3], [0.4, 0.6]],
    emissions=[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
)


def test_every_kind_of_sequence_gives_one_answer():
    forms = ["1 6\r\n6", b"166", [1, 6, 6], ("1", "6", "6"), np.array([0, 5, 5], np.uint64)]
    forms += [Seq("166"), SeqRecord(Seq("166")), pd.Series([1, 6, 6])]
    assert set(CASINO.log_probabilities(forms)) == {CASINO.log_probability("166")}


def test_words():
    path = WEATHER.viterbi("walk Shop\nclean")
    assert path.text == "really-sunny rainy rainy"
    assert math.exp(path.log_probability) == pytest.approx(0.01344)
    assert WEATHER.fit([["walk", "shop"]], [["rainy", None]], restarts=0).converged
    assert len(WEATHER.sample(5, seed=0).text.split()) == 5


def test_an_ambiguous_symbol_is_the_sum_of_its_meanings():
    each = np.exp(WEATHER.log_probabilities([f"walk {x} shop" for x in ("walk", "shop", "clean")]))
    assert math.exp(WEATHER.log_probability("walk ? shop")) == pytest.approx(each.sum())
    assert math.exp(WEATHER.log_probability("walk out shop")) == pytest.approx(each[:2].sum())
    dna = random_model(np.random.default_rng(0), end=False, alphabet="ACGT")
    assert dna.score("nNN") == pytest.approx(0)
    wary = dna.replace(unknown_weights=dict.fromkeys(dna.states, 0.5))
    assert wary.scores(["ANRN", "AR"]) == pytest.approx(dna.scores(["ANRN", "AR"]) - [2, 0])


def test_case_matters_only_where_it_tells_symbols_apart():
    model = HMM(states="x", alphabet="aA", start=[1], transitions=[[1]], emissions=[[0.25, 0.75]])
    assert np.exp(model.log_probabilities(["a", "A"])) == pytest.approx([0.25, 0.75])


def test_tables_may_be_data_frames_in_any_order():
    coin = catalog.get("coin")
    table = pd.DataFrame(coin.transitions, list(coin.states), list(coin.states)).iloc[::-1, ::-1]
    assert coin.replace(transitions=table).to_dict() == coin.to_dict()


def test_emissions_may_depend_on_earlier_symbols():
    emissions = {"x": {"a": [0.9, 0.1], "b": [0.3, 0.7]}}
    model = HMM(
        states="x", alphabet="ab", order=1, start=[1], transitions=[[1]], emissions=emissions
    )
    assert math.exp(model.log_probability("abba")) == pytest.approx(0.6 * 0.1 * 0.7 * 0.3)


def test_nulls():
    nats = CASINO.log_probability("666")
    assert CASINO.score("666") == pytest.approx(nats / math.log(2) + 3 * math.log2(6))
    sixes = CASINO.replace(null={"6": 0.5, "1": 0.5})
    assert sixes.score("666") == pytest.approx(nats / math.log(2) + 3)
    assert sixes.score("666", null="uniform") == CASINO.score("666")
    assert CASINO.score("666", null=CASINO) == 0
    with pytest.raises(InputError, match="alphabets"):
        CASINO.score("1", null=catalog.get("coin"))


def test_samples_follow_the_model():
    model = random_model(np.random.default_rng(6))
    rng = np.random.default_rng(0)
    samples = [model.sample(seed=rng) for _ in range(1500)]
    for text, count in Counter(sample.text for sample in samples).most_common(4):
        assert count / 1500 == pytest.approx(math.exp(model.log_probability(text)), abs=0.03)
    assert all(sample.path.log_probability > -math.inf for sample in samples)
    assert CASINO.sample(50, seed=1).text == CASINO.sample(50, seed=1).text
    assert CASINO.sample(0).text == ""


def test_segments_and_frames(monkeypatch):
    monkeypatch.setattr(paths, "_PIECE", 7)
    path = CASINO.replace(background="fair").viterbi("12345" * 3 + "6" * 14 + "12345" * 3)
    assert path.segments().to_dataframe().values.tolist() == [
        [1, 15, "fair"],
        [16, 29, "loaded"],
        [30, 44, "fair"],
    ]
    assert path.segments(background=False).labels == ["loaded"]
    assert path.to_dataframe().dtypes.astype(str).tolist() == ["int64", "category", "category"]
    assert CASINO.viterbi("").segments().to_dataframe().empty


def test_labels_sum_their_states():
    model = CASINO.with_length("loaded", lengths.at_least(3, 10))
    by_state, by_label = (model.posterior("1266636612", by) for by in ("state", "label"))
    assert by_label[:, 1] == pytest.approx(by_state[:, 1:].sum(axis=1))
    [path] = model.decode(["1266636612"], "posterior")
    assert path.text == "".join("fl"[best] for best in by_label.argmax(axis=1))


def test_models_are_immutable_and_pickle():
    path = pickle.loads(pickle.dumps(CASINO.viterbi("666")))
    assert path.model.log_probability("16") == CASINO.log_probability("16")
    assert repr(path).startswith("<StatePath lll: 3 symbols")
    with pytest.raises(AttributeError, match="immutable"):
        CASINO.name = "other"
    for table in (CASINO.transitions, CASINO.emissions, CASINO.graph.probabilities):
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 1


def test_rounded_rows_are_made_exact():
    assert CASINO.replace(start=[0.333, 0.666]).start == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transitions": [[0.9, 0.1], [0.5, 0.4]]}, "from state 'loaded' sum to 0.9"),
        ({"end": {"fair": 0.1}}, "from state 'fair' and its end sum to 1.1"),
        ({"start": [1, 1]}, "start probabilities sum to 2"),
        ({"start": [1.5, -0.5]}, "-0.5 for 'loaded' is no probability"),
        ({"start": [math.nan, 1]}, "nan for 'fair'"),
        ({"start": [1]}, "give 2 entries"),
        ({"start": {"Fair": 1}}, "'Fair' is no state; use fair, loaded"),
        ({"emissions": {"fair": {"1": 1}}}, "'loaded', which is not listed as silent"),
        ({"emissions": {"fair": {"7": 1}}}, "'7' is no symbol"),
        ({"silent": ["fair"]}, "'fair' is silent, so give it no emissions|cycle, fair -> fair"),
        ({"states": ["fair", "fair"]}, "'fair' is listed 2 times"),
        ({"alphabet": "112345"}, "'1' is listed 2 times"),
        ({"tied_emissions": [["fair", "loaded"]]}, "tied, but their emissions differ"),
        ({"tied_emissions": ["fair", "loaded"]}, "lists of states within a list"),
        ({"background": "house"}, "'house' is no label"),
        ({"order": 20}, "contexts"),
    ],
)
def test_a_faulty_model_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        CASINO.replace(**changes)


def test_a_cycle_of_silent_states_is_named():
    with pytest.raises(InputError, match=r"cycle, (a -> b -> a|b -> a -> b)"):
        HMM(
            states="xab",
            silent="ab",
            alphabet="0",
            start={"a": 1},
            transitions={"x": {"x": 1}, "a": {"b": 1}, "b": {"a": 0.5, "x": 0.5}},
            emissions={"x": [1]},
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CASINO.viterbi("1207"), "'0' at position 3 is not among 1, 2"),
        (lambda: CASINO.viterbi("1é"), "'é' at position 2"),
        (lambda: CASINO.viterbi(np.array([1, 6])), "from 0 to 5"),
        (lambda: CASINO.viterbi(np.array([-1])), "from 0 to 5"),
        (lambda: CASINO.viterbi(np.array([[1, 0], [2, 0]])), "one track"),
        (lambda: CASINO.joint_posterior("12", 0, 1), "use 1 to 2"),
        (lambda: CASINO.joint_log_probability("12", ["fair"]), "1 emitting states for 2"),
        (lambda: CASINO.sample(), "give a length"),
        (lambda: CASINO.length_distribution(5), "nothing ends"),
        (lambda: lengths.at_least(5, mean=4), "at least 5"),
    ],
)
def test_a_faulty_question_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
