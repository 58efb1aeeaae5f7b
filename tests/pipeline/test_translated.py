"""Protein profiles against DNA in six frames."""

import re
from functools import cache

import numpy as np
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import Seq, reverse_complement, translate
from hypothesis import given, settings
from hypothesis import strategies as st

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.pipeline.kinds import fragments
from profilehmm.pipeline.kinds.translated import Translated
from profilehmm.pipeline.options import completed
from tests.api.examples import QUERIES, families, family
from tests.pipeline import test_dna
from tests.pipeline.test_dna import noise, rows, written

CODONS = {letter: codon for codon, letter in unambiguous_dna_by_id[1].forward_table.items()}


def coding(protein):
    return "".join(CODONS.get(letter, "NNN") for letter in protein)


@cache
def proteins():
    block = ph.read_sequences(QUERIES)
    return [*map(block.text, range(len(block)))]


@cache
def genome():
    rng = np.random.default_rng(0)
    genes = [f"TAA{coding(protein)}TGA" for protein in proteins()]
    genes[::2] = map(reverse_complement, genes[::2])
    return "".join(noise(rng, rng.integers(200)) + gene for gene in genes)


def plain_orfs(text):
    """Start, stop, strand and peptide of each run of 20 codons or more."""
    for strand, bases in ((1, text), (-1, reverse_complement(text))):
        for frame in range(3):
            peptides = translate(bases[frame:][: max(len(bases) - frame, 0) // 3 * 3])
            peptides = re.sub(
                "X{30,}", lambda gap: "*" * len(gap[0]), re.sub("[BZJ]", "X", peptides)
            )
            for found in re.finditer("[^*]{20,}", peptides):
                start, stop = (frame + 3 * place for place in found.span())
                span = (start, stop) if strand > 0 else (len(text) - stop, len(text) - start)
                yield *span, strand, found[0]


PARTS = st.one_of(
    st.text("ACGT", max_size=90),
    st.integers(0, 150).map(lambda count: "N" * count),
    st.integers(0, 200).map(lambda count: "GCA" * count),
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(PARTS, max_size=8).map("".join), min_size=1, max_size=3), st.integers(7, 700)
)
def test_orfs_are_the_plain_ones_whatever_the_pieces(texts, piece):
    found, done = [], 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fragments, "_PIECE", piece)
        blocks = [ph.Sequences.from_texts(ph.DNA, texts)]
        for block, (residues, loci) in Translated(completed({})).fragments(blocks):
            for row, (sequence, *place) in enumerate(loci.tolist()):
                found.append((done + sequence, *place, residues.text(row)))
            done += len(block) * (not block.unfinished)
    expected = [(number, *run) for number, text in enumerate(texts) for run in plain_orfs(text)]
    assert sorted(found) == sorted(expected)


def test_hits_are_those_of_the_orfs_searched_as_proteins():
    peptides = [run[-1] for run in plain_orfs(genome())]
    expected = ph.search(families(), peptides, evalue=10).to_dataframe("domain")
    found = ph.search(families(), [genome()], translate=True, evalue=10).to_dataframe("domain")
    columns = ["model", "bits", "evalue", "conditional_evalue", "hmm_from", "hmm_to", "included"]
    assert len(found) > 10
    assert sorted(found[columns].values.tolist()) == sorted(expected[columns].values.tolist())


def test_coordinates_strands_and_frames_spell_the_domains():
    hits = ph.scan(families(), [genome()], translate=True)
    domains = [domain for hit in hits for domain in hit.domains]
    assert {domain.strand for domain in domains} == {"+", "-"}
    for domain in domains:
        bases, before = genome()[domain.ali_from - 1 : domain.ali_to], domain.ali_from - 1
        if domain.strand == "-":
            bases, before = reverse_complement(bases), len(genome()) - domain.ali_to
        assert translate(bases) == domain.residues
        assert domain.frame == int(f"{domain.strand}{before % 3 + 1}")
        assert domain.hit.ali_from <= domain.ali_from < domain.ali_to <= domain.hit.ali_to


