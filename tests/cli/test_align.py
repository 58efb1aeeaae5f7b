import io
import re
import string

import numpy as np
import pyhmmer
import pytest
from Bio import AlignIO, SeqIO

import profilehmm as ph
from tests.api.examples import QUERIES, ROOT, family
from tests.cli.running import run

MODES = ["local", "dual", "glocal", "global"]


def rows(text, format):
    """Each row as A3M has it: with no padding, so that rows can be compared one by one."""
    if format == "stockholm":
        lines = [line.split() for line in text.splitlines() if line and line[0] not in "#/"]
    else:
        lines = [(record.id, str(record.seq)) for record in SeqIO.parse(io.StringIO(text), "fasta")]
    found = {}
    for name, row in lines:
        found[name] = found.get(name, "") + row.replace(".", "")
    return found


@pytest.fixture(scope="module")
def sh2(tmp_path_factory):
    ph.save(family("sh2"), path := tmp_path_factory.mktemp("sh2") / "sh2.hmm")
    return path


@pytest.fixture(scope="module")
def hmmalign(sh2):
    """The rows of the proteins that have exactly one SH2 domain."""
    with pyhmmer.plan7.HMMFile(sh2) as file:
        hmm = file.read()
    with pyhmmer.easel.SequenceFile(QUERIES, digital=True, alphabet=hmm.alphabet) as file:
        pyhmmer.hmmalign(hmm, file.read_block()).write(text := io.BytesIO(), "stockholm")
    members = {hit.sequence for hit in ph.search(sh2, QUERIES) if len(hit.domains) == 1}
    assert len(members) > 3
    return {
        n: row for n, row in rows(text.getvalue().decode(), "stockholm").items() if n in members
    }


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("format", ["stockholm", "a2m", "a3m", "afa"])
def test_no_residue_is_lost_and_rows_are_hmmaligns(sh2, hmmalign, mode, format):
    result = run("align", sh2, QUERIES, "--mode", mode, "--format", format)
    assert result.exit_code == 0, result.stderr
    found, given = rows(result.stdout, format), SeqIO.parse(QUERIES, "fasta")
    residues = [(name, row.replace("-", "").upper()) for name, row in found.items()]
    assert residues == [(record.id, record.seq) for record in given]
    assert {sum(not c.islower() for c in row) for row in found.values()} == {len(family("sh2"))}
    if format != "a3m":
        AlignIO.read(io.StringIO(result.stdout), "stockholm" if format == "stockholm" else "fasta")
    if mode == "local":
        assert {name: found[name] for name in hmmalign} == hmmalign
    elif mode == "glocal":
        same = [np.mean(matched(found[name]) == matched(row)) for name, row in hmmalign.items()]
        assert min(same) > 0.9


def matched(row):
    """For each node, the position of its residue, or 0."""
    positions = np.cumsum([letter != "-" for letter in row])
    return np.array(
        [at * (c != "-") for at, c in zip(positions, row, strict=True) if not c.islower()]
    )


def test_global_mode_agrees_with_hmmalign_on_whole_domains(sh2, hmmalign):
    ends = "acdefghiklmnpqrstvwy"
    wanted = [row.strip(ends) for row in hmmalign.values()]
    fasta = "".join(f">{number}\n{row}\n" for number, row in enumerate(wanted))
    found = rows(
        run("align", sh2, "-", "--mode", "global", "--format", "a3m", stdin=fasta).stdout, "a3m"
    )
    for ours, theirs in zip(found.values(), wanted, strict=True):
        assert np.mean(matched(ours) == matched(theirs)) > 0.9


@pytest.mark.parametrize("mode", MODES)
def test_awkward_records_keep_their_residues(sh2, mode):
    fasta = ">a\nMKX*BZUOJw\n>none\n>a\nW\n"
    found = rows(run("align", sh2, "-", "--mode", mode, stdin=fasta).stdout, "stockholm")
    residues = {name: row.replace("-", "").upper() for name, row in found.items()}
    assert residues == {"a": "MKX*BZUOJW", "none": "", "a_2": "W"}


def test_what_the_profile_cannot_emit_is_kept_with_a_warning():
    how = {"recipe": "textbook", "pseudocounts": "none", "symfrac": 0.7}
    motif = ph.build(ROOT / "alignments/motif.fa", **how)
    with pytest.warns(ph.InputWarning, match="cannot emit 1 of .* such as 'seq2'"):
        msa = ph.align(motif, ["ACAATG", "GCAATG"], mode="global")
    assert msa.to_dataframe()["aligned"].tolist() == ["------ACAATG", "GCAATG------"]


def test_the_outputs_suffix_names_its_format(sh2, tmp_path):
    assert run("align", sh2, "--sequence", "WYHG", "-o", out := tmp_path / "x.a3m").exit_code == 0
    assert out.read_text().startswith(">seq1\nWYHG-")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["casino", "--sequence", "66"], "use `decode`"),
        (["SH2", "--sequence", "66"], "has no protein residues"),
        (["SH2", "-"], "standard input has no sequences"),
        (["-", "-"], "cannot both come from standard input"),
    ],
)
def test_refusals(sh2, arguments, message):
    result = run("align", *(sh2 if word == "SH2" else word for word in arguments), stdin="")
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_an_open_stream_gets_stockholm_and_stays_open():
    ph.write_alignment(ph.align(family("sh3"), QUERIES), stream := io.StringIO())
    assert stream.getvalue().startswith("# STOCKHOLM")


@pytest.mark.parametrize("mode", MODES)
def test_trimming_and_matches_only_take_columns_away_and_move_nothing(sh2, mode):
    def aligned(*options):
        return rows(run("align", sh2, QUERIES, "--mode", mode, *options).stdout, "stockholm")

    whole, lower = aligned(), string.ascii_lowercase
    assert aligned("--trim") == {name: row.strip(lower) for name, row in whole.items()}
    assert aligned("--matches-only") == {n: re.sub("[a-z]", "", row) for n, row in whole.items()}
    assert ph.align(sh2, QUERIES, mode=mode, matches_only=True).width == len(family("sh2"))
