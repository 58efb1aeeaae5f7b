"""The columns of HMMER's tables that tell of the input, and of hidden domains."""

import io

import pytest

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.hits import stored
from tests.api.examples import family


def rows(hits, format):
    ph.write_hits(hits, stream := io.StringIO(), format)
    return [line.split() for line in stream.getvalue().splitlines() if line[0] != "#"]


@pytest.mark.parametrize("find", [ph.search, ph.search_to_disk])
def test_accessions_and_final_stops_are_shown(find, tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 100)
    monkeypatch.setattr(stored, "PART_SEQUENCES", 2)
    text = family("sh2").consensus.upper()
    entries = [("", ""), ("", ""), ("AC   P1; P9;\n", ""), ("", "*"), ("AC   P2;\n", "*")]
    (path := tmp_path / "p.dat").write_text(
        "".join(
            f"ID   N{n}  Reviewed;  {len(text)} AA.\n{accession}SQ   x\n     {text}{stop}\n//\n"
            for n, (accession, stop) in enumerate(entries)
        )
    )
    found = [
        (row[1], int(row[2]) - len(text)) for row in rows(find(family("sh2"), path), "domtblout")
    ]
    assert found == [("-", 0), ("-", 0), ("P1", 0), ("-", 1), ("P2", 1)]


def test_a_hidden_domain_still_counts_as_included():
    text = family("sh2").consensus.upper()
    [whole] = ph.search(family("sh2"), [text + text[:50]])
    hits = ph.search(family("sh2"), [text + text[:50]], domain_bits=whole.best_domain.bits - 1)
    assert rows(hits, "tblout")[0][15:18] == ["2", "1", "2"] and len(hits[0].domains) == 1
