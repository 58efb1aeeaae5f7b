import re
from pathlib import Path

import numpy as np
import pytest

from profilehmm.alphabet import DNA, PROTEIN
from profilehmm.sequences.formats.easel import FORMATS
from tests.api.examples import QUERIES, ROOT
from tests.cli.hmmer.building import both, needs_hmmer, write_family
from tests.cli.running import run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prepare(seed, alphabet=PROTEIN):
    """family.sto, its profile, and sequences with flanks, one name, a final stop or nothing."""
    rows = write_family(seed, alphabet, ["MM"] * (seed % 2))
    assert run("hmmer", "hmmbuild", "family.hmm", "family.sto").exit_code == 0
    rng = np.random.default_rng(seed)
    flank = "".join(rng.choice(list(alphabet.letters), 110))
    texts = [flank[:size] + re.sub("[-~]", "", rows[0]) + flank[size:] for size in (0, 30, 110)]
    records = [f">a_rather_long_name about it\n{text}\n" for text in texts]
    Path("new.fa").write_text("".join(records) + f">stopped\n{texts[1]}*\n>empty\n")


@needs_hmmer
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("seed", "alphabet", "options"),
    [
        (0, PROTEIN, ""),
        (1, PROTEIN, "--mapali family.sto"),
        (2, DNA, "--trim --mapali family.sto"),
        (3, DNA, "--dna --trim"),
    ],
)
def test_the_lines_are_hmmaligns(seed, alphabet, options, format):
    prepare(seed, alphabet)
    command = f"hmmalign {options} --outformat {format.title()} -o out family.hmm new.fa"
    theirs, ours = both(command, "out")
    names_the_program = format == "clustallike"
    assert ours[names_the_program:] == theirs[names_the_program:]


@needs_hmmer
def test_real_proteins_with_any_number_of_domains():
    run("hmmer", "hmmbuild", "sh2.hmm", ROOT / "alignments/sh2.sto")
    theirs, ours = both(f"hmmalign --trim --outformat afa sh2.hmm {QUERIES}")
    assert ours == theirs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--mapali other.sto family.hmm new.fa", "checksums differ"),
        ("--mapali family.sto unmapped.hmm new.fa", "no CKSUM"),
        ("--outformat msf family.hmm new.fa", "not an output format"),
        ("--dna family.hmm new.fa", "does not read dna"),
        ("-o family.sto --mapali family.sto family.hmm new.fa", "also an input"),
        ("- -", "standard input"),
    ],
)
def test_refusals(arguments, message):
    write_family(5, PROTEIN)
    Path("family.sto").rename("other.sto")
    prepare(0)
    Path("unmapped.hmm").write_text(re.sub("CKSUM.*\n", "", Path("family.hmm").read_text()))
    result = run("hmmer", "hmmalign", *arguments.split())
    assert result.exit_code == 1
    assert message in result.output


_RESIDUES = "MKTAYIAKQRQISFVKSHFS"
_GENBANK = f"""\
LOCUS       LOCUSNAME                 20 aa            linear   BCT 01-JAN-2020
DEFINITION  a small protein.
ACCESSION   AB000001
VERSION     AB000001.2
ORIGIN
        1 {_RESIDUES[:10]} {_RESIDUES[10:]}
//
"""
_UNIPROT = f"""\
ID   SMALL_ECOLI             Reviewed;          20 AA.
AC   P00001;
DE   RecName: Full=A small protein;
DE            Short=Small;
SQ   SEQUENCE   20 AA;  2370 MW;  0000000000000000 CRC64;
     {_RESIDUES[:10]} {_RESIDUES[10:]}
//
"""


@needs_hmmer
@pytest.mark.parametrize(
    ("name", "text"), [("a.gb", _GENBANK), ("a.dat", _UNIPROT)], ids=["gb", "sp"]
)
def test_flat_records_are_named_and_described_as_in_hmmalign(name, text):
    Path("one.fa").write_text(f">one\n{_RESIDUES}\n")
    Path(name).write_text(text)
    run("hmmer", "hmmbuild", "one.hmm", "one.fa")
    theirs, ours = both(f"hmmalign one.hmm {name}")
    assert ours == theirs
