import numpy as np
import pytest

from profilehmm import simd

BYTES = simd.lanes_of(np.int8)


@simd.kernel
def saturate(left, right, out):
    a, b, result = simd.vectors(left)[0], simd.vectors(right)[0], simd.vectors(out)
    result[0] = a + b
    result[1] = a - 100
    result[2] = simd.maximum(a, b)
    result[3] = simd.where(a > b, -1, simd.minimum(a, 0))
    return simd.bits(a > b), simd.highest(a)


def test_bytes_saturate_and_compare():
    left, right = np.random.default_rng(0).integers(-128, 128, (2, BYTES)).astype(np.int8)
    out = np.empty((4, BYTES), np.int8)
    mask, best = saturate(left, right, out)
    a, b = left.astype(int), right.astype(int)
    wanted = [a + b, a - 100, np.maximum(a, b), np.where(a > b, -1, np.minimum(a, 0))]
    assert (out == np.clip(wanted, -128, 127)).all()
    assert [bool(mask >> lane & 1) for lane in range(BYTES)] == (a > b).tolist()
    assert best == a.max()


@simd.kernel
def move(values, out):
    source, result = simd.windows(values, 8), simd.vectors_of(out, 8)
    held = simd.registers(result, 2)
    for r in range(2):
        held[r] = (source + 1)[r]
    result[0] = simd.shift_up(held[0], 2, -1)
    result[1] = simd.shift_down(held[1], 1, source[0])
    result[2] = simd.reverse(source[0])
    result[3] = source[0] * simd.splat(result, 4) / 2
    return source[3][2] + simd.scalars(values)[1]


def test_lanes_move():
    out = np.empty((4, 8), np.float32)
    assert move(np.arange(16, dtype=np.float32), out) == 6
    assert out.tolist() == [
        [-1, -1, 1, 2, 3, 4, 5, 6],
        [3, 4, 5, 6, 7, 8, 9, 0],
        [7, 6, 5, 4, 3, 2, 1, 0],
        [0, 2, 4, 6, 8, 10, 12, 14],
    ]


@simd.kernel
def dot(semiring, left, right):
    flags = simd.flush_denormals()
    a, b = simd.weights(left, semiring), simd.weights(right, semiring)
    result = simd.total(a[0] * b[0] + a[1] * b[1] + semiring.zero)
    simd.restore_flags(flags)
    return result


@pytest.mark.parametrize(
    ("semiring", "plain", "tolerance"),
    [
        (simd.SUM, lambda a, b: a @ b, 1e-5),
        (simd.BEST, lambda a, b: max(a + b), 1e-6),
        (simd.LOG_SUM, lambda a, b: np.logaddexp.reduce(a + b), 1e-9),
    ],
)
@pytest.mark.parametrize("spread", [1, 10, 1000])
def test_semirings(semiring, plain, tolerance, spread):
    dtype = type(semiring.one)
    shape = (2, 2 * simd.lanes_of(dtype))
    left, right = np.random.default_rng(1).uniform(1, 1 + spread, shape).astype(dtype)
    left[::3] = semiring.zero
    assert dot(semiring, left, right) == pytest.approx(plain(left, right), rel=tolerance)
    assert dot(semiring, np.full_like(left, semiring.zero), right) == semiring.zero
    assert np.float32(1e-30) * np.float32(1e-10) > 0  # denormals are back


def test_aligned_arrays_start_on_a_cache_line():
    assert all(simd.aligned((n, 3), np.int16).ctypes.data % 64 == 0 for n in range(1, 20))
