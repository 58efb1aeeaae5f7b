import pytest

from profilehmm.errors import InputError
from profilehmm.profiles.formats.clans import Clans, Membership, holds_clans, read_clans

TABLE = 'PF00001\tCL0192\tGPCR_A\t7tm_1\tA "7, TM" receptor\nPF00015\t\t\tMCPsignal\t"MCP\n'
DAT = """# STOCKHOLM 1.0
#=GF ID   IMPDH
#=GF AC   PF00478.28
#=GF GA   27; 27;
#=GF NE   CBS
#=GF CL   CL0036
//
# STOCKHOLM 1.0
#=GF ID   CBS
#=GF AC   PF00571.31
//
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "clans").write_bytes(text.encode())
        return list(read_clans(tmp_path / "clans"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\t", ",").replace("\n", ",,\n,,,,\n"),
        TABLE.replace("\t", ";"),
        TABLE.replace("\t", " \t "),
        TABLE.replace("\t\t\t", "\t\\N\t\\N\t"),
        TABLE.replace("PF00001", "PF00001.24"),
        "Pfam clans\n\naccession\tclan\tclan name\tname\tdescription\n" + TABLE,
        '"PF00001","CL0192","GPCR_A","7tm_1","a, b"\n"PF00015","","","MCPsignal","c"',
    ],
)
def test_the_table_as_spreadsheets_save_it(read, text):
    assert read(text) == [("PF00001", "7tm_1", "CL0192", None), ("PF00015", "MCPsignal", "", None)]


def test_stockholm_gives_clans_and_nesting(read):
    assert read(DAT) == [("PF00478", "IMPDH", "CL0036", ("CBS",)), ("PF00571", "CBS", "", ())]


def test_a_clan_may_list_its_members(read):
    text = "# STOCKHOLM 1.0\n#=GF ID EGF\n#=GF AC CL0001.28\n#=GF MB PF07645;\n//\n"
    assert read(text) == [("PF07645", "", "CL0001", None)]


def test_clan_files_are_told_from_alignments():
    assert holds_clans(TABLE) and holds_clans(DAT)
    assert holds_clans("7tm_1\tGPCR_A\tCL0192\tPF00001\n")  # so that its columns are asked for
    assert not holds_clans(DAT.replace("//", "seq1 ACDE\n//"))
    assert not holds_clans(">PF00001\tCL0192\tx\nACDE\n")
    assert not holds_clans("CLUSTAL W\n\nseq1\t\tACDE\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE + "PF00002\tCL0192", "line 3: expected"),
        (TABLE + "7tm_2\tGPCR_A\tCL0192\tPF00002\n", "line 3: expected"),
        (DAT[:-3], "line 10: .*cut short"),
        ("7tm_1\tGPCR_A\tCL0192\tPF00001\n", "the columns family accession"),
        (">a\nACDE\n", "is no clan file"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_accession_goes_before_name_and_a_table_keeps_known_nesting():
    clans = Clans(
        [
            Membership("PF1", "a", "CL1", ("b",)),
            Membership("PF2", "b", "CL2"),
            Membership("PF1", "a", "CL3"),
        ]
    )
    assert clans.find("PF1.7", "b") == ("PF1", "a", "CL3", ("b",))
    assert clans.find("", "b").clan == "CL2"
    assert clans.find("PF11", "c") is None
