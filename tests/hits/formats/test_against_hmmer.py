"""Our text beside pyhmmer's, for the hits on which the two searches agree."""

import io

import pyhmmer
import pytest

from profilehmm.api.searching import scan, search
from profilehmm.hits.formats.choosing import write_hits
from tests.api.examples import QUERIES, family
from tests.database.samples import hmmer_text

PROFILES = ("globin", "sh2")


@pytest.fixture(scope="module")
def inputs():
    with pyhmmer.plan7.HMMFile(io.BytesIO(hmmer_text(*map(family, PROFILES)).encode())) as file:
        profiles = list(file)
    with pyhmmer.easel.SequenceFile(QUERIES, digital=True) as file:
        return profiles, file.read_block()


@pytest.mark.parametrize(("format", "kind"), [("tblout", "targets"), ("domtblout", "domains")])
@pytest.mark.parametrize("find", [scan, search])
def test_tables_are_laid_out_as_hmmers(inputs, find, format, kind):
    if find is scan:
        results = pyhmmer.hmmscan(inputs[1], inputs[0], cpus=1, T=40, domT=40)
    else:
        results = pyhmmer.hmmsearch(*inputs, cpus=1, T=40, domT=40)
    theirs, ours = io.BytesIO(), io.StringIO()
    for number, hits in enumerate(filter(len, results)):
        hits.write(theirs, kind, header=not number)
    write_hits(find(map(family, PROFILES), QUERIES, bits=40, domain_bits=40), ours, format)
    pairs = list(
        zip(
            ours.getvalue().splitlines()[:-10], theirs.getvalue().decode().splitlines(), strict=True
        )
    )
    assert all(len(a) == len(b) and a[:60] == b[:60] for a, b in pairs)
    assert sum(a == b for a, b in pairs) >= 0.7 * len(pairs) > 5  # a last digit may differ


def test_alignments_read_as_hmmers(inputs):
    theirs = [
        domain.alignment
        for hits in pyhmmer.hmmsearch(*inputs, cpus=1)
        for hit in hits.included
        for domain in hit.domains.included
    ]
    ours = [d.alignment for hit in search(map(family, PROFILES), QUERIES) for d in hit.domains]
    assert len(ours) > 5
    for a, b in zip(ours, theirs, strict=True):
        lines = [line for line in str(b).splitlines() if not line.endswith((" RF", " CS"))]
        assert a.text(10_000).splitlines() == lines


def test_stockholm_rows_are_hmmers(inputs):
    theirs = next(pyhmmer.hmmsearch(inputs[0][1], inputs[1], cpus=1))
    theirs = theirs.to_msa(inputs[1].alphabet, trim=True, all_consensus_cols=True)
    [ours] = search(family("sh2"), QUERIES).to_alignments()
    assert list(ours.names) == list(theirs.names)
    rows = [row.upper().replace(".", "-") for row in theirs.alignment]
    assert [ours.alphabet.decode(row) for row in ours.rows] == rows


def test_a_folded_alignment_counts_on():
    consensus = family("kinase").consensus
    [hit] = search(family("kinase"), [consensus[:100] + consensus[185:]], bias_correction=False)
    alignment = hit.domains[0].alignment
    blocks = [block.splitlines() for block in alignment.text(0).split("\n\n")]
    assert "".join(block[2].split()[2] for block in blocks) == alignment.residues
    assert [block[0].split()[1] for block in blocks[:2]] == ["1", "41"]
