"""Hits in parts give what the same hits give whole."""

import errno
import io
import pickle
from dataclasses import replace
from operator import getitem

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.api.searching import scan_to_disk, search_to_disk
from profilehmm.hits import stored as stored_hits
from profilehmm.io.spill import ExternalSort
from profilehmm.pipeline.kinds import fragments
from tests.api.examples import family
from tests.pipeline.proteins import flanked, fragment, members, noise

FINDERS = [(ph.scan, scan_to_disk), (ph.search, search_to_disk)]
OUTPUTS = [("tsv", per) for per in ("hit", "domain", "sequence")] + [("json", "hit")]
OUTPUTS += [(f, None) for f in ("gff3", "bed", "tblout", "domtblout", "alignments", "fasta")]
OUTPUTS += [("stockholm", None)]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 1500)
    monkeypatch.setattr(stored_hits, "PART_HITS", 12)
    monkeypatch.setattr(stored_hits, "PART_SEQUENCES", 10)
    monkeypatch.setattr(stored_hits, "_HASHES_AT_ONCE", 16)


@pytest.fixture(scope="module")
def given():
    """Rivals within a clan, equal scores, weak hits, repeats, and long runs without a hit."""
    rng, globin, sh2 = np.random.default_rng(3), family("globin"), family("sh2")
    families = [replace(sh2, clan="C"), globin, replace(sh2, name="twin", clan="C")]
    texts = [flanked(rng, t, 30) for profile in (globin, sh2) for t in members(rng, profile, 15)]
    texts += [fragment(rng, text, 25) for text in texts] + [texts[-1] + texts[-2]] * 20
    gap = [noise(rng, 100) for _ in range(40)]
    return families, [*gap, *rng.permutation(texts).tolist(), *gap]


def text(hits, format, per=None, **options):
    ph.write_hits(hits, stream := io.StringIO(), format, per=per, **options)
    return stream.getvalue()


def assert_same(whole, stored):
    assert len(stored.rest) > 2
    for output in OUTPUTS:
        assert text(stored, *output) == text(whole, *output), output
    assert text(stored, "csv", unmatched=True) == text(whole, "csv", unmatched=True)
    assert text(stored.whole(), "tsv") == text(whole, "tsv")


@pytest.mark.parametrize("options", [{}, {"evalue": 10, "resolve": "all"}, {"bits": 1e4}])
@pytest.mark.parametrize(("find", "find_to_disk"), FINDERS)
def test_proteins(given, find, find_to_disk, options):
    whole, stored = find(*given, **options), find_to_disk(*given, **options)
    assert len(whole) > 40 or "bits" in options
    assert max(map(len, stored.by_rank())) <= 36
    assert_same(whole, stored)


@pytest.mark.parametrize(("find", "find_to_disk"), FINDERS)
def test_dna_that_comes_in_pieces(find, find_to_disk, monkeypatch):
    monkeypatch.setattr(fragments, "_PIECE", 1000)
    rng = np.random.default_rng(4)
    repeat, *spacers = ("".join(rng.choice(list("ACGT"), 90)) for _ in range(30))
    given = ph.build([repeat]), [repeat.join(spacers[:count]) for count in (29, 3, 20, 1, 25, 9)]
    assert_same(whole := find(*given), find_to_disk(*given))
    assert "model_coverage" in text(whole, "gff3")
    assert "sequence_coverage" not in text(whole, "gff3")


def test_names_that_repeat_in_distant_parts(given):
    families, texts = given
    records = [SeqRecord(Seq(text), f"p{i % 100}") for i, text in enumerate(texts)]
    with pytest.warns(ph.InputWarning, match="60 of 160 sequence names repeat"):
        ours = text(search_to_disk(families, records), "tblout")
        assert ours == text(ph.search(families, records), "tblout")
    assert "_2 " in ours


def test_stored_hits_are_a_frame_and_pickle(given):
    stored = pickle.loads(pickle.dumps(search_to_disk(*given)))
    assert len(stored.rest) > 2 and " at 0x" not in repr(stored)
    assert stored.to_dataframe("domain").equals(ph.search(*given).to_dataframe("domain"))


def test_without_alignments(given):
    stored = scan_to_disk(*given, alignments=False)
    assert not any(len(part.steps) for part in stored.by_sequence())
    assert text(stored, "domtblout") == text(ph.scan(*given), "domtblout")
    with pytest.raises(ph.InputError, match="have no residues"):
        text(stored, "fasta")
    with pytest.raises(ph.InputError, match="have no residues"):
        print(ph.search(*given, alignments=False)[0].domains[0].alignment)


def test_a_full_disk_is_named(given, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pickle, "dump", fail)
    with pytest.raises(ph.InputError, match="No space left on device; set TMPDIR"):
        scan_to_disk(*given)


def test_a_sort_of_several_levels():
    numbers = np.random.default_rng(5).permutation(20_000)
    sorter = ExternalSort(
        100, len, np.asarray, getitem, lambda parts: np.sort(np.concatenate(parts))
    )
    parts = list(sorter.sorted(map(np.sort, np.array_split(numbers, 300))))
    assert max(map(len, parts)) <= 100
    assert np.array_equal(np.concatenate(parts), np.arange(20_000))
