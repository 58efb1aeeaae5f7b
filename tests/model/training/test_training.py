import pickle

import numpy as np
import pytest

from profilehmm import HMM, InputError, catalog
from profilehmm.model import lengths
from profilehmm.model.engine import passes
from profilehmm.model.training.label_switching import matched_to
from tests.model.engine.oracle import random_model

CASINO = catalog.get("casino")
VAGUE = CASINO.replace(
    transitions=[[0.5, 0.5], [0.5, 0.5]], emissions=[[1 / 6] * 6, [0.16] * 5 + [0.2]]
)

BLANK = VAGUE.replace(emissions=np.full((2, 6), 1 / 6))


def is_the_casino(model):
    errors = model.transitions - CASINO.transitions, model.emissions - CASINO.emissions
    return all(abs(error).max() < 0.03 for error in errors)


@pytest.mark.parametrize("restarts", [None, 8])
@pytest.mark.parametrize("seed", range(3))
def test_the_casino_is_recovered_and_its_dice_keep_their_names(seed, restarts):
    rolls = CASINO.sample(30_000, seed=seed).text
    fit = VAGUE.fit([rolls], seed=seed, restarts=restarts)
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
    sixes = given.fit(mostly_loaded(), max_iterations=150, restarts=8).model.emissions[[0, -1], 5]
    assert sixes == pytest.approx([1 / 6, 1 / 2], abs=0.05)


def test_which_die_came_first_does_not_decide_their_names():
    given, trained = CASINO.replace(start=[0.9, 0.1]), CASINO.replace(start=[0.01, 0.99])
    assert matched_to(given, trained, keep_labels=False).to_dict() == trained.to_dict()


def test_a_random_start_does_not_win_by_fitting_noise():
    fit = CASINO.fit([CASINO.sample(300, seed=2).text], restarts=8, pseudocount=0)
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


def test_the_given_states_keep_their_meanings_where_others_would_fit_better():
    """Runs of purines and of pyrimidines stand out more than the regions' G+C does."""
    given = HMM(
        states=["AT-rich", "GC-rich"],
        alphabet="dna",
        start=[0.5, 0.5],
        transitions=[[0.99, 0.01], [0.01, 0.99]],
        emissions=[[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]],
    )
    rng = np.random.default_rng(0)
    strong = rng.random(40_000) < np.tile([0.35, 0.65], 20).repeat(1000)
    purine = rng.random(40_000) < np.tile([0.1, 0.9], 2000).repeat(10)
    text = "".join(np.array([["T", "A"], ["C", "G"]])[1 * strong, 1 * purine])
    fit = given.fit([text])
    assert len(fit.histories) == 1
    assert fit.model.emissions[:, 1:3].sum(axis=1) == pytest.approx([0.35, 0.65], abs=0.02)
    assert given.fit([text], restarts=8).log_probability > fit.log_probability + 1000


@pytest.mark.parametrize("labels", [None, [None]])
def test_identical_dice_are_told_apart_by_default(labels):
    fit = BLANK.fit([CASINO.sample(30_000, seed=0).text], labels)
    dice = np.argsort(fit.model.emissions[:, 5])
    assert fit.model.emissions[dice] == pytest.approx(CASINO.emissions, abs=0.03)
    assert labels or all((np.diff(history) >= 0).all() for history in fit.histories)


def test_labels_tell_identical_dice_apart():
    rolls, path = CASINO.sample(30_000, seed=0)
    fit = BLANK.fit([rolls], [path.text])
    assert is_the_casino(fit.model)
    assert len(fit.histories) == 1


def test_only_twins_are_started_again():
    steps = np.full((3, 3), 0.01) + 0.97 * np.eye(3)
    shape = {"states": "xyz", "alphabet": "abcd", "start": [1 / 3] * 3, "transitions": steps}
    rows = np.array([[0.1, 0.1, 0.1, 0.7], [0.6, 0.2, 0.1, 0.1], [0.1, 0.2, 0.6, 0.1]])
    text = HMM(**shape, emissions=rows).sample(20_000, seed=0).text
    found = HMM(**shape, emissions=[rows[0], *[rows[1:].mean(0)] * 2]).fit([text]).model.emissions
    assert found[[0, *1 + np.argsort(found[1:, 2])]] == pytest.approx(rows, abs=0.03)


