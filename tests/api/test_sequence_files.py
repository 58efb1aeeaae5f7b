import gzip
import logging
from pathlib import Path

import pytest

from profilehmm import InputError
from profilehmm.api.inputs.sequence_files import sequence_files, with_paths_listed


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(*names, text=">p\nMKV\n"):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return list(names)


def test_a_folder_gives_its_sequence_files_and_names_the_others(caplog):
    made("d/bin.2.FA", "d/bin.1.faa.gz", "d/bin.3", "d/._bin.1.faa", "d/a.faa.bak", "d/more/x.faa")
    made("d/hits.tsv", "d/bin.1.faa.fai", "d/damaged.faa", text="a\tb\n")
    with caplog.at_level(logging.INFO):
        assert list(sequence_files("d")) == ["bin.1", "bin.2", "bin.3", "damaged"]
    assert "a.faa.bak, bin.1.faa.fai, hits.tsv, more" in caplog.text


def test_a_folder_of_folders_says_what_to_give():
    made("d/one/protein.faa")
    with pytest.raises(InputError, match=r"only one; .* d/\*/\*\.faa"):
        sequence_files("d")


def test_files_that_would_share_a_name_are_told_apart():
    paths = made("a/p.faa", "b/p.faa", "x/c/q.faa", "y/c/q.faa", "r.fa", "r.faa", "s.faa")
    assert list(sequence_files(paths)) == ["a/p", "b/p", "x/c/q", "y/c/q", "r.fa", "r.faa", "s"]
    with pytest.raises(InputError, match="given twice"):
        sequence_files(["s.faa", "./s.faa"])
    with pytest.raises(InputError, match="same name"):
        sequence_files(made("r.fa", "r.faa", "r.fa.txt"))


def test_a_list_may_start_from_here_or_from_its_own_folder():
    made("d/my a.faa", "d/b.faa")
    made("d/list", text="\ufeff# genomes\r\nd/my a.faa\r\n\r\nb.faa \r\n")
    assert sequence_files("d/list") == {"my a": Path("d/my a.faa"), "b": Path("d/b.faa")}
    made("b.faa")
    with pytest.raises(InputError, match=r"line 4: b\.faa is both"):
        sequence_files("d/list")
    made("list", text="gone.faa\nb.faa\n")
    with pytest.raises(InputError, match=r"list, line 1: there is no file 'gone\.faa'"):
        sequence_files("list")


def test_sequences_are_not_taken_for_files():
    made("data/notes.txt", "a.faa")
    made("titled", text="from a.faa\n>p\nMKV\n")
    made("rows.sto", text="# STOCKHOLM 1.0\n//\n")
    for source in ("a.faa", "titled", "rows.sto", "-", [], ["data"], ["M" * 999], {"a": "MK"}):
        assert sequence_files(source) is None
    assert list(with_paths_listed(iter(["MKV", "ACD"]))) == ["MKV", "ACD"]


def test_python_may_name_the_files_or_glob_them():
    made("b.faa", "a.faa")
    assert sequence_files({"E. coli": "b.faa"}) == {"E. coli": "b.faa"}
    assert list(sequence_files(with_paths_listed(Path().glob("*.faa")))) == ["a", "b"]


def test_a_word_that_names_a_folder_of_sequences_is_that_folder():
    made("bacteria/a.faa", "archaea/b.faa")
    assert list(sequence_files(["bacteria", "archaea"])) == ["a", "b"]


@pytest.mark.parametrize("paths", [["bin1", "bin2"], ["GCF_1.1"], ["d/a"], ["nope", "b.faa"]])
def test_mistyped_paths_are_not_peptides(paths):
    assert list(sequence_files(paths).values()) == paths


def test_numbered_and_gapped_residues_are_not_paths():
    assert sequence_files(["1 mkvla aglll", "MKV..LA--A", "MKV*", ""]) is None


def test_a_list_may_hold_folders_and_paths_as_windows_writes_them():
    made("d/a 1.faa", "d/b.faa", "more/c.faa")
    Path("list").write_bytes('\ufeff"d\\a 1.faa"\r\nd\\b.faa\r\nmore\r\n'.encode())
    assert list(sequence_files("list")) == ["a 1", "b", "c"]
