import bz2
import gzip
import io
import lzma
import os
import stat

import pytest

from profilehmm.errors import InputError
from profilehmm.io.streams import Outputs, open_text, output

TEXT = "".join(f">{number}\nMKV{number * 7919}\n" for number in range(300))
needs_full_device = pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="no /dev/full")


def read(path, progress=None):
    with open_text(path, progress) as stream:
        return stream.read()


def write(path, text=TEXT, **options):
    with output(path, **options) as stream:
        stream.write(text)
    return path


@pytest.mark.parametrize(
    "data",
    [b"a\r\nb\r\n", b"a\rb\r", b"\xef\xbb\xbfa\nb\n"]
    + [module.compress(b"a\nb\n") for module in (gzip, bz2, lzma)],
)
@pytest.mark.parametrize("name", ["file", "file.gz"])
def test_content_decides_how_a_file_is_read(tmp_path, data, name):
    (tmp_path / name).write_bytes(data)
    assert read(tmp_path / name) == "a\nb\n"


def test_latin_1_reads_and_utf_16_is_named(tmp_path):
    path = tmp_path / "file"
    path.write_bytes("Müller\n".encode("latin-1"))
    assert read(path) == "M\ufffdller\n"
    path.write_bytes(TEXT.encode("utf-16"))
    with pytest.raises(InputError, match="UTF-16"):
        read(path)


@pytest.mark.parametrize(
    ("suffix", "magic"),
    [("gz", b"\x1f\x8b"), ("bz2", b"BZh"), ("xz", b"\xfd7z"), ("zst", b"(\xb5")],
)
def test_archives_round_trip_and_are_refused_when_cut_short(tmp_path, suffix, magic):
    path = write(tmp_path / f"file.{suffix}")
    whole = path.read_bytes()
    assert whole.startswith(magic)
    assert read(path) == TEXT
    for size in [*range(6, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged or cut short"):
            read(path)


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="Is a directory"):
        read(tmp_path)
    with pytest.raises(InputError, match="folder does not exist"):
        write(tmp_path / "absent" / "file")
    with pytest.raises(InputError, match="Is a directory"):
        write(tmp_path)


def test_an_open_stream_is_written_and_left_open():
    assert write(io.StringIO()).getvalue() == TEXT


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_joined_archives_are_read_to_the_end(tmp_path, suffix):
    path = write(tmp_path / f"file.{suffix}")
    path.write_bytes(path.read_bytes() * 30)
    assert read(path) == TEXT * 30


def test_progress_rises_to_one(tmp_path):
    shares = []
    read(write(tmp_path / "file", TEXT * 100), shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
def test_a_failed_job_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    old = write(tmp_path / "old")
    with pytest.raises(failure), Outputs() as outputs:
        outputs.text(old).write("new")
        outputs.binary(tmp_path / "other.gz").write(b"new")
        raise failure
    assert list(tmp_path.iterdir()) == [old]
    assert read(old) == TEXT


@needs_full_device
@pytest.mark.parametrize("order", [1, -1])
def test_no_output_appears_if_one_meets_a_full_disk(tmp_path, order):
    with pytest.raises(InputError, match="/dev/full: No space"), Outputs() as outputs:
        for path in [tmp_path / "file", "/dev/full"][::order]:
            outputs.text(path).write("text")
    assert not list(tmp_path.iterdir())


def test_links_are_followed_and_permissions_kept(tmp_path):
    target, link = write(tmp_path / "target"), tmp_path / "link"
    target.chmod(0o640)
    link.symlink_to(target)
    write(link, "new")
    assert link.is_symlink()
    assert (read(target), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as receiver:
        with output(pipe, replace=False) as stream:
            stream.write("data")
        assert receiver.read() == b"data"
    assert pipe.is_fifo()


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    source = write(tmp_path / "source")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for name in ("source", "soft", "hard"):
        for inputs in ([None, ["MKV"], source], [tmp_path]):
            with pytest.raises(InputError, match="also an input"):
                write(tmp_path / name, "new", inputs=inputs)
    assert read(source) == TEXT


def test_a_result_never_replaces_a_database(tmp_path):
    (path := tmp_path / "pfam.db").write_bytes(b"models")
    with pytest.raises(InputError, match="database"):
        write(path)
    assert path.read_bytes() == b"models"


def test_existing_and_repeated_outputs_are_refused(tmp_path):
    path = write(tmp_path / "file")
    with pytest.raises(InputError, match="--force"):
        write(path, replace=False)
    with pytest.raises(InputError, match="two outputs"), Outputs() as outputs:
        outputs.text(path)
        outputs.text(tmp_path / "." / "file")
    assert read(path) == TEXT


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_output(tmp_path):
    path = tmp_path / "model.hmm"
    with (
        pytest.raises(InputError, match="appeared") as error,
        output(path, replace=False) as ours,
    ):
        ours.write("ours")
        path.write_text("theirs")
    [other] = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), other.read_text(), other.suffix) == ("theirs", "ours", ".hmm")
    assert str(other) in str(error.value)