@pytest.mark.parametrize("algorithm", ["baum-welch", "viterbi"])
def test_training_learns_no_zeros_and_keeps_the_given_ones(algorithm):
    given = CASINO.replace(emissions=[[1 / 6] * 6, [0, 0.1, 0.1, 0.1, 0.2, 0.5]])
    model = given.fit(["1212666666661212"], algorithm=algorithm).model
    assert ((model.emissions > 1e-3) == (given.emissions > 0)).all()
    assert model.emissions[1, 0] == 0
    assert model.transitions.min() > 1e-3
    assert model.start.min() >= 1 / 3 - 1e-9


def test_each_given_row_counts_as_two_observations():
    die = HMM(states="x", alphabet="abc", start=[1], transitions=[[1]], emissions=[[0.5, 0.3, 0.2]])
    assert die.fit(["aab"]).model.emissions[0] == pytest.approx([3 / 5, 1.6 / 5, 0.4 / 5])
    assert die.fit(["aab"], pseudocount=1).model.emissions[0] == pytest.approx(
        [3 / 6, 2 / 6, 1 / 6]
    )
    assert die.fit(["aab"], pseudocount=0).model.emissions[0] == pytest.approx([2 / 3, 1 / 3, 0])


def test_tied_rows_are_smoothed_as_one_and_unvisited_ones_stay():
    given = CASINO.replace(start=[0, 1]).with_length("loaded", lengths.at_least(50, 60))
    model = given.fit(["66666666"]).model
    assert model.emissions[1] == pytest.approx([0.02] * 5 + [0.9])
    assert model.emissions[0] == pytest.approx(given.emissions[0])
    assert model.transitions == pytest.approx(given.transitions)


def test_a_few_labels_decide_which_state_is_which():
    rolls, path = CASINO.sample(30_000, seed=5)
    labels = path.text[:300] + "?" * 29_700
    misleading = VAGUE.replace(emissions=VAGUE.emissions[::-1])
    assert is_the_casino(misleading.fit([rolls, "66"], [labels, None]).model)


def test_viterbi_training_ends_at_the_counts_of_its_own_best_path():
    model = random_model(np.random.default_rng(2))
    texts = [model.sample(seed=seed).text for seed in range(40)]
    fit = model.fit(texts, algorithm="viterbi", restarts=1, pseudocount=0)
    assert fit.converged
    again = fit.model.estimate(texts, fit.model.decode(texts), pseudocount=0)
    assert again.transitions == pytest.approx(fit.model.transitions)
    assert again.emissions == pytest.approx(fit.model.emissions)


def test_restarts_keep_zeros_ties_and_labels():
    truth = CASINO.with_length("loaded", lengths.negative_binomial(3, 30))
    given = VAGUE.with_length("loaded", lengths.negative_binomial(3, 4))
    model = given.fit(
        [truth.sample(20_000, seed=0).text], pseudocount=0.1, max_iterations=100, restarts=8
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


ONE_WAY = CASINO.replace(transitions=[[0.9, 0.1], [0, 1]], emissions=[[0.2] * 5 + [0]] * 2)
ENDS_LOADED = CASINO.replace(transitions=[[0.9, 0.1], [0, 0.9]], end={"loaded": 0.1})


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
        (lambda: ONE_WAY.estimate(["1234"], [[0, 1, 0, 0]]), "0 at position 3, and"),
        (lambda: ONE_WAY.fit(["12345"], ["fl?ff"]), "position 4, where '4' is labelled fair; corr"),
        (lambda: ONE_WAY.sharpen(["1", "123"], ["f", "lff"]), "sequence 2: .* position 2,"),
        (lambda: ONE_WAY.fit(["1216"], ["ll??"]), "position 4, where '6' has no label"),
        (lambda: ONE_WAY.fit(["12", "1163"]), "sequence 2: .* 0 at position 3; check"),
        (lambda: ONE_WAY.viterbi("1163"), "0 at position 3; check"),
        (lambda: ENDS_LOADED.fit(["12"], ["ff"]), "0 at its end"),
        (lambda: ENDS_LOADED.estimate(["12"], [[0, 0]]), "0 at its end"),
        (lambda: CASINO.fit(list("1266")), "4 sequences of one symbol each"),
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
