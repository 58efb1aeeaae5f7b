from pathlib import Path

import pytest
from Bio import Align, AlignIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer import easel

from profilehmm.alphabet import DNA, PROTEIN, RNA
from profilehmm.api.inputs.sequences import read_alignments, read_sequences, sequence_blocks
from profilehmm.errors import InputError, InputWarning
from profilehmm.sequences import limits
from profilehmm.sequences.unaligned import Sequences

GENE = "ATGGCGTTAACCGATCAA" * 10
PEPTIDE = "MKVLEEQWARDFPHY" * 10


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "input"

    def saved(text):
        path.write_bytes(text.encode())
        return path

    return saved


def texts(*blocks):
    return [block.text(index) for block in blocks for index in range(len(block))]


def test_the_example_proteins_read_as_easel_reads_them():
    with easel.SequenceFile("examples/queries.fa") as file:
        expected = [(record.name, record.description, record.sequence) for record in file]
    found = read_sequences("examples/queries.fa")
    assert list(zip(found.names, found.descriptions, texts(found), strict=True)) == expected


@pytest.mark.filterwarnings("ignore:.*no residues")
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(rows=st.lists(st.text("MKlex*-. 1\n\xa0"), min_size=1), size=st.integers(1, 99))
def test_files_and_strings_encode_as_the_alphabet_does_in_any_block_size(saved, rows, size):
    expected = texts(Sequences.from_texts(PROTEIN, rows))
    for source in saved("".join(f">same\n{row}\n" for row in rows)), rows:
        assert texts(*sequence_blocks(source, PROTEIN, block_residues=size)) == expected


def test_a_mapping_gives_names_and_sequences():
    named = {"a": "MK-L", 2: Seq("MKVL"), "c": SeqRecord(Seq("M--L"), "x", description="x kinase")}
    found, [msa] = read_sequences(named), read_alignments(named)
    assert (found.names, texts(found)) == (["a", "2", "c"], ["MKL", "MKVL", "ML"])
    assert (msa.names, msa.descriptions) == (found.names, ["", "", "kinase"])


def test_a_dataframes_headings_are_not_read_as_proteins():
    with pytest.raises(InputError, match="DataFrame"):
        read_sequences(read_sequences([PEPTIDE]).to_dataframe())


def test_blocks_are_bounded_and_join_up(saved):
    path = saved(f">a\n{PEPTIDE}\n" * 8000)
    for source in path, read_sequences(path):
        blocks = list(sequence_blocks(source, block_residues=50_000))
        assert max(len(block.codes) for block in blocks) <= 100_000
        assert texts(*blocks) == [PEPTIDE] * 8000


def test_comments_and_invisible_characters_are_not_residues(saved):
    assert texts(read_sequences(saved(">a\n; old\nMK\u200bL\n# note\nE*\n\x1a"))) == ["MKLE"]


@pytest.mark.parametrize(
    ("rows", "offered", "expected"),
    [
        ([GENE], None, DNA),
        ([GENE.replace("T", "u")], None, RNA),
        (["N" * 500_000 + GENE * 1000], None, DNA),
        (["ACGTRYACGTSWACGTKMACGT"], None, DNA),
        (["GATTACA", PEPTIDE], None, PROTEIN),
        (["GATTACAGCTAGCATGCCGATAGCTAAGCT"], "protein", PROTEIN),
        (["GA" * 100], PROTEIN, PROTEIN),
        ([GENE], [PROTEIN, RNA], RNA),
        ([GENE], [RNA, DNA], DNA),
        ([PEPTIDE], {DNA, PROTEIN}, PROTEIN),
    ],
)
def test_the_alphabet(rows, offered, expected):
    assert {b.alphabet for b in sequence_blocks(rows, offered, block_residues=1)} == {expected}


@pytest.mark.parametrize("prepared", [list, read_sequences])
def test_the_wrong_kind_of_sequence_is_refused(prepared):
    with pytest.raises(InputError, match=r"this is DNA.*use --translate"):
        read_sequences(prepared([GENE]), [PROTEIN])
    with pytest.raises(InputError, match="this is protein"):
        read_sequences(prepared([PEPTIDE]), [DNA, RNA])


def test_doubtful_records_are_kept_with_one_warning():
    with pytest.warns(InputWarning) as caught:
        blocks = list(sequence_blocks([PEPTIDE, GENE, "", GENE, ""], block_residues=1))
    assert len(texts(*blocks)) == 5
    assert ["'seq2': this looks like DNA" in str(caught[0].message), len(caught)] == [True, 2]
    assert "(2 of 5 records)" in str(caught[0].message)
    assert "'seq3': this record has no residues (2 of 5 records)" in str(caught[1].message)


@pytest.mark.parametrize(("genes", "proteins"), [(3, 3), (20, 80), (3000, 9000)])
def test_many_genes_among_proteins_are_refused(genes, proteins):
    with pytest.raises(InputError, match=r"DNA or RNA among proteins \(.* of .*--alphabet protein"):
        read_sequences([PEPTIDE] * proteins + [GENE[:60]] * genes)


