"""The tagged lines that open a profile."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from profilehmm.alphabet import ALPHABETS, Alphabet, alphabet_named
from profilehmm.profiles.profile import MAX_NODES, Calibration
from profilehmm.sequences.family import Cutoff

# What follows the MAP column on a match line, by version, and the Profile field of each.
ANNOTATIONS = {"CONS": "consensus", "RF": "reference", "MM": "mask", "CS": "structure"}
VERSION_2 = "HMMER2.0"
VERSIONS = {
    VERSION_2: (),
    **{f"HMMER3/{letter}": ("RF", "CS") for letter in "abcd"},
    "HMMER3/e": ("CONS", "RF", "CS"),
    "HMMER3/f": tuple(ANNOTATIONS),
}
STATISTICS = ("MSV", "VITERBI", "FORWARD")

_WORDS = {"NAME": "name", "ACC": "accession", "CL": "clan"}
_COUNTS = {"NSEQ": "sequence_count", "CKSUM": "checksum", "MAXL": "max_length"}
_COMMAND_NUMBER = re.compile(r"^\[\d+\]\s*")
_SEPARATOR = re.compile(r"#.*|;|,(?!\d)")  # among cutoffs; a comma before a digit may be decimal


class LineError(Exception):
    """What is wrong with a record, and on which of its lines, counted from 0."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


@dataclass
class Header:
    """`fields` are arguments of `Profile`; the rest says how to read the body."""

    version: str
    nodes: int = 0
    filled: set[str] = field(default_factory=set)  # the annotation columns that hold data
    fields: dict[str, Any] = field(default_factory=lambda: {"cutoffs": {}, "nested": ()})
    date: str = ""
    commands: list[str] = field(default_factory=list)  # that made the profile
    null_scores: list[bytes] = field(default_factory=list)  # HMMER2's, for each residue
    _statistics: dict[str, list[float]] = field(default_factory=dict)

    @property
    def annotations(self) -> tuple[str, ...]:
        return VERSIONS[self.version]

    @property
    def alphabet(self) -> Alphabet:
        alphabet: Alphabet = self.fields["alphabet"]
        return alphabet

    @classmethod
    def parse(cls, lines: list[str]) -> Header:
        """From the version line to the line before `HMM`. Unknown tags are skipped."""
        header = cls(lines[0].split()[0])
        take = header._take_version_2 if header.version == VERSION_2 else header._take
        for number, line in enumerate(lines[1:], 1):
            tag, *rest = line.split(maxsplit=1) or [""]
            if tag in VERSIONS:
                raise LineError(number, "a profile begins inside another, which was cut short")
            try:
                if rest:
                    take(tag, rest[0].rstrip())
            except ValueError as error:
                raise LineError(number, f"cannot use {line.strip()[:60]!r}: {error}") from None
        required = {"NAME": "name" in header.fields, "ALPH": "alphabet" in header.fields}
        required["NULE"] = header.version != VERSION_2 or bool(header.null_scores)
        for tag, present in (required | {"LENG": header.nodes > 0}).items():
            if not present:
                raise LineError(0, f"the profile that begins here has no {tag} line")
        header.fields["calibration"] = header._calibration()
        return header

    def _take_version_2(self, tag: str, value: str) -> None:
        if tag == "NULE":
            self.null_scores = value.encode().split()
        elif tag == "ALPH" and value.split()[0].lower() == "nucleic":
            self._take(tag, "dna")
        elif tag not in ("CKSUM", "STATS"):  # its checksum is of another kind
            self._take(tag, value)

    def _take(self, tag: str, value: str) -> None:
        words = value.split()
        if tag in _WORDS:
            self.fields[_WORDS[tag]] = words[0]
        elif tag in _COUNTS:
            self.fields[_COUNTS[tag]] = _whole_number(words[0], 0, 2**32 - 1)
        elif tag in ANNOTATIONS or tag == "MAP":
            if words[0].lower() not in ("yes", "no"):
                raise ValueError("expected yes or no")
            if words[0].lower() == "yes":
                self.filled.add(tag)
        elif tag in ("GA", "TC", "NC"):
            scores = _numbers(_SEPARATOR.sub(" ", value).split()[:2], 1, 2)
            self.fields["cutoffs"][tag] = Cutoff(scores[0], scores[-1])
        elif tag == "BEST" and (cutoff := self.fields["cutoffs"].get(words[0])):
            self.fields["cutoffs"][words[0]] = Cutoff.of(cutoff.domain, "domain")
        elif tag == "DESC":
            self.fields["description"] = value
        elif tag == "DATE":
            self.date = value
        elif tag == "COM":
            self.commands.append(_COMMAND_NUMBER.sub("", value))
        elif tag == "NE":
            self.fields["nested"] += (words[0],)
        elif tag == "LENG":
            self.nodes = _whole_number(words[0], 1, MAX_NODES)
        elif tag == "ALPH":
            if words[0].lower() not in (*ALPHABETS, "amino"):
                raise ValueError("expected amino, DNA or RNA")
            self.fields["alphabet"] = alphabet_named(words[0])
        elif tag == "EFFN":
            self.fields["effective_count"] = _numbers(words[:1], 1, 1)[0]
        elif tag == "STATS":
            name = "".join(words[1:2]).upper()
            count = 2 if name in STATISTICS else 1
            self._statistics[name] = _numbers(words[2 : 2 + count], count, count)

    def _calibration(self) -> Calibration | None:
        found = self._statistics
        if not found:
            return None
        try:
            if "VLAMBDA" in found:  # 3/a has one slope, and one location for both filters
                pairs = [found[name] + found["VLAMBDA"] for name in ("VMU", "VMU", "FTAU")]
            else:
                pairs = [found[name] for name in STATISTICS]
        except KeyError as name:
            raise LineError(0, f"the profile that begins here has no STATS for {name}") from None
        if min(slope for _, slope in pairs) <= 0:
            raise LineError(0, "the profile that begins here has a STATS slope that is not above 0")
        return Calibration(*(number for pair in pairs for number in pair))


def _whole_number(word: str, least: int, most: int) -> int:
    if not (word.isdecimal() and len(word) < 20 and least <= int(word) <= most):
        raise ValueError(f"expected a whole number from {least} to {most:,}")
    return int(word)


def _numbers(words: list[str], least: int, most: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if not (least <= len(numbers) <= most and all(abs(n) < 1e30 for n in numbers)):
        raise ValueError("expected a number" if most == 1 else "expected two numbers")
    return numbers
