import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from profilehmm.errors import InputError, InputWarning
from profilehmm.sequences import limits
from profilehmm.sequences.formats.records import Record, open_batches, read_records

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
names = st.text("ab|>#;é1", min_size=1, max_size=6)
descriptions = st.text("ab >\tβ", max_size=12).map(str.strip)
bodies = st.lists(st.text("ACgt1 *-", max_size=30), max_size=4)
UNIPROT = "ID   A_B   Reviewed;   3 AA.\nAC   P1;\nDE   Kinase\nSQ   SEQUENCE\n     MKV\n//\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("records") / "file"


def records(path, text, format=None):
    path.write_bytes(text.encode())
    return list(read_records(path, format))


@seeded
@given(
    entries=st.lists(st.tuples(names, descriptions, bodies), min_size=1, max_size=6),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    is_ended=st.booleans(),
    size=st.integers(1, 200),
)
def test_fasta_reads_the_same_wherever_chunks_end(path, entries, line_end, is_ended, size):
    lines, expected = [], []
    for name, description, body in entries:
        expected.append((name, description, "".join(body).encode(), len(lines) + 1))
        lines += [f">{name} {description}", *body]
    path.write_bytes((line_end.join(lines) + line_end * is_ended).encode())
    with open_batches(path, size=size) as (_, batches):
        found = [
            (b.names[i], b.descriptions[i], b.texts[i].replace(b"\n", b""), b.lines[i])
            for b in batches
            for i in range(len(b))
        ]
    assert found == expected


def test_lines_far_longer_than_a_chunk(path):
    path.write_text(f">a {'d' * 200_000}\n{'A' * 300_000}\n>b\nC")
    with open_batches(path, size=1000) as (_, batches):
        sizes = [(len(b.descriptions[0]), len(b.texts[0].strip())) for b in batches]
    assert sizes == [(200_000, 300_000), (0, 1)]


def test_records_keep_digits_and_spaces(path):
    assert records(path, "# dice\n\n> rolls two dice \n1 2 6\n66\n>\nsun rain") == [
        Record("rolls", "two dice", "1 2 6\n66", 3),
        Record("line6", "", "sun rain", 6),
    ]


def test_joined_files(path):
    assert [r.name for r in records(path, ">a\nMK\n\ufeff>b\nMK\n# a -> b\n >c\n")] == list("abc")
    with pytest.warns(InputWarning, match="line 2: '>' after residues"):
        assert [r.text for r in records(path, ">a\nMK>b\nVL\n")] == ["MK", "VL"]


def test_a_title_is_skipped_with_a_warning(path):
    with pytest.warns(InputWarning, match="above line 2"):
        assert records(path, "My multiple sequence alignment\n>a\nMK\n")[0].text == "MK"


@pytest.mark.parametrize("text", ["", "\n \n", "# nothing passed\n"])
def test_an_empty_file_warns(path, text):
    with pytest.warns(InputWarning, match="no sequences"):
        assert records(path, text) == []


@pytest.mark.parametrize("format", ["genbank", "embl", "fastq"])
def test_biopython_formats_read_and_are_refused_when_cut_short(path, format):
    record = SeqRecord(Seq("GATTACA" * 20), "X1", "X1", "a gene")
    record.annotations["molecule_type"] = "DNA"
    record.letter_annotations["phred_quality"] = [30] * len(record)
    SeqIO.write([record, record], path, format)
    assert [r[:3] for r in read_records(path)] == [("X1", "a gene", record.seq)] * 2
    with pytest.raises(InputError, match=f"record 2: not readable as {format}"):
        records(path, path.read_text()[:-30])


@pytest.mark.parametrize("accession", [".", "unknown"])
def test_genbank_without_an_accession_goes_by_its_locus(path, accession):
    record = SeqRecord(Seq("GATTACA"), accession, "pUC19", annotations={"molecule_type": "DNA"})
    assert records(path, record.format("genbank"))[0].name == "pUC19"


def test_uniprot_goes_by_entry_name(path):
    assert records(path, UNIPROT) == [Record("A_B", "Kinase", "MKV", 0)]


def test_uniprot_needs_no_accession_but_an_end_to_each_record(path):
    assert records(path, UNIPROT.replace("AC   P1;\n", "")) == [Record("A_B", "Kinase", "MKV", 0)]
    with pytest.raises(InputError, match=r"record 1.*one ID line"):
        records(path, UNIPROT.replace("//\n", "") + UNIPROT)


def test_protein_embl(path):
    record = SeqRecord(
        Seq("MKVLE"), "X1", "X1", "a kinase", annotations={"molecule_type": "protein"}
    )
    assert records(path, record.format("embl")) == [Record("X1", "a kinase", "MKVLE", 0)]


@pytest.mark.parametrize(
    ("names", "format", "kept"),
    [
        ("aa_dssp ss_dssp sa_other q_consensus q b_consensus aa_x", None, "q b_consensus aa_x"),
        ("q_consensus q", "a3m", "q"),
        ("aa_astral Consensus q ss_pred", "a3m", "q"),
        ("q_consensus q", None, "q_consensus q"),
        ("sa_gyrase q", None, "sa_gyrase q"),
        ("aa_1 q", "a3m", "aa_1 q"),
        ("ss_pred a_consensus", None, "a_consensus"),
        ("a_consensus b_consensus c", "a3m", "a_consensus b_consensus c"),
    ],
)
def test_hhsuites_annotation_is_told_from_sequences(path, names, format, kept):
    found = records(path, "".join(f">{name}\nMK\n" for name in names.split()), format)
    assert [record.name for record in found] == kept.split()


def test_alignments_lose_their_gaps_and_hhsuite_its_annotation(path):
    assert records(path, "# STOCKHOLM 1.0\na M-K.v\n//\n") == [Record("a", "", "MKv", 2)]
    assert [r.name for r in records(path, ">ss_pred\nCH\n>ss_conf\n98\n>a\nMK\n")] == ["a"]


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("<!DOCTYPE html>\n<html\n>Not found", None, "web page"),
        ("HMMER3/f [3.4]\nNAME a\n//\n", None, "holds profiles"),
        ("BAM\x01\x00\n>", None, "binary"),
        (">P1;a\nKinase\nMKV*\n", None, "PIR"),
        ("#MEGA\n!Title a;\n#a\nMKV\n", None, "MEGA's format"),
        ("HHsearch 1.5\nNAME a\nSEQ\n>a\nMKV\n", None, r"HH-suite profile \(.hhm\)"),
        ("MKVLEEQ\n", None, "line 1: 'MKVLEEQ' begins no known format"),
        ("Proteins\n" + "MKVLEEQ" * 5 + "\n>b\nMK\n", None, "line 2: these residues have no"),
        ("#\n" * 40_000 + ">a\nMK\n", None, "first 64 kB"),
        (">a\nMK\n", "genbank", "does not begin a genbank file"),
        (">a\nMK\n", "word", "unknown format 'word'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_files_are_named(path, text, format, message):
    with pytest.raises(InputError, match=message):
        records(path, text, format)


def test_an_endless_record_is_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    with pytest.raises(InputError, match="line 1: the record is over the limit"):
        records(path, ">a\n" + "A" * 2_000_000)