@pytest.mark.parametrize("rows", [[GENE], [GENE, PEPTIDE], [PEPTIDE, GENE] * 9])
@pytest.mark.filterwarnings("error")
def test_a_given_alphabet_settles_it(saved, rows):
    for source in rows, saved("".join(f">a\n{row}\n" for row in rows)):
        assert texts(read_sequences(source, "protein"), read_sequences(source, PROTEIN)) == rows * 2


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["MA.A.KL."], ["MA*A*KL"]),
        (["MKL.", ".MA..A\n.K", "ME"], ["MKL", "*MA**A*K", "ME"]),
        (["MK...LE", "M.K-E", "ME.L"], ["MKLE", "MKE", "ME*L"]),
        (["MK.LE", "MKvLE"], ["MKLE", "MKVLE"]),  # an alignment
        (["MK.LE", "M-.LE"], ["MKLE", "MLE"]),
        (["MKA.A.AK"] * 2, ["MKA*A*AK"] * 2),  # isoforms
        (["MKA.AKL.", "MKA.AKLE"], ["MKA*AKL", "MKA*AKLE"]),
        (["MKTA.YIAQ", "LWPCFDG.E"], ["MKTA*YIAQ", "LWPCFDG*E"]),  # unrelated
        (["MK?LE", "MKVLE"], ["MKLE", "MKVLE"]),
        (["GAT.TACA"], ["GATTACA"]),
    ],
)
def test_a_dot_is_a_stop_unless_it_is_a_gap(saved, rows, expected):
    found = read_sequences(saved("".join(f">a\n{row}\n" for row in rows)))
    assert texts(found) == texts(read_sequences(rows)) == expected
    assert texts(Sequences.from_texts(found.alphabet, rows)) == expected


def test_a_dot_is_a_gap_in_an_alignment_format(saved):
    assert texts(read_sequences(saved("# STOCKHOLM 1.0\na MK.LE\n//\n"))) == ["MKLE"]
    assert texts(read_sequences(saved(">a\nMK.LE\n"), informat="afa")) == ["MKLE"]


@pytest.mark.parametrize("name", ["one.afa", "one.AFA", "one.aln", "one.a2m"])
def test_a_dot_is_a_gap_under_an_alignments_suffix(tmp_path, caplog, name):
    caplog.set_level("INFO", "profilehmm")
    (tmp_path / name).write_text(">a\nMKV.LE\n")
    assert (texts(read_sequences(tmp_path / name)), caplog.text) == (["MKVLE"], "")


@pytest.mark.parametrize("rows", [["MKAA...K"], ["M-K.E"], ["MK.LE", "MKVLE"], ["GAT.TACA"]])
def test_dropped_dots_are_noted(saved, caplog, rows):
    caplog.set_level("INFO", "profilehmm")
    found = read_sequences(saved("".join(f">a\n{row}\n" for row in rows)))
    Sequences.from_texts(found.alphabet, rows)
    assert caplog.text.count("'.' is read as a gap") == 2


def test_a_query_mark_is_never_dropped_from_a_sequence():
    with pytest.raises(InputError, match="'\\?' is not a residue"):
        read_sequences(["MK?LE", "MK"])


@pytest.mark.parametrize(
    "source",
    [["MAG.faa"], ("MKL", "a/b.FASTA"), ["x.fa.gz"], [Path("MAG")], ["GENES"], {"a": "a.pep"}],
)
def test_file_names_are_not_peptides(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("GENES").touch()
    for read in read_sequences, read_alignments:
        with pytest.raises(InputError, match="is a file name"):
            list(read(source))
    assert texts(read_sequences([Seq("GENES"), "MAG.FAA", "MK...fa"])) == [
        "GENES",
        "MAG*FAA",
        "MKFA",
    ]


def test_a_foreign_letter_is_placed(saved):
    with pytest.raises(InputError, match="input, line 5, sequence 'b': 'β' is not a residue"):
        read_sequences(saved(">a\nMKL\n>b\nMKL\nMβL\n"))
    with pytest.raises(InputError, match="'E' is not a base"):
        read_sequences([GENE + "E"])


def test_an_empty_file_gives_no_blocks(saved):
    with pytest.warns(InputWarning, match="no sequences"):
        assert list(sequence_blocks(saved(""))) == []
        assert repr(read_sequences(saved(""), DNA)) == "<0 dna sequences, 0 residues>"


def test_the_limit_on_proteins():
    assert read_sequences(["MKLE" * 250_000]).lengths.tolist() == [1_000_000]
    with pytest.raises(InputError, match="over the protein limit"):
        read_sequences(["M" * (limits.PROTEIN_RESIDUES + 1)])


def test_biopython_sequences():
    record = SeqRecord(Seq("MKLE"), id="a", description="a kinase")
    found = read_sequences(iter([record, SeqRecord(Seq("ML")), Seq("EE"), "mk"]))
    assert found.names == ["a", "seq2", "seq3", "seq4"]
    assert found.descriptions == ["kinase", "", "", ""]
    assert texts(read_sequences(record), read_sequences(record.seq)) == ["MKLE"] * 2
    with pytest.raises(InputError, match="has no residues"):
        read_sequences(Seq(None, length=9))
    with pytest.raises(InputError, match="item 2 is of type int"):
        read_sequences(["MK", 5])


@pytest.mark.parametrize("module", [AlignIO, Align])
def test_biopython_alignments(saved, module):
    path = saved("# STOCKHOLM 1.0\na MK.L\nb M-eL\n#=GC RF xx.x\n//\n")
    [ours], [theirs] = read_alignments(path), read_alignments(module.read(path, "stockholm"))
    assert (theirs.names, theirs.reference) == (["a", "b"], "xx.x")
    assert theirs.rows.tolist() == ours.rows.tolist()


def test_an_alignment_in_memory():
    [msa] = read_alignments(["GA-T", "GACT"])
    assert list(read_alignments(msa)) == [msa]
    assert texts(read_sequences(msa)) == ["GAT", "GACT"]
    assert texts(next(read_alignments(msa, "protein")).unaligned()) == ["GAT", "GACT"]
    with pytest.raises(InputError, match="no sequences"):
        list(read_alignments([]))
