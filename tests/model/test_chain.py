import math
from itertools import product

import numpy as np
import pytest

from profilehmm import InputError, MarkovChain
from profilehmm.model import chain as chain_module


def random_chain(order, end, alphabet="ACGT"):
    rng, size = np.random.default_rng(order), len(alphabet)
    rows = rng.dirichlet([3] * (size + end), size**order)
    return MarkovChain(
        alphabet=alphabet,
        order=order,
        start=rng.dirichlet([3] * size**order),
        transitions=rows[:, :size] if order else rows[0, :size],
        end=rows[:, size] if end else None,
    )


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@pytest.mark.parametrize("end", [False, True])
def test_the_probability_is_a_product(order, end, monkeypatch):
    monkeypatch.setattr(chain_module, "_PIECE", 3)
    chain, text = random_chain(order, end), "GATTACACCG"
    contexts = ["".join(word) for word in product("ACGT", repeat=order)]
    wanted = chain.start[contexts.index(text[:order])]
    for i in range(order, len(text)):
        wanted *= chain.transitions[contexts.index(text[i - order : i]), "ACGT".index(text[i])]
    if end:
        wanted *= chain.end[contexts.index(text[len(text) - order :])]
    assert chain.log_probability(text) == pytest.approx(math.log(wanted))
    assert chain.hmm.log_probability(text) == pytest.approx(math.log(wanted))
    each = chain.log_probabilities([f"GAT{base}ACA" for base in "ACGT"])
    assert chain.log_probability("GATNACA") == pytest.approx(np.logaddexp.reduce(each))
    assert MarkovChain(**chain.to_dict()).to_dict() == chain.to_dict()


@pytest.mark.parametrize("length", [0, 1, 2, 4])
def test_sequences_of_one_length_sum_to_one_even_below_the_order(length):
    texts = ["".join(word) for word in product("ACGT", repeat=length)]
    assert np.exp(random_chain(3, False).log_probabilities(texts)).sum() == pytest.approx(1)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_estimation_recovers_the_chain_that_was_sampled(order):
    alphabet = ["up", "down"]
    chain, rng = random_chain(order, True, alphabet), np.random.default_rng(0)
    texts = [chain.sample(seed=rng).text for _ in range(1500)]
    found = MarkovChain.estimate(texts, alphabet, order, end=True)
    assert abs(found.to_dataframe() - chain.to_dataframe()).max(axis=None) < 0.07
    assert found.start == pytest.approx(chain.start, abs=0.05)


def test_counting_skips_ambiguous_symbols():
    chain = MarkovChain.estimate(["NACNGAT"], "dna", pseudocount=0)
    assert chain.transitions[:2].tolist() == [[0, 0.5, 0, 0.5], [0.25] * 4]


def test_a_row_that_does_not_sum_to_one_is_named():
    with pytest.raises(InputError, match=r"after 'b' sum to 0\.5"):
        MarkovChain(alphabet="ab", transitions={"a": [1, 0], "b": [0.25, 0.25]})


def test_an_interpolated_chain_takes_the_order_that_its_data_support():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([20] * 4, (4, 4))

    def learned(words):
        shares = np.broadcast_to(truth, (4, 4, 4, 4)).ravel() / 64
        counts = rng.multinomial(words, shares, 5).reshape(5, 4, 4, 4, 4)
        return MarkovChain.interpolate(counts, "dna")

    assert learned(0).transitions.tolist() == [[0.25] * 4]
    assert learned(10).order < 2
    assert learned(100_000).order == 2
    assert learned(100_000).transitions == pytest.approx(truth.reshape(16, 4), abs=0.01)


def test_training_keeps_a_chains_zeros():
    chain = MarkovChain(alphabet="ab", start=[1, 0], transitions=[[0.5, 0.5], [1, 0]])
    trained = chain.fit(["aaaba"]).model
    assert trained.transitions == pytest.approx(np.array([[3 / 5, 2 / 5], [1, 0]]))
    assert trained.start.tolist() == [1, 0]
    with pytest.raises(InputError, match=r"sequence 2: .* position 3"):
        chain.fit(["ab", "abba"])
    assert chain.fit(["abba"], order=2).model.transitions.all()
