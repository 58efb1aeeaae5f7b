"""Sequences as hmmlearn's users hold them: columns, matrices and integers."""

import warnings

import numpy as np
import pandas as pd
import pytest

import profilehmm as ph

CASINO = ph.load("casino")
ROLLS, PATH = CASINO.sample(60, seed=1)
X = np.array([int(roll) - 1 for roll in ROLLS])[:, None]
CHAIN = ph.MarkovChain.estimate([ROLLS], "123456")

OF_ONE = {
    "log_probability": CASINO.log_probability,
    "score": CASINO.score,
    "viterbi": lambda x: CASINO.viterbi(x).states,
    "posterior": CASINO.posterior,
    "table": CASINO.table,
    "joint": lambda x: CASINO.joint_log_probability(x, PATH),
    "joint_posterior": lambda x: CASINO.joint_posterior(x, 2, 9),
    "chain": CHAIN.log_probability,
}
OF_MANY = {
    "log_probabilities": CASINO.log_probabilities,
    "scores": CASINO.scores,
    "posteriors": CASINO.posteriors,
    "decode": lambda xs: [path.states for path in CASINO.decode(xs, "posterior")],
    "fit": lambda xs: CASINO.fit(xs).model.transitions,
    "labelled": lambda xs: CASINO.fit(xs, PATH.states[:, None]).model.transitions,
    "estimate": lambda xs: CASINO.estimate(xs, PATH.states).transitions,
    "sharpen": lambda xs: CASINO.sharpen(xs, [PATH.text], max_iterations=2).history,
    "chain": lambda xs: CHAIN.fit(xs).model.transitions,
    "ph.train": lambda xs: ph.train(CASINO, xs).model.transitions,
    "ph.decode": lambda xs: ph.decode(CASINO, xs).to_dataframe(),
    "ph.score": lambda xs: ph.score(CASINO, xs).bits,
}
SYMBOLS = [(X + 1).tolist(), (X + 1).ravel().tolist(), (X + 1).astype(str)]


@pytest.mark.parametrize("call", OF_ONE.values(), ids=OF_ONE)
def test_a_column_is_a_sequence(call):
    for form in (X, X.ravel(), pd.DataFrame(X + 1), *SYMBOLS):
        assert np.array_equal(call(form), call(ROLLS))


@pytest.mark.parametrize("call", OF_MANY.values(), ids=OF_MANY)
def test_a_column_is_one_sequence_and_not_many(call):
    for form in (X, [X], {"seq1": X}, X.ravel(), X.T, *SYMBOLS):
        assert np.array_equal(call(form), call([ROLLS]))


@pytest.mark.parametrize("call", [*OF_ONE.values(), *OF_MANY.values()])
def test_tracks_and_doubtful_digits_are_refused(call):
    with pytest.raises(ph.InputError, match=r"one track|could be tracks"):
        call(np.hstack([X, X]))
    with pytest.raises(ph.InputError, match="could as well hold the symbols"):
        call(X.clip(1))


@pytest.mark.parametrize("call", OF_MANY.values(), ids=OF_MANY)
def test_a_tall_array_of_any_width_is_refused(call):
    with pytest.raises(ph.InputError, match=r"could be tracks.*list\(X\)"):
        call(np.tile(X, 30))


@pytest.mark.parametrize("name", ["log_probabilities", "fit", "chain", "ph.train", "ph.decode"])
def test_a_tall_table_of_lists_is_read_as_sequences_with_one_warning(name):
    call, matrix = OF_MANY[name], np.tile(X, 30)
    with warnings.catch_warnings(action="error"):
        wanted = call(list(matrix))
        call((matrix.T + 1).tolist())
        call([[1, 2], [3, 4], [5, 6], [1, 2, 3]])
    for rows in ((matrix + 1).tolist(), list(zip(*(matrix.T + 1), strict=True))):
        with pytest.warns(ph.InputWarning, match=r"60 lists of 30 numbers.*tracks") as caught:
            assert np.array_equal(call(rows), wanted)
        assert len(caught) == 1


@pytest.mark.parametrize("call", OF_MANY.values(), ids=OF_MANY)
def test_text_is_never_in_doubt(call):
    text = ROLLS.replace("1", "2")
    assert np.array_equal(call([text]), call([np.array(list(text), int).tolist()]))


def test_what_settles_the_doubt():
    wanted = CASINO.log_probabilities(["23", "12"]).tolist()
    rows = np.array([[1, 2], [0, 1]])
    assert CASINO.log_probabilities(rows).tolist() == wanted
    assert CASINO.log_probabilities(list(rows)).tolist() == wanted
    assert CASINO.log_probabilities(np.array(["23", "12"])).tolist() == wanted
    shuffled = np.random.default_rng(0).permutation(CASINO.alphabet.encode("22"))
    assert CASINO.log_probability(shuffled) == CASINO.log_probability("22")
    coin = ph.load("coin")  # whose symbols are their own numbers
    assert coin.log_probability(np.array([1, 1])) == coin.log_probability([1, 1])


def test_states_named_by_digits_take_paths_and_label_files(tmp_path):
    tables = {name: getattr(CASINO, name) for name in ("start", "transitions", "emissions")}
    model = ph.HMM(states="12", alphabet="123456", **tables)
    path = model.viterbi("666")
    assert model.joint_log_probability("666", path.states) == pytest.approx(path.log_probability)
    (bed := tmp_path / "runs.bed").write_text("seq1\t0\t3\t2\n")
    assert ph.train(model, ["666"], bed).model.start == pytest.approx([1 / 3, 2 / 3])


def test_lengths_and_columns_of_whole_sequences_are_refused():
    for lengths in ([60], [20, 40]):
        with pytest.raises(ph.InputError, match=r"np\.split"):
            CASINO.fit(X, lengths)
    with pytest.raises(ph.InputError, match="one symbol in each place"):
        CASINO.log_probabilities(pd.DataFrame({"seq": ["123", "66"]}))
    with pytest.raises(ph.InputError, match="one symbol in each place"):
        ph.decode("cpg8", [("a", "ACGT")])
