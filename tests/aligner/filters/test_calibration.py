import numpy as np
import pytest

from profilehmm.aligner.filters.calibration import filter_scores
from profilehmm.alphabet import PROTEIN
from tests.aligner.plain import random_profile

UNITS = 3 / np.log(2)  # in a nat


def ungapped(profile, codes):
    scores = np.round(UNITS * np.log(profile.match_emissions / PROTEIN.background))
    nodes = len(profile)
    chances = [3 / (len(codes) + 3), 0.5, 2 / (nodes * (nodes + 1))]
    move, half, entry = np.round(UNITS * np.log(chances))
    cells, best = np.full(nodes, -np.inf), -np.inf
    for code in codes:
        entering = max(best, 0) + move + half + entry
        cells = np.maximum(np.append(-np.inf, cells[:-1]), entering) + scores[:, code]
        best = max(best, cells.max())
    if 190 + best - half + scores.max() >= 255:  # HMMER's bytes overflow
        return 65 / UNITS
    return (best + move) / UNITS - 3


@pytest.mark.parametrize("nodes", [1, 16, 17, 70])
def test_ungapped_scores_of_chance_and_of_two_copies(nodes):
    rng = np.random.default_rng(nodes)
    profile = random_profile(rng, nodes, PROTEIN, sharpness=0.3)
    rows = rng.integers(0, 20, (5, 160), np.uint8)
    rows[0, :nodes] = rows[0, -nodes:] = profile.match_emissions.argmax(axis=1)
    found, _, _ = filter_scores(profile, rows, rows, rows)
    assert found == pytest.approx([ungapped(profile, row) for row in rows])
