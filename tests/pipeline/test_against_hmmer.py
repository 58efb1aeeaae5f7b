"""Calibrations, hits, scores, E-values and domains beside pyhmmer's."""

import io
from functools import cache

import numpy as np
import pyhmmer
import pytest

import profilehmm as ph
from tests.api.examples import QUERIES, ROOT
from tests.pipeline import proteins
from tests.pipeline.proteins import flanked, fragment, mutated

# Our options and pyhmmer's: the default, --max, --nobias and --nonull2.
STAGES = {
    "default": ({}, {}),
    "max": ({"filters": False}, {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False}),
    "nobias": ({"bias_filter": False}, {"bias_filter": False}),
    "nonull2": ({"bias_correction": False}, {"null2": False}),
}
SHAPES = {
    "whole": lambda rng, a, b: flanked(rng, a),
    "repeats": lambda rng, a, b: flanked(rng, a + b + flanked(rng, a, 30)),
    "fragments": lambda rng, a, b: flanked(rng, fragment(rng, a, len(a) * 2 // 3), 3),
    "ambiguous": lambda rng, a, b: mutated(rng, flanked(rng, a), 0.1, "BJZOUX"),
    "stops": lambda rng, a, b: mutated(rng, flanked(rng, a + b), 0.01, "*") + "A",
}


@cache
def texts_of(kind):
    if kind == "real":
        block = ph.read_sequences(QUERIES)
        return [block.text(index) for index in range(len(block))]
    rng = np.random.default_rng(0)
    return [
        SHAPES[kind](rng, *proteins.members(rng, profile, 2))
        for profile in proteins.all_families()
        for _ in range(3)
    ]


@pytest.mark.parametrize("name", proteins.FAMILIES)
def test_calibration(name):
    path, amino = ROOT / f"alignments/{name}.sto", proteins.AMINO
    with pyhmmer.easel.MSAFile(path, digital=True, alphabet=amino) as file:
        built = pyhmmer.plan7.Builder(amino).build_msa(file.read(), pyhmmer.plan7.Background(amino))
    theirs = np.array(built[0].evalue_parameters.as_vector())
    np.testing.assert_allclose(ph.build(path, recipe="hmmer").calibration, theirs, atol=0.01)


@pytest.mark.parametrize("stages", STAGES)
@pytest.mark.parametrize("kind", ["real", *SHAPES])
def test_hits_and_domains(kind, stages):
    given, (our_options, their_options) = (proteins.all_families(), texts_of(kind)), STAGES[stages]
    ours = proteins.search(*given, evalue=10, **our_options)
    theirs = proteins.hmmsearch(*given, **their_options)
    clear = {key for hits in (ours, theirs) for key, hit in hits.items() if hit.evalue < 1e-5}
    assert len(clear) >= 10
    assert clear <= ours.keys() & theirs.keys()
    domains, split = [], sampled_hits(theirs)
    for key in clear:
        hit, peer = ours[key], theirs[key]
        # Where domains are told apart by sampling, each program draws its own samples.
        sampled = key in split
        bits = 0.02 + sampled * (0.5 + 0.2 * hit.bias)
        assert hit.bits == pytest.approx(peer.score, abs=bits), key
        if peer.evalue:
            assert hit.log10_evalue == pytest.approx(np.log10(peer.evalue), abs=bits), key
        for domain in (domain for domain in peer.domains if domain.i_evalue < 1e-3):
            domains.append(any(is_same(mine, domain, sampled) for mine in hit.domains))
            assert domains[-1] or sampled, key
    assert np.mean(domains) >= 0.95


def sampled_hits(hits):
    """pyhmmer tells only in its table which hits have a region that was split by sampling."""
    table = io.BytesIO()
    for of_family in {id(hit.hits): hit.hits for hit in hits.values()}.values():
        of_family.write(table, header=False)
    rows = map(str.split, table.getvalue().decode().splitlines())
    return {(row[2], row[0]) for row in rows if int(row[12])}


def is_same(ours, theirs, sampled):
    aligned = theirs.alignment
    ends = np.subtract(
        [ours.ali_from, ours.ali_to, ours.hmm_from, ours.hmm_to, ours.env_from, ours.env_to],
        [
            *(aligned.target_from, aligned.target_to, aligned.hmm_from, aligned.hmm_to),
            *(theirs.env_from, theirs.env_to),
        ],
    )
    if sampled:
        return abs(ends[:4]).max() <= 5 and abs(ours.bits - theirs.score) < 1 + 0.2 * ours.bias
    return (
        not ends.any()
        and ours.bits == pytest.approx(theirs.score, abs=0.02)
        and ours.evalue == pytest.approx(theirs.i_evalue, rel=0.03)
        and ours.alignment.residues == aligned.target_sequence
    )
