"""The segment decoder against every way to cut up a tiny sequence, and against the other engine."""

import json
import math

import numpy as np
import pytest

import profilehmm as ph
from profilehmm.model import lengths, semi_markov
from profilehmm.model.engine import SegmentDecoder
from profilehmm.model.engine.durations import Duration
from profilehmm.model.engine.graph import Junctions
from profilehmm.model.semi_markov import SemiMarkov
from tests.cli.running import run

BRIEF = ph.load("casino").replace(durations={"loaded": Duration({4: 1.0})})


def random_duration(rng):
    """With its P(length) from 0 on, so far that the rest is negligible."""
    table = rng.random(rng.integers(1, 5))
    table[:-1] *= rng.random(len(table) - 1) > 0.3
    beyond, tail = rng.choice([0, 0.4]), rng.choice([1, 1.5, 4])
    table *= (1 - beyond) / table.sum()
    further = beyond / tail * (1 - 1 / tail) ** np.arange(200)
    return Duration(table, float(tail) if beyond else None), np.concatenate([[0], table, further])


def every_path(tracks, masses, begin, end, nats, junctions):
    size = nats.shape[1]

    def log(value):
        return math.log(value) if value > 0 else -math.inf

    def onwards(state, start, total, path):
        mass = masses[state]
        if start == 0:  # what remains of a run
            mass = np.append(0, mass[:0:-1].cumsum()[::-1]) / (mass @ np.arange(len(mass)))
        row, path = nats[tracks[state]], (*path, (state, start))
        yield path, total + row[start:].sum() + log(mass[size - start :].sum()) + end[state]
        for position, source, target, weight in zip(*junctions, strict=True):
            if source == state and position > start:
                gain = row[start:position].sum() + log(mass[position - start]) + weight
                if gain > -math.inf:
                    yield from onwards(target, position, total + gain, path)

    best = {}
    for state in range(len(tracks)):
        for path, total in onwards(state, 0, begin[state], ()):
            best[path] = max(total, best.get(path, -math.inf))
    return best


@pytest.mark.parametrize("seed", range(150))
def test_the_best_of_all_paths_however_the_sequence_is_cut(seed):
    rng = np.random.default_rng(seed)
    size, count, tracks = rng.integers(1, 16), rng.integers(0, 30), np.array([0, 1, 1])
    durations, masses = zip(*(random_duration(rng) for _ in tracks), strict=True)
    nats = np.where(rng.random((2, size)) < 0.08, -np.inf, rng.normal(size=(2, size)))
    positions = np.sort(rng.integers(0, size, count))
    junctions = Junctions(positions, *rng.integers(0, 3, (2, count)), rng.normal(size=count))
    begin, end = rng.normal(size=(2, 3))
    paths = every_path(tracks, masses, begin, end, nats, junctions)
    for step in (1, 3, size):
        pieces = (
            (nats[:, at : at + step], Junctions(*(c[positions // step == n] for c in junctions)))
            for n, at in enumerate(range(0, size, step))
        )
        states, bounds, total = SegmentDecoder(tracks, durations, begin, end).best(pieces)
        assert total == pytest.approx(max(paths.values()))
        if total > -np.inf:
            assert paths[tuple(zip(states, bounds[:-1], strict=True))] == pytest.approx(total)


def test_without_durations_it_is_the_model_itself(monkeypatch):
    monkeypatch.setattr(semi_markov, "_JUNCTIONS", 1000)
    for name in ("casino", "cpg"):
        model = ph.load(name)
        text, _ = model.sample(3000, seed=1)
        codes = model._in_context(model.alphabet.encode(text))
        ours, theirs = SemiMarkov(model).best_paths([codes]), model.viterbi(text)
        assert ours[1][0] == pytest.approx(theirs.log_probability)
        assert (ours[0][0] == theirs.states).all()


def test_a_duration_does_what_a_chain_of_copies_does():
    casino, table = ph.load("casino").replace(start={"fair": 1}), {5: 0.2, 9: 0.3, 30: 0.5}
    copied = casino.with_length("loaded", lengths.histogram(table))
    text, _ = copied.sample(3000, seed=2)
    ours = casino.replace(durations={"loaded": Duration(table)}).viterbi(text)
    assert "l" in ours.text
    assert ours.log_probability == pytest.approx(copied.viterbi(text).log_probability)


def test_an_empty_sequence_has_an_empty_path():
    assert BRIEF.viterbi("").text == ""


def test_durations_are_saved_and_decoded_like_any_model(tmp_path):
    typed = ph.load("casino").to_dict() | {"durations": {"loaded": {"probabilities": {"4": 1}}}}
    (file := tmp_path / "brief.json").write_text(json.dumps(typed))
    ph.save(ph.load(file), db := tmp_path / "models.db")
    result = run("decode", db, "--sequence", "12345123456666123451234", "--format", "labels")
    assert result.stdout == ">seq1\nffffffffffllllfffffffff\n"


def test_an_estimate_keeps_a_sharp_peak_and_a_long_tail():
    rng = np.random.default_rng(0)
    seen = np.append(rng.normal(50, 3, 1000), 60 + rng.exponential(2000, 1000)).round().astype(int)
    duration = Duration.estimate(seen.tolist(), shortest=30)
    assert duration.probability(range(10**6)).sum() == pytest.approx(1)
    assert duration.probability(range(42, 59)).sum() == pytest.approx(0.5, abs=0.02)
    assert duration.mean == pytest.approx(seen.mean(), rel=0.25)
    assert duration.probability(29) == 0 < duration.probability(30)
    assert Duration.estimate([]).median == pytest.approx(200, abs=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Duration([0.5]), "sum to 0.5"),
        (lambda: Duration([1.5], 3), "sum to 1.5"),
        (lambda: Duration([0.5], 0.5), "tail is 0.5"),
        (lambda: Duration({0: 1}), "whole numbers"),
        (lambda: Duration([-1, 2]), "a probability for each"),
        (lambda: Duration.estimate([0]), "too short"),
        (lambda: BRIEF.replace(durations={"Q": Duration([1])}), "no state"),
        (lambda: BRIEF.replace(durations={"fair": {"4": 1}}), "probabilities, tail"),
        (lambda: BRIEF.replace(transitions=np.eye(2)), "never left"),
        (lambda: BRIEF.score("66"), "only be decoded"),
        (lambda: BRIEF.posterior("66"), "only be decoded"),
        (lambda: BRIEF.table("66"), "only be decoded"),
        (lambda: BRIEF.sample(5), "only be decoded"),
        (lambda: BRIEF.fit(["66"]), "only be decoded"),
        (lambda: BRIEF.estimate(["66"], [["fair"] * 2]), "only be decoded"),
        (lambda: BRIEF.length_distribution(5, "loaded"), "only be decoded"),
        (lambda: BRIEF.with_length("fair", lengths.between(2, 3)), "only be decoded"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ph.InputError, match=message):
        call()


def test_score_leaves_out_a_model_with_durations():
    assert ph.score([BRIEF, "casino"], ["66"]).bits.shape == (1, 1)
    with pytest.raises(ph.InputError, match="only be decoded"):
        ph.score("casino", ["66"], null=BRIEF)
