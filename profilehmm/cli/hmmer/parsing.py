"""HMMER's command lines, by the rules of its Easel library.

Options come before the operands. A long one may be shortened while it stays unique, and takes its
value after `=` or as the next word. Short ones may be run together, as in `-fT0`.
"""

import math
import os
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from profilehmm import __version__
from profilehmm.io.text import visible

VERSION = "3.4 (Aug 2023)"  # of HMMER, whose behaviour the programs follow
RULE = "#" + " -" * 36

_NUMBERS = {
    int: r"(?a)\s*[-+]?\d+\s*",
    float: r"(?a)\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*",
}
_PLACEHOLDERS = {bool: "", int: " <n>", float: " <x>", str: " <s>"}


class UsageError(Exception):
    """A wrong command line. It is printed with the usage, and the exit status is 1."""


class Option(NamedTuple):
    """A row of a program's table.

    Attributes:
        name: As typed, such as "-E" or "--cpu".
        help: Its line in `-h`.
        kind: `bool` for a flag, or the type of its value.
        default: Its value unless given. A flag that is True by default is off if an option that
            it excludes is given.
        range: The numbers that it takes, such as "x>0", "n>=120" or "0<=x<0.5".
        excludes: The options, separated by spaces, that may not be given with it. They may include
            itself, and options that the program lacks.
        requires: The options that must be on if it is given.
        shown: Its line in the report's header, as "label: text", where `{}` or `{:g}` is the value.
        refused: Why it is not honoured. Giving it is then an error, unless with its default.
        variable: The environment variable that sets it, if the command line does not.
    """

    name: str
    help: str = ""
    kind: type = bool
    default: Any = None
    range: str = ""
    excludes: str = ""
    requires: str = ""
    shown: str = ""
    refused: str = ""
    variable: str = ""

    def value_of(self, text: str) -> Any:
        if self.kind is str:
            return text
        if not re.fullmatch(_NUMBERS[self.kind], text) or not math.isfinite(float(text)):
            wanted = "an integer" if self.kind is int else "a number"
            raise _unparsed(f"Option {self.name} takes {wanted}; got {text!r}")
        if not _is_within(self.range, float(text)):
            raise _unparsed(f"Option {self.name} takes a value in range {self.range}; got {text}")
        return self.kind(text)


HELP = Option("-h", "show the version and the options")
CPU = Option(
    "--cpu",
    "threads to use",
    int,
    2,
    "n>=0",
    shown="number of worker threads: {}",
    variable="HMMER_NCPU",
)
MPI = tuple(
    Option(name, refused="there is no MPI here; use --cpu") for name in ("--mpi", "--stall")
)


class Program(NamedTuple):
    """What a program takes.

    Attributes:
        name: Such as "hmmsearch".
        summary: What it does, for the banner.
        usage: What follows its name, with a line for each way to call it.
        sections: Its options by heading. `-h` is implied.
        operands: The numbers of operands that it may take.
    """

    name: str
    summary: str
    usage: str
    sections: Mapping[str, Sequence[Option]]
    operands: Sequence[int] = (2,)

    @property
    def options(self) -> dict[str, Option]:
        rows = [HELP, *(option for section in self.sections.values() for option in section)]
        return {option.name: option for option in rows}

    def parse(self, words: Sequence[str]) -> "Arguments":
        options, rest, values = self.options, deque(words), dict[str, Any]()
        for option, value in _take_options(rest, options):
            if option.name in values:
                raise _unparsed(f"Option {option.name} is given twice.")
            values[option.name] = value
        for name, option in options.items():
            if name not in values and (text := os.environ.get(option.variable)):
                values[name] = option.value_of(text)
        given = Arguments(self, words, values, list(rest))
        for name in values:
            _check(options[name], given)
        if not given["-h"] and len(rest) not in self.operands:
            raise UsageError("Incorrect number of command line arguments.")
        return given

    def banner(self) -> str:
        """Five lines, as in HMMER. Tools read a version from the one line that names HMMER."""
        return (
            f"# {self.name} :: {self.summary}\n"
            f"# HMMER {VERSION}; http://hmmer.org/\n"
            f"# This is profilehmm {__version__}, which stands in for that version.\n"
            f"# It is an independent program, under the MIT license.\n{RULE}\n"
        )

    def brief_help(self) -> str:
        return f"{self._usage()}\n\nTo see the options, do {self.name} -h\n"

    def help(self) -> str:
        lines = [self.banner() + self._usage()]
        for heading, options in {"Basic options": [HELP], **self.sections}.items():
            names = [option.name + _PLACEHOLDERS[option.kind] for option in options]
            lines.append(f"\n{heading}:")
            for name, option in zip(names, options, strict=True):
                lines.append(f"  {name:{max(map(len, names))}} : {_described(option)}")
        return "\n".join(lines)

    def _usage(self) -> str:
        return "\n".join(f"Usage: {self.name} {line}" for line in self.usage.splitlines())


