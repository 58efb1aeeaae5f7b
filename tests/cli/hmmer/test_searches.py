"""The search programs: beside HMMER's own, where those are installed, and by themselves."""

import io
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from Bio import SearchIO, SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import profilehmm as ph
from profilehmm.api import jackhmmer
from profilehmm.api.inputs import hmmer as inputs
from profilehmm.hits import stored
from tests.api.examples import QUERIES, ROOT, family
from tests.cli.running import run
from tests.database.samples import hmmer_text

VOLATILE = re.compile(
    r"# (HMMER|Copyright|Freely|This is|It is|CPU|Mc/sec|Version|Option|Current|Date|number of w)"
    r"|Passed |Residues passing|#=GF AU"
    r"|# Pipeline mode|# sequence reporting"  # HMMER has slips in these
)
TABLES = "--tblout t.out --domtblout d.out"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(1)
    profiles = [family(name) for name in ("globin", "sh3", "sh2", "kinase")]
    (folder / "lib.hmm").write_text(hmmer_text(*profiles))
    [msa] = ph.read_alignments(ROOT / "alignments/globin.sto")
    globins, others = msa.unaligned(), ph.read_sequences(QUERIES)
    texts = [*map(globins.text, range(len(globins))), *map(others.text, range(len(others)))]
    # Final stops, a tie that the names settle, a repeated name, and a record with no residues.
    records = [f">p{n} protein {n}\n{text}{'*' * (n % 2)}\n" for n, text in enumerate(texts)]
    (folder / "p.faa").write_text(
        "".join([*records, f">a with\ta tab\n{texts[0]}\n>p3\n{texts[2]}\n>none\n"])
    )
    (folder / "q.faa").write_text(f"{records[0]}>lone\nWCWHMCWYHCMWWPHC\n{records[2]}")

    repeat = "".join(rng.choice(list("ACGT"), 120))
    (folder / "q.fna").write_text(f">repeat\n{repeat}\n")
    ph.save(ph.build([repeat] * 3, name="repeat", recipe="hmmer"), folder / "dna.hmm")
    flanks = ["".join(rng.choice(list("ACGT"), 700)) for _ in range(3)]
    genome = Seq(flanks[0] + repeat + flanks[1]) + Seq(flanks[2] + repeat[10:]).reverse_complement()
    record = SeqRecord(genome, "AB1.2", "LOCUS1", "a genome", annotations={"molecule_type": "DNA"})
    SeqIO.write(record, folder / "g.gb", "genbank")
    SeqIO.write(record, folder / "g.fna", "fasta")
    return folder


@pytest.fixture
def work(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def taken_lines(printed):
    """What was printed and written, less what tells of the program or the time."""
    paths = sorted(Path().glob("*.out")) + sorted(Path().glob("chk-*"))
    text = printed + "".join(path.read_text() for path in paths)
    for path in paths:
        path.unlink()
    return [line for line in text.splitlines() if not VOLATILE.match(line)]


def ours(line, stdin=""):
    result = run("hmmer", *line.split(), stdin=stdin)
    assert result.exit_code == 0, result.output
    return taken_lines(result.stdout)


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="needs HMMER")
@pytest.mark.parametrize(
    "line",
    [
        f"hmmsearch -T25 {TABLES} --pfamtblout f.out -A a.out lib.hmm p.faa",
        "hmmsearch -T 25 --domT 90 --incT 100 --noali -Z 1e6 --domZ 50 --acc lib.hmm p.faa",
        f"hmmscan -T 25 --incT 100 --textw 130 {TABLES} --pfamtblout f.out lib.hmm p.faa",
        "hmmsearch -T 25 --domtblout d.out dna.hmm g.fna",
        f"phmmer -T 25 --notextw --popen 0.05 {TABLES} -A a.out q.faa p.faa",
        f"jackhmmer -T 25 -N 2 --noali {TABLES} -A a.out --chkali chk q.faa p.faa",
        "nhmmer -T 25 --tblout t.out --dfamtblout f.out -A a.out dna.hmm g.fna",
        "nhmmer -T 25 --watson -Z 3 q.fna g.gb",
        "nhmmscan -T 25 --tblout t.out --dfamtblout f.out dna.hmm g.fna",
    ],
)
def test_the_outputs_are_hmmers(work, line):
    found = ours(line)
    if "scan" in line:
        subprocess.run(["hmmpress", line.split()[-2]], check=True, capture_output=True)
    theirs = taken_lines(subprocess.check_output(line.split(), text=True))

    def layout(lines):
        return [re.sub(r"[\d.e+-]*\d[\d.e+-]*", "", text).split() for text in lines]

    assert layout(found) == layout(theirs)
    assert (Counter(found) & Counter(theirs)).total() >= 0.95 * len(
        theirs
    )  # a last digit may differ


@pytest.mark.parametrize("program", ["hmmsearch", "hmmscan"])
def test_biopython_reads_the_report(work, program):
    report = run("hmmer", program, "-E", "1e-5", "lib.hmm", "p.faa").stdout
    assert report.endswith("//\n[ok]\n")
    text = run("hmmer", program, "-E", "1e-5", "lib.hmm", QUERIES).stdout
    queries = list(SearchIO.parse(io.StringIO(text), "hmmer3-text"))
    find = ph.search if program == "hmmsearch" else ph.scan
    hits = find("lib.hmm", QUERIES, evalue=1e-5, resolve="none")
    read = [(hsp.bitscore, hsp.env_start + 1) for q in queries for hit in q for hsp in hit]
    assert read == [(round(d.bits, 1), d.env_from) for hit in hits for d in hit.domains] != []
    assert queries[0].version == "3.4"


