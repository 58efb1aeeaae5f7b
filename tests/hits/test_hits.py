import math
import pickle

import numpy as np
import pandas as pd
import pytest

from profilehmm.errors import InputError
from profilehmm.hits import hits as module
from tests.hits.findings import made

LEVELS = ["hit", "domain", "sequence"]


@pytest.fixture
def hits():
    domains = [(0, 0, 101, 200, 50), (0, 0, 301, 350, 30), (0, 1, 110, 190, 45), (0, 2, 1, 40, 25)]
    return made([*domains, (1, 0, 1, 9, 5, False), (2, 1, 1, 100, 60)], clans=["CL1", "CL1", ""])


def test_a_hit_holds_domains_and_a_domain_its_alignment(hits):
    assert repr(hits) == "<Hits: 3 between 2 of 3 sequences and 3 of 3 families>"
    assert [hit.model for hit in hits] == ["F", "H", "G"]
    assert [hit.model for hit in hits[::-2]] == ["G", "F"]
    assert repr(hits[-1]) == "<Hit G in c: 60.0 bits, E = 8.7e-16>"
    assert repr(hits.showing(weak=True)[2]) == "<Hit F in b: 5.0 bits, E = 31, weak>"
    first, second = hits[0].domains
    assert repr(second) == "<Domain F at a 301-350: 30.0 bits, E = 9.3e-07>"
    assert first.hit == second.hit == hits[0] != hits[1]
    assert hits.index(hits[2]) == 2
    assert second.residues == "A" * 50
    assert repr(second.alignment) == "<Alignment of a to F: 50 columns>"
    with pytest.raises(IndexError):
        hits[3]


def test_coverage_counts_each_position_once(hits):
    assert (hits[0].model_coverage, hits[0].sequence_coverage) == (100 / 200, 150 / 400)
    assert [domain.model_coverage for domain in hits[0].domains] == [0.5, 0.25]


def test_architecture_and_best_family(hits):
    table = hits.showing(weak=True).to_dataframe("sequence", unmatched=True)
    assert table["architecture"].tolist() == ["H~F~F", "", "G"]
    assert table["best_model"].tolist() == ["F", "", "G"]
    assert table["runner_up"].tolist() == ["G", "", ""]
    np.testing.assert_equal(table["margin"].to_numpy(), [35, np.nan, np.nan])
    assert table["sequence_coverage"].tolist() == [190 / 400, 0, 0.25]
    assert hits.columns("sequence")["sequence"] == ["a", "c"]


@pytest.mark.parametrize("per", LEVELS)
def test_an_empty_table_has_the_same_columns_and_types(hits, per):
    full, empty = hits.to_dataframe(per), made([]).to_dataframe(per)
    assert empty.empty
    pd.testing.assert_series_equal(empty.dtypes, full.dtypes)
    assert set(map(str, full.dtypes)) <= {"string", "int64", "float64", "bool"}


@pytest.mark.parametrize("per", LEVELS)
def test_batches_add_up_to_the_table(hits, per, monkeypatch):
    monkeypatch.setattr(module, "ROWS_AT_ONCE", 1)
    joined = pd.concat(map(pd.DataFrame, hits.batches(per)), ignore_index=True)
    pd.testing.assert_frame_equal(joined, pd.DataFrame(hits.columns(per)))
    assert list(hits) == hits[:]


def test_evalues_too_small_for_a_float_keep_their_order():
    table = made([(0, 0, 1, 50, 2000), (0, 1, 1, 50, 3000)]).to_dataframe()
    assert table["model"].tolist() == ["G", "F"]
    assert table["evalue"].tolist() == [0, 0]
    assert table["log10_evalue"][0] == pytest.approx(3 - 3000 * math.log10(2))


def test_pickling(hits):
    copy = pickle.loads(pickle.dumps(hits))
    pd.testing.assert_frame_equal(copy.to_dataframe("domain"), hits.to_dataframe("domain"))
    domain = hits[0].domains[0]
    assert str(pickle.loads(pickle.dumps(domain)).alignment) == str(domain.alignment)


def test_a_notebook_shows_text_as_text():
    page = made([(0, 0, 1, 50, 20)], names=["<b>$x$"], about="<script>&")._repr_html_()
    assert "&lt;b&gt;$x$" in page
    assert "&lt;script&gt;&amp;" in page
    assert "mathjax_ignore" in page
    assert "<td>" not in made([])._repr_html_()


def test_wrong_choices_are_named(hits):
    with pytest.raises(InputError, match="use hit, domain, sequence"):
        hits.to_dataframe("domains")
    with pytest.raises(InputError, match="use none, clans, all"):
        hits.showing(resolve="clan")
    with pytest.raises(InputError, match="per sequence"):
        hits.columns("hit", unmatched=True)


def test_a_block_of_nothing_but_deletions_has_no_coordinates():
    hits = made([(0, 0, 7, 9, 20)])
    hits.steps["node"], hits.domains["hmm_to"] = [1, -1, 100], 100
    blocks = [block.splitlines() for block in hits[0].domains[0].alignment.text(0).split("\n\n")]
    assert [block[0].split()[1::2] for block in blocks] == [
        ["1", "39"],
        ["40", "79"],
        ["80", "100"],
    ]
    assert [block[2].split()[1::2] for block in blocks] == [["7", "8"], ["-", "-"], ["9", "9"]]


@pytest.mark.parametrize("rows", [slice(1, None), slice(None, None, -1), slice(2, 1)])
def test_a_slice_has_the_hits_of_iteration_and_their_domains_lead_back(rows):
    hits = made([(0, 0, 1, 50, 30), (1, 1, 1, 50, 40), (1, 1, 60, 90, 20), (2, 0, 5, 50, 35)])
    assert hits[rows] == list(hits)[rows]
    for hit in hits[rows]:
        assert {domain.hit for domain in hit.domains} == {hit}


def test_the_best_domain_has_the_highest_score():
    [hit] = made([(0, 0, 1, 50, 20), (0, 0, 60, 110, 35), (0, 0, 120, 170, 25)])
    assert hit.best_domain == hit.domains[1]
