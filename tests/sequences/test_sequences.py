from dataclasses import replace

import numpy as np
import pytest

import profilehmm as ph
from profilehmm import DNA, MSA, PROTEIN, InputError, Sequences

BLOCK = Sequences.from_texts(DNA, ["ACG", "T"])
ROWS = MSA(name="x", alphabet=DNA, names=["a", "b"], rows=np.array([[0, 1], [0, 3]], np.uint8))


def test_codes_and_names_of_any_sound_type():
    block = Sequences.from_codes("dna", [[0, 1, 2], [], np.array([3.0], int)], np.array([7, 8, 9]))
    assert (block.names, [*map(block.text, range(3))]) == (["7", "8", "9"], ["ACG", "", "T"])
    assert block.codes.dtype == np.uint8


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([np.frombuffer(b"MKV", np.uint8)], "from 0 to 26, not from 75 to 86"),
        ([[PROTEIN.gap]], "from 0 to 26"),
        ([[256]], "not from 256"),
        ([[-1]], "not from -1"),
        ([[0.5]], "not of type float"),
        (np.array([0, 1]), "an array of codes for each sequence"),
        (["MKV"], "an array of codes for each sequence"),
    ],
)
def test_wrong_codes(rows, message):
    with pytest.raises(InputError, match=message):
        Sequences.from_codes(PROTEIN, rows)


@pytest.mark.parametrize(
    ("texts", "names", "message"),
    [
        (["MK", "ML"], ["a"], "1 names for 2 sequences"),
        (["MK"], ["a", "b"], "2 names for 1 sequences"),
        (["MK", "ML"], "ab", "one string"),
        (["MK", "ML"], ["a", None], "name is None"),
        (["MK"], [np.nan], "name is nan"),
        (["MAG.faa"], (), "is a file name"),
        ("MKV", (), "a list of texts"),
        ({"a": "MKV"}, (), "a list of texts"),
        (["MK", None], (), "must be a str"),
        (["MK", "MKé"], (), "sequence 2: 'é' is not a letter"),
    ],
)
def test_wrong_texts(texts, names, message):
    with pytest.raises(InputError, match=message):
        Sequences.from_texts(PROTEIN, texts, names)


@pytest.mark.parametrize(
    "fields",
    [
        {"codes": np.frombuffer(b"ACGT", np.uint8)},
        {"offsets": np.array([0, 3, 900])},
        {"offsets": np.array([0, 5, 4])},
        {"offsets": np.array([1, 3, 4])},
        {"offsets": np.array([0.0, 3, 4])},
        {"names": ["a"]},
        {"descriptions": []},
    ],
)
def test_a_block_made_by_hand_is_checked_before_a_search(fields):
    with pytest.raises(InputError, match=r"codes|for 2 sequences"):
        ph.search("alignments/motif.fa", replace(BLOCK, **fields))


@pytest.mark.parametrize(
    "fields",
    [{"rows": ROWS.rows + 65}, {"rows": ROWS.rows[0]}, {"names": ["a"]}, {"reference": "xxx"}],
)
def test_an_alignment_made_by_hand_is_checked(fields):
    for use in ph.build, ph.read_sequences:
        with pytest.raises(InputError, match=r"codes|for 2 sequences|3 columns"):
            use(replace(ROWS, **fields))


def test_wide_and_strided_arrays_are_converted():
    wide = replace(BLOCK, codes=np.repeat([0, 1, 2, 3], 2)[::2], offsets=[0, 3, 4])
    assert ph.read_sequences(wide).text(0) == "ACG"
    assert ph.build(replace(ROWS, rows=ROWS.rows.astype(int))).checksum == ph.build(ROWS).checksum
