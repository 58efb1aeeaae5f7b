"""Each expected count is the derivative of ln Forward by the logarithm of its weight."""

import numpy as np
import pytest

from profilehmm.aligner.dp.expectations import expected_counts
from profilehmm.aligner.dp.weights import (
    DP_DD,
    DP_DM,
    DP_ENTRY,
    DP_EXIT,
    DP_II,
    DP_MD,
    DP_MM,
    DP_OPEN,
    Tables,
    local_odds,
)
from profilehmm.alphabet import DNA, PROTEIN
from profilehmm.sequences.unaligned import Sequences
from tests.aligner.plain import random_profile


def forward(transitions, odds, codes):
    """One domain with free flanks. Complex weights carry their derivatives along."""
    t, nodes = transitions.T, len(transitions)
    match, insert, delete = np.zeros((3, nodes), complex)
    loop, total = len(codes) / (len(codes) + 2), 0
    for row, code in enumerate(codes):
        onward = match * t[DP_MM] + insert + delete * t[DP_DM]
        insert = match * t[DP_OPEN] + insert * t[DP_II]
        match = (np.append(0, onward[:-1]) + t[DP_ENTRY] * loop**row) * odds[:, code]
        for k in range(1, nodes):
            delete[k] = match[k - 1] * t[DP_MD, k - 1] + delete[k - 1] * t[DP_DD, k - 1]
        total = total * loop + match @ t[DP_EXIT]
    return total


def uses(tables, block, weights, table, place):
    given = [tables.transitions.astype(complex), tables.emissions[:, 0].astype(complex)]
    given[table][place] *= 1 + 1e-20j
    totals = np.array([forward(*given, block.residues(i)) for i in range(len(block))])
    return (totals.imag / totals.real * 1e20) @ weights


def tables_of(profile):
    transitions, emissions, starts = local_odds([profile])
    transitions[:, DP_EXIT] = np.linspace(0.01, 1, len(transitions))
    return Tables(transitions, emissions, starts)


@pytest.mark.parametrize("nodes", [1, 2, 8, 9, 17, 70])
def test_counts_are_the_derivatives_of_forward(nodes):
    rng = np.random.default_rng(nodes)
    profile = random_profile(rng, nodes, PROTEIN, sharpness=0.05)
    tables, best = tables_of(profile), profile.match_emissions.argmax(axis=1).astype(np.uint8)
    # The consensus scores enough to be rescaled on the way.
    rows = [best, np.delete(np.repeat(best, 1 + (rng.random(nodes) < 0.1)), slice(3, 5)), best[:1]]
    block, weights = Sequences.from_codes(PROTEIN, rows), np.array([0.5, 2, 1])
    found = expected_counts(tables, np.array([0, 3]), block.codes, block.offsets, weights)
    for node in rng.permutation(nodes)[:6]:
        columns = (DP_MM, DP_OPEN, DP_MD, DP_OPEN, DP_II, DP_DM, DP_DD)
        expected = [uses(tables, block, weights, 0, (node, column)) for column in columns]
        assert found.transitions[0, node] == pytest.approx(expected, abs=2e-4)
        place = node, best[node]
        emitted = uses(tables, block, weights, 1, place)
        assert found.emissions[0][place] == pytest.approx(emitted, 1e-3)


def test_each_profile_counts_only_its_own_sequences():
    rng = np.random.default_rng(0)
    profiles = [random_profile(rng, 20, DNA) for _ in range(2)]
    block = Sequences.from_codes(DNA, [rng.integers(0, 4, n, np.uint8) for n in (9, 25, 18)])

    def counts(profiles, cuts):
        given = block.codes, block.offsets, np.array([0.5, 2, 1])
        return np.dstack(expected_counts(local_odds(profiles), np.array(cuts), *given))

    apart = [*counts(profiles[:1], [0, 1]), *counts(profiles[1:], [1, 3])]
    assert counts(profiles, [0, 1, 3]) == pytest.approx(np.array(apart), abs=1e-6)


def test_two_strong_copies_add_nothing_rather_than_overflow():
    profile = random_profile(np.random.default_rng(0), 400, DNA, sharpness=0.01)
    codes = np.tile(profile.match_emissions.argmax(axis=1).astype(np.uint8), 2)
    found = expected_counts(tables_of(profile), np.arange(2), codes, np.array([0, 800]), np.ones(1))
    assert not found.emissions.any()
    assert not found.transitions.any()
