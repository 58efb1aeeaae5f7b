"""A library as it is downloaded: a folder or tar archive with other files among its models."""

import gzip
import io
import shutil
import tarfile
from pathlib import Path

import pytest

import profilehmm as ph
from tests.database.samples import random_profile

SEED = "# STOCKHOLM 1.0\nx MKVLAGE\ny MKILAGD\n//\n"
SH3 = "TFVALYDYESRTETDLSFKKGERLQIVNNTEGDWWLAHSLTTGQTGYIPSNYV"
OTHERS = {
    "prokaryote.hal": "a.hmm\nb.hmm\n",
    "ko_list": "knum\tthreshold\nK00001\t357.90\n",
    "sizes.txt": "12 40\n13 52\n",
    "NOTES.txt": "Made from multiple sequence alignments.\n> a quoted line\n7. DISCLAIMER\n",
    "a.hmm.md5": "d41d8cd98f00b204e9800998ecf8427e  a.hmm\n",
    "metadata.json": '{"version": 3}',
    "build.log": "[12:00] done\n",
    "DONE": "",
    "index.bin": "\0\1\2",
}


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("library")).mkdir()
    for name in "ab":
        ph.save(random_profile(name), folder / f"{name}.hmm")
    (folder / "c.sto.gz").write_bytes(gzip.compress(SEED.encode()))
    for name, text in OTHERS.items():
        (folder / name).write_text(text)
    (folder / "._a.hmm").write_bytes(b"\0\5\x16\7")
    return folder


def packed(folder, format="gztar"):
    return Path(shutil.make_archive("packed", format, base_dir=folder)).name


def names(source):
    return [model.name for model in ph.load_all(source)]


each_form = pytest.mark.parametrize("form", [Path, packed])


@each_form
def test_other_files_are_left_out_in_one_note(library, form, caplog):
    with caplog.at_level("INFO", "profilehmm"):
        assert names(form(library)) == ["a", "b", "c"]
    [note] = [message for message in caplog.messages if "not read" in message]
    assert note.endswith(", ".join(sorted(OTHERS)))


