"""What passes between Python and a kernel."""

import sys
from typing import Any, NamedTuple

import numpy as np
import pytest

from profilehmm import simd

RECORD = np.dtype([("count", np.int32), ("weight", float)])


class Given(NamedTuple):
    table: Any
    scale: Any


@simd.kernel
def last(given, negate):
    value = given.table[-1, -1] * given.scale
    return -value if negate else value, (given.table.shape[0], negate)


@simd.kernel
def weigh(records, extra):
    for record in records:
        record["weight"] = record["count"] if extra is None else record["count"] + extra


def test_each_type_shape_and_layout_gets_its_own_variant():
    table = np.arange(12).reshape(3, 4)
    for _ in range(2):
        assert last(Given(table, 2), False) == (22, (3, False))
        assert last(Given(table.astype(np.float32), np.float32(0.5)), True) == (-5.5, (3, True))
        assert last(Given(table[:2, :2], np.int64(2)), False) == (10, (2, False))
        assert last(Given(table.T, 1), np.True_) == (-11, (4, True))


def test_records_are_changed_in_place():
    records = np.array([(1, 0), (2, 0)], RECORD.descr)  # an equal dtype, and not the same object
    for extra, expected in ((None, [1, 2]), (0.5, [1.5, 2.5])):
        assert weigh(records, extra) is None
        assert records["weight"].tolist() == expected


def test_a_call_leaves_no_references_behind():
    given = Given(np.ones((1, 1)), 1.0)
    last(given, False)
    before = [sys.getrefcount(value) for value in (given, *given, given.table.dtype, False)]
    for _ in range(100):
        last(given, False)
    assert [sys.getrefcount(value) for value in (given, *given, given.table.dtype, False)] == before


def test_what_a_kernel_cannot_take_is_refused():
    with pytest.raises(OverflowError):
        last(Given(np.ones((1, 1), int), 2**70), False)
    with pytest.raises(TypeError, match="list"):
        last(Given([[1]], 2), False)
    with pytest.raises(TypeError, match="byte order"):
        last(Given(np.ones((1, 1), np.dtype(float).newbyteorder()), 2), False)
    with pytest.raises(RuntimeError, match="does not compile"):
        last(Given(np.ones(1), 2), False)
