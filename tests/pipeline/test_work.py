"""However a search is cut up and shared out, its results are the same to the last bit."""

import numpy as np
import pandas as pd
import pytest

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.pipeline import work
from tests.pipeline import proteins
from tests.pipeline.proteins import flanked, members, mutated


@pytest.fixture(scope="module")
def given():
    rng, profiles = np.random.default_rng(0), proteins.all_families()
    texts = [
        flanked(rng, mutated(rng, "".join(members(rng, profile, copies)), share))
        for profile in profiles
        for copies in (1, 3)
        for share in (0, 0.4, 0.5, 0.6)
    ]
    return profiles, rng.permutation(texts).tolist()


def cut_finely(monkeypatch):
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 5000)
    monkeypatch.setattr(work, "_FEWEST_NODES", 200)
    for name in ("FILTERED_CELLS", "UNFILTERED_CELLS", "EXACT_CELLS"):
        monkeypatch.setattr(work, name, 300_000)


@pytest.mark.parametrize("filters", [True, False])
@pytest.mark.parametrize("find", [ph.scan, ph.search])
def test_hits(given, find, filters, monkeypatch):
    whole = find(*given, evalue=10, filters=filters, cpu=1)
    cut_finely(monkeypatch)
    parts = find(*given, evalue=10, filters=filters, cpu=3)
    for level in ("hit", "domain"):
        tables = whole.to_dataframe(level), parts.to_dataframe(level)
        pd.testing.assert_frame_equal(*tables, check_exact=True)
    residues = [[d.alignment.residues for h in hits for d in h.domains] for hits in (whole, parts)]
    assert residues[0] == residues[1] != []


def test_scores_and_alignments(given, monkeypatch):
    profiles, texts = given
    bits, aligned = ph.score(*given, cpu=1).bits, ph.align(profiles[1], texts, cpu=1)
    cut_finely(monkeypatch)
    np.testing.assert_array_equal(ph.score(*given, cpu=3).bits, bits)
    np.testing.assert_array_equal(ph.align(profiles[1], texts, cpu=3).rows, aligned.rows)
