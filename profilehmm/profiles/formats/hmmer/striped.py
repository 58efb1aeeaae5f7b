"""The `.h3f` and `.h3p` records of a pressed library: a profile's scores, as hmmscan loads them.

They are striped over 128-bit vectors (Farrar 2007), as bytes, 16-bit words and odds. Every step is
rounded as HMMER rounds it, so that hmmscan finds the same with these files as with its own.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.profiles.formats.hmmer.binary import (
    ALPHABET_CODES,
    c_string,
    cutoff_scores,
    floats,
    integer,
)
from profilehmm.profiles.profile import DD, DM, II, IM, MD, MI, MM, Profile

Scores = NDArray[np.float32]

_FILTER_MAGIC, _REST_MAGIC = b"\xf3\xe6\xe6\xb3", b"\xf3\xf0\xe6\xb3"
_BYTE_SCALE, _BYTE_BASE = np.float32(3 / math.log(2)), 190
_WORD_SCALE, _WORD_BASE, _LEAST_WORD = np.float32(500 / math.log(2)), 12_000, -32_768
_REPEATED_VECTORS = 17  # which the SSV filter reads beyond the end of a row
_MOST_RESIDUES = 20
_LENGTH = 400  # of the target for which the record is configured; hmmscan sets its own
_MULTIHIT_LOCAL = 1
# The rows of the transitions: entry, the ways into a match state, and then the ways out of one.
_ENTRY, _INTO, _OUT = 0, (MM, IM, DM), (MD, MI, II, DD)
_INSERT_LOOP, _DELETE_MATCH, _DELETE_LOOP = 6, 3, 7
# The polynomial of the Cephes library's expf (Moshier 1989), and ln 2 in two parts.
_EXP_TERMS = (
    *(1.98756915e-4, 1.3981999507e-3, 8.3334519073e-3),
    *(4.1665795894e-2, 0.16666665459, 0.50000001201),
)
_LN2_PARTS = 0.693359375, -2.12194440e-4
_LEAST_EXPONENT = -88.3762626647949


def striped_records(profile: Profile, offsets: Sequence[int]) -> tuple[bytes, bytes]:
    """The records for `.h3f` and `.h3p`. `offsets` are the profile's in `.h3m` and in those two."""
    with np.errstate(divide="ignore", invalid="ignore"):
        matches, transitions = _match_scores(profile), _transition_scores(profile)
    move = np.float32(3) / np.float32(_LENGTH + 3)
    # For the states E, N, J and C: the score of moving on, and of looping.
    specials = _log([[0.5, 0.5], *[[move, 1 - move]] * 3])
    start = struct.pack("<ii", len(profile), ALPHABET_CODES[profile.alphabet])
    start += _counted(profile.name)
    composition = np.zeros(_MOST_RESIDUES)
    if profile.composition is not None:
        composition[: profile.alphabet.size] = profile.composition
    first = [
        struct.pack("<i", integer(profile.max_length)),
        *_in_bytes(matches, specials, profile.alphabet.size),
        floats(profile.calibration),
        struct.pack("<3q", *offsets),
        floats(composition),
    ]
    marks = profile.reference, profile.mask, profile.structure, profile.consensus
    second = [
        _counted(profile.accession),
        _counted(profile.description),
        *((text and f" {text}").encode().ljust(len(profile) + 2, b"\0") for text in marks),
        *_in_words(matches, transitions, specials),
        _interleaved(_striped(_exp(transitions), 0)),
        _striped(_exp(matches), 0).tobytes(),
        floats(np.exp(specials, dtype=float)),
        floats(cutoff_scores(profile)),
        struct.pack("<fii", 1, _MULTIHIT_LOCAL, _LENGTH),
    ]
    return (
        b"".join([_FILTER_MAGIC, start, *first, _FILTER_MAGIC]),
        b"".join([_REST_MAGIC, start, *second, _REST_MAGIC]),
    )


def _counted(text: str) -> bytes:
    content = c_string(text)
    return struct.pack("<i", len(content) - 1) + (content if text else b"")


def _log(numbers: Any) -> Scores:
    return np.asarray(np.log(numbers, dtype=float), np.float32)


def _match_scores(profile: Profile) -> Scores:
    """Symbols × nodes, in nats. HMMER has the gap after the residues, and then `*` and `~` last."""
    alphabet = profile.alphabet
    background = alphabet.background.astype(np.float32)
    scores = np.full((len(alphabet.symbols), len(profile)), -np.inf, np.float32)
    scores[: alphabet.size] = _log(profile.match_emissions / background.astype(float)).T
    weighted = scores[: alphabet.size] * background[:, None]
    for code in range(alphabet.size, alphabet.stop):
        members = alphabet.members[code]  # `cumsum` adds in order, as HMMER does
        scores[code + 1] = weighted[members].cumsum(axis=0)[-1] / background[members].cumsum()[-1]
    return scores


