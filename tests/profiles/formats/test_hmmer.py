import dataclasses
import gzip
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer.plan7 import HMMFile

from profilehmm.alphabet import DNA, PROTEIN, RNA
from profilehmm.errors import InputError, InputWarning
from profilehmm.profiles.formats.hmmer import read_profiles
from tests.database.samples import assert_same, hmmer_text, random_profile

SEEDED = settings(derandomize=True, deadline=None, database=None)
TEXT = hmmer_text(random_profile("a", 3), random_profile("b", 4, seed=1, description="x // y"))
LINES = TEXT.splitlines(keepends=True)
NODE_2 = next(number for number, line in enumerate(LINES) if line.startswith("      2 "))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("hmmer") / "in.hmm"

    def read(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(read_profiles(path))

    return read


@SEEDED
@given(
    nodes=st.integers(1, 40),
    alphabet=st.sampled_from([PROTEIN, DNA, RNA]),
    seed=st.integers(0, 1000),
    zeros=st.sampled_from([0, 0.5, 1]),
)
def test_round_trip_and_pyhmmer_agree(read, nodes, alphabet, seed, zeros):
    profile = random_profile("f", nodes, alphabet, seed, zeros, clan="CL0001", nested=("x", "y"))
    text = hmmer_text(profile)
    [back] = read(text)
    assert_same(back, profile, rtol=1e-5)
    theirs = HMMFile(io.BytesIO(text.encode())).read()
    np.testing.assert_allclose(
        np.array(theirs.match_emissions)[1:], back.match_emissions, 1e-5, 1e-30
    )
    np.testing.assert_allclose(np.array(theirs.transition_probabilities), back.transitions, 1e-5)
    assert theirs.consensus == profile.consensus
    assert hmmer_text(back) == text


def test_the_table_is_laid_out_as_hmmer_lays_it_out():
    text = hmmer_text(random_profile(nodes=30, zeros=0.2))
    theirs = io.BytesIO()
    HMMFile(io.BytesIO(text.encode())).read().write(theirs)
    assert text.partition("\nSTATS")[2] == theirs.getvalue().decode().partition("\nSTATS")[2]


@pytest.mark.skipif(not shutil.which("hmmpress"), reason="HMMER is not installed")
def test_hmmer_programs_accept_what_is_written(tmp_path):
    profile = random_profile(nodes=60, clan="CL0001", nested=("x",), description="a\n//\nb")
    (tmp_path / "a.hmm").write_text(hmmer_text(profile))
    (tmp_path / "a.fa").write_text(f">member\n{profile.consensus}\n")
    subprocess.run(["hmmpress", "a.hmm"], cwd=tmp_path, check=True, capture_output=True)
    assert b">> member" in subprocess.check_output(["hmmsearch", "a.hmm", "a.fa"], cwd=tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("\n", "\r"),
        lambda t: "\ufeff" + t.replace("//\n", "//\n\ufeff", 1),
        lambda t: t.rstrip(),
        lambda t: t.replace("\n", " \t\n\n"),
        lambda t: "  " + t.replace("\n", "\n  "),
        lambda t: re.sub(" {2,}", "\t", t),
        lambda t: re.sub("(?m)^ +", "", t),
        lambda t: "# notes\n" + t.replace("\n      2 ", "\n # a note\n      2 ") + "\n# end\n",
        lambda t: t.replace("LENG", "XY    unknown\nLENG"),
        lambda t: re.sub(r"\d+\.\d{5}\b", lambda number: f"{float(number[0]):.8e}", t),
        lambda t: t.replace("20.50", "20.50;"),
        lambda t: gzip.compress(t.encode()),
    ],
)
def test_files_as_people_save_them_read_the_same(read, change):
    for found, expected in zip(read(change(TEXT)), read(TEXT), strict=True):
        assert_same(found, expected)


@pytest.mark.parametrize(
    "spelling", ["25.0; 10.0;", "25;10", "25.0, 10.0", "25 10 ;", "25\t1e1 # own", "25 10 bits"]
)
def test_spellings_of_a_cutoff(read, spelling):
    assert read(re.sub("GA .*", f"GA {spelling}", TEXT))[0].cutoffs["GA"] == (25, 10)


def test_records_that_cross_blocks(read):
    profiles = [random_profile(f"p{seed}", 700, seed=seed) for seed in range(3)]
    for found, expected in zip(read(hmmer_text(*profiles)), profiles, strict=True):
        assert_same(found, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("version", "kept"), [("b", r"\2 \4"), ("d", r"\2 \4"), ("e", r"\1 \2 \4")]
)
def test_older_versions(read, version, kept):
    old = re.sub(r"(?m)(\S) (-) (-) (\S)$", kept, TEXT.replace("3/f", f"3/{version}"))
    assert_same(read(old)[0], read(TEXT)[0])