class Arguments:
    """A parsed command line. `given["-E"]` is a value or its default, and `in` says if it was set.

    Attributes:
        program: The program's table.
        words: The command line, after the program's name.
        operands: The words that follow the options.
    """

    def __init__(
        self, program: Program, words: Sequence[str], values: dict[str, Any], operands: list[str]
    ) -> None:
        self.program, self.words, self.operands = program, words, operands
        self._options, self._values = program.options, values

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        option = self._options[name]
        if option.kind is bool:
            return bool(option.default) and self._values.keys().isdisjoint(option.excludes.split())
        return option.default

    def get(self, name: str) -> Any:
        """As `[]`, but None for an option that the program lacks."""
        return self[name] if name in self._options else None

    def header(self, *labels: str, width: int = 33, is_reversed: bool = False) -> str:
        """The top of a report: the banner, the operands by their `labels`, and the options set."""
        rows = list(zip(labels, self.operands[:: -1 if is_reversed else 1], strict=False))
        for name, option in self._options.items():
            if option.shown and name in self and self[name] != option.default:
                label, _, text = option.shown.partition(": ")
                rows.append((label, text.format(self[name])))
        lines = "".join(  # a leading "<= " hangs out to the left
            f"# {label + ':':{width - 1 - 3 * text.startswith('<= ')}} {visible(text)}\n"
            for label, text in rows
        )
        return f"{self.program.banner()}{lines}{RULE}\n\n"


def _take_options(words: deque[str], options: Mapping[str, Option]) -> Iterator[tuple[Option, Any]]:
    """Each option with its value, taken from the front of `words`, which leaves the operands."""
    while words and words[0].startswith("-") and words[0] != "-":
        if (word := words.popleft()) == "--":
            return
        if word.startswith("--"):
            start, equals, text = word.partition("=")
            option = _starting_with(start, options)
            if option.kind is bool and equals:
                raise _unparsed(f"Option {option.name} does not take an argument.")
            yield option, option.kind is bool or _value(option, text if equals else None, words)
            continue
        for end, letter in enumerate(word[1:], 2):
            if f"-{letter}" not in options:
                raise _unparsed(f'No such option "-{letter}".')
            if (option := options[f"-{letter}"]).kind is not bool:
                yield option, _value(option, word[end:] or None, words)
                break
            yield option, True


def _starting_with(start: str, options: Mapping[str, Option]) -> Option:
    names = [start] if start in options else [name for name in options if name.startswith(start)]
    if not names:
        raise _unparsed(f'No such option "{start}".')
    if len(names) > 1:
        raise _unparsed(f'Abbreviated option "{start}" is ambiguous: {", ".join(names)}.')
    return options[names[0]]


def _value(option: Option, attached: str | None, words: deque[str]) -> Any:
    # A file's name that starts with a dash is more likely the next option.
    if attached is None and (not words or (option.kind is str and re.match("-.", words[0]))):
        raise _unparsed(f"Option {option.name} requires an argument.")
    return option.value_of(words.popleft() if attached is None else attached)


def _check(option: Option, given: Arguments) -> None:
    name = option.name
    if option.refused and given[name] != option.default:
        raise UsageError(f"Option {name} is not supported by profilehmm: {option.refused}.")
    for other in option.excludes.split():
        if other != name and other in given:
            raise _unparsed(f"Option {name} is incompatible with option {other}.")
    for other in option.requires.split():
        if given[other] is None or given[other] is False:
            raise _unparsed(f"Option {name} requires option {other}.")


def _is_within(limits: str, value: float) -> bool:
    """Whether a value meets a chain of comparisons, in which it is called x or n.

    >>> _is_within("0<=x<0.5", 0), _is_within("0<=x<0.5", 0.5), _is_within("", 7)
    (True, False, True)
    """
    parts = re.split("([<>]=?)", limits)
    terms = [value if term in ("x", "n", "") else float(term) for term in parts[::2]]
    return all(
        ("=" in sign if left == right else ("<" in sign) == (left < right))
        for left, sign, right in zip(terms, parts[1::2], terms[1:], strict=False)
    )


def _described(option: Option) -> str:
    if option.refused:
        return f"not supported: {option.refused}"
    default = "default" if option.default is True else option.default
    notes = [f"[{default}]" * (default is not None), f"({option.range})" * bool(option.range)]
    return "  ".join(filter(None, [option.help, *notes]))


def _unparsed(cause: str) -> UsageError:
    return UsageError(f"Failed to parse command line: {visible(cause)}")
