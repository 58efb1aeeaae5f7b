import random

import numpy as np
import pytest

from profilehmm.aligner.records import STEP
from profilehmm.alphabet import DNA
from profilehmm.sequences import stacking as traces


def stacked(nodes, paths, rng=None):
    steps = np.zeros(sum(map(len, paths)), STEP)
    steps["node"] = [node for path in paths for node in path]
    steps["confidence"] = np.arange(len(steps)) % 11
    steps["code"] = [rng.randrange(4) if rng else 0 for _ in steps]
    offsets = np.cumsum([0, *map(len, paths)])
    return traces.stack(DNA, nodes, steps, offsets, ["row"] * len(paths)), steps


def test_flanks_lie_against_the_profile_and_insertions_are_split():
    paths = [[0, 0, 1, -1, -1, -1, -1, 2, 0, 0], [0, 1, -1, -1, -1, 2, -2], [0, 2, -2, 0], [], [0]]
    msa, _ = stacked(2, paths)
    assert msa.reference == "..x....x.."
    rows = ["AAAAAAAAAA", "-AAA-AAAA-", "-A-----AAA", "----------", "-A--------"]
    assert [DNA.decode(row) for row in msa.rows] == rows
    assert msa.confidence[1].tobytes() == b".*01.2345."


def test_no_rows():
    assert stacked(3, [])[0].rows.shape == (0, 3)


@pytest.mark.parametrize("seed", range(5))
def test_no_residue_is_lost_and_matches_share_a_column(seed, monkeypatch):
    monkeypatch.setattr(traces, "_STEPS_AT_ONCE", 40)
    rng, paths = random.Random(seed), []
    for _ in range(50):
        path = [0] * rng.randrange(3)
        for node in sorted(rng.sample(range(1, 7), rng.randrange(7))):
            path += [node] + [-node] * rng.choice([0, 0, 1, 4])
        paths.append(path + [0] * rng.randrange(3))
    msa, steps = stacked(6, paths, rng)
    assert msa.unaligned().codes.tolist() == steps["code"].tolist()
    matches = msa.rows[:, [mark == "x" for mark in msa.reference]] != DNA.gap
    assert matches.tolist() == [[node in path for node in range(1, 7)] for path in paths]
