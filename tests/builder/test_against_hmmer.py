"""The `hmmer` recipe and single-sequence profiles, against pyhmmer's builder."""

import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pyhmmer import easel, plan7

from profilehmm import builder
from profilehmm.alphabet import DNA, PROTEIN, RNA
from tests.builder.alignments import assert_same_probabilities, messy, msa_of, relatives

HMMER = builder.RECIPES["hmmer"]
EASEL = {PROTEIN: easel.Alphabet.amino(), DNA: easel.Alphabet.dna(), RNA: easel.Alphabet.rna()}
FAMILIES = sorted((Path(__file__).parents[2] / "alignments").glob("*.sto"))


def hmmbuild(folder, rows, alphabet, reference="", mask="", **options):
    lines = [f"row{number} {row}" for number, row in enumerate(rows)]
    lines += [f"#=GC {tag} {line}" for tag, line in (("RF", reference), ("MM", mask)) if line]
    path = folder / "family.sto"
    path.write_text("\n".join(["# STOCKHOLM 1.0", "#=GF ID family", *lines, "//\n"]))
    theirs = EASEL[alphabet]
    with easel.MSAFile(path, digital=True, alphabet=theirs) as file:
        return plan7.Builder(theirs, **options).build_msa(file.read(), plan7.Background(theirs))[0]


def assert_same_profile(ours, theirs):
    tables = SimpleNamespace(
        match_emissions=np.array(theirs.match_emissions)[1:],
        insert_emissions=np.array(theirs.insert_emissions),
        transitions=np.array(theirs.transition_probabilities),
    )
    assert_same_probabilities(ours, tables, 2e-5)
    assert ours.checksum == theirs.checksum
    assert ours.sequence_count == theirs.nseq
    if ours.alphabet.is_nucleic:
        text = io.BytesIO()
        theirs.write(text)
        assert f"MAXL  {ours.max_length}\n" in text.getvalue().decode()


def assert_same_calibration(ours, theirs):
    expected = theirs.evalue_parameters.as_vector()
    np.testing.assert_allclose(ours.calibration, np.array(expected), atol=0.01)


@pytest.mark.parametrize("path", FAMILIES, ids=lambda path: path.stem)
def test_real_families(path, tmp_path):
    rows = [line.split()[1] for line in path.read_text().splitlines() if line[:1].isalnum()]
    ours, theirs = builder.from_alignment(msa_of(rows), HMMER), hmmbuild(tmp_path, rows, PROTEIN)
    assert_same_profile(ours, theirs)
    assert ours.effective_count == pytest.approx(theirs.nseq_effective, abs=1e-5)
    assert ours.consensus == theirs.consensus
    np.testing.assert_allclose(ours.composition, np.array(theirs.composition), atol=1e-5)
    assert_same_calibration(ours, theirs)


@pytest.mark.parametrize("alphabet", EASEL, ids=repr)
@pytest.mark.parametrize("seed", range(24))
def test_messy_alignments(seed, alphabet, tmp_path):
    rng = np.random.default_rng(seed)
    rows = messy(rng, alphabet)
    lines, ours, theirs = {}, {}, {}
    if seed % 2:
        lines["reference"] = "x" + "".join(rng.choice(list("xxx."), len(rows[0]) - 1))
    if seed % 4 == 1:
        ours, theirs = {"hand": True}, {"architecture": "hand"}
    if seed % 4 == 2:
        ours = theirs = {"symfrac": rng.choice([0, 0.3, 0.7]), "fragthresh": rng.choice([0, 0.75])}
    if seed % 3 == 0:
        lines["mask"] = "".join(rng.choice(list("m...."), len(rows[0])))
    profile = builder.from_alignment(msa_of(rows, alphabet, **lines), HMMER.but(**ours))
    expected = hmmbuild(tmp_path, rows, alphabet, **lines, **theirs)
    assert_same_profile(profile, expected)
    assert profile.reference == (expected.reference or "")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"weights": "none"}, {"weighting": "none"}),
        ({"weights": "tree"}, {"weighting": "gsc"}),
        ({"weights": "clusters"}, {"weighting": "blosum"}),
        ({"effective": "clusters"}, {"effective_number": "clust"}),
        ({"effective": "none"}, {"effective_number": "none"}),
        ({"effective": 3.5}, {"effective_number": 3.5}),
        ({"pseudocounts": "laplace"}, {"prior_scheme": "laplace"}),
    ],
)
def test_overrides(ours, theirs, tmp_path):
    rows = messy(np.random.default_rng(1), PROTEIN)
    profile = builder.from_alignment(msa_of(rows), HMMER.but(**ours))
    assert_same_profile(profile, hmmbuild(tmp_path, rows, PROTEIN, **theirs))


@pytest.mark.parametrize(
    "rows",
    [
        ["ACGTACGTAC"],
        ["A", "C", "A"],
        ["AC----GTAC", "AC----GTAC", "AC----GTAC", "--TTT-----"],
        ["ACGTAC", "------", "AGGTAC"],
        ["NNNNNN", "NNNNNN"],
    ],
    ids=["one row", "one column", "row within an insertion", "empty row", "nothing known"],
)
def test_corner_cases(rows, tmp_path):
    profile = builder.from_alignment(msa_of(rows, DNA), HMMER)
    assert_same_profile(profile, hmmbuild(tmp_path, rows, DNA))


@pytest.mark.parametrize("alphabet", EASEL, ids=repr)
def test_single_sequence(alphabet):
    text = relatives(np.random.default_rng(0), 1, 60, alphabet)[0] + "".join(alphabet.ambiguous)
    theirs = EASEL[alphabet]
    query = easel.TextSequence(name="query", sequence=text).digitize(theirs)
    expected = plan7.Builder(theirs).build(query, plan7.Background(theirs))[0]
    profile = builder.single_sequence(alphabet.encode(text), alphabet, "query")
    assert_same_profile(profile, expected)
    assert profile.consensus[:60] == expected.consensus[:60]
    assert profile.consensus.upper() == text
    assert_same_calibration(profile, expected)