def test_version_a_has_one_slope(read):
    stats = "STATS LOCAL VLAMBDA 0.7\nSTATS LOCAL VMU -9\nSTATS LOCAL FTAU -3\n"
    old = re.sub("(STATS.*\n)+", stats, TEXT.replace("3/f", "3/a"))
    assert read(re.sub(r"(?m)\S - - (\S)$", r"- \1", old))[0].calibration == (-9, 0.7) * 2 + (
        -3,
        0.7,
    )


def with_line(number, line):
    return "".join([*LINES[:number], line, *LINES[number + 1 :]])


def with_word(word):
    words = LINES[NODE_2].split()
    return with_line(NODE_2, " ".join([words[0], word, *words[2:]]) + "\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no profiles"),
        ("HMMER2.0  [2.3]\nNAME x\n//\n", "line 1: .*no HMM and m->m"),
        (b"\xba\xed\xed\xe8\x80\x01\x01\0", "is damaged .*cut short"),
        (TEXT.replace("3/f", "3/z"), "line 1: expected a profile"),
        (TEXT[:-3], f"line {len(LINES) - 1}: .*cut short"),
        (TEXT + "junk", f"line {len(LINES) + 1}: expected a profile"),
        (TEXT.replace("LENG  3", "LENG  4000000000"), "line 3: .*1 to 100,000"),
        (TEXT.replace("LENG  3", "LENG  90000"), "node 4 are missing"),
        (TEXT.replace("LENG  3", "LENG  1"), f"line {NODE_2 + 1}: .*expected //"),
        (TEXT.replace("NAME  a\n", ""), "no NAME"),
        (TEXT.replace("amino", "dice"), "line 4: .*amino, DNA or RNA"),
        (TEXT.replace("21.10", "nan"), "GA .*two numbers"),
        (re.sub("GA .*", "GA 25,5", TEXT), "GA .*two numbers"),
        (with_line(NODE_2 + 2, "0 * * 0.2 0.2 0 *\n"), f"line {NODE_2 + 3}: .*but to 1.637"),
        (with_line(NODE_2 + 2, "0 * * * * 0 *\n"), f"line {NODE_2 + 3}: .*but to 0$"),
        (TEXT.replace(" 0.71948", "-0.71948"), "slope"),
        (re.sub("STATS LOCAL MSV.*", "", TEXT), "no STATS for 'MSV'"),
        (with_line(NODE_2, ""), f"line {NODE_2 + 1}: .*node 2 should be here"),
        (with_word(""), f"line {NODE_2 + 1}: .*24 fields instead of 25"),
        (with_word("0.00000"), f"line {NODE_2 + 1}: .*sum to 1"),
        *(
            (with_word(word), f"line {NODE_2 + 1}: .*'{word}'")
            for word in ("nan", "-1.00000", "-inf", "1,23456", "1.2x456", "1.2:456")
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named_with_file_and_line(read, text, message):
    with pytest.raises(InputError, match=rf"in\.hmm.*{message}"):
        read(text)


@settings(SEEDED, max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 60), st.binary(max_size=4) | st.just(b"\n//\n"))
def test_damage_gives_our_error_or_valid_profiles(read, start, length, patch):
    try:
        profiles = read(TEXT.encode()[:start] + patch + TEXT.encode()[start + length :])
    except InputError as error:
        assert "in.hmm" in str(error) and "\n" not in str(error)
    else:
        assert all(abs(p.match_emissions.sum(axis=1) - 1).max() < 0.01 for p in profiles)


def test_text_cannot_break_a_line(read):
    with pytest.warns(InputWarning, match="single words"):
        text = hmmer_text(random_profile("#my family\n", description="β\r\nLENG 9\u2028//"))
    [back] = read(text)
    assert (back.name, back.description, len(back)) == ("_my_family_", "β LENG 9 //", 5)


def test_one_file_holds_one_alphabet():
    with pytest.raises(InputError, match="one alphabet"):
        hmmer_text(random_profile("a"), random_profile("b", alphabet=DNA))


def test_the_last_digit_of_a_cost_is_hmmers():
    """About 2% of these differ if the logarithms are printed from double precision."""
    profile = random_profile("a", 100)
    theirs = HMMFile(io.BytesIO(hmmer_text(profile).encode())).read()
    emissions = profile.match_emissions.copy()
    emissions[:] = np.random.default_rng(0).dirichlet(np.ones(20), len(emissions))
    np.asarray(theirs.match_emissions)[1:] = emissions[:100]
    theirs.write(written := io.BytesIO())
    ours = hmmer_text(dataclasses.replace(profile, match_emissions=emissions))
    rows = re.compile(r"(?m)^ +\d+(?: +\d+\.\d{5}){20}")
    assert len(rows.findall(ours)) == 100
    assert rows.findall(ours) == rows.findall(written.getvalue().decode())
