"""Every result of decoding, training and sampling is a table, shows in Jupyter and pickles."""

import pickle

import pytest
from pandas.testing import assert_frame_equal

import profilehmm as ph
from tests.api.examples import QUERIES, family
from tests.genes.genomes import annotation, files, genome

ROLLS = "12345" * 3 + "6" * 12
CASINO = ph.load("casino")
TEXT, KNOWN = genome(1)

RESULTS = {
    "decode": lambda: ph.decode(CASINO, [ROLLS]),
    "decode by posteriors": lambda: ph.decode(CASINO, [ROLLS], algorithm="legal-posterior"),
    "decode with a chain": lambda: ph.decode("cpg-island", ["ACGTCGCG"]),
    "decode with a profile": lambda: ph.decode(family("sh3"), QUERIES),
    "decode with durations": lambda: ph.decode(
        CASINO.replace(durations={"loaded": {"tail": 5}}), [ROLLS]
    ),
    "path": lambda: CASINO.viterbi(ROLLS),
    "segments": lambda: CASINO.viterbi(ROLLS).segments(),
    "train": lambda: ph.train(CASINO, [ROLLS]),
    "train a chain": lambda: ph.train("cpg-island", ["ACGTCGCG"]),
    "sharpen": lambda: CASINO.sharpen([ROLLS], ["f" * 15 + "l" * 12], max_iterations=2),
    "samples": lambda: ph.sample(CASINO, 2, seed=0),
    "sample": lambda: CASINO.sample(10, seed=0),
    "sample a chain": lambda: ph.load("cpg-island").sample(10, seed=0),
}


def check(result):
    frame = result.to_dataframe()
    assert len(frame)
    assert "<table" in result._repr_html_()
    copy = pickle.loads(pickle.dumps(result))
    assert_frame_equal(copy.to_dataframe(), frame)
    assert repr(copy) == repr(result)


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_results_of_general_models(make):
    check(make())


def test_results_of_gene_models(tmp_path):
    sequences, labels = files(tmp_path, TEXT, annotation(KNOWN))
    fit = ph.train("genes", sequences, labels)
    for result in (ph.decode(fit.model, sequences), fit.model.find(TEXT), fit.model, fit):
        check(result)
    assert fit.to_dataframe().values.tolist() == [["used", len(KNOWN)]]
    assert pickle.loads(pickle.dumps(fit)).model.find(TEXT) == fit.model.find(TEXT)


def test_a_sample_has_a_row_for_each_symbol():
    weather = ph.MarkovChain(alphabet=["sun", "rain"], order=0, transitions=[0, 1])
    assert weather.sample(3).to_dataframe()["symbol"].tolist() == ["rain"] * 3
    rolls = CASINO.sample(9, seed=0)
    assert "".join(rolls.to_dataframe()["symbol"]) == rolls.text
