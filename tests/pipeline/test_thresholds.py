"""Which cutoffs decide unasked, and that they do so in a search of any size."""

from dataclasses import replace

import numpy as np
import pytest

import profilehmm as ph
from profilehmm.sequences.family import Cutoff
from tests.api.examples import QUERIES, family
from tests.pipeline import test_dna
from tests.pipeline.proteins import mutated


def gathering(profile, bits, **changes):
    return replace(profile, cutoffs={"GA": Cutoff(bits, bits)}, **changes)


@pytest.mark.parametrize("find", [ph.search, ph.scan])
def test_a_hit_above_its_cutoff_is_kept_whatever_its_evalue(find):
    profile = gathering(family("sh3"), 25)
    usual, huge = (find(profile, QUERIES, search_size=z, domain_size=z) for z in (1, 1e60))
    assert [len(hit.domains) for hit in huge] == [len(hit.domains) for hit in usual] != []
    assert all(hit.evalue > 10 and hit.included for hit in huge)
    assert not find(profile, QUERIES, search_size=1e60, evalue=10)


@pytest.mark.parametrize("suffix", [".hmm", ".db"])
def test_rfams_cutoffs_decide_only_when_asked_for(tmp_path, suffix):
    profile, genome, path = test_dna.family("short"), [test_dna.genome()], tmp_path / f"r{suffix}"
    ph.save(gathering(profile, 500, accession="RF00005"), path)
    assert len(ph.search(path, genome)) == len(ph.search(profile, genome)) > 10
    with pytest.warns(ph.InputWarning, match="covariance models"):
        assert not ph.search(path, genome, cutoff="GA")


def test_dfams_cutoffs_decide():
    profile = gathering(test_dna.family("short"), 500, accession="DF0000629.2")
    assert not ph.search(profile, [test_dna.genome()])


def test_ones_own_cutoff_for_a_family_of_rfam_decides(tmp_path):
    rng, ancestor = np.random.default_rng(0), test_dna.ancestors()["short"]
    [msa] = ph.read_alignments([mutated(rng, ancestor, 0.05, "ACGT") for _ in range(6)])
    [found] = ph.suggest_cutoffs(replace(msa, accession="RF00005"))
    ph.save(found.profile, tmp_path / "own.hmm")
    hits = ph.search(tmp_path / "own.hmm", [test_dna.genome()], evalue=10)
    assert {hit.included for hit in hits if hit.evalue < 0.01} == {True, False}
    assert all(hit.included == (hit.bits >= found.cutoff) for hit in hits)


@pytest.mark.parametrize("find", [ph.search, ph.scan_to_disk, ph.iterate])
def test_a_misspelt_option_is_named(find):
    with pytest.raises(ph.InputError, match=r"unknown option 'evalu': did you mean evalue\?"):
        find(family("sh3"), QUERIES, evalu=1)


def test_a_misspelt_choice_of_a_recipe_is_named():
    with pytest.raises(ph.InputError, match="did you mean symfrac"):
        ph.build(["ACGT", "ACGA"], symfrak=0.2)