def _transition_scores(profile: Profile) -> Scores:
    """Eight rows × nodes, in nats."""
    steps, one = profile.transitions, np.float64(1)
    staying = steps[:, MM] + steps[:, MI]
    occupancy = [staying[0]]
    for kept, regained in zip(staying[1:-1], steps[1:-1, DM], strict=True):
        occupancy.append(np.float32(occupancy[-1] * kept + (one - occupancy[-1]) * regained))
    shares = np.array(occupancy)
    total = (shares * np.arange(len(profile), 0, -1, dtype=np.float32)).cumsum()[-1]
    scores = np.full((1 + len(_INTO) + len(_OUT), len(profile)), -np.inf, np.float32)
    scores[_ENTRY] = _log(np.nan_to_num(shares / total).clip(0))
    scores[1 : 1 + len(_INTO), 1:] = _log(steps[1:-1, _INTO]).T
    scores[1 + len(_INTO) :, :-1] = _log(steps[1:-1, _OUT]).T
    return scores


def _in_bytes(matches: Scores, specials: Scores, residues: int) -> list[bytes]:
    """The MSV filter's part: its constants, and the costs as the SSV and MSV filters take them."""
    nodes = np.float32(matches.shape[1])
    bias = int(_rounded(_BYTE_SCALE * matches[:residues].max(initial=0)))
    entry = _log(2 / (nodes * (nodes + 1)))
    moves = -_rounded(_BYTE_SCALE * np.array([entry, specials[0, 0], specials[1, 0]]))
    costs = _striped((bias - _rounded(_BYTE_SCALE * matches)).clip(0, 255).astype(np.uint8), 255)
    signed = (costs.astype(np.int16) - bias).clip(-128, 127).astype(np.int8)
    return [
        struct.pack("<3Bf2B", *map(int, moves), _BYTE_SCALE, _BYTE_BASE, bias),
        signed.take(range(costs.shape[1] + _REPEATED_VECTORS), axis=1, mode="wrap").tobytes(),
        costs.tobytes(),
    ]


def _in_words(matches: Scores, transitions: Scores, specials: Scores) -> list[bytes]:
    """The Viterbi filter's part, in which the loops outside the profile are free."""
    steps, outer = _words(transitions), _words(specials)
    wide = steps.astype(int)
    detours = wide[_DELETE_LOOP, 1:-2] + wide[_DELETE_MATCH, 3:] - wide[_ENTRY, 3:]
    steps[:_DELETE_LOOP] = steps[:_DELETE_LOOP].clip(None, 0)
    steps[_INSERT_LOOP] = steps[_INSERT_LOOP].clip(None, -1)
    outer[1:, 1] = 0
    bound = int(detours.max(initial=_LEAST_WORD).clip(None, -_LEAST_WORD - 1))
    return [
        _interleaved(_striped(steps, _LEAST_WORD)),
        _striped(_words(matches), _LEAST_WORD).tobytes(),
        outer.tobytes(),
        struct.pack("<fhhf", _WORD_SCALE, _WORD_BASE, bound, 0),
    ]


def _words(scores: Scores) -> NDArray[np.int16]:
    return _rounded(_WORD_SCALE * scores).clip(_LEAST_WORD, -_LEAST_WORD - 1).astype("<i2")


def _rounded(numbers: Any) -> NDArray[np.float64]:
    """With halves going away from zero."""
    return np.asarray(np.trunc(numbers + np.copysign(0.5, numbers, dtype=float)))


def _exp(scores: Scores) -> Scores:
    """The exponential, with the very rounding errors of HMMER's vector code."""
    rest = np.maximum(scores, np.float32(_LEAST_EXPONENT))
    twos = np.floor(rest * np.float32(1 / math.log(2)) + np.float32(0.5))
    for part in _LN2_PARTS:
        rest = rest - twos * np.float32(part)
    series = np.zeros_like(rest)
    for term in _EXP_TERMS:
        series = series * rest + np.float32(term)
    odds = np.ldexp(series * (rest * rest) + rest + np.float32(1), twos.astype(np.int32))
    return np.where(twos > -127, odds, 0).astype("<f4")


def _striped(rows: NDArray[Any], padding: int) -> NDArray[Any]:
    """Rows × vectors × lanes. With Q vectors, vector q holds the nodes q, q + Q, q + 2Q…"""
    lanes = 16 // rows.itemsize
    vectors = max(2, -(-rows.shape[1] // lanes))
    padded = np.full((len(rows), lanes * vectors), padding, rows.dtype)
    padded[:, : rows.shape[1]] = rows
    return padded.reshape(len(rows), lanes, vectors).swapaxes(1, 2)


def _interleaved(transitions: NDArray[Any]) -> bytes:
    """A vector of each row in turn, but for the delete loops, which come last."""
    parts = transitions[:_DELETE_LOOP].swapaxes(0, 1), transitions[_DELETE_LOOP]
    return b"".join(part.tobytes() for part in parts)
