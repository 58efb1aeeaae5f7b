"""The verdicts of the gapped filter, and nhmmer's diagonals, on tables whose scores are plain."""

import numpy as np
import pytest

from profilehmm.aligner.filters import seeds
from profilehmm.aligner.filters import table as scores
from profilehmm.aligner.filters.diagonals import find_diagonals
from profilehmm.aligner.filters.gapped import THRESHOLDS, filter_pairs
from profilehmm.aligner.filters.table import FLOOR
from profilehmm.aligner.records import all_pairs
from profilehmm.alphabet import DNA, PROTEIN
from tests.aligner.filters.test_filters import emission_scores, random_table

NODES, MATCH, GAP, DOMAIN = 120, 4, -9, 20
CONSENSUS = np.random.default_rng(0).integers(19, size=NODES, dtype=np.uint8)
JUNK = np.full(300, 19, np.uint8)  # a residue that no node favours


def passes(codes, cells, *, ungapped=0, gapped=0, enough=99, odds=1.0):
    """Whether a sequence passes, given seeds at these rows and nodes."""
    table = np.full((NODES + 1, scores.FILTER_COLUMNS), FLOOR, np.int8)
    table[:-1, : PROTEIN.stop] = -12
    table[np.arange(NODES), CONSENSUS] = MATCH
    table[:-1, scores.MATCH_MATCH :] = 0, GAP, -1, GAP, -1, 0
    thresholds = np.array([(DOMAIN, ungapped - 1e-6, gapped - 1e-6, enough - 1e-6)], THRESHOLDS)
    composition = np.ones((1, PROTEIN.gap))
    composition[0, 19] = odds
    keys = np.array([seeds.pack(0, row, node) for row, node in cells])
    given = (
        np.concatenate(codes),
        np.array([0, sum(map(len, codes))]),
        np.zeros(1, THRESHOLDS),
        keys,
    )
    seeded, pairs = filter_pairs(
        table, np.array([0, NODES + 1]), thresholds, composition, np.inf, *given
    )
    assert seeded == 1
    return len(pairs) == 1


@pytest.mark.parametrize("threshold", ["ungapped", "gapped"])
def test_one_segment_passes_up_to_its_net_score(threshold):
    given, net = ([JUNK[:30], CONSENSUS[40:50], JUNK[:30]], [(39, 49)]), 10 * MATCH - DOMAIN
    assert passes(*given, **{threshold: net})
    assert not passes(*given, **{threshold: net + 1})


@pytest.mark.parametrize(("inserted", "deleted"), [(1, 0), (6, 0), (0, 1), (0, 6)])
def test_a_gap_joins_two_segments(inserted, deleted):
    codes = [CONSENSUS[20:30], JUNK[:inserted], CONSENSUS[30 + deleted :][:10], JUNK[:20]]
    net = 20 * MATCH + GAP - (inserted + deleted - 1) - DOMAIN
    assert passes(codes, [(9, 29)], gapped=net)
    assert not passes(codes, [(9, 29)], gapped=net + 1)


def test_the_net_scores_of_separate_domains_add_up():
    given = [CONSENSUS[60:68], JUNK[:100], CONSENSUS[10:18]], [(7, 67), (115, 17)]
    assert passes(*given, ungapped=2 * (8 * MATCH - DOMAIN))
    assert not passes(*given, ungapped=2 * (8 * MATCH - DOMAIN) + 1)


def test_a_high_ungapped_score_needs_no_gapped_one():
    assert passes([CONSENSUS[:10]], [(9, 9)], gapped=40, enough=20)
    assert not passes([CONSENSUS[:10]], [(9, 9)], gapped=40, enough=21)


def test_bias_counts_against_all_but_an_overflowing_score():
    assert passes([CONSENSUS[:12], JUNK], [(11, 11)])
    assert not passes([CONSENSUS[:12], JUNK], [(11, 11)], odds=2)
    assert passes([CONSENSUS[:20], JUNK], [(19, 19)], odds=2)


def plain_diagonals(emissions, codes, threshold):
    nodes, row = len(emissions), 0
    running = sizes = np.zeros(nodes, int)
    while row < len(codes):
        running = (np.append(0, running[:-1]) + emissions[:, codes[row]]).clip(0)
        sizes = (np.append(0, sizes[:-1]) + 1) * (running > 0)
        if running.max() >= threshold:
            node, sums, ahead = running.argmax(), [0], 0
            while len(sums) <= min(ahead + 5, nodes - 2 - node, len(codes) - 1 - row):
                sums.append(sums[-1] + emissions[node + len(sums), codes[row + len(sums)]])
                ahead = len(sums) - 1 if sums[-1] == max(sums) else ahead
            yield row + 1 - sizes[node], node + 1 - sizes[node], sizes[node] + ahead
            running, sizes, row = 0 * running, 0 * sizes, row + ahead
        row += 1


@pytest.mark.parametrize("nodes", [5, 31, 32, 33, 64, 65, 150])
def test_nhmmers_diagonals(nodes):
    rng, offsets = np.random.default_rng(nodes), np.cumsum([0, 1, 31, 32, 65, 400])
    table, codes = random_table(rng, nodes, DNA), rng.integers(DNA.gap, size=529, dtype=np.uint8)
    given = table, np.array([0, nodes + 1]), np.array([15]), DNA.stop, codes, offsets
    expected = [
        (pair, offsets[pair] + start, node, length)
        for pair, window in enumerate(np.split(codes, offsets[1:-1]))
        for start, node, length in plain_diagonals(emission_scores(table, DNA), window, 15)
    ]
    assert find_diagonals(*given, all_pairs(1, np.diff(offsets))).tolist() == expected != []
