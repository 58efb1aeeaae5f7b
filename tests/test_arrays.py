import pickle

import numpy as np
import pytest

from profilehmm.arrays import Lines, joined_texts, pick

TEXTS = ["first", "", "naïve name", "\x1c\u2028", "last"]


def packed(texts):
    lines = [f"{text}\n".encode() for text in texts]
    return Lines(b"".join(lines), np.cumsum([0, *map(len, lines)]))


@pytest.mark.parametrize(
    "index", [0, 2, -1, slice(None), slice(1, 4), slice(3, 3), slice(-2, 9), slice(None, None, -2)]
)
def test_lines_are_indexed_as_a_list_is(index):
    assert packed(TEXTS)[index] == TEXTS[index]
    assert packed(["before", *TEXTS, "after"])[1:-1][index] == TEXTS[index]


def test_lines_hold_only_their_own_texts():
    middle = packed(TEXTS)[1:4]
    assert list(pickle.loads(pickle.dumps(middle))) == TEXTS[1:4]
    assert "naïve name" in middle and "first" not in middle and "name" not in middle
    assert pick(middle, np.array([2, 0, 2])) == [TEXTS[3], "", TEXTS[3]]
    with pytest.raises(IndexError):
        middle[3]


def test_columns_of_either_kind_are_joined():
    assert joined_texts([packed(TEXTS)[3:], packed(TEXTS)[:2]]) == TEXTS[3:] + TEXTS[:2]
    assert joined_texts([packed(TEXTS), ["two\nlines"]]) == [*TEXTS, "two\nlines"]
    assert joined_texts([]) == []
