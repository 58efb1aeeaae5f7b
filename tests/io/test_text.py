import pytest

from profilehmm.errors import InputWarning
from profilehmm.io.text import distinct_names


def test_names_that_come_in_batches_are_numbered_across_them():
    earlier = set()
    assert distinct_names(["a", "a_2"], "sequence", earlier) == ["a", "a_2"]
    with pytest.warns(InputWarning, match="2 of 5 sequence names repeat"):
        assert distinct_names(["a", "b", "a"], "sequence", earlier) == ["a_3", "b", "a_4"]
