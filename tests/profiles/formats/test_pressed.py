"""HMMER's binary files, read and written, with pyhmmer as the oracle."""

import gzip
import io
import os
import warnings
from pathlib import Path

import numpy as np
import pyhmmer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer.plan7 import HMMFile

import profilehmm as ph
from profilehmm.alphabet import DNA, PROTEIN, RNA
from profilehmm.api.pressing import fetch, press, write_index
from profilehmm.errors import InputError, InputWarning
from profilehmm.profiles.formats.hmmer import agreement, read_profiles, read_records
from profilehmm.profiles.formats.hmmer.index import Index
from profilehmm.profiles.formats.hmmer.pressed import open_pressed
from profilehmm.profiles.formats.hmmer.reader import PRESSED_SUFFIXES
from profilehmm.profiles.library import Library
from tests.database.samples import assert_same, hmmer_text, random_profile

FUZZ = settings(derandomize=True, deadline=None, database=None, max_examples=400)
PROFILES = [
    random_profile("b", 40, accession="PF00002.3", description="the β family", zeros=0.2),
    random_profile("a", 3, seed=1, reference="x.x", mask="...", cutoffs={}),
    random_profile("c", 1, seed=2, columns=None, composition=None, checksum=None),
]
TEXT = hmmer_text(*PROFILES)
QUERIES = [profile.consensus.upper() * 2 for profile in PROFILES]


def theirs_pressed(path, text=TEXT):
    path.write_text(text)
    with HMMFile(path, db=False) as file:
        pyhmmer.hmmer.hmmpress(list(file), path)
    return path


@pytest.fixture
def library(tmp_path):
    return theirs_pressed(tmp_path / "lib")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return theirs_pressed(tmp_path_factory.mktemp("pressed") / "lib")


def found(source):
    hits = ph.search(source, QUERIES, alphabet="protein", evalue=1e3)
    return [(hit.model, hit.sequence_number, round(hit.bits, 3)) for hit in hits]


def test_every_name_of_a_library_gives_what_its_text_gives(library, monkeypatch):
    expected, profiles = found(list(read_profiles(library))), list(read_profiles(library))
    assert expected
    monkeypatch.chdir(library.parent)
    for has_text in (True, False):
        for source in ("lib", "lib.h3m", library, library.parent):
            with warnings.catch_warnings(action="error", category=InputWarning):
                assert found(source) == expected
                for ours, theirs in zip(ph.load_all(source), profiles, strict=True):
                    assert_same(ours, theirs, rtol=2e-7)
        if has_text:
            library.unlink()


def test_the_library_is_lazy_and_has_the_texts_columns(library):
    expected = Library.of(list(read_profiles(library)))
    for path in (library, f"{library}.h3m"):
        ours = open_pressed(path).library()
        for name in ("lengths", "max_lengths", "calibrations", "cutoffs", "filter_table", "names"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(expected, name))
    Path(f"{library}.h3m").write_bytes(b"")
    with pytest.raises(InputError, match="was changed while"):
        ours.load([0])


def test_text_as_hmmer_writes_it_is_compared_without_parsing(library):
    for text, binary in zip(read_records(library), read_records(f"{library}.h3m"), strict=True):
        assert agreement._compared_in_place(text, binary) is not None


@pytest.mark.parametrize(
    "text",
    [
        hmmer_text(*PROFILES[:2]),
        hmmer_text(*PROFILES[::-1]),
        hmmer_text(*PROFILES, random_profile("d")),
        hmmer_text(random_profile("b", 40, seed=9), *PROFILES[1:]),
    ],
    ids=["removed", "reordered", "added", "rebuilt"],
)
def test_a_changed_text_wins_whatever_its_time(library, text):
    library.write_text(text)
    os.utime(library, (0, 0))
    for source in (library, f"{library}.h3m"):
        with pytest.warns(InputWarning, match="no longer agrees"):
            assert found(source) == found(list(read_profiles(library)))


def test_an_edited_header_is_followed_and_odd_spelling_is_no_change(library):
    text = TEXT.replace("NAME  b", "NAME  z\nCL    CL0001").replace("GA    21.10", "GA    99.10")
    library.write_bytes(text.replace("0.00000", "0").replace("\n", "\r\n").encode())
    ours = open_pressed(library).library()
    assert (ours.names[0], ours.clans[0], ours.cutoffs[0, 0, 0]) == ("z", "CL0001", 99.1)


@FUZZ
@given(st.integers(0, len(TEXT.encode()) - 1), st.sampled_from(b"0123456789*. \n-x#/"))
def test_no_edit_of_one_byte_is_missed(original, place, byte):
    text = bytearray(TEXT.encode())
    text[place] = byte
    original.write_bytes(text)
    with warnings.catch_warnings(action="ignore"):
        if pressed := open_pressed(original):
            for index, profile in enumerate(read_profiles(original)):
                assert_same(pressed.profile(index), profile, rtol=9e-6)


