"""Stacking the paths of sequences through one profile into a multiple alignment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.sequences.msa import MSA

CONFIDENCE_MARKS = np.frombuffer(b"0123456789".ljust(256, b"*"), np.uint8)  # by tenths

_STEPS_AT_ONCE = 1 << 16  # few enough to stay in the cache


def stack(
    alphabet: Alphabet,
    nodes: int,
    steps: NDArray[Any],
    offsets: NDArray[np.int64],
    names: Sequence[str],
    descriptions: Sequence[str] = (),
    name: str = "alignment",
) -> MSA:
    """The alignment of a profile of so many `nodes`, with row `i` from `offsets[i]` in `steps`.

    A step's node is k in a match state, −k in the insert state after it, or 0 on a flank. As in
    HMMER, flanks lie against the profile, and an insertion is split between its two neighbours.

    >>> from profilehmm.aligner.records import STEP
    >>> from profilehmm.alphabet import DNA
    >>> steps = np.zeros(6, STEP)
    >>> steps["node"], steps["code"] = [0, 1, 2, 1, -1, 2], DNA.encode("TACAGC")
    >>> msa = stack(DNA, 2, steps, np.array([0, 3, 6]), ["a", "b"])
    >>> [DNA.decode(row) for row in msa.rows], msa.reference
    (['TA-C', '-AGC'], '.x.x')
    """
    extras = np.flatnonzero(steps["node"] <= 0)
    slots, places, widths = _place_extras(nodes, extras, steps["node"][extras], offsets)
    slot_starts = np.cumsum(widths + 1) - widths - 1
    extra_columns, match_columns = slot_starts[slots] + places, slot_starts - 1
    width = nodes + int(widths.sum())

    rows = np.full((len(names), width), alphabet.gap, np.uint8)
    confidence = np.full(rows.shape, ord("."), np.uint8)
    step = max(1, _STEPS_AT_ONCE * len(names) // max(len(steps), 1))
    for first in range(0, len(names), step):
        bounds = offsets[first : first + step + 1]
        part = steps[bounds[0] : bounds[-1]]
        ours = slice(*extras.searchsorted(bounds[[0, -1]]))
        cells = match_columns.take(part["node"], mode="clip")
        cells[extras[ours] - bounds[0]] = extra_columns[ours]
        cells += np.repeat(np.arange(first, first + len(bounds) - 1) * width, np.diff(bounds))
        rows.reshape(-1)[cells] = part["code"]
        confidence.reshape(-1)[cells] = CONFIDENCE_MARKS.take(part["confidence"])
    return MSA(
        name=name,
        alphabet=alphabet,
        names=names,
        descriptions=descriptions,
        rows=rows,
        reference="x".join("." * size for size in widths.tolist()),
        confidence=confidence,
    )


def _place_extras(
    nodes: int, extras: NDArray[np.int64], their_nodes: NDArray[Any], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """For the steps in no match state: their slots and places within them, and each slot's width.

    Slot k is the columns between match states k and k + 1.
    """
    order, firsts = np.arange(len(extras)), extras.searchsorted(offsets)
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(firsts))
    precedes_every_match = extras - offsets[rows] == order - firsts[rows]
    slots = np.where(their_nodes, -their_nodes, np.where(precedes_every_match, 0, nodes))

    run_starts = np.flatnonzero(np.diff(rows * (nodes + 1) + slots, prepend=-1))
    sizes, run_slots = np.diff(run_starts, append=len(extras)), slots[run_starts]
    widths = np.zeros(nodes + 1, np.int64)
    np.maximum.at(widths, run_slots, sizes)
    on_the_left = np.select([run_slots == 0, run_slots == nodes], [0, sizes], sizes // 2)
    places = order - run_starts.repeat(sizes)
    places += (places >= on_the_left.repeat(sizes)) * (widths[run_slots] - sizes).repeat(sizes)
    return slots, places, widths
