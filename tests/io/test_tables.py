import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profilehmm.errors import InputError
from profilehmm.io.tables import write_table
from profilehmm.io.text import visible

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
texts = st.lists(st.text(st.sampled_from("=+-@\"',; \t\r\n\x1b\x85%1aé") | st.characters()))


def written(columns, format, number_formats={}):  # noqa: B006
    stream = io.StringIO()
    write_table(columns, stream, format, number_formats)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("screen", "row"), [(40, "a     " + "d" * 30), (26, "a     " + "d" * 19 + "…"), (20, "a")]
)
def test_a_terminal_gets_descriptions_as_far_as_they_fit(screen, row, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(screen))
    columns, stream = {"name": ["a"], "description": ["d" * 30]}, io.StringIO()
    stream.isatty = lambda: True
    write_table(columns, stream)
    assert stream.getvalue().splitlines()[-1] == row
    assert "d" * 30 in written(columns, "table")


def parsed(columns, format):
    lines = io.StringIO(written(columns, format))
    return list(csv.reader(lines, delimiter={"tsv": "\t", "csv": ","}[format]))[1:]


@seeded
@given(texts, st.sampled_from(["tsv", "csv"]))
def test_any_text_stays_in_its_cell(names, format):
    rows = parsed({"name": names, "number": range(len(names))}, format)
    assert [int(number) for _, number in rows] == list(range(len(names)))
    for (cell, _), name in zip(rows, names, strict=True):
        assert cell in (visible(name), "'" + visible(name))
        assert not cell.lstrip().startswith(("=", "@"))


@seeded
@given(texts)
def test_json_gives_any_text_back(names):
    assert json.loads(written({"%s": names}, "json")) == [{"%s": name} for name in names]


@pytest.mark.parametrize("format", ["tsv", "csv"])
def test_formulas_are_disarmed_and_numbers_are_not(format):
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"], ["-", "+", "-1.5", "a=b", ""]
    bits = np.array([-1.5, -np.inf, np.nan, 1e-300, 2] * 2)
    names, numbers = zip(*parsed({"name": formulas + harmless, "bits": bits}, format), strict=True)
    assert list(names) == [f"'{text}" for text in formulas] + harmless
    assert numbers[:5] == ("-1.5", "-inf", "", "1e-300", "2")


def test_json_has_no_infinities_and_keeps_types():
    columns = {
        "bits": np.array([-np.inf, np.nan, 1.26], np.float32),
        "count": [1234, None, np.int32(3)],
        "flag": np.array([True, False, True]),
        "name": np.array(["inf", "nan", "c"]),
    }
    assert json.loads(written(columns, "json", {"bits": ".1f", "count": ","})) == [
        {"bits": None, "count": 1234, "flag": True, "name": "inf"},
        {"bits": None, "count": None, "flag": False, "name": "nan"},
        {"bits": 1.3, "count": 3, "flag": True, "name": "c"},
    ]


def test_a_table_lines_up_and_no_terminal_obeys_it():
    columns = {"name": ["[bold]\x1b[2J", "蛋白"], "bits": [-1.0, 120.26], "note": ["a\nb", None]}
    assert written(columns, "table", {"bits": ".1f"}).splitlines() == [
        "name            bits  note",
        "-------------  -----  ----",
        r"[bold]\x1b[2J   -1.0  a\nb",
        "蛋白           120.3",
    ]


@pytest.mark.parametrize("format", ["table", "tsv", "csv", "json"])
def test_batches_give_what_one_table_gives(format):
    numbers = np.arange(10_000, 30_000)
    batches = ({"n": part} for part in np.split(numbers, [0, 5, 5]))
    assert written(batches, format) == written({"n": numbers}, format)


def test_an_empty_table_keeps_its_header():
    formats = ("table", None, "csv", "json")
    tables = [written({"a": [], "b": np.empty(0)}, format) for format in formats]
    assert tables == ["a  b\n-  -\n", "a\tb\n", "a,b\n", "[\n]\n"]


def test_bad_calls_are_refused():
    with pytest.raises(InputError, match="unknown table format 'xls'"):
        written({}, "xls")
    with pytest.raises(ValueError, match="differ in length"):
        written({"a": [1], "b": []}, "tsv")


@pytest.mark.parametrize("form", [".0f", ".1f", ".3f", ".2g", ".6g", ",.1f"])
def test_values_that_share_a_text_print_as_they_do_alone(form):
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(0, 2, 3000).round(4), 10 ** rng.uniform(-320, 20, 3000)])
    write_table({"x": values}, stream := io.StringIO(), "tsv", {"x": form})
    assert stream.getvalue().split()[1:] == [format(value, form) for value in values]
