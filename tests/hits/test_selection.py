import random

import pytest

from tests.hits.findings import Found, made

ONE_CLAN = ["CL1", "CL1", "CL1"]


def kept(hits):
    table = hits.columns("domain")
    return list(zip(table["model"], table["ali_from"].tolist(), strict=True))


def test_one_shared_residue_is_an_overlap():
    assert kept(made([(0, 0, 1, 50, 30), (0, 1, 50, 90, 40)], clans=ONE_CLAN)) == [("G", 50)]
    assert len(made([(0, 0, 1, 49, 30), (0, 1, 50, 90, 40)], clans=ONE_CLAN)) == 2


def test_a_loser_displaces_nothing():
    chain = [(0, 0, 1, 50, 50), (0, 1, 40, 90, 40), (0, 2, 80, 120, 30)]
    assert kept(made(chain, clans=ONE_CLAN)) == [("F", 1), ("H", 80)]


def test_only_clan_mates_compete_unless_all_are_asked_to():
    hits = made([(0, family, 1, 50, 30 + family) for family in range(3)], clans=["CL1", "CL1", ""])
    assert [hit.model for hit in hits] == ["H", "G"]
    assert [hit.rank for hit in hits] == [1, 2]
    assert [hit.model for hit in hits.showing(resolve="all")] == ["H"]
    assert [hit.model for hit in hits.showing(resolve="none")] == ["H", "G", "F"]


@pytest.mark.parametrize("inner", ["G", "PF2", "PF2.7", "PF2.3"])
@pytest.mark.parametrize("bits", [20, 90])
def test_nested_families_may_overlap(inner, bits):
    hits = made(
        [(0, 0, 1, 150, 50), (0, 1, 40, 90, bits), (0, 2, 100, 120, 10)],
        clans=ONE_CLAN,
        accessions=["PF1.1", "PF2.7", ""],
        nested=[(inner, "absent"), (), ()],
    )
    assert kept(hits) == kept(hits.showing(resolve="all")) == [("F", 1), ("G", 40)]


def test_a_weak_domain_never_displaces_an_included_one():
    hits = made(
        [(0, 0, 1, 50, 20), (0, 1, 1, 50, 60, False), (0, 2, 99, 150, 5, False)], clans=ONE_CLAN
    )
    assert kept(hits) == [("F", 1)]
    assert kept(hits.showing(weak=True)) == [("F", 1), ("H", 99)]


def test_a_hit_that_is_included_only_as_a_whole_competes_with_its_best_domain():
    pieces = [(0, 0, 1, 50, 12, False), (0, 0, 100, 150, 14, False)]
    for rival, families in [((0, 1, 1, 50, 90), ["G", "F"]), ((0, 1, 100, 150, 90), ["G"])]:
        hits = made([*pieces, rival], clans=ONE_CLAN)
        hits.hits["included"] = True
        assert [hit.model for hit in hits] == families
        assert kept(hits) == [("G", rival[2])]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("resolve", ["clans", "all"])
def test_against_the_rule_applied_one_domain_at_a_time(seed, resolve):
    rng, clans = random.Random(seed), ["CL1", "CL1", "CL1", "CL2", "CL2", ""]
    domains = [
        Found(
            rng.randrange(3), rng.randrange(6), start, start + rng.randrange(60), bits, bits % 5 > 0
        )
        for bits in range(200, 0, -1)
        if (start := rng.randrange(1, 300))
    ]

    def clash(a, b):
        rivals = resolve == "all" or clans[a.family] == clans[b.family] != ""
        overlap = a.sequence == b.sequence and a.start <= b.end and b.start <= a.end
        return rivals and overlap and {a.family, b.family} != {0, 1}

    expected = []
    for domain in domains:
        if domain.included and not any(clash(domain, other) for other in expected):
            expected.append(domain)
    hits = made(domains, families="ABCDEF", clans=clans, nested=[("B",), *[()] * 5])
    for weak in (False, True):
        table = hits.showing(resolve=resolve, weak=weak).columns("domain")
        assert sorted(table["bits"][table["included"]]) == sorted(d.bits for d in expected)
