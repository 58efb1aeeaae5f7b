import io
from dataclasses import replace

import numpy as np
import pytest
from Bio import AlignIO
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pyhmmer import easel

from profilehmm.alphabet import PROTEIN, RNA
from profilehmm.api.inputs.sequences import read_alignments, read_sequences
from profilehmm.errors import InputError, InputWarning
from profilehmm.sequences.formats.writers import alignment_format_of, write_alignment
from profilehmm.sequences.msa import MSA

seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)
STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID  my family
#=GF AC  PF00001.2
#=GF DE  Two
#=GF DE  lines
#=GF GA  25.00 20.50; 10.0 0.0;
#=GF TC  30
#=GF NC  undefined
#=GF CL  CL0001
#=GF NE  PF00002;
#=GS a DE first row

a  MK.
#=GR a PP 99.
b  M-e
#=GC RF xx.
#=GC SS_cons HH.
#=GC MM m..

a  L~
b  LV
#=GC RF xx
#=GC SS_cons EE
#=GC MM ..
//
"""
MSF = "x.msf MSF: 4 Type: P ..\n Name: a Len: 4\n Name: b oo Len: 4\n//\n\n 1 4\na MK LE\nb {}\n"
NEXUS = """#nexus [a comment]
begin taxa; dimensions ntax=2; taxlabels a b; end;
begin characters; dimensions nchar=4; format datatype=protein {}; matrix
a MKLE
b {}
; end;
begin trees; tree broken = ((a; end;
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("alignments")


@pytest.fixture(scope="module")
def read(folder):
    def read(text, name="family", **options):
        (folder / name).write_bytes(text.encode())
        return list(read_alignments(folder / name, **options))

    return read


def fasta(*rows):
    return "".join(f">s{number}\n{row}\n" for number, row in enumerate(rows))


def texts(msa):
    return [msa.alphabet.decode(row) for row in msa.rows]


def written(msa, format):
    stream = io.StringIO()
    write_alignment(msa, stream, format)
    return stream.getvalue()


@st.composite
def alignments(draw):
    reference = draw(st.text("x.", max_size=10)) + "x" + draw(st.text("x.", max_size=3))
    row = st.text("MKLX--", min_size=len(reference), max_size=len(reference))
    rows = draw(st.lists(row, min_size=1, max_size=5))
    assume("".join(rows).strip("-"))
    name = st.text("a2_ #/\né>", max_size=3)
    names = draw(st.lists(name, min_size=len(rows), max_size=len(rows)))
    codes = np.array([[PROTEIN.symbols.index(symbol) for symbol in row] for row in rows], np.uint8)
    return MSA(name="family", alphabet=PROTEIN, names=names, rows=codes, reference=reference)


def match_columns(msa):
    return msa.rows[:, [mark == "x" for mark in msa.reference]].tolist()


@seeded
@given(msa=alignments(), format=st.sampled_from(["stockholm", "a2m", "a3m", "afa"]))
def test_what_is_written_reads_back(read, msa, format):
    [back] = read(written(msa, format), alphabet="protein", informat=format)
    assert [row.replace("-", "") for row in texts(back)] == [r.replace("-", "") for r in texts(msa)]
    assert format == "a3m" or texts(back) == texts(msa)
    assert format == "afa" or match_columns(back) == match_columns(msa)


@seeded
@given(msa=alignments(), format=st.sampled_from(["stockholm", "a3m"]))
def test_easel_reads_what_we_write_as_we_do(read, folder, msa, format):
    named = replace(msa, names=[f"{name}n" for name in msa.names])
    [ours] = read(written(named, format), alphabet="protein", informat=format)
    with easel.MSAFile(folder / "family", format.replace("a3m", "a2m")) as file:
        assert [row.upper().replace(".", "-") for row in file.read().alignment] == texts(ours)


@seeded
@given(msa=alignments(), format=st.sampled_from(["clustal", "phylip", "phylip-sequential"]))
def test_what_biopython_writes_reads(read, msa, format):
    msa = replace(msa, names=[f"s{row}" for row in range(len(msa))], rows=np.tile(msa.rows, 9))
    stream = io.StringIO()
    AlignIO.write(replace(msa, reference="").to_biopython(), stream, format)
    [back] = read(stream.getvalue(), alphabet="protein")
    assert (back.names, texts(back)) == (msa.names, texts(msa))


@pytest.mark.parametrize("header", ["1 4", f"{10**30} 4", "\t+1_000_000_000_000 \u0664 "])
def test_a_second_phylip_header_is_never_believed(read, header):
    with pytest.raises(InputError, match="line 3: a second PHYLIP alignment starts here"):
        read(f"1 4\na         ACGT\n{header}\nb         ACGT\n")


def test_phylip_that_fits_two_layouts_needs_its_format(read):
    text = "2 30\n" + "".join(f"{letter * 20}\n" for letter in "KLME")
    with pytest.raises(InputError, match="both as interleaved and as sequential"):
        read(text)
    assert texts(read(text, informat="phylipi")[0])[0] == "K" * 10 + "M" * 20
    assert texts(read(text, informat="phylips")[0])[0] == "K" * 10 + "L" * 20


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_stockholm_annotation(read, is_rewritten):
    [msa] = read(STOCKHOLM)
    if is_rewritten:
        [msa] = read(written(msa, "stockholm"))
    assert (msa.name, msa.accession, msa.description) == ("my_family", "PF00001.2", "Two lines")
    assert msa.cutoffs == {"GA": (25, 20.5), "TC": (30, 30)}
    assert (msa.clan, msa.nested, msa.descriptions) == ("CL0001", ("PF00002",), ["first row", ""])
    assert (msa.reference, msa.structure, msa.mask) == ("xx.xx", "HH.EE", "m....")
    assert texts(msa) == ["MK-L~", "M-ELV"]


@pytest.mark.parametrize(
    ("value", "cutoff"),
    [("25.0; 10.0;", (25, 10)), ("25;10", (25, 10)), ("25;", (25, 25)), ("25 10;", (25, 10))],
)
def test_semicolons_in_cutoffs(read, value, cutoff):
    assert read(f"# STOCKHOLM 1.0\n#=GF GA {value}\na MKLE\n//\n")[0].cutoffs == {"GA": cutoff}


def test_a_comma_parts_cutoffs_unless_it_may_be_decimal(read):
    text = "# STOCKHOLM 1.0\n#=GF GA {};\na MKLE\n//\n"
    assert read(text.format("25.0, 10.0"))[0].cutoffs == {"GA": (25, 10)}
    with pytest.raises(InputError, match="give one or two scores"):
        read(text.format("25,5"))


@pytest.mark.parametrize(
    ("markup", "is_kept"),
    [
        ("BM cmbuild -F CM SEED", False),
        ("CB cmcalibrate --mpi CM\n#=GF AC MINE1", False),
        ("SM /opt/bin/cmsearch CM DB", False),
        ("BM cmbuild CM SEED\n#=GF AC RF00005", True),
        ("BM hmmbuild HMM SEED\n#=GF CC not by cmbuild", True),
    ],
)
def test_infernals_cutoffs_are_left_out(read, caplog, markup, is_kept):
    caplog.set_level("INFO", "profilehmm")
    [msa] = read(f"# STOCKHOLM 1.0\n#=GF GA 30\n#=GF {markup}\na ACGU\n//\n")
    assert (bool(msa.cutoffs), "covariance model" in caplog.text) == (is_kept, not is_kept)


@pytest.mark.parametrize("text", ["# STOCKHOLM 1.0\n{}//\n", "CLUSTAL\n\n{}"])
def test_hhsuites_annotation_is_no_member(read, text):
    assert read(text.format("ss_pred CCHH\nss_conf 9876\na MKLE\nb M-LE\n"))[0].names == ["a", "b"]


@pytest.mark.parametrize(
    ("datatype", "row", "expected"),
    [
        ("dna", "{AG}(C T){a,c,g}\n{T}", "RYVT"),
        ("rna", "{CU}ACG", "YACG"),
        ("protein", "{DN}{AW}LE", "BXLE"),
    ],
)
def test_a_nexus_set_is_an_ambiguity_code(read, datatype, row, expected):
    start = f"#NEXUS\nbegin data; dimensions ntax=1 nchar=4; format datatype={datatype};"
    [msa] = read(f"{start} matrix\n'a (K)' {row}\n; end;", alphabet=datatype)
    assert (msa.names, texts(msa)) == (["a_(K)"], [expected])


def test_clustals_suffix_does_not_get_stockholm():
    with pytest.raises(InputError, match=r"not written as \.aln"):
        alignment_format_of("hits.aln")


@pytest.mark.parametrize("mark", "?~")
@pytest.mark.parametrize(
    "text",
    [
        fasta("MKLE", "M{}LE"),
        "# STOCKHOLM 1.0\na MKLE\nb M{}LE\n//\n",
        "CLUSTAL\n\na MKLE\nb M{}LE\n",
        "2 4\na MKLE\nb M{}LE\n",
        MSF.format("M{}LE"),
        NEXUS.format("", "M{}LE"),
    ],
    ids=lambda text: text[:7],
)
def test_every_format_takes_missing_data(read, folder, text, mark):
    is_gap = mark == "~" and "MSF" in text
    assert texts(read(text.format(mark))[0]) == ["MKLE", "M-LE" if is_gap else "M~LE"]
    assert read_sequences(folder / "family").text(1) == "MLE"


@pytest.mark.parametrize(
    ("options", "row", "expected"),
    [("matchchar=. gap=: missing=!", ".:!u", "M-~U"), ("missing=X", "MX LE", "MXLE")],
)
def test_nexus_declares_its_marks(read, options, row, expected):
    [msa] = read(NEXUS.format(options, row))
    assert (msa.names, texts(msa)) == (["a", "b"], ["MKLE", expected])


def test_msf_with_other_than_ascii_and_a_short_row(read):
    text = MSF.replace("oo Len: 4", "Len: 3").replace("a ", "β\xa0").format("M\xa0.L")
    [msa] = read(text.replace("x.msf", "é.msf"))
    assert (msa.names, texts(msa)) == (["β", "b"], ["MKLE", "M-L-"])
    assert texts(read(MSF.format("M\u200b.LE"))[0]) == ["MKLE", "M-LE"]


def test_confidence_is_written_as_pp_lines(read):
    marks = np.frombuffer(b"99.8.*.567", np.uint8).reshape(2, 5)
    msa = replace(read(STOCKHOLM)[0], confidence=marks)
    for alignment in (
        AlignIO.read(io.StringIO(written(msa, "stockholm")), "stockholm"),
        msa.to_biopython(),
    ):
        assert alignment[1].letter_annotations["posterior_probability"] == "*.567"


def test_unnamed_families_take_the_name_of_the_file(read):
    family = "# STOCKHOLM 1.0\na MKLE\n//\n"
    assert [msa.name for msa in read(family, "my seed.sto.gz")] == ["my_seed"]
    several = read(family + STOCKHOLM + family.rstrip() + family, "seed.sto")
    assert [msa.name for msa in several] == ["seed_1", "my_family", "seed_3", "seed_4"]


def test_a_family_follows_the_alphabet_of_the_last_unless_plainly_not(read):
    rows = ["MKLE", "GAGA", "ACGU" * 20, "ACGT", "MKLE"]
    found = [msa.alphabet for msa in read("".join(f"a {row}\n//\n" for row in rows))]
    assert found == [PROTEIN, PROTEIN, RNA, RNA, PROTEIN]


def test_blocks_need_no_blank_line_between_them(read):
    text = "# STOCKHOLM 1.0\na MK\nb ME\na LL\nb VV\n\na W\nb -\n//\n"
    assert texts(read(text)[0]) == ["MKLLW", "MEVV-"]


def test_cutoffs_are_written_with_all_their_digits(read):
    [msa] = read(STOCKHOLM.replace("TC  30", "TC  30.125"))
    assert read(written(msa, "stockholm"))[0].cutoffs == msa.cutoffs


@pytest.mark.parametrize("format", ["a2m", "a3m"])
def test_an_inserted_stop_is_no_match_column(read, format):
    msa = replace(read(fasta("MK*L", "MK-L"))[0], reference="xx.x")
    assert texts(read(written(msa, format), informat=format)[0]) == ["MKXL", "MK-L"]


def test_a_control_character_stays_in_its_name(read):
    assert read("# STOCKHOLM 1.0\na\x1cb MK\nc ME\n//\n")[0].names == ["a\x1cb", "c"]


def test_rows_that_share_a_name_stay_apart(read):
    with pytest.warns(InputWarning, match="kept apart"):
        assert texts(read("# STOCKHOLM 1.0\na MK\na ME\n\na L\na V\n//\n")[0]) == ["MKL", "MEV"]


@pytest.mark.parametrize(
    ("rows", "name", "reference"),
    [
        (["MK.L", "M-eL"], "a.fa", "xx.x"),
        (["MKL", "qM-eeL"], "a.fa", ".xx..x"),
        (["MKL", "M-L"], "a.a3m", "xxx"),
        (["MKeL", "M-eL"], "a.a2m", "xx.x"),
        (["MKeL", "M-eL"], "a.fa", ""),  # a masked column
        (["MkeL", "MK-l"], "a.fa", ""),  # masked residues
        (["mk.l", "m-el"], "a.a2m", ""),
        (["MK.L", "M.EL"], "a.a2m", ""),
    ],
)
def test_when_case_marks_match_columns(read, rows, name, reference):
    assert read(fasta(*rows), name)[0].reference == reference


def test_the_format_overrides_what_case_suggests(read):
    assert read(fasta("MK.L", "M-eL"), informat="afa")[0].reference == ""
    assert read(fasta("MKL", "M-L"), informat="a2m")[0].reference == "xxx"


def test_a3m_from_colabfold_and_hhsuite(read):
    [msa] = read("#3\t1\n>ss_pred\nCCH\n>ss_conf\n987\n" + fasta("MKL", "MqeK-v") + "\x00")
    assert texts(msa) == ["M--KL-", "MQEK-V"]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("MUSCLE (3.8) multiple sequence alignment\n\na MK\nb M-\n  *\n\na L\nb L\n", None),
        ("CLUSTAL\na MK 2\nb M- 1\n  *\na L 3\nb L 2\n", None),
        ("a MKL\nb M-L\n", "clustal"),
        ("a MKL\nb M-L\n//\n", None),
        ("2 3\na MKL\nb M-L\n", None),
        (
            "PileUp\n\n MSF: 3 Type: P Check: 0 ..\n\n Name: a Len: 3 Check: 0 Weight: 1\n"
            " Name: b Len: 3 Check: 0 Weight: 1\n\n//\n\na MKL\nb M.L\n",
            None,
        ),
    ],
)
def test_dialects(read, text, format):
    [msa] = read(text, informat=format)
    assert (msa.names, texts(msa)) == (["a", "b"], ["MKL", "M-L"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no alignment"),
        (fasta("MKLV", "MKL", "MK"), "not aligned.*--unaligned"),
        (fasta("MKLV*", "MKL*", "MK*"), "not aligned.*--unaligned"),
        (
            fasta("M-", "MKL", "M-L"),
            "line 1, sequence 's0': this row has 2 columns, but 's1' has 3",
        ),
        (fasta(*["MKL", "MeK-"] * 10, "MK"), "'s20': this row has 2 match columns"),
        (fasta("--", ".."), "only gaps"),
        (fasta("MKL", "M\n!L"), "line 5, sequence 's1': '!' is not a residue"),
        (MSF.format("MéLE"), "line 8, sequence 'b': 'é' is not a residue"),
        (MSF.format(""), "may be cut short"),
        (MSF.replace("Len: 4", "Len: 9").format("MKLE"), "may be cut short"),
        (MSF.format("MKLE\nc MKLE"), "line 9: 'c' has no 'Name:' line"),
        (NEXUS.format("", "MKLE") * 2, "NEXUS: it holds a second matrix"),
        (NEXUS.format("transpose", "MKLE"), "NEXUS: each row must be"),
        (NEXUS.format("", "MKLE").partition("b MKLE")[0], "NEXUS: it has no DATA"),
        (fasta("MK", "M" + "k" * 70_000 + "K") + fasta("MK") * 70_000, "over the limit"),
        ("# STOCKHOLM 1.0\n//\n", "no sequences"),
        (STOCKHOLM[:-3], "may be cut short"),
        (STOCKHOLM + "# STOCKHOLM 1.0\n", "may be cut short"),
        (STOCKHOLM[:-3] + STOCKHOLM, "line 25: a new alignment starts"),
        (STOCKHOLM[:-3] + STOCKHOLM.replace("# S", "#S"), "line 25: a new alignment starts"),
        (STOCKHOLM.replace("b  LV\n", ""), "this row has 3 columns"),
        (STOCKHOLM.replace("b  LV", "b c LV"), "line 21: 'b c LV' is not a name and a row"),
        (STOCKHOLM.replace("RF xx\n", "RF x\n"), "the RF line has 4 columns"),
        (STOCKHOLM.replace("TC  30", "TC  nan"), "line 7: TC is 'nan'"),
        ("999999999999 999999999999\na MKL\n", "which the file does not hold"),
        ("2 3\na MKL\nb M-LLL\n", "do not fit"),
    ],
    ids=lambda text: text[-20:],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_letters_of_a_comment_do_not_choose_the_alphabet(read, folder):
    [msa] = read(">a\n; these letters look like protein\nACGU\n>b\nAC-U\n")
    assert msa.alphabet is read_sequences(folder / "family").alphabet is RNA
