import numpy as np
import pytest

import profilehmm as ph

BITS = np.arange(12.0).reshape(4, 3)
TABLE = ph.ScoreTable(["a", "b", "c", "b"], ["x", "y", "z"], BITS, 100 + BITS.astype(int))
WIDE = TABLE.to_dataframe(wide=True)


@pytest.mark.parametrize(
    ("key", "rows", "columns"),
    [
        (-1, [3], [0, 1, 2]),
        (np.s_[1:3], [1, 2], [0, 1, 2]),
        (np.s_[::-2, 1], [3, 1], [1]),
        (([2, 0], [2, 0]), [2, 0], [2, 0]),
        ("b", [1, 3], [0, 1, 2]),
        ((["c", "a"], "z"), [2, 0], [2]),
        (np.s_[:, WIDE.columns[1:]], [0, 1, 2, 3], [1, 2]),
        ((BITS[:, 0] > 4, [True, False, True]), [2, 3], [0, 2]),
        (WIDE["y"] < 2, [0], [0, 1, 2]),
        ([], [], [0, 1, 2]),
        (np.s_[:, []], [0, 1, 2, 3], []),
    ],
)
def test_a_part_is_a_table(key, rows, columns):
    part = TABLE[key]
    assert part.to_dataframe(wide=True).equals(WIDE.iloc[rows, columns])
    assert (part.lengths == part.bits + 100).all()
    assert sum(len(batch["bits"]) for batch in part.batches()) == part.bits.size


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("x", "no sequence 'x'"),
        (np.s_[:, "a"], "no model 'a'"),
        (("a", "b", "c"), "in a list"),
        *((key, "4 sequences") for key in (4, 1.5, None, [True], BITS > 1, np.s_["a":"c"])),
    ],
)
def test_a_wrong_choice_says_what_is_taken(key, message):
    with pytest.raises(ph.InputError, match=message):
        TABLE[key]
