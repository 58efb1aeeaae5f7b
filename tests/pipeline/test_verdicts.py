"""With exact filters, HMMER's P-values or its seed, the hits are pyhmmer's."""

from functools import cache

import numpy as np
import pytest

import profilehmm as ph
from tests.pipeline import proteins
from tests.pipeline.proteins import flanked, fragment, mutated
from tests.pipeline.test_against_hmmer import is_same_hit, sampled_hits


@cache
def borderline():
    """Remote relatives in one or two parts, some of them beside residues of biased composition."""
    rng, texts = np.random.default_rng(0), []
    for profile in proteins.all_families():
        for number, text in enumerate(proteins.members(rng, profile, 60)):
            parts = [fragment(rng, mutated(rng, text, 0.25), 45) for _ in range(1 + number % 2)]
            biased = proteins.noise(rng, number % 3 * 100, profile.composition.astype(float) ** 2)
            texts.append(flanked(rng, "".join(parts) + biased))
    return texts


def both(ours, theirs):
    given = proteins.all_families(), borderline()
    return proteins.search(*given, evalue=10, **ours), proteins.hmmsearch(*given, **theirs)


@pytest.mark.parametrize("bias_filter", [True, False])
def test_exact_filters_drop_only_what_hmmer_drops(bias_filter):
    usual, theirs = both({"bias_filter": bias_filter}, {"bias_filter": bias_filter})
    exact, _ = both({"bias_filter": bias_filter, "exact_filters": True}, {})
    assert len(theirs) > 100
    assert exact.keys() == usual.keys() & theirs.keys() != usual.keys()


@pytest.mark.parametrize(
    "p_values",
    [
        (1e-4, None, None),
        (1e-30, None, None),  # only an overflow passes
        (None, 1e-7, None),
        (1e-3, 1e-30, 1e-9),
        (0.1, 0.02, 1e-3),
        (None, 1, 1),
        (0.5, 1e-4, 1e-2),
        (2, 2, 1e-4),
    ],
)
def test_p_values_mean_what_they_do_in_hmmer(p_values):
    named = {f"F{number}": min(p, 1) for number, p in enumerate(p_values, 1) if p}
    ours, theirs = both({"filter_p_values": p_values}, named)
    assert ours.keys() <= theirs.keys()
    # Seeds miss a few of the pairs that only just pass the MSV filter. A loose F1 uses no seeds.
    assert len(ours) >= (0.95 if named.get("F1", 0) < 0.3 else 1) * len(theirs) > 10


def test_the_seed_filter_follows_f1():
    given = proteins.all_families(), borderline()
    costs = [ph.search(*given, filter_p_values=(f1, None, None)).costs for f1 in (4e-3, 0.02, 0.1)]
    strict, usual, loose = (cost["ungapped filter"].passed for cost in costs)
    assert strict < usual < loose


def test_a_seed_gives_hmmers_samples():
    (ours, theirs), (usual, _) = both({"seed": 7}, {"seed": 7}), both({}, {})
    keys = sampled_hits(theirs) & ours.keys() & usual.keys()
    assert sum(not is_same_hit(ours[key], theirs[key]) for key in keys) <= 1
    assert sum(not is_same_hit(usual[key], theirs[key]) for key in keys) > 10


def test_seed_0_differs_from_run_to_run():
    one, other = (ph.search(proteins.all_families(), borderline(), seed=0) for _ in range(2))
    assert [hit.bits for hit in one] != [hit.bits for hit in other]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter_p_values": (0.1, 0.1)}, "three P-values"),
        ({"filter_p_values": 0.1}, "three P-values"),
        ({"filter_p_values": (0, None, None)}, "above 0"),
        ({"filter_p_values": (None, np.nan, None)}, "above 0"),
        ({"filter_p_values": (0.1, None, None), "filters": False}, "exclude each other"),
        ({"seed": -1}, "whole number from 0"),
        ({"seed": 1.5}, "whole number from 0"),
        ({"block_length": 0}, "whole number from 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ph.InputError, match=message):
        ph.search(proteins.all_families(), ["ACDEFGHIK"], **options)
