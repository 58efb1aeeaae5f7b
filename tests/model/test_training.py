import pickle

import numpy as np
import pytest

from profilehmm import HMM, InputError, catalog
from profilehmm.hmm import passes
from profilehmm.model import lengths
from profilehmm.model.matching import matched_to
from tests.hmm.oracle import random_model

CASINO = catalog.get("casino")
VAGUE = CASINO.replace(
    transitions=[[0.5, 0.5], [0.5, 0.5]], emissions=[[1 / 6] * 6, [0.16] * 5 + [0.2]]
)


def is_the_casino(model):
    errors = model.transitions - CASINO.transitions, model.emissions - CASINO.emissions
    return all(abs(error).max() < 0.03 for error in errors)


@pytest.mark.parametrize("seed", range(3))
def test_the_casino_is_recovered_and_its_dice_keep_their_names(seed):
    rolls = CASINO.sample(30_000, seed=seed).text
    fit = VAGUE.fit([rolls], seed=seed)
    assert is_the_casino(fit.model)
    assert fit.converged
    assert fit.log_probability == pytest.approx(fit.model.log_probability(rolls), rel=1e-12)
    assert all((np.diff(history) > -1e-7).all() for history in fit.histories)


def mostly_loaded():
    """Games that begin with the loaded die, which lasts longer than the given models expect."""
    truth = CASINO.replace(start=[0, 1], transitions=[[0.95, 0.05], [0.02, 0.98]])
    truth = truth.with_length("loaded", lengths.at_least(15, 30))
    return [truth.sample(200, seed).text for seed in range(20)]


@pytest.mark.parametrize(
    "given",
    [
        CASINO.replace(start=[1, 0]),
        VAGUE.replace(start=[1, 0]),
        CASINO.with_length("fair", lengths.at_least(10, 20)),
    ],
    ids=["a fixed start", "a vague guess", "a least length"],
)
def test_the_dice_keep_their_names_where_trading_them_would_fit_better(given):
    sixes = given.fit(mostly_loaded(), max_iterations=150).model.emissions[[0, -1], 5]
    assert sixes == pytest.approx([1 / 6, 1 / 2], abs=0.05)


def test_which_die_came_first_does_not_decide_their_names():
    given, trained = CASINO.replace(start=[0.9, 0.1]), CASINO.replace(start=[0.01, 0.99])
    assert matched_to(given, trained, keep_labels=False).to_dict() == trained.to_dict()


def test_a_random_start_does_not_win_by_fitting_noise():
    fit = CASINO.fit([CASINO.sample(300, seed=2).text])
    assert max(history[-1] for history in fit.histories) > fit.log_probability + 0.1
    assert fit.winner == 0


def test_running_out_of_iterations_is_not_convergence():
    fit = VAGUE.fit([CASINO.sample(2000, seed=0).text], max_iterations=3, restarts=2)
    assert (fit.converged, fit.iterations) == (False, 3)
    assert "not converged after 3" in repr(pickle.loads(pickle.dumps(fit)))
    frame = fit.to_dataframe()
    assert len(frame) == 12
    assert frame[frame.winner].log_probability.tolist() == fit.history.tolist()


def test_known_paths_are_counted_with_pseudocounts():
    by_path = CASINO.estimate(["1166"], [["fair", "fair", "loaded", "loaded"]])
    by_label = CASINO.fit(["1166"], ["ffll"]).model
    for model in (by_path, by_label):
        assert model.start == pytest.approx([2 / 3, 1 / 3])
        assert model.transitions == pytest.approx(np.array([[1 / 2, 1 / 2], [1 / 3, 2 / 3]]))
        assert model.emissions[0] == pytest.approx([3 / 8] + [1 / 8] * 5)


def test_unsupervised_training_adds_pseudocounts_only_when_asked():
    assert not CASINO.fit(["1212"], max_iterations=2).model.emissions[:, 2:].any()
    assert CASINO.fit(["1212"], max_iterations=2, pseudocount=0.1).model.emissions.all()


def test_a_few_labels_decide_which_state_is_which():
    rolls, path = CASINO.sample(30_000, seed=5)
    labels = path.text[:300] + "?" * 29_700
    misleading = VAGUE.replace(emissions=VAGUE.emissions[::-1])
    assert is_the_casino(misleading.fit([rolls, "66"], [labels, None]).model)


def test_viterbi_training_ends_at_the_counts_of_its_own_best_path():
    model = random_model(np.random.default_rng(2))
    texts = [model.sample(seed=seed).text for seed in range(40)]
    fit = model.fit(texts, algorithm="viterbi", restarts=1)
    assert fit.converged
    again = fit.model.estimate(texts, fit.model.decode(texts), pseudocount=0)
    assert again.transitions == pytest.approx(fit.model.transitions)
    assert again.emissions == pytest.approx(fit.model.emissions)


def test_restarts_keep_zeros_ties_and_labels():
    truth = CASINO.with_length("loaded", lengths.negative_binomial(3, 30))
    given = VAGUE.with_length("loaded", lengths.negative_binomial(3, 4))
    model = given.fit(
        [truth.sample(20_000, seed=0).text], pseudocount=0.1, max_iterations=100
    ).model
    assert ((model.transitions > 0) == (given.transitions > 0)).all()
    assert (model.emissions[1:4] == model.emissions[1]).all()
    assert len(set(model.transitions.diagonal()[1:4])) == 1
    assert model.transitions[1, 1] == pytest.approx(0.9, abs=0.02)
    assert model.labels.names == ("fair", "loaded")


