import shutil

import pytest
from Bio.Data.CodonTable import standard_dna_table

import profilehmm as ph
from tests.cli.running import run

SH3 = "TFVALYDYESRTETDLSFKKGERLQIVNNTEGDWWLAHSLTTGQTGYIPSNYV"
FASTA = f">repeat\n{'GGAGGTGGAGGTGGCGGNGG' * 40}\n>real\n{SH3}\n"


@pytest.mark.parametrize("command", ["scan", "search", "score", "align", "decode"])
def test_the_option_settles_a_protein_that_looks_like_dna(command):
    refused = run(command, "alignments/sh3.sto", "-", stdin=FASTA)
    assert refused.exit_code == 1 and "--alphabet protein" in refused.stderr
    result = run(command, "alignments/sh3.sto", "-", "--alphabet", "protein", stdin=FASTA)
    assert result.exit_code == 0 and "real" in result.stdout


def test_it_settles_training_too(tmp_path):
    start = ph.HMM.from_profile(ph.build(["MKVL", "MKIL"]))
    ph.save(start, model := tmp_path / "start.json")
    arguments = "train", model, "-", "-o", tmp_path / "fit.json", "--max-iterations", 1
    assert "--alphabet protein" in run(*arguments, stdin=FASTA).stderr
    assert run(*arguments, "--alphabet", "protein", stdin=FASTA).exit_code == 0


@pytest.mark.parametrize("make", [ph.load, ph.build])
def test_it_must_suit_the_model(make):
    model = make("casino" if make is ph.load else "alignments/motif.fa")
    with pytest.raises(ph.InputError, match="does not read protein: check --alphabet"):
        ph.decode(model, ["ACGT"], alphabet="protein")


@pytest.fixture
def repeat(tmp_path):
    """A protein alignment whose letters are all those of DNA."""
    (path := tmp_path / "ga.afa").write_text(">a\nGGAGGTGGAGGTGGCGGNGG\n>b\nGGAGGTGGAGGTGGCGGNGA\n")
    return path


@pytest.mark.parametrize("command", ["scan", "search", "score", "align", "decode"])
@pytest.mark.parametrize("residue", ["N", "L"])
def test_it_settles_an_alignment_given_as_the_model(command, repeat, residue):
    repeat.write_text(repeat.read_text().replace("N", residue))
    (targets := repeat.parent / ".targets.faa").write_text(FASTA)
    profile = repeat.parent / ".ga.db"
    ph.save(ph.build(repeat, alphabet="protein"), profile)
    wanted = run(command, profile, targets, "--alphabet", "protein")
    for model in (repeat, repeat.parent):
        result = run(command, model, targets, "--alphabet", "protein")
        assert (result.exit_code, result.stdout) == (0, wanted.stdout)
    piped = run(command, "-", targets, "--alphabet", "protein", stdin=repeat.read_text())
    assert piped.exit_code == 0 and "read as protein" in piped.stderr


def test_it_settles_a_dna_motif_that_looks_like_protein(tmp_path):
    (motif := tmp_path / "gata.afa").write_text(">a\nWGATAR\n>b\nWGATAR\n")
    assert ph.load(motif).alphabet is ph.PROTEIN
    assert ph.align(motif, ["AGATAA"], alphabet="dna").alphabet is ph.DNA


@pytest.mark.parametrize(("alphabet", "model"), [("protein", "sh3"), ("dna", "motif")])
def test_it_chooses_among_the_alignments_of_a_mixed_folder(tmp_path, alphabet, model):
    for name in ("sh3.sto", "motif.fa"):
        shutil.copy(f"alignments/{name}", tmp_path)
    assert list(ph.search(tmp_path, ["ACAATG"], alphabet=alphabet).families.names) == [model]


def test_a_protein_alignment_stays_protein_beside_dna():
    codons = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}
    gene = ["".join(map(codons.get, SH3))]
    assert len(ph.search("alignments/sh3.sto", gene, alphabet="dna", translate=True)) == 1
    with pytest.raises(ph.InputError, match="but the profiles are protein"):
        ph.search("alignments/sh3.sto", gene, alphabet="dna")


def test_it_settles_the_alignments_that_a_database_is_given(repeat):
    db = repeat.parent / "own.db"
    assert run("db", "add", db, repeat, "casino", "--alphabet", "protein").exit_code == 0
    assert ph.load("ga", db=db).alphabet is ph.PROTEIN
