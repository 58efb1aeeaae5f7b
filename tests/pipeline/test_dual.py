"""Dual mode: whole domains earn more, fragments are still found, and E-values hold."""

from dataclasses import replace

import numpy as np
import pytest

import profilehmm as ph
from profilehmm.aligner.dp.dual import probabilities
from profilehmm.aligner.dp.weights import DP_ENTRY, DP_EXIT, local_odds
from profilehmm.profiles.profile import MM
from tests.api.examples import family
from tests.pipeline import proteins


def both_modes(profiles, texts, **options):
    return [proteins.search(profiles, texts, mode=mode, **options) for mode in ("local", "dual")]


def faint_globins(count):
    rng = np.random.default_rng(1)
    members = proteins.members(rng, family("globin"), count)
    return [proteins.flanked(rng, proteins.mutated(rng, text, 0.2)) for text in members]


def empty_nodes(msa):
    return (msa.rows[:, [mark != "." for mark in msa.reference]] >= ph.PROTEIN.gap).sum()


def test_each_profile_is_weighed_alone_and_its_paths_sum_to_one():
    profiles = proteins.all_families()
    dual = local_odds(profiles, mode="dual").transitions
    alone = [local_odds([profile], mode="dual").transitions for profile in profiles]
    assert np.array_equal(dual, np.concatenate(alone))
    totals = [np.cumsum(own[:, DP_ENTRY]) @ own[:, DP_EXIT] for own in alone]
    np.testing.assert_allclose(totals, 1, rtol=1e-4)


def test_a_relaxed_profile_is_still_one_of_probabilities():
    globin = family("globin")
    emissions, transitions = probabilities(globin, dual=True)
    relaxed = replace(globin, match_emissions=emissions, transitions=transitions)  # validates
    assert relaxed.match_emissions.max(axis=1).mean() < globin.match_emissions.max(axis=1).mean()
    assert relaxed.transitions[:, MM].mean() < globin.transitions[:, MM].mean()


def test_gaps_open_most_readily_among_polar_residues():
    profile = ph.build(["ILVFILVFDKENDKEN"] * 2, alphabet="protein")
    opening = 1 - probabilities(profile, dual=True)[1][:, MM]
    assert opening[12] > 3 * opening[4]


def test_a_nucleotide_profile_differs_only_in_its_ends():
    profile = ph.build(["ACGTTGCAACGT"] * 2, alphabet="dna")
    local, dual = (local_odds([profile], mode=mode) for mode in ("local", "dual"))
    assert np.array_equal(local.transitions[:, 2:], dual.transitions[:, 2:])
    assert np.array_equal(local.emissions, dual.emissions)


def test_faint_whole_domains_earn_more_and_are_aligned_end_to_end():
    local, dual = both_modes([family("globin")], faint_globins(100))
    assert len(dual) > len(local)
    shared = local.keys() & dual.keys()
    assert np.mean([dual[key].bits - local[key].bits for key in shared]) > 2
    whole = [np.mean([hits[key].model_coverage > 0.95 for key in shared]) for hits in (local, dual)]
    assert whole[0] < 0.5 < whole[1]


def test_fragments_are_still_found_as_fragments():
    rng, globin = np.random.default_rng(2), family("globin")
    pieces = (proteins.fragment(rng, globin.consensus.upper(), 40) for _ in range(30))
    local, dual = both_modes([globin], [proteins.flanked(rng, piece) for piece in pieces])
    assert len(local) == len(dual) == 30
    assert 0.8 < np.mean([dual[key].bits / local[key].bits for key in local]) < 1
    assert np.median([hit.model_coverage for hit in dual.values()]) < 0.5


def test_random_sequences_give_the_hits_that_evalues_promise():
    rng, profiles = np.random.default_rng(3), proteins.all_families()
    texts = [proteins.noise(rng, 300) for _ in range(1000)]
    hits = proteins.search(profiles, texts, mode="dual", filters=False, evalue=10)
    assert 0.4 < len(hits) / (10 * len(profiles)) < 1.5


def test_search_score_and_the_exact_tables_agree():
    globin, texts = family("globin"), faint_globins(5)
    hits = proteins.search([globin], texts, mode="dual", filters=False, evalue=100)
    assert len(hits) > 2
    for hit in hits.values():
        text = texts[hit.sequence_number - 1]
        assert globin.score(text, "dual") == pytest.approx(hit.bits, abs=0.01)
        exact = globin.posterior(text, "dual").bits
        assert exact == pytest.approx(hit.bits + hit.bias, abs=0.01)
        assert globin.viterbi(text, "dual").bits < exact


def test_align_places_more_of_a_faint_domain():
    globin, texts = family("globin"), faint_globins(20)
    local, dual = (ph.align(globin, texts, mode=mode) for mode in ("local", "dual"))
    assert empty_nodes(dual) < empty_nodes(local)


@pytest.mark.parametrize("consensus", ["W", "WC", "WCH"])
def test_the_shortest_profiles_score(consensus):
    profile = ph.build([consensus] * 2, alphabet="protein")
    assert np.isfinite(profile.score("AAWCHAA", "dual"))


def test_a_search_refuses_modes_without_evalues():
    with pytest.raises(ph.InputError, match=r"glocal.*local.*dual"):
        ph.search(family("globin"), ["ACDEF"], mode="glocal")
