"""HMMER's command lines, on a program that is made for the purpose."""

import re

import pytest

from profilehmm.cli.hmmer.parsing import CPU, MPI, Option, Program, UsageError

PROGRAM = Program(
    "hmmtry",
    "try things",
    "[options] <a> <b>",
    {
        "Options": [
            Option("-f", "force"),
            Option("-o", "output", str, shown="output directed to file: {}"),
            Option("-E", "E-value", float, 10.0, "x>0", excludes="-E -T", shown="E: <= {:g}"),
            Option("-T", "score", float),
            Option("--fast", "by gaps", default=True, excludes="--hand"),
            Option("--hand", "by hand"),
            Option("--symfrac", "share", float, 0.5, "0<=x<=1", requires="--fast"),
            Option("--mxfile", "matrix file", str),
            Option("--mx", "matrix", str),
            Option("--EmL", kind=int, default=200, refused="the length is fixed"),
            CPU,
            *MPI,
        ]
    },
)


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("", {"-E": 10, "-T": None, "-f": False, "--fast": True, "--cpu": 2}),
        ("--cpu=1 -T0", {"--cpu": 1, "-T": 0}),
        ("--cp 0 -T -5", {"--cpu": 0, "-T": -5}),
        ("-fE1e-3 -o out", {"-f": True, "-E": 0.001, "-o": "out"}),
        ("-fo -", {"-o": "-"}),
        ("--mx A --mxf=-b", {"--mx": "A", "--mxfile": "-b"}),
        ("--hand", {"--hand": True, "--fast": False}),
        ("--symfrac 1 --EmL 200 --", {"--symfrac": 1}),
    ],
)
def test_spellings(line, values, monkeypatch):
    monkeypatch.delenv("HMMER_NCPU", raising=False)
    given = PROGRAM.parse([*line.split(), "-", "b"])
    assert {name: given[name] for name in values} == values
    assert given.operands == ["-", "b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a", "Incorrect number"),
        ("a b -f", "Incorrect number"),
        ("--m a b", '"--m" is ambiguous'),
        ("--other a b", 'No such option "--other"'),
        ("-fq a b", 'No such option "-q"'),
        ("-E 0 a b", "range x>0"),
        ("--symfrac 1.1 a b", "range 0<=x<=1"),
        ("-T nan a b", "takes a number"),
        ("--cpu 1.5 a b", "takes an integer"),
        ("--cpu 1_0 a b", "takes an integer"),
        ("-T 1 -E 1 a b", "-E is incompatible with option -T"),
        ("--hand --symfrac 0 a b", "--symfrac requires option --fast"),
        ("-f -f a b", "-f is given twice"),
        ("--hand=1 a b", "does not take an argument"),
        ("-o --hand a b", "-o requires an argument"),
        ("-E", "-E requires an argument"),
        ("--mpi a b", "--mpi is not supported"),
        ("--EmL 50 a b", "--EmL is not supported by profilehmm: the length is fixed"),
    ],
)
def test_wrong_lines(line, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        PROGRAM.parse(line.split())


def test_the_command_line_overrides_the_environment(monkeypatch):
    monkeypatch.setenv("HMMER_NCPU", "7")
    assert PROGRAM.parse(["a", "b"])["--cpu"] == 7
    assert PROGRAM.parse(["--cpu", "3", "a", "b"])["--cpu"] == 3


def test_the_header_lists_what_was_set():
    lines = PROGRAM.parse(["-E", "1e-5", "-o", "x", "a", "b"]).header("one", "two").splitlines()
    assert lines[1].startswith("# HMMER 3.") and "profilehmm" in lines[2]
    assert lines[5:9] == [
        "# one:                             a",
        "# two:                             b",
        "# output directed to file:         x",
        "# E:                            <= 1e-05",
    ]
