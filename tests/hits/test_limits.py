import pickle

import pytest

from profilehmm.errors import InputError
from tests.hits.findings import made
from tests.hits.test_selection import ONE_CLAN, kept


def test_a_domain_that_just_reaches_a_limit_is_shown():
    hits = made([(0, 0, 1, 70, 30), (0, 0, 101, 169, 30), (1, 1, 1, 69, 50)])
    assert kept(hits.showing(min_model_coverage=0.35)) == [("F", 1)]
    assert kept(hits.showing(min_sequence_coverage=0.175)) == [("F", 1)]
    assert kept(hits.showing(max_i_evalue=1e-9)) == [("G", 1)]
    assert [hit.model_coverage for hit in hits.showing(min_model_coverage=0.35)] == [0.35]


def test_limits_add_up_and_can_be_lifted():
    hits = made([(0, 0, 1, 100, 30), (1, 1, 1, 50, 50)])
    long = pickle.loads(pickle.dumps(hits.showing(min_model_coverage=0.5)))
    assert kept(long.showing(weak=True, min_model_coverage=None)) == [("F", 1)]
    assert not long.showing(max_i_evalue=1e-9)
    assert kept(long.showing(min_model_coverage=0)) == kept(hits)


@pytest.mark.parametrize(("start", "stays"), [(80, False), (81, True)])
def test_overlap_is_a_share_of_the_shorter_domain(start, stays):
    for bits in (20, 90):
        hits = made([(0, 0, 1, 100, 50), (0, 1, start, start + 39, bits)], clans=ONE_CLAN)
        assert len(hits) == 1
        assert len(hits.showing(max_overlap=0.5)) == 1 + stays


def test_a_limit_never_brings_back_a_loser():
    hits = made([(0, 0, 1, 150, 30), (0, 1, 1, 50, 90)], clans=ONE_CLAN)
    assert not hits.showing(min_model_coverage=0.5)


def test_a_hit_with_no_shown_domain_passes_no_limit():
    hits = made([(0, 0, 1, 150, 12, False)])
    hits.hits["included"] = True
    assert len(hits.showing(max_overlap=0.5)) == 1
    assert not hits.showing(min_model_coverage=0.5)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"min_model_coverage": 35}, "share from 0 to 1"),
        ({"min_identity": "0.5"}, "share from 0 to 1"),
        ({"max_overlap": float("nan")}, "share from 0 to 1"),
        ({"max_i_evalue": 0}, "above 0"),
        ({"min_model_cover": 0.5}, "did you mean min_model_coverage"),
    ],
)
def test_bad_limits_are_refused(limit, message):
    with pytest.raises(InputError, match=message):
        made([(0, 0, 1, 50, 30)]).showing(**limit)