@pytest.mark.parametrize(
    "line",
    [
        f"hmmsearch {TABLES} --pfamtblout f.out -A a.out lib.hmm -",
        f"hmmscan {TABLES} lib.hmm -",
        f"phmmer {TABLES} q.faa -",
        f"jackhmmer -N 2 {TABLES} -A a.out --chkhmm chk q.faa -",
    ],
)
def test_the_outputs_do_not_depend_on_the_parts(work, line, monkeypatch):
    whole = ours(line, Path("p.faa").read_text())
    monkeypatch.setattr(stored, "PART_HITS", 4)
    monkeypatch.setattr(inputs, "_TARGET_RESIDUES", 400)
    monkeypatch.setattr(inputs, "QUERY_RESIDUES", 50)
    monkeypatch.setattr(jackhmmer, "_QUERIES_AT_ONCE", 2)
    assert ours(line, Path("p.faa").read_text()) == whole


def test_names_and_lengths_are_as_in_the_file(work):
    rows = [row.split() for row in ours("hmmsearch -T 25 -o /dev/null --domtblout - lib.hmm p.faa")]
    lengths = {record.id: len(record) for record in reversed([*SeqIO.parse("p.faa", "fasta")])}
    names = [row[0] for row in rows if row[3:4] == ["globin"]]
    assert names.count("p3") == 2 and names.index("a") + 1 == names.index("p0")
    assert [row[2] for row in rows if row[0] == "p1"] == [str(lengths["p1"])]
    assert ours("nhmmer -o /dev/null --tblout - dna.hmm g.gb")[2].startswith("LOCUS1 ")


def test_an_output_that_the_caller_holds_open_is_filled(work):
    with Path("held.txt").open("w+") as held:
        ours("hmmsearch --tblout held.txt lib.hmm p.faa")
        lines = held.readlines()
    assert lines[-9].split() == ["#", "Program:", "hmmsearch"] and lines[-1] == "# [ok]\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hmmsearch --tblout p.faa lib.hmm p.faa", "p.faa is also an input"),
        ("hmmsearch --tblout t.out p.faa lib.hmm", "check the order of the arguments"),
        ("hmmsearch --tblout t.out lib.hmm g.fna", "this is DNA"),
        ("hmmsearch --tblout t.out lib.hmm -", "is empty"),
        ("hmmsearch - -", "not both"),
        ("hmmscan --cut_nc --tblout t.out dna.hmm g.fna", "NC bit thresholds unavailable"),
        ("phmmer --cut_ga q.faa p.faa", "--cut_ga is not supported"),
        ("nhmmer --tblout t.out lib.hmm g.fna", "is for DNA or RNA"),
        ("nhmmer --bgfile x dna.hmm g.fna", "--bgfile is not supported"),
        ("nhmmer --qsingle_seqs dna.hmm g.fna", "holds profiles"),
    ],
)
def test_a_failure_has_status_1_and_leaves_no_output(work, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("hmmer", *line.split())
    assert result.exit_code == 1 and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        ("hmmsearch lib.hmm g.fna", "where protein is wanted; translate it first"),
        ("hmmsearch lib.hmm stray.faa", "(1 of 4 records); translate it first"),
        ("hmmsearch --tformat embl lib.hmm p.faa", "does not begin a embl file"),
        ("hmmbuild out.hmm p.faa", "the sequences are not aligned: align them"),
        ("hmmalign one.hmm g.fna", "translate it first; if it is protein, give --amino"),
    ],
)
def test_messages_suggest_only_options_that_the_program_has(work, line, ending):
    Path("stray.faa").write_text(Path("q.faa").read_text() + Path("q.fna").read_text())
    Path("one.hmm").write_text(hmmer_text(family("sh3")))
    assert run("hmmer", *line.split()).stderr.endswith(ending + "\n")


@pytest.mark.parametrize(("program", "queries"), [("hmmsearch", 4), ("hmmscan", 0)])
def test_a_file_of_blank_lines_has_no_hits_but_one_of_no_bytes_is_refused(work, program, queries):
    Path("none.faa").write_text("\n")
    lines = ours(f"{program} {TABLES} lib.hmm none.faa")
    assert lines.count("//") == queries and "[ok]" in lines and lines.count("# [ok]") == 2
    Path("none.faa").write_text("")
    result = run("hmmer", program, "lib.hmm", "none.faa")
    assert (result.exit_code, result.stderr) == (1, "error: sequence file none.faa is empty\n")


def test_nhmmer_asks_whether_rows_of_equal_length_are_aligned(work):
    Path("two.fna").write_text(Path("q.fna").read_text() * 2)
    assert "--qformat afa" in run("hmmer", "nhmmer", "two.fna", "g.fna").stderr
    for format, count in (("afa", 1), ("fasta", 2)):
        assert ours(f"nhmmer --qformat {format} --hmmout h.hmm two.fna g.fna").count("//") == count
        assert Path("h.hmm").read_text().count("\n//") == count