@FUZZ
@given(st.data())
def test_damage_gives_our_error_or_sound_profiles(original, data):
    content = Path(f"{original}.h3m").read_bytes()
    start = data.draw(st.integers(0, len(content)) | st.integers(len(content) - 1500, len(content)))
    odd = st.sampled_from([np.nan, np.inf, -1, 0, 1e30]).map(lambda x: np.float32(x).tobytes())
    patch = data.draw(st.binary(max_size=4) | odd)
    stop = start + data.draw(st.sampled_from([len(patch), len(patch), 0, 100, len(content)]))
    (path := original.with_name("damaged.h3m")).write_bytes(
        content[:start] + patch + content[stop:]
    )
    try:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            found(path)
            profiles = ph.load_all(path)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(np.isfinite(p.calibration).all() and p.transitions.min() >= 0 for p in profiles)


@FUZZ
@given(st.integers(0, 260), st.binary(max_size=8), st.booleans())
def test_a_damaged_index_never_gives_another_profile(original, start, patch, is_cut):
    content = Path(f"{original}.h3i").read_bytes()
    path = original.with_name("indexed")
    Path(f"{path}.h3m").write_bytes(Path(f"{original}.h3m").read_bytes())
    rest = b"" if is_cut else content[start + len(patch) :]
    Path(f"{path}.h3i").write_bytes(content[:start] + patch + rest)
    records = fetch(str(path), ["a", "PF00002.3", "none"])
    assert {key: record.name for key, record in records.items()} == {"a": "a", "PF00002.3": "b"}


def test_a_file_cut_between_profiles_is_refused_unless_the_text_is_there(library):
    binary = Path(f"{library}.h3m")
    binary.write_bytes(binary.read_bytes()[: Index(f"{library}.h3i").offset_of("c")])
    with pytest.warns(InputWarning, match="no longer agrees"):
        assert len(ph.load_all(library)) == 3
    library.unlink()
    with pytest.raises(InputError, match="2 profiles, and its index 3"):
        found(library)


def test_a_compressed_binary_file_is_read_and_the_other_three_are_refused(library):
    (packed := library.with_name("b.gz")).write_bytes(
        gzip.compress(Path(f"{library}.h3m").read_bytes())
    )
    assert [profile.name for profile in ph.load_all(packed)] == ["b", "a", "c"]
    for suffix in PRESSED_SUFFIXES[1:]:
        with pytest.raises(InputError, match=r"give the library's text or \.h3m"):
            ph.load_all(f"{library}{suffix}")


@pytest.mark.parametrize("alphabet", [PROTEIN, DNA, RNA])
def test_pressing_gives_hmmers_very_bytes(tmp_path, monkeypatch, alphabet):
    """From binary profiles, since C libraries differ in the last bit of what text becomes."""
    profiles = [
        random_profile(f"p{n}", n, alphabet, n, n % 2 / 2, accession=f"A{-n}", max_length=n % 3)
        for n in (1, 2, 3, 16, 33, 300)
    ]
    text = hmmer_text(*profiles, *PROFILES * (alphabet is PROTEIN))
    theirs = theirs_pressed(tmp_path / "lib", text.replace("NSEQ", "COM   [1] a b\nNSEQ"))
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir(tmp_path / "ours")
    Path("lib").write_bytes(Path(f"{theirs}.h3m").read_bytes())
    keys = press("lib")
    for suffix in PRESSED_SUFFIXES[:3]:
        assert Path(f"lib{suffix}").read_bytes() == Path(f"{theirs}{suffix}").read_bytes(), suffix
    index = Index(f"{theirs}.h3i")
    assert [index.offset_of(key.name) for key in keys] == [key.offset for key in keys]
    with HMMFile("lib") as file:
        assert len(list(file.optimized_profiles())) == len(keys)


def test_an_index_of_text_points_at_each_profile(tmp_path):
    (path := tmp_path / "lib").write_bytes(TEXT.replace("\n", "\r\n").encode())
    keys = write_index(str(path))
    with pyhmmer.easel.SSIReader(f"{path}.ssi") as index:
        for key in keys:
            offset = index.find_name(key.accession or key.name).record_offset
            assert HMMFile(io.BytesIO(path.read_bytes()[offset:])).read().name == key.name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT * 2, "have the name"),
        (TEXT[:-20], "cut short"),
        (TEXT + hmmer_text(random_profile(alphabet=DNA)), "different alphabets"),
    ],
    ids=["repeated", "cut", "mixed"],
)
def test_a_failed_pressing_leaves_the_old_files(library, text, message):
    library.write_text(text)
    before = {path: path.read_bytes() for path in library.parent.iterdir()}
    with pytest.raises(InputError, match=message):
        press(str(library), force=True)
    assert {path: path.read_bytes() for path in library.parent.iterdir()} == before
