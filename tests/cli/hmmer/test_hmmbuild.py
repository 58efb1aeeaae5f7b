import re
from pathlib import Path

import numpy as np
import pytest
from Bio.Align import substitution_matrices

import profilehmm as ph
from profilehmm.alphabet import DNA, PROTEIN
from tests.builder.alignments import relatives
from tests.cli.hmmer.building import both, needs_hmmer, write_family
from tests.cli.running import run

DECIMAL = re.compile(r" *-?\d+\.\d{3,}")
FLAGS = {PROTEIN: "--amino", DNA: "--dna"}
OPTIONS = [
    *("", "-n named", "--hand", "--symfrac 0.8 --fragthresh 0.9", "--maxinsertlen 5"),
    *("--wgsc", "--wblosum --wid 0.5", "--wnone", "--wgiven"),
    *("--eclust --eid 0.5", "--enone", "--eset 3", "--ere 1.1", "--esigma 70", "--plaplace"),
    *("--singlemx", "--popen 0.1", "--pextend 0.2"),
    "--seed 7 --EmL 50 --EmN 30 --EvL 70 --EvN 40 --EfL 20 --EfN 300 --Eft 0.1",
    *("--w_beta 0.01", "--w_beta 0", "--w_length 99"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_agree(theirs, ours):
    """The same text, but for the last digits of long decimals."""
    assert [DECIMAL.sub(" x", line) for line in ours] == [DECIMAL.sub(" x", x) for x in theirs]
    numbers = (np.array(DECIMAL.findall("\n".join(lines)), float) for lines in (ours, theirs))
    np.testing.assert_allclose(*numbers, atol=2e-3)


@needs_hmmer
@pytest.mark.parametrize("alphabet", FLAGS, ids=repr)
@pytest.mark.parametrize(("seed", "options"), list(enumerate(OPTIONS)))
def test_profile_summary_and_resaved_alignment_are_hmmbuilds(seed, options, alphabet):
    if re.search("--wgsc|--wblosum|--eclust", options):
        # Before HMMER 3.4, identity left out ambiguous letters. The builder's tests cover those.
        write_family(seed, alphabet, as_gaps="".join(alphabet.ambiguous))
    else:
        write_family(seed, alphabet, ["WT"] * (seed % 2 == 0) + ["MM"] * (seed % 3 == 0))
    command = f"hmmbuild {FLAGS[alphabet]} {options} -O out.sto out.hmm family.sto"
    assert_agree(*both(command, "out.hmm", "out.sto"))


@needs_hmmer
def test_with_no_prior_an_unvisited_state_is_uniform():
    Path("family.fa").write_text(">a\nACGTAC-TAC\n>b\nACGTACGTAC\n>c\nACG-AC-TAG\n")
    theirs, ours = both("hmmbuild --dna --pnone out.hmm family.fa", "out.hmm")
    begin = next(number for number, line in enumerate(ours) if "COMPO" in line) + 2
    for lines in (theirs, ours):
        lines[begin] = lines[begin][:-18]  # there is no delete state 0
    assert_agree(theirs, ours)


@needs_hmmer
@pytest.mark.parametrize(
    ("alphabet", "options"),
    [
        *((PROTEIN, f"--mx {name}") for name in ("PAM30", "PAM120", "PAM240", "BLOSUM80")),
        (PROTEIN, "--popen 0.1 --pextend 0"),
        (PROTEIN, "--mxfile PAM250"),
        (DNA, ""),
        (DNA, "--mxfile NUC.4.4"),
    ],
)
def test_one_row_is_scored_by_a_matrix(alphabet, options):
    for name in ("PAM250", "NUC.4.4"):
        Path(name).write_text(format(substitution_matrices.load(name), "%d"))
    [row] = relatives(np.random.default_rng(0), 1, 70, alphabet)
    Path("one.fa").write_text(f">query about it\n{row[:30]}--{row[30:]}\n")
    command = f"hmmbuild {FLAGS[alphabet]} --singlemx {options} out.hmm one.fa"
    assert_agree(*both(command, "out.hmm"))


@needs_hmmer
@pytest.mark.parametrize("name", ["family.fa", "family.a2m"])
def test_case_marks_insertions_only_in_a_file_named_so(name):
    Path(name).write_text(">a\nMKTAYiAKQRQ\n>b\nMKTAY.AKQRQ\n>c\nMKSAYlAK-RQ\n")
    assert_agree(*both(f"hmmbuild --amino out.hmm {name}", "out.hmm"))


def test_names_may_repeat_and_cutoffs_stay_and_an_old_file_is_replaced():
    write_family(0, PROTEIN)
    named = Path("family.sto").read_text().replace("#=GF DE", "#=GF ID same\n#=GF DE")
    for copies in (1, 2):
        arguments = ["--wnone", "--informat", "stockholm", "out.hmm", "-"]
        assert run("hmmer", "hmmbuild", *arguments, stdin=named * copies).exit_code == 0
        assert Path("out.hmm").read_text().count("GA    21.50 20.00\n") == copies


def test_seed_0_is_any_seed():
    write_family(0, PROTEIN)
    calibrations = set()
    for _ in range(2):
        run("hmmer", "hmmbuild", "--seed", 0, "out.hmm", "family.sto")
        calibrations.add(ph.load("out.hmm").calibration)
    assert len(calibrations) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("- family.sto", "standard output"),
        ("family.sto family.sto", "also an input"),
        ("--eentexp out.hmm family.sto", "--eentexp is not supported"),
        ("--wid 0.5 out.hmm family.sto", "requires option --wblosum"),
        ("--wgiven out.hmm partly.sto", "each row needs"),
        ("out.hmm two.sto", "needs a name"),
        ("--amino --singlemx --mx DNA1 out.hmm one.fa", "no protein matrix 'DNA1'"),
        ("--amino --singlemx --mxfile one.fa out.hmm one.fa", "not a substitution matrix"),
        ("--amino --singlemx --mxfile bases out.hmm one.fa", "not a matrix of the protein"),
        ("--dna --singlemx --mxfile bases out.hmm one.fa", "a mean below 0"),
    ],
)
def test_refusals(arguments, message):
    write_family(0, PROTEIN)
    text = Path("family.sto").read_text()
    Path("two.sto").write_text(text * 2)
    Path("partly.sto").write_text(text.replace("AC P0", "WT 1.5"))
    Path("one.fa").write_text(">a\nGATTACA\n")
    Path("bases").write_text("A C G T\n" + "1 1 1 1\n" * 4)
    result = run("hmmer", "hmmbuild", *arguments.split())
    assert result.exit_code == 1
    assert message in result.output
    assert not Path("out.hmm").exists()


@needs_hmmer
@pytest.mark.parametrize("place", [0, 2, 3], ids=["above", "among", "below"])
def test_markup_above_the_rows_orders_them_for_the_checksum(place):
    lines = ["a MKTAYIAKQR", "b MKSAYLAKQW", "c MRTGYIVKER"]
    lines.insert(place, "#=GS c AC P3" if place == 0 else "#=GS b AC P2")
    Path("family.sto").write_text("\n".join(["# STOCKHOLM 1.0", *lines, "//\n"]))
    theirs, ours = both("hmmbuild --amino out.hmm family.sto", "out.hmm")
    line = f"CKSUM {ph.build('family.sto').checksum}"
    assert line in theirs
    assert line in ours
    assert list(next(ph.read_alignments("family.sto")).names) == ["a", "b", "c"]