@each_form
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("d.hmm", lambda text: ""),
        ("d.HMM", lambda text: "<html>Not found</html>"),
        ("d.sto", lambda text: "\0" * 99),
        ("K00004", lambda text: text[: len(text) // 2]),
        ("K00004", lambda text: text[len(text) // 2 :]),
        ("d.txt", lambda text: "XXXX" + text[4:]),
        ("d.txt", lambda text: SEED.replace("AGD", "")),
        ("d.json", lambda text: '{"states": ["a", '),
    ],
)
def test_a_damaged_model_among_them_is_an_error(library, form, name, damage):
    (library / name).write_text(damage((library / "a.hmm").read_text()))
    with pytest.raises(ph.InputError, match=f"library/{name}"):
        ph.load_all(form(library))


@pytest.mark.parametrize(
    "text",
    [
        SEED,
        ">x\nMKVLAGE\n>y\nMKILAGD\n",
        "2 7\nx         MKVLAGE\ny         MKILAGD\n",
        "MUSCLE (3.8) multiple sequence alignment\n\n\nx  MKVLAGE\ny  MKILAGD\n",
    ],
)
def test_an_alignment_needs_no_suffix(library, text):
    (library / "d.txt").write_text(text)
    assert names(library) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("format", ["tar", "bztar", "xztar"])
def test_an_archive_holds_whatever_a_folder_does(library, format):
    ph.save(ph.load("coin"), library / "d.db")
    ph.save(ph.load("casino"), library / "e.json")
    assert names(packed(library, format)) == names(library) == ["a", "b", "c", "coin", "casino"]


def test_an_archives_alignments_are_built(library):
    assert ph.build(packed(library)).name == "c"


def test_the_archive_may_lie_beside_what_came_out_of_it(library):
    shutil.move(packed(library), library)
    assert names(library) == ["a", "b", "c"]


def test_a_folder_with_no_models_says_what_it_has(library):
    for path in library.glob("[abc].*"):
        path.unlink()
    with pytest.raises(ph.InputError, match="holds no alignments or models, only DONE, NOTES"):
        ph.load_all(library)


def test_nothing_is_unpacked_and_no_link_leads_out(library):
    with tarfile.open("odd.tar", "w") as archive:
        entry = tarfile.TarInfo("../d.sto")
        entry.size = len(SEED)
        archive.addfile(entry, io.BytesIO(SEED.encode()))
    assert names("odd.tar") == ["d"]
    assert not Path("../d.sto").exists()
    Path("link.hmm").symlink_to(library.resolve() / "a.hmm")
    with tarfile.open("odd.tar", "a") as archive:
        archive.add("link.hmm")
    with pytest.raises(ph.InputError, match=r"link\.hmm: it is neither a file nor a link"):
        ph.load_all("odd.tar")


def test_a_damaged_archive_never_loses_families_in_silence(library):
    path = Path(packed(library, "tar"))
    whole = path.read_bytes()
    with tarfile.open(path) as archive:
        start = archive.getmember("library/b.hmm").offset
    cuts = [whole[: start + extra] for extra in (0, 100, 600, 1800)]
    for content in [*cuts, whole[:start] + b"?" + whole[start + 1 :], whole * 2]:
        path.write_bytes(content)
        with pytest.raises(ph.InputError, match="tar archive is damaged or cut short"):
            ph.load_all(path)


def test_an_archive_that_cannot_be_read_is_named(library):
    with pytest.raises(ph.InputError, match="is a tar archive: unpack it"):
        ph.read_sequences(packed(library))
    for read in (ph.read_sequences, ph.load_all):
        with pytest.raises(ph.InputError, match="is a zip archive: unpack it"):
            read(packed(library, "zip"))


def test_an_archive_is_searched_as_its_folder_is(library):
    queries = ["MKVLAGE"]
    found = ph.scan(packed(library), queries).to_dataframe()
    assert "c" in set(found["model"])
    assert found.equals(ph.scan(library, queries).to_dataframe())


def test_an_archive_in_the_old_v7_format(library):
    entry = tarfile.TarInfo("d.sto")
    entry.size = len(SEED)
    header = bytearray(entry.tobuf(tarfile.USTAR_FORMAT)[:257].ljust(512, b"\0"))
    header[148:156] = b" " * 8
    header[148:155] = b"%06o\0" % sum(header)
    Path("old.tar").write_bytes(header + SEED.encode().ljust(3 * 512, b"\0"))
    assert names("old.tar") == ["d"]
    with pytest.raises(ph.InputError, match="is a tar archive: unpack it"):
        ph.read_sequences("old.tar")
    with pytest.raises(ph.InputError, match="holds a tar archive"):
        ph.write_hits(ph.scan("old.tar", ["MKVLAGE"]), "old.tar")


@each_form
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README_profiles.txt", f">q\n{SH3}\n"),
        ("usage.txt", f"# My library\nExample query:\n\n>q\n{SH3}\n"),
        ("00README.txt", f"sh3     {SH3}\nsh4     {SH3}\n"),
        ("consensus.txt", f"model   consensus\nsh3     {SH3}\nsh4     {SH3}\n"),
        ("consensus.txt", f"sh3     {SH3}\nsh4     {SH3[5:]}\n"),
        ("index.json", '[{"name": "coin", "states": ["fair", "biased"]}]'),
        ("index.json", '{"sh3": {"states": 51}}'),
    ],
)
def test_a_file_that_only_quotes_a_model_is_left_out(library, form, name, text, caplog):
    (library / name).write_text(text)
    with caplog.at_level("INFO", "profilehmm"):
        assert names(form(library)) == ["a", "b", "c"]
    assert name in caplog.text


@pytest.mark.parametrize(
    "text", [f"x  {SH3}\ny  {SH3}\n", f"{SH3[9:]}\ny  {SH3}\n//\n", f"{SH3}\n>y\n{SH3}\n>z\nMK\n"]
)
def test_an_alignment_that_has_lost_its_first_lines_is_an_error(library, text):
    (library / "d.txt").write_text(text)
    with pytest.raises(ph.InputError, match=r"d\.txt"):
        ph.load_all(library)


@each_form
def test_a_dangling_link_is_an_error_only_if_it_is_named_as_a_model(library, form):
    (library / "broken.txt").symlink_to("nowhere")
    ph.save(random_profile("d"), library / "threadmesh.hmm")
    assert names(form(library)) == ["a", "b", "c", "d"]
    (library / "broken.hmm").symlink_to("nowhere")
    with pytest.raises(ph.InputError, match=r"broken\.hmm"):
        ph.load_all(form(library))
