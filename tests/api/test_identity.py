import io

import pandas as pd
import pytest
from Bio.Seq import Seq

import profilehmm as ph
from tests.api.examples import QUERIES, families
from tests.cli.running import run

SH3 = "TFVALYDYESRTETDLSFKKGERLQIVNNTEGDWWLAHSLTTGQTGYIPSNYV"
GENE = "ATGGCTAGCTTAGGCATCGATCGGATCCGATTACAGGCTTAACGGTCAGTCCATGCAAGT"


def as_aligned(domain):
    consensus, residues = domain.alignment.consensus.upper(), domain.alignment.residues.upper()
    return sum(map(str.__eq__, consensus, residues)) / len(residues)


@pytest.mark.parametrize("mode", ["local", "dual"])
def test_identity_is_that_of_the_alignment_even_where_it_is_left_out(mode):
    hits = ph.search(families(), QUERIES, evalue=10, mode=mode)
    domains = [domain for hit in hits for domain in hit.domains]
    assert any("." in domain.alignment.consensus for domain in domains)
    assert any("-" in domain.alignment.residues for domain in domains)
    assert [domain.identity for domain in domains] == [*map(as_aligned, domains)]
    bare = ph.search(families(), QUERIES, evalue=10, mode=mode, alignments=False)
    assert not len(bare.steps)
    assert bare.columns("domain")["identity"].tolist() == [*map(as_aligned, domains)]


def test_a_query_sequence_is_its_own_consensus():
    changed = SH3[:20] + "P" + SH3[21:]
    same, other = (hit.domains[0] for hit in ph.search([SH3], [SH3, changed], queries=True))
    assert same.identity == 1
    assert other.identity == pytest.approx(1 - 1 / len(other.residues))


def test_identity_on_the_minus_strand_and_in_translation():
    minus = str(Seq(GENE[:30] + "C" + GENE[31:]).reverse_complement())
    [hit] = ph.search(ph.build([GENE] * 2, name="gene"), [minus])
    assert hit.strand == "-"
    assert 0.95 < hit.domains[0].identity == as_aligned(hit.domains[0]) < 1

    codons = {
        str(Seq(a + b + c).translate()): a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"
    }
    [translated] = ph.scan(families(), ["".join(map(codons.get, SH3))], translate=True)
    [protein] = ph.scan(families(), [SH3])
    assert translated.domains[0].identity == as_aligned(protein.domains[0])


def test_the_command_has_the_column():
    result = run(
        "scan", QUERIES.parents[1] / "alignments/sh3.sto", "--sequence", SH3, "--per", "domain"
    )
    [hit] = ph.scan(families(), [SH3])
    table = pd.read_table(io.StringIO(result.stdout))
    assert table["identity"].tolist() == [round(as_aligned(hit.domains[0]), 3)]
