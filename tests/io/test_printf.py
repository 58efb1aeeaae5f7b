import numpy as np
import pytest

from profilehmm.io.printf import printf

EDGES = [0, -0.0, -0.04, 0.04, 0.05, 0.25, 0.35, 0.125, 9.95, 9.96, 10, 99.5, 99.96, 100, 1e-4]
EDGES += [9.96e-5, 1e-300, 3e-310, 5e-324, 123456.78, -1234.56, 1e300, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("form", ["%9.2g", "%6.1f", "%4.2f"])
def test_floats_print_as_they_do_one_at_a_time(form):
    rng = np.random.default_rng(0)
    tiny, plain = 10 ** rng.uniform(-330, 4, 5000), rng.normal(0, 30, 5000)
    for values in (EDGES, tiny, plain, plain.round(2), plain.astype(np.float32), [1e15, 1e-9]):
        values = np.array(values)
        assert printf([(form, values)]) == "".join(form % v + "\n" for v in values.tolist())


def test_integers_and_texts():
    fields = [("%3d", np.array([7, 10**9])), ("%2d", np.array([-5, 0])), ["é", ""]]
    assert printf(fields) == "  7 -5 é\n1000000000  0 \n"
    assert printf([[], ("%3d", np.array([], int))]) == ""
