import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profilehmm import aligner, simd
from profilehmm.alphabet import DNA
from profilehmm.sequences.unaligned import Sequences
from tests.aligner import plain

MODES = ["local", "glocal", "global"]
LANES = simd.lanes_of(np.float32)


def tiny_cases():
    rng = np.random.default_rng(0)
    for nodes, length, zeros in itertools.product((1, 2, 3), range(5), (0, 0.3)):
        codes = rng.integers(4, size=length, dtype=np.uint8)
        yield plain.random_profile(rng, nodes, zeros=zeros), codes


def bits_of(odds, mode, length):
    return math.log2(odds) - plain.null_bits(mode, length) if odds else -np.inf


def scored(profile, codes, mode, algorithm):
    block = Sequences.from_codes(profile.alphabet, [codes])
    return aligner.score_bits([profile], block, mode, algorithm, bias_correction=False)[0, 0]


def emitters(path):
    return tuple(state for state in path.names if state[0] != "D")


@pytest.mark.parametrize("mode", MODES)
def test_scores_and_the_plain_twin_equal_the_enumeration(mode):
    for profile, codes in tiny_cases():
        weights = [weight for weight, _ in plain.every_path(profile, codes, mode)]
        for algorithm, odds in (("forward", sum(weights)), ("viterbi", max(weights, default=0))):
            wanted = pytest.approx(bits_of(odds, mode, len(codes)), abs=1e-4)
            assert plain.recurrence_bits(profile, codes, mode, algorithm == "viterbi") == wanted
            assert scored(profile, codes, mode, algorithm) == wanted
            assert profile.table(DNA.decode(codes), mode, algorithm).bits == wanted


@pytest.mark.parametrize("mode", MODES)
def test_the_viterbi_path_is_the_best_path(mode):
    for profile, codes in tiny_cases():
        paths = plain.every_path(profile, codes, mode)
        found = profile.viterbi(DNA.decode(codes), mode)
        if not paths:
            assert found.names == []
            continue
        own = max(weight for weight, states in paths if states == emitters(found))
        assert own == pytest.approx(max(paths)[0])
        if mode == "global":
            nodes = [int(state[1:]) for state in found.names if state[0] != "I"]
            assert nodes == list(range(1, len(profile) + 1))


def enumerated_posteriors(paths):
    total, shares = sum(weight for weight, _ in paths), Counter()
    for weight, states in paths:
        shares.update(dict.fromkeys(enumerate(states, 1), weight / total))
    return shares


@pytest.mark.parametrize("mode", MODES)
def test_posteriors_are_forward_times_backward(mode):
    for profile, codes in tiny_cases():
        text, paths = DNA.decode(codes), plain.every_path(profile, codes, mode)
        shares, found = enumerated_posteriors(paths), profile.posterior(text, mode).to_dataframe()
        wanted = [[shares[row, state] for state in found.columns] for row in found.index]
        assert found.to_numpy().ravel() == pytest.approx(np.ravel(wanted), abs=1e-5)
        if paths:
            forward, backward = (profile.table(text, mode, a) for a in ("forward", "backward"))
            assert backward.bits == pytest.approx(forward.bits)
            total = forward.bits + plain.null_bits(mode, len(codes))
            product = 2 ** (forward.to_dataframe() + backward.to_dataframe() - total)
            assert product.to_numpy().ravel() == pytest.approx(np.ravel(wanted), abs=1e-5)


@pytest.mark.parametrize("mode", MODES)
def test_the_alignment_has_optimal_accuracy(mode):
    for profile, codes in tiny_cases():
        paths = plain.every_path(profile, codes, mode, multihit=False)
        steps = aligner.align_each(profile, Sequences.from_codes(DNA, [codes]), mode)
        assert (steps["code"] == codes).all()
        if paths:
            shares = enumerated_posteriors(paths)
            worth = {
                tuple(int(s[1:] or 0) * (1 if s[0] == "M" else -1) for s in states): [
                    shares[place] for place in enumerate(states, 1)
                ]
                for _, states in paths
            }
            own = worth[tuple(steps["node"])]
            assert sum(own) == pytest.approx(max(map(sum, worth.values())), abs=1e-5)
            assert steps["confidence"] == pytest.approx(10 * np.array(own), abs=0.51)


@pytest.mark.parametrize("mode", MODES)
@settings(derandomize=True, deadline=None, max_examples=15)
@given(nodes=st.integers(1, 4 * LANES + 1), length=st.integers(1, 30), seed=st.integers(0, 99))
def test_lengths_around_the_vector_width(mode, nodes, length, seed):
    rng = np.random.default_rng(seed)
    profile = plain.random_profile(rng, nodes, zeros=0.1 * (seed % 2))
    codes = rng.integers(4, size=length, dtype=np.uint8)
    for algorithm in ("forward", "viterbi"):
        wanted = plain.recurrence_bits(profile, codes, mode, algorithm == "viterbi")
        assert scored(profile, codes, mode, algorithm) == pytest.approx(wanted, abs=1e-3)
    forward = profile.table(DNA.decode(codes), mode).bits
    assert profile.table(DNA.decode(codes), mode, "backward").bits == pytest.approx(forward)


def test_all_sequences_of_a_global_model_sum_to_one():
    profile = plain.random_profile(np.random.default_rng(1), 3)
    steps = profile.transitions.copy()
    steps[:, plain.MM] += steps[:, plain.MI]
    steps[:, plain.MI] = 0
    profile = type(profile)(**vars(profile) | {"transitions": steps})
    texts = ["".join(t) for n in range(5) for t in itertools.product("ACGT", repeat=n)]
    bits = aligner.score_bits([profile], Sequences.from_texts(DNA, texts), "global")[0]
    assert sum(2**bits * 0.25 ** np.array([len(t) for t in texts])) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("mode", ["glocal", "global"])
def test_a_long_deletion_does_not_underflow(mode):
    profile = plain.random_profile(np.random.default_rng(2), 2500)
    codes = DNA.encode("ACG")
    wanted = plain.recurrence_bits(profile, codes, mode)
    assert -np.inf < wanted < -1100  # beyond the least float64
    assert scored(profile, codes, mode, "forward") == pytest.approx(wanted)


def test_alignment_finds_the_better_of_two_copies_beyond_the_range_of_float32():
    profile = plain.random_profile(np.random.default_rng(3), 400, sharpness=0.02)
    whole = profile.consensus.upper()
    steps = aligner.align_each(profile, Sequences.from_texts(DNA, [whole[150:] + whole]))
    assert not steps["node"][:240].any()
    assert (steps["node"][270:630] == np.arange(21, 381)).all()
