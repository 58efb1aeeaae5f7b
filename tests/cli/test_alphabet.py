import pytest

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


@pytest.mark.parametrize("model", ["alignments/motif.fa", "casino"])
def test_it_must_suit_the_model(model):
    with pytest.raises(ph.InputError, match="does not read protein: check --alphabet"):
        ph.decode(model, ["ACGT"], alphabet="protein")
