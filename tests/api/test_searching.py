import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.api.searching import scan, search
from profilehmm.sequences.family import Cutoff
from tests.api.examples import QUERIES, families, family

GENE = "ATGGCTAGCTTAGGCATCGATCGGATCCGATTACAGGCTTAACGGTCAGTCCATGCAAGT"
OTHER = "TTGACCGTAGGCCATATCGCGCGTTAAGCTAGGGTCTCTAGACGTACCGGTTAACAGCTA"


def same(a, b, per="domain"):
    pd.testing.assert_frame_equal(a.to_dataframe(per), b.to_dataframe(per))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "mixed.db"
    dna = ph.build([GENE] * 2, name="dna")
    rna = ph.build([OTHER.replace("T", "U")] * 2, name="rna")
    ph.save([*families(), dna, rna, ph.load("coin")], path)
    return path


def test_every_kind_of_source_gives_the_same_hits(mixed, caplog):
    expected = scan(families(), QUERIES)
    with caplog.at_level(logging.INFO), ph.Database(mixed) as db:
        same(db.scan(SeqIO.parse(QUERIES, "fasta")), expected)
    assert "left out 3 of 8 models" in caplog.text
    same(scan(ph.load_all(mixed), ph.read_sequences(QUERIES)), expected)
    same(search("sh2", QUERIES, db=mixed), search(family("sh2"), QUERIES))


def test_names_and_descriptions_are_plain_lists():
    sequences = scan(families(), QUERIES).sequences
    assert type(sequences.names) is type(sequences.descriptions) is list
    assert sequences.names == [record.id for record in SeqIO.parse(QUERIES, "fasta")]


def test_blocks_and_threads_do_not_matter(monkeypatch):
    expected = search(families(), QUERIES, evalue=10, cpu=1)
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 1000)
    steps = []
    same(
        search(families(), QUERIES, evalue=10, cpu=2, progress=lambda *s: steps.append(s)), expected
    )
    assert steps[-1] == pytest.approx([expected.sequences.lengths.sum()] * 2)


def test_scan_and_search_differ_in_order_and_evalues():
    by_sequence, by_family = scan(families(), QUERIES), search(families(), QUERIES, search_size=5)
    assert by_sequence.to_dataframe()["sequence_number"].is_monotonic_increasing
    assert by_family.to_dataframe()["model"].is_monotonic_increasing
    columns = ["sequence", "best_model", "evalue", "runner_up", "margin"]
    tables = (hits.to_dataframe("sequence")[columns] for hits in (by_sequence, by_family))
    pd.testing.assert_frame_equal(*tables)
    assert search(families(), QUERIES).search_size == len(by_family.sequences.names)


def test_only_scan_resolves_clans_unasked():
    twins = [replace(family("globin"), name=name, clan="CL1") for name in "ab"]
    assert [hit.model for hit in scan(twins, QUERIES)] == ["a"]
    assert len(scan(twins, QUERIES, resolve="none")) == len(search(twins, QUERIES)) == 2


def test_dna_and_rna_are_one(mixed):
    hits = scan(mixed, [GENE.replace("T", "U"), OTHER.replace("T", "U")])
    assert [(hit.sequence, hit.model) for hit in hits] == [("seq1", "dna"), ("seq2", "rna")]
    assert " " not in hits[0].domains[0].alignment.similarity


def test_families_that_do_not_suit_are_refused(tmp_path):
    with pytest.raises(ph.InputError, match="general models"):
        scan("coin", QUERIES)
    with pytest.raises(ph.InputError, match="taken as dna, but the profiles are protein"):
        scan(families(), [GENE], alphabet="dna")
    with (
        ph.Database(tmp_path / "x.db", create=True) as db,
        pytest.raises(ph.InputError, match="empty"),
    ):
        db.scan(QUERIES)


@pytest.mark.filterwarnings("ignore::profilehmm.errors.InputWarning")
def test_no_sequences_give_no_hits():
    hits = scan(families(), [])
    assert list(hits) == []
    assert hits.to_dataframe("sequence", unmatched=True).empty


def test_the_gathering_cutoff_decides_what_is_included():
    strict = replace(family("sh2"), cutoffs={"GA": Cutoff(100, 100)})
    everything = search(strict, QUERIES, evalue=1e-3)
    assert {hit.included for hit in everything} == {True, False}
    assert all(hit.included == (hit.bits >= 100) for hit in everything)
    included = [hit.sequence for hit in everything if hit.included]
    assert [hit.sequence for hit in search(strict, QUERIES)] == included
    assert sorted(everything.columns("sequence")["sequence"]) == sorted(included)
    assert len(search(strict, QUERIES, include_evalue=1e-3)) == len(everything)


def test_a_family_without_the_cutoff_falls_back_with_one_warning():
    strict = replace(family("sh2"), cutoffs={"GA": Cutoff(100, 100)})
    with pytest.warns(ph.InputWarning, match="2 of 3 families have no GA") as warned:
        hits = scan([strict, family("sh3"), family("globin")], QUERIES, cutoff="GA")
    assert len(warned) == 1
    assert hits.hits["included"].all()
    assert min(hit.bits for hit in hits if hit.model == "sh2") >= 100
    assert {hit.model for hit in hits} == {"sh2", "sh3", "globin"}


def test_domain_thresholds():
    hits = search(family("ankyrin"), QUERIES, bits=10, domain_bits=15, include_domain_bits=25)
    table = hits.to_dataframe("domain")
    assert 15 <= table["bits"].min() < 25
    assert table["included"].equals(table["bits"] >= 25)
    table = search(family("ankyrin"), QUERIES, search_size=1000, domain_size=10).to_dataframe(
        "domain"
    )
    np.testing.assert_allclose(table["evalue"], 100 * table["conditional_evalue"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evalue": 0}, "above 0"),
        ({"bits": np.nan}, "a number"),
        ({"search_size": np.inf}, "a number"),
        ({"evalue": 1, "bits": 1}, "exclude each other"),
        ({"domain_bits": 1, "cutoff": "GA"}, "exclude each other"),
        ({"cutoff": "XX"}, "unknown cutoff"),
        ({"resolve": "some"}, "use none, clans, all"),
    ],
)
def test_bad_options_fail_before_anything_is_read(options, message):
    with pytest.raises(ph.InputError, match=message):
        scan("absent.db", "absent.fa", **options)
