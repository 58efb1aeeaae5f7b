import csv
import io
import json
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import unquote

import pytest
from Bio import AlignIO, SearchIO, SeqIO

from profilehmm.errors import InputError, InputWarning
from profilehmm.hits.formats.choosing import HitFormat, write_hits
from profilehmm.sequences.formats.writers import ONE_ALIGNMENT
from tests.hits.findings import made

ODD = ["=1+1", '"q" a;b=c,d', "tab\there", "[bold]<b>$x$", "#1 %s", "é\x1b[31m\n"]
DOMAINS = [(0, 0, 1, 50, 30), (0, 1, 20, 70, 25), (0, 0, 99, 150, 4, False), (2, 1, 5, 60, 3000)]


def text(hits, format, **options):
    stream = io.StringIO()
    write_hits(hits, stream, format, **options)
    return stream.getvalue()


def odd_hits(one_family=False):
    domains = [(row, 0 if one_family else row, 1, 50, 30) for row in range(len(ODD))]
    return made(domains, names=ODD, families=ODD, accessions=ODD, about="@x\t;=\n\x1b")


@pytest.mark.parametrize("format", HitFormat.__args__)
def test_no_control_character_reaches_any_output(format):
    hits = odd_hits(one_family=format in ONE_ALIGNMENT)
    assert "\x1b" not in text(hits, format)
    assert "a" not in text(made([]), format).split()


@pytest.mark.parametrize("per", ["hit", "domain", "sequence"])
def test_odd_names_stay_text_in_tables(per):
    assert [row["sequence"] for row in json.loads(text(odd_hits(), "json", per=per))] == ODD
    shown = ["'=1+1", ODD[1], r"tab\there", *ODD[3:5], r"é\x1b[31m\n"]
    for format, delimiter in (("csv", ","), ("tsv", "\t")):
        lines = io.StringIO(text(odd_hits(), format, per=per))
        rows = list(csv.DictReader(lines, delimiter=delimiter))
        assert [row["sequence"] for row in rows] == shown
        assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    assert "[bold]<b>$x$" in text(odd_hits(), "table", per=per)


def test_the_readable_table_fits_and_marks_weak_hits():
    hits = made([*DOMAINS, (1, 0, 1, 9, 3, False)], about="words " * 50)
    lines = text(hits, "table").splitlines()
    assert max(map(len, lines)) == 100
    assert [line[:11] for line in lines[2:]] == ["a         F", "          G", "c         G"]
    crowded = text(made(DOMAINS, names=["x" * 45] * 3, about="words " * 50), "table").splitlines()
    assert max(map(len, crowded)) <= 100
    assert "weak" not in "".join(lines)
    assert text(hits.showing(weak=True), "table").count(" weak ") == 1
    assert text(hits.showing(weak=True), "table", per="domain").count(" weak ") == 2


def test_gff3_holds_included_and_resolved_domains_only():
    hits = made(DOMAINS, clans=["CL1", "CL1", ""]).showing(weak=True)
    lines = text(hits, "gff3").splitlines()
    assert lines[:3] == [
        "##gff-version 3",
        "##sequence-region a 1 400",
        "##sequence-region c 1 400",
    ]
    assert [line.split("\t")[:6] for line in lines[3:]] == [
        ["a", "profilehmm", "protein_match", "1", "50", "30.0"],
        ["c", "profilehmm", "protein_match", "5", "60", "3000.0"],
    ]
    assert "Name=G;Target=G 1 56;clan=CL1;evalue=0;" in lines[4]


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
@pytest.mark.filterwarnings("ignore:.*repeat an earlier one")
def test_gff3_is_valid():
    for hits in (odd_hits(), made(DOMAINS, names=["a"] * 3), made([])):
        written = text(hits, "gff3").encode()
        subprocess.run(["gt", "gff3validator", "-typecheck", "so"], input=written, check=True)


def test_gff3_keeps_odd_text():
    attributes = text(odd_hits(), "gff3").splitlines()[-1].split("\t")[8].split(";")
    assert unquote(dict(pair.split("=") for pair in attributes)["Note"]) == "@x\t;=\n\x1b"


def test_fasta_and_stockholm_hold_the_included_domains():
    hits = made(DOMAINS).showing(weak=True)
    records = list(SeqIO.parse(io.StringIO(text(hits, "fasta")), "fasta"))
    expected = [("a/1-50 F", 50), ("a/20-70 G", 51), ("c/5-60 G", 56)]
    assert [(record.description, len(record)) for record in records] == expected
    stacked = AlignIO.parse(io.StringIO(text(hits, "stockholm")), "stockholm")
    assert [[row.id for row in msa] for msa in stacked] == [["a/1-50"], ["a/20-70", "c/5-60"]]


def test_alignments_come_under_their_hits():
    lines = text(made(DOMAINS[:3]).showing(weak=True), "alignments").splitlines()
    assert [line for line in lines if "score" in line][:3] == [
        ">> F in a  score: 34.0 bits;  E-value: 5.8e-08",
        "  == domain 1  score: 30.0 bits;  conditional E-value: 9.3e-10",
        "  == domain 2  score: 4.0 bits;  conditional E-value: 0.062  (weak)",
    ]


def read_back(hits, format):
    program = "hmmscan" if hits.query == "sequence" else "hmmsearch"
    parser = "hmmer3-tab" if format == "tblout" else f"{program}3-domtab"
    queries = SearchIO.parse(io.StringIO(text(hits, format)), parser)
    return [(query.id, hit.id, hit.evalue, hit.description) for query in queries for hit in query]


@pytest.mark.parametrize("format", ["tblout", "domtblout"])
def test_biopython_reads_hmmers_tables(format):
    unresolved = made(DOMAINS, clans=["CL1"] * 3)
    expected = [("a", "F", 5.8e-8, "-"), ("a", "G", 3e-5, "-"), ("c", "G", 0, "-")]
    assert read_back(unresolved, format) == expected
    assert len(read_back(odd_hits(), format)) == len(ODD)
    assert read_back(made([]), format) == []


@pytest.mark.parametrize("format", ["tblout", "domtblout"])
def test_repeated_names_are_told_apart(format):
    hits = made([(row, 0, 1, 50, 30) for row in range(3)], names=["a", "a", "a_2"])
    for side, query in enumerate(["sequence", "profile"]):
        with pytest.warns(InputWarning, match="1 of 3 sequence names repeat"):
            rows = read_back(replace(hits, query=query), format)
        assert [row[side] for row in rows] == ["a", "a_3", "a_2"]


def test_a_suffix_chooses_the_format(tmp_path):
    for name, start in [("x.gff3", "##gff"), ("x.CSV", "sequence,"), ("x.txt", "sequence\t")]:
        write_hits(made(DOMAINS), tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)


@pytest.mark.parametrize(
    "options",
    [{"format": "xml"}, {"format": "gff3", "per": "sequence"}, {"per": "hit", "unmatched": True}],
)
def test_choices_that_do_not_fit_write_nothing(tmp_path, options):
    with pytest.raises(InputError):
        write_hits(made(DOMAINS), tmp_path / "x", **options)
    assert not list(tmp_path.iterdir())
