"""Very long proteins and profiles give right coordinates, and what cannot fit is refused."""

import numpy as np
import pytest

import profilehmm as ph
from tests.api.examples import family
from tests.pipeline.proteins import mutated, noise


@pytest.fixture(scope="module")
def giant():
    return ph.build([noise(np.random.default_rng(0), 70_000)] * 2, name="giant")


def test_domains_throughout_a_million_residues():
    rng, globin = np.random.default_rng(0), family("globin")
    piece = globin.consensus.upper() + noise(rng, 100_000 - len(globin))
    [hit] = ph.scan(globin, [piece * 10 + globin.consensus])
    assert [(domain.ali_from, domain.ali_to) for domain in hit.domains] == [
        (start + 1, start + len(globin)) for start in range(0, 1_000_001, 100_000)
    ]


def test_a_region_too_long_to_sample_whole_is_cut_between_domains():
    rng = np.random.default_rng(0)
    repeat = ph.build([mutated(rng, "GPP" * 100, 0.3) for _ in range(20)], alphabet="protein")
    text = mutated(rng, "GPP" * 50_000, 0.1)
    [hit] = ph.search(repeat, [text], alphabet="protein", bits=0, domain_bits=-100)
    assert hit.sequence_coverage > 0.9


def test_both_ends_of_a_giant_profile(giant):
    consensus = giant.consensus.upper()
    hits = ph.scan([family("sh3"), giant], [consensus[:100], consensus[-100:]])
    ends = [(domain.hmm_from, domain.hmm_to) for hit in hits for domain in hit.domains]
    assert ends == [(1, 100), (len(giant) - 99, len(giant))]


def test_a_table_that_cannot_fit_is_refused(giant):
    with pytest.raises(ph.InputError, match="split the sequence or the profile"):
        giant.posterior(giant.consensus)
