"""The filters give way to the E-value that is asked for, and to iteration."""

import numpy as np
import pytest

import profilehmm as ph
from tests.api.examples import family
from tests.pipeline import proteins


@pytest.mark.parametrize("mode", ["local", "dual"])
def test_a_small_search_gives_the_chance_hits_that_it_promises(mode):
    rng, profiles, repeats = np.random.default_rng(0), proteins.all_families(), 10
    codes = ph.PROTEIN.encode(proteins.noise(rng, 3000 * repeats * 100))
    noise = ph.Sequences.from_codes(ph.PROTEIN, np.split(codes, 3000 * repeats))
    hits = ph.search(profiles, noise, mode=mode, evalue=1, search_size=3000)
    assert 0.5 < len(hits) / (repeats * len(profiles)) < 2


def test_loose_filters_only_add_hits():
    rng, globin = np.random.default_rng(1), family("globin")
    texts = [proteins.mutated(rng, text, 0.3) for text in proteins.members(rng, globin, 200)]
    tight, loose = (proteins.search([globin], texts, loose_filters=on) for on in (False, True))
    assert tight.keys() < loose.keys()
    assert all(loose[key].bits == hit.bits for key, hit in tight.items())
    assert ph.iterate(globin, texts, 1, include_evalue=0.01).rounds[0].included == len(loose)
