"""HMMER2's table of scores, turned into probabilities as HMMER3 turns it.

Its insert emissions, its entries and exits, and its last node's transitions are not used.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from profilehmm.profiles.formats.hmmer.header import Header, LineError
from profilehmm.profiles.profile import DM, IM, MD, MM, Probabilities, Profile

_NATS_PER_UNIT = 0.00069314718  # a score is in thousandths of a bit
_SCORES = re.compile(rb"(?:(?:\*|-\d{1,9}|\+?0*[0-4]?\d{1,4})(?: |$))+")
_ONLY_TO_MATCH = (1, 0, 0, 1, 0, 1, 0)


def parse_body(header: Header, text: bytes) -> Profile:
    """The profile whose table is `text`."""
    nodes, alphabet = header.nodes, header.alphabet
    lines = _lines(text, nodes)
    matches, inserts, steps = lines[1::3], lines[2::3], lines[3::3]
    for node, (number, words) in enumerate(matches, 1):
        if words[0] != b"%d" % node:
            raise LineError(number, f"the match emissions of node {node} should be here")
    null = _odds([(0, header.null_scores)], 0, alphabet.size) * np.float32(1 / alphabet.size)
    emissions = _odds(matches, 1, alphabet.size) * null.astype(np.float32)
    transitions = np.tile(np.array(_ONLY_TO_MATCH, np.float32), (nodes + 1, 1))
    transitions[0, [MM, MD]] = _odds(lines[:1], 0, 3)[0, [0, 2]]
    transitions[1:-1] = _odds(steps[:-1], 1, len(_ONLY_TO_MATCH))
    annotation: dict[str, Any] = {}
    if "MAP" in header.filled:
        annotation["columns"] = np.array([_column(line, alphabet.size) for line in matches], "i4")
    for tag, field, own in ("RF", "reference", inserts), ("CS", "structure", steps):
        if tag in header.filled:
            annotation[field] = "".join(_mark(line) for line in own)
    return Profile(
        match_emissions=_normalised(emissions),
        insert_emissions=_normalised(np.tile(alphabet.background, (nodes + 1, 1))),
        transitions=np.hstack([*map(_normalised, np.split(transitions, [IM, DM], axis=1))]),
        **header.fields,
        **annotation,
    )


_Line = tuple[int, list[bytes]]  # its number and its words


def _lines(text: bytes, nodes: int) -> list[_Line]:
    """The begin state's line, and three for each node."""
    numbered = enumerate(map(bytes.split, text.split(b"\n")))
    lines = [(number, words) for number, words in numbered if words and words[0][:1] != b"#"]
    if len(lines) != 1 + 3 * nodes:
        cause = f"LENG is {nodes}, which needs {1 + 3 * nodes} lines of scores, not {len(lines)}"
        raise LineError(text.count(b"\n"), cause)
    return lines


def _odds(lines: list[_Line], first: int, count: int) -> Any:
    """Lines × `count` scores, as odds."""
    rows = [b" ".join(words[first : first + count]) for _, words in lines]
    for (number, words), row in zip(lines, rows, strict=True):
        if len(words) < first + count or not _SCORES.fullmatch(row):
            raise LineError(number, f"expected {count} scores, each * or a whole number")
    scores = np.array(b" ".join(rows).replace(b"*", b"-inf").split(), float)
    return np.exp(scores * _NATS_PER_UNIT).reshape(-1, count)


def _column(line: _Line, residues: int) -> int:
    number, words = line
    word = b"".join(words[1 + residues : 2 + residues])
    if not (word.isdigit() and len(word) < 8):
        raise LineError(number, "expected an alignment column after the scores, as MAP is yes")
    return int(word)


def _mark(line: _Line) -> str:
    number, words = line
    if not words[0].isascii():
        raise LineError(number, "the annotation is not ASCII")
    return chr(words[0][0])


def _normalised(rows: Any) -> Probabilities:
    """Each row over its sum, in single precision. A row of zeros becomes uniform."""
    rows = np.array(rows, np.float32)
    rows[~rows.any(axis=1)] = 1
    return np.asarray(rows / rows.sum(axis=1, dtype=float, keepdims=True).astype(np.float32))
