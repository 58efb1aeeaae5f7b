"""The smallest and strangest profiles and sequences give no NaN, crash or numerical warning."""

from functools import cache

import numpy as np
import pytest

import profilehmm as ph

pytestmark = pytest.mark.filterwarnings("error", "ignore::profilehmm.errors.InputWarning")

PEPTIDE = "MKWCHEYFDPLRNQGHWCMYTSAVIKE"
FAMILIES = {
    "one node": (["W", "W", "F"], {}),
    "two nodes": (["WC", "WC"], {}),
    "one certain node": (["W"], {"pseudocounts": "none"}),
    "no pseudocounts": ([PEPTIDE, PEPTIDE[:9] + "--" + PEPTIDE[11:]], {"pseudocounts": "none"}),
    "textbook": ([PEPTIDE] * 2, {"recipe": "textbook", "pseudocounts": "none"}),
    "all X": (["X" * 20] * 2, {}),
    "all X, no pseudocounts": (["X" * 20] * 2, {"pseudocounts": "none"}),
    "one residue throughout": (["Q" * 40] * 3, {}),
    "stops": (["MK*WC*HEY"] * 2, {}),
}
TEXTS = ["", "W", "A", "X", "*", "X" * 50, "*" * 50, "W*" * 30, "W" * 300, "Q" * 300, "WC" * 99]
TEXTS += [PEPTIDE, PEPTIDE * 5, f"{PEPTIDE}*{PEPTIDE}", PEPTIDE[:13] + "X" + PEPTIDE[14:], ""]
MODES = pytest.mark.parametrize("mode", ["local", "glocal", "global"])


def block_of(texts):
    rows = [np.frombuffer(t.encode().translate(ph.PROTEIN.translation), np.uint8) for t in texts]
    return ph.Sequences.from_codes(ph.PROTEIN, rows)


@cache
def built(name):
    rows, options = FAMILIES[name]
    return ph.build(rows, name="odd", alphabet="protein", **options)


@pytest.fixture(params=FAMILIES)
def profile(request):
    return built(request.param)


def test_calibration_is_finite(profile):
    assert np.isfinite(profile.calibration).all()


@pytest.mark.parametrize("filters", [True, False])
def test_scan(profile, filters):
    hits = ph.scan(profile, block_of(TEXTS), evalue=1e9, filters=filters)
    for level in ("hit", "domain"):
        assert np.isfinite(hits.to_dataframe(level).select_dtypes("number").to_numpy(float)).all()
    for domain in (domain for hit in hits for domain in hit.domains):
        text = TEXTS[domain.sequence_number - 1]
        assert 1 <= domain.env_from <= domain.ali_from <= domain.ali_to <= domain.env_to
        assert domain.env_to <= len(text)
        assert 1 <= domain.hmm_from <= domain.hmm_to <= len(profile)
        assert domain.residues == text[domain.ali_from - 1 : domain.ali_to]


@pytest.mark.parametrize("name", ["no pseudocounts", "textbook"])
def test_a_profile_of_certainties_finds_its_own_sequence(name):
    hits = ph.scan(built(name), block_of([PEPTIDE, PEPTIDE * 5, "X" * 50]))
    assert [len(hit.domains) for hit in hits] == [1, 5]


@pytest.mark.parametrize("filters", [True, False])
@pytest.mark.parametrize("text", ["", "*", "X", "A", "***"])
def test_a_lone_sequence_of_nothing_has_no_hit(text, filters):
    assert not len(ph.scan(built("two nodes"), block_of([text]), filters=filters))


@MODES
@pytest.mark.parametrize("algorithm", ["forward", "viterbi"])
def test_score(profile, mode, algorithm):
    bits = ph.score(profile, block_of(TEXTS), mode=mode, algorithm=algorithm).bits
    assert (bits < np.inf).all()  # false of NaN too


@MODES
def test_align_loses_no_residue(profile, mode):
    aligned = ph.align(profile, block_of(TEXTS), mode=mode)
    assert [ph.PROTEIN.decode(row[row < ph.PROTEIN.gap]) for row in aligned.rows] == TEXTS
