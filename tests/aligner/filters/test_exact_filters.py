"""HMMER's MSV and Viterbi filters and nhmmer's SSV windows, beside plain versions."""

import numpy as np
import pytest

from profilehmm.aligner.filters.diagonals import BOUNDED, msv_nats, ssv_windows
from profilehmm.aligner.filters.table import filter_table
from profilehmm.aligner.filters.viterbi import passes_viterbi
from profilehmm.aligner.filters.windows import Reaches, windows_of
from profilehmm.alphabet import DNA, PROTEIN
from tests.aligner.filters.test_calibration import UNITS, ungapped
from tests.aligner.filters.test_filters import emission_scores, random_table
from tests.aligner.plain import random_profile

SIZES = [5, 31, 32, 33, 64, 65, 150]
WORDS = 500 / np.log(2)  # in a nat


def with_copies(nodes):
    """A profile, and sequences with ever more of its consensus, in two parts."""
    rng = np.random.default_rng(nodes)
    profile = random_profile(rng, nodes, PROTEIN, sharpness=0.3)
    consensus, texts = profile.match_emissions.argmax(axis=1), []
    for size in range(1, 25):
        chance = rng.integers(20, size=rng.integers(1, 90))
        texts.append([*consensus[:size], *chance[: size % 4], *consensus[-size:], *chance])
    ends = np.cumsum([0, *map(len, texts)])
    return (
        profile,
        texts,
        np.concatenate(texts).astype(np.uint8),
        windows_of(0, ends[:-1], ends[1:]),
    )


@pytest.mark.parametrize("nodes", SIZES)
def test_msv_scores_and_their_overflow(nodes):
    profile, texts, codes, windows = with_copies(nodes)
    found = msv_nats(
        filter_table([profile]), np.array([0, nodes + 1]), PROTEIN.stop, codes, windows
    )
    assert np.isfinite(found).any()
    assert np.isinf(found).any() or nodes == 5
    assert found.clip(max=65 / UNITS) == pytest.approx([ungapped(profile, t) for t in texts])


def plain_viterbi(profile, codes):
    """The best match cell, and the score of entering the profile, in words."""

    def words(chances):
        return np.round(WORDS * np.log(np.maximum(chances, 1e-30)))

    t, nodes = profile.transitions.astype(float), len(profile)
    used = [t[0, 0] + t[0, 1]]
    for k in range(1, nodes):
        used.append(used[-1] * (t[k, 0] + t[k, 1]) + (1 - used[-1]) * t[k, 5])
    entry = words(used / (used @ np.arange(nodes, 0, -1)))
    mm, mi, md, im, ii, dm, dd = words(t[1:].T)
    emitted, move = words(profile.match_emissions / PROTEIN.background), words(3 / (len(codes) + 3))
    match, insert, delete = np.full((3, nodes), -np.inf)
    best = -np.inf
    for code in codes:
        onward = np.append(-np.inf, np.max([match + mm, insert + im, delete + dm], axis=0)[:-1])
        insert = np.maximum(match + mi, insert + np.minimum(ii, -1))
        match = np.maximum(onward, max(best - 500, 0) + move + entry) + emitted[:, code]
        for k in range(1, nodes):
            delete[k] = max(match[k - 1] + md[k - 1], delete[k - 1] + dd[k - 1])
        best = max(best, match.max())
    return best, move


@pytest.mark.parametrize("nodes", SIZES)
def test_viterbi_verdicts_to_the_word(nodes):
    profile, texts, codes, windows = with_copies(nodes)
    best, moves = np.transpose([plain_viterbi(profile, text) for text in texts])
    just_under, just_over = ((best - 500 + moves + step) / WORDS - 3 for step in (-0.5, 0.5))
    assert passes_viterbi([profile], codes, windows, just_under).all()
    overflows = best >= 32767 - 12000
    assert passes_viterbi([profile], codes, windows, just_over).tolist() == overflows.tolist()


def plain_diagonals(emissions, codes, threshold):
    nodes, row = len(emissions), 0
    running = sizes = np.zeros(nodes, int)
    order = np.argsort(np.arange(nodes) % max(2, -(-nodes // 16)), kind="stable")
    while row < len(codes):
        running = (np.append(0, running[:-1]) + emissions[:, codes[row]]).clip(0)
        sizes = (np.append(0, sizes[:-1]) + 1) * (running > 0)
        if running.max() >= threshold:
            node, sums, ahead = order[running[order].argmax()], [0], 0
            while len(sums) <= min(ahead + 5, nodes - 2 - node, len(codes) - 1 - row):
                sums.append(sums[-1] + emissions[node + len(sums), codes[row + len(sums)]])
                ahead = len(sums) - 1 if sums[-1] == max(sums) else ahead
            yield row + 1 - sizes[node], node + 1 - sizes[node], sizes[node] + ahead
            running, sizes, row = 0 * running, 0 * sizes, row + ahead
        row += 1


@pytest.mark.parametrize("nodes", SIZES)
def test_ssv_windows_are_those_of_a_whole_scan(nodes):
    rng, starts = np.random.default_rng(nodes), np.array([0, nodes + 1])
    table, codes = random_table(rng, nodes, DNA), rng.integers(DNA.gap, size=6000, dtype=np.uint8)
    emissions, reaches = (
        emission_scores(table, DNA),
        Reaches(*rng.integers(20, 40, (2, nodes + 1)), starts),
    )
    threshold = next(t for t in range(8, 99) if len([*plain_diagonals(emissions, codes, t)]) < 100)
    expected = []
    for start, node, length in plain_diagonals(emissions, codes, threshold):
        stop = min(start + length + reaches.after[node + length - 1], len(codes))
        start = max(start - reaches.before[node], 0)
        if expected and start < expected[-1][2]:
            _, first, last = expected.pop()
            start, stop = min(start, first), max(stop, last)
        expected.append((0, start, stop))

    def found(spans):
        wanted = np.array([(0, *span, 0, len(codes)) for span in spans], BOUNDED)
        given = table, starts, np.array([threshold]), reaches, DNA.stop, codes
        return ssv_windows(*given, wanted, True).tolist()

    assert found([(0, len(codes))]) == expected
    assert found([(stop - 1, stop) for _, _, stop in expected[::3]]) == expected[::3] != []
    assert found([(start, start + 1) for _, start, _ in expected[1::3]]) == expected[1::3]
