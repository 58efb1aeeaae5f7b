"""Profiles whose probabilities sum to less than 1, as SUPERFAMILY's do."""

from dataclasses import replace

import numpy as np
import pyhmmer
import pytest

import profilehmm as ph
from tests.api.examples import QUERIES, family


def scaled(steps=1, emissions=1):
    profile = family("sh3")
    return replace(
        profile,
        transitions=profile.transitions * np.array(steps),
        match_emissions=profile.match_emissions * emissions,
    )


pytestmark = pytest.mark.filterwarnings("ignore:.*sum to only")


@pytest.fixture(scope="module", params=[(0.995, 0.996), (0.71, 0.996), (0.995, 0.7)])
def path(tmp_path_factory, request):
    profile = scaled([request.param[0], 1, 1, 0.7, 1, 1, 1], request.param[1])
    ph.save(profile, path := tmp_path_factory.mktemp("superfamily") / "short.hmm")
    return path


def test_scores_are_hmmsearchs_through_a_database_and_back(path, tmp_path):
    with pyhmmer.plan7.HMMFile(path) as file:
        hmm = file.read()
    with pyhmmer.easel.SequenceFile(QUERIES, digital=True, alphabet=hmm.alphabet) as file:
        [hits] = pyhmmer.hmmsearch(hmm, file.read_block(), cpus=1)
    wanted = {hit.name: hit.score for hit in hits if hit.score > 20}
    ph.save(ph.load(path), database := tmp_path / "short.db")
    ph.save(ph.load(database), again := tmp_path / "again.hmm")
    assert again.read_text() == path.read_text()
    for source in (path, database):
        found = {hit.sequence: hit.bits for hit in ph.search(source, QUERIES) if hit.bits > 20}
        assert found == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("mode", ["local", "dual", "glocal", "global"])
def test_they_align_and_decode(path, mode):
    text = family("sh3").consensus.upper()
    assert ph.align(path, [text], mode=mode).reference == "x" * len(text)
    assert ph.decode(path, [text], mode=mode)[0].path.text == "m" * len(text)


def test_they_are_sampled_in_proportion():
    lengths = [
        [len(drawn.text) for drawn in ph.sample(profile, 200, seed=0)]
        for profile in (scaled([0.85] * 3 + [0.6] * 2 + [0.85] * 2), family("sh3"))
    ]
    assert lengths[0] == lengths[1]


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"emissions": 0.9}, "match emissions"),
        ({"steps": [0.6] + [1] * 6}, "match transitions"),
        ({"steps": [1, 1, 1, 0.3, 0.3, 1, 1]}, "insert transitions"),
    ],
)
def test_sums_far_below_1_give_a_warning(change, part):
    with pytest.warns(ph.InputWarning, match=f"the {part} sum to only 0"):
        scaled(**change)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"emissions": 1.05}, "match emissions"),
        ({"emissions": 0}, "match emissions"),
        ({"steps": [1, -1, 1, 1, 1, 1, 1]}, "match transitions"),
        ({"steps": [1] * 5 + [1.1] * 2}, "delete transitions"),
    ],
)
def test_damage_is_still_refused(change, part):
    with pytest.raises(ph.InputError, match=f"the {part} are not probabilities"):
        scaled(**change)