def test_a_scan_counts_the_orfs_of_each_sequence():
    searched = ph.search(family("globin"), [genome()], translate=True)[0]
    scanned = ph.scan(families(), [genome(), genome()[:5000]], translate=True)
    [hit, *_] = [hit for hit in scanned if hit.model == "globin"]
    assert hit.evalue == pytest.approx(searched.evalue * len(families()), rel=1e-9, abs=0)


def test_short_reads_are_found_on_either_strand():
    gene = coding(family("globin").consensus.upper())
    reads = [gene[start : start + 150] for start in range(0, 200, 10)]
    reads[::2] = map(reverse_complement, reads[::2])
    hits = sorted(
        ph.search(family("globin"), reads, translate=True), key=lambda h: h.sequence_number
    )
    assert [hit.strand for hit in hits] == ["-", "+"] * 10


def test_reads_too_short_for_an_orf_are_counted_and_named(monkeypatch):
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 200)
    gene = coding(family("sh3").consensus.upper())
    short = [gene[:50]] * 30
    with pytest.warns(ph.InputWarning, match="no sequence has 20 codons"):
        ph.search(family("sh3"), short, translate=True)
    hits = ph.search(family("sh3"), [*short, gene, *short], translate=True)
    assert ([hit.sequence_number for hit in hits], len(hits.sequences.names)) == ([31], 61)


def test_a_hit_spans_only_the_domains_that_are_shown():
    protein = family("sh3").consensus.upper()
    given = family("sh3"), [coding(protein + "G" * 30 + protein[:35])]
    [both], [one] = (ph.search(*given, translate=True, include_domain_bits=b) for b in (1, 90))
    assert (len(both.domains), len(one.domains)) == (2, 1)
    assert one.ali_to == 3 * len(protein) < both.ali_to


def test_the_genetic_code_decides_where_orfs_end():
    protein = family("sh3").consensus.upper()
    gene = "".join("TGA" if letter == "W" else CODONS[letter] for letter in protein)
    [whole] = ph.search(family("sh3"), [gene], translate=True, genetic_code=4)
    assert "W" in whole.domains[0].residues
    assert all(
        hit.bits < whole.bits - 10 for hit in ph.search(family("sh3"), [gene], translate=True)
    )


def test_formats_count_in_bases():
    protein = family("sh3").consensus.upper()
    hits = ph.search(
        family("sh3"), ["C" * 10 + reverse_complement(coding(protein))], translate=True
    )
    last = str(10 + 3 * len(protein))
    [feature] = rows(hits, "gff3")
    assert (feature[2:5], feature[6]) == (["protein_match", "11", last], "-")
    assert feature[8].startswith("Name=sh3;")
    assert "frame=-1" in written(hits, "gff3")
    assert rows(hits, "tblout")[0][4:8] == ["1", str(len(protein)), last, "11"]
    assert f"seq1 {last} {protein} 11" in written(hits, "alignments")


@pytest.mark.parametrize(
    ("profiles", "texts", "options", "message"),
    [
        (families, proteins, {"translate": True}, "is protein already: drop --translate"),
        (test_dna.families, lambda: [genome()], {"translate": True}, "read DNA as it is"),
        (lambda: Seq(genome()[:200]), lambda: [genome()], {"translate": True}, "DNA as it is"),
        (families, lambda: [genome()], {}, "this is DNA.*use --translate"),
        (families, lambda: [genome()], {"genetic_code": 11}, "add --translate"),
        (families, lambda: [genome()], {"translate": True, "genetic_code": 0}, "no genetic code 0"),
        (families, proteins, {"strand": "plus"}, "proteins have no strands"),
    ],
)
def test_what_does_not_fit_is_named(profiles, texts, options, message):
    with pytest.raises(ph.InputError, match=message):
        ph.search(profiles(), texts(), **options)
