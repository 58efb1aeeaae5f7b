"""A compressed input is read to its very end, or is an error."""

import bz2
import gzip
import io
import lzma
import os
import random
import struct
import subprocess
import sys
import threading

import pytest
from xopen import xopen

import profilehmm as ph
from profilehmm.errors import InputError
from profilehmm.io.streams import open_bytes

TEXT = b">a\n" + bytes(random.Random(0).choices(b"ACDEFGHIKLMNPQRSTVWY", k=70_000)) + b"\n"


def zstd(content):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", threads=0, format="zst") as stream:
        stream.write(content)
    return buffer.getvalue()


def pzstd(content):
    """Each frame follows a skippable one that gives its size."""
    frame = zstd(content)
    return struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame


PADDED = [gzip.compress, bz2.compress, lzma.compress]
each_format = pytest.mark.parametrize("compress", [*PADDED, zstd, pzstd])


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        with open_bytes(tmp_path / "file") as stream:
            return stream.read()

    return read


@each_format
def test_every_stream_is_read_and_an_empty_one_ends_nothing(read, compress):
    assert read(compress(TEXT) + compress(b"") + compress(TEXT)) == TEXT * 2


@pytest.mark.parametrize("compress", PADDED)
@pytest.mark.parametrize("size", [4, 200_000])
def test_null_padding_is_skipped(read, compress, size):
    assert read((compress(TEXT) + bytes(size)) * 2) == TEXT * 2


@each_format
@pytest.mark.parametrize("place", [0, 2, 2000])
def test_a_damaged_later_stream_is_an_error(read, compress, place):
    whole = compress(TEXT)
    damaged = whole[:place] + b"abcd" + whole[place + 4 :]
    if compress in (zstd, pzstd) and place == 2000:  # these frames have no checksum
        damaged = whole[:place]
    with pytest.raises(InputError, match="damaged or cut short"):
        read(whole + damaged)


@each_format
@pytest.mark.parametrize("size", [1, 3, 9, 2000, -1])
def test_a_later_stream_that_is_cut_short_is_an_error(read, compress, size):
    with pytest.raises(InputError, match="damaged or cut short"):
        read(compress(TEXT) + compress(TEXT)[:size])


@each_format
@pytest.mark.parametrize("tail", [b">b\nMKV\n", b"x", bytes(8) + TEXT], ids=len)
def test_text_after_the_last_stream_is_an_error(read, compress, tail):
    with pytest.raises(InputError, match="damaged or cut short"):
        read(compress(TEXT) + tail)


@each_format
def test_profiles_are_not_cut_short_either(tmp_path, compress):
    ph.save(ph.load("alignments/motif.fa"), path := tmp_path / "motif.hmm")
    path.write_bytes(compress(path.read_bytes()) + path.read_bytes())
    with pytest.raises(InputError, match="damaged or cut short"):
        ph.load_all(path)


@pytest.mark.parametrize("compress", [bytes, lzma.compress])
def test_standard_input_may_be_a_pipe_that_does_not_block(compress):
    receiver, sender = os.pipe()
    os.set_blocking(receiver, False)
    script = """from profilehmm.io.streams import open_bytes
print(flush=True)
with open_bytes("-") as stream: print(len(stream.read()))"""
    command = [sys.executable, "-c", script]

    def trickle():
        with os.fdopen(sender, "wb", buffering=0) as pipe:
            for byte in compress(TEXT):
                pipe.write(bytes([byte]))

    with subprocess.Popen(command, stdin=receiver, stdout=subprocess.PIPE) as child:
        os.close(receiver)
        child.stdout.readline()
        threading.Thread(target=trickle).start()
        assert int(child.stdout.read()) == len(TEXT)