def test_tied_states_pair_their_edges_from_themselves_onwards():
    tied = CASINO.replace(tied_transitions=[["fair", "loaded"]])
    model = tied.estimate(["11166"], [[0, 0, 0, 1, 1]], pseudocount=0)
    assert model.transitions.tolist() == [[0.75, 0.25], [0.25, 0.75]]


def test_whole_chains_of_states_are_matched_back():
    given = CASINO.with_length("fair", lengths.at_least(2, 9))
    given = given.with_length("loaded", lengths.at_least(2, 5))
    swap = np.array([3, 4, 5, 0, 1, 2, 6])
    edges = given.graph.dense()[swap[given.graph.sources], swap[given.graph.targets]]
    swapped = given._with_parameters(edges, given.emissions[swap[:-1]])
    assert matched_to(given, swapped, keep_labels=False).to_dict() == given.to_dict()
    assert matched_to(given, swapped, keep_labels=True).to_dict() == swapped.to_dict()


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(passes, "block_rows", lambda *_: 500)
    texts = [CASINO.sample(200, seed=seed).text for seed in range(20)]
    one, four = (VAGUE.fit(texts, max_iterations=5, restarts=1, cpu=cpu) for cpu in (1, 4))
    assert one.model.to_dict() == four.model.to_dict()


def test_emissions_with_an_order_are_learned_through_ambiguous_symbols():
    table = np.random.default_rng(0).dirichlet([3] * 4, (1, 4, 4))
    truth = HMM(states="x", alphabet="dna", order=2, start=[1], transitions=[[1]], emissions=table)
    text = truth.sample(60_000, seed=0).text
    text = "".join(text[at : at + 98] + "NR" for at in range(0, 60_000, 100))
    fit = truth.replace(emissions=np.full(table.shape, 0.25)).fit([text], restarts=0)
    assert abs(fit.model.emissions - table).max() < 0.05
    assert (np.diff(fit.history) > -1e-7).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CASINO.fit([]), "nothing to train on"),
        (lambda: CASINO.fit(["12", "17"]), "sequence 2: '7' at position 2"),
        (lambda: CASINO.fit(["123"], ["ff"]), "3 symbols have 2 labels"),
        (lambda: CASINO.fit(["12"], ["fx"]), "the label 'x' at position 2"),
        (lambda: CASINO.fit(["12", "3"], ["ff"]), "2 sequences have 1 labels"),
        (lambda: CASINO.fit(["12"], algorithm="em"), "unknown algorithm"),
        (lambda: CASINO.fit(["12"], pseudocount=-1), "pseudocount is -1"),
        (lambda: CASINO.replace(start=[1, 0]).fit(["1", "2"], ["f", "l"]), "2: .* labels"),
        (lambda: CASINO.replace(start=[1, 0]).estimate(["1"], [[1]]), "keeps zeros"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_sharpening_labels_better_where_the_model_is_too_simple():
    truth = CASINO.with_length("loaded", lengths.between(8, 10))
    rolls, path = truth.sample(5000, seed=0)
    given = VAGUE.replace(tied_transitions=[["fair", "loaded"]])
    fit = given.sharpen([rolls], [path.text], max_iterations=40, anchor=1)
    counted = given.fit([rolls], [path.text]).model
    baseline = counted.sharpen([rolls], [path.text], max_iterations=0).log_probability
    assert baseline == pytest.approx(
        counted.joint_log_probability(rolls, [int(x == "l") for x in path.text])
        - counted.log_probability(rolls)
    )
    assert fit.log_probability > baseline
    assert fit.model.transitions[0, 1] == fit.model.transitions[1, 0]


def test_sharpening_in_batches_gets_further_in_few_iterations():
    samples = [CASINO.sample(100, seed=seed) for seed in range(100)]
    examples = [rolls for rolls, _ in samples], [path.text for _, path in samples]
    whole, batched, again = (
        VAGUE.sharpen(*examples, max_iterations=2, batches=n) for n in (1, 20, 20)
    )
    assert batched.log_probability > whole.log_probability > whole.history[0]
    assert batched.history.tolist() == again.history.tolist()
    held = VAGUE.sharpen(*examples, max_iterations=2, batches=20, anchor=(0, 1e6)).model
    assert held.emissions == pytest.approx(VAGUE.emissions, abs=0.005)
    assert held.transitions != pytest.approx(VAGUE.transitions, abs=0.05)
    with pytest.raises(InputError, match="give 1 to 100"):
        VAGUE.sharpen(*examples, batches=101)


def test_the_summary_says_when_the_given_model_was_beaten():
    stuck = CASINO.replace(emissions=np.full((2, 6), 1 / 6))  # nothing tells its states apart
    rolls = [CASINO.sample(2000, seed=0).text]
    assert "a random start beat" in str(stuck.fit(rolls, restarts=2))
    assert "random" not in str(stuck.fit(rolls, restarts=0))
