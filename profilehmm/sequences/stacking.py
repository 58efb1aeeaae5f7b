"""Stacking the paths of sequences through one profile into a multiple alignment.

HMMER's counterpart is `p7_tracealign_Seqs`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Indices
from profilehmm.sequences.msa import MSA

CONFIDENCE_MARKS = np.frombuffer(b"0123456789".ljust(256, b"*"), np.uint8)  # by tenths

_STEPS_AT_ONCE = 1 << 16  # few enough to stay in the cache


def stack(
    alphabet: Alphabet,
    nodes: int,
    steps: NDArray[Any],
    offsets: Indices,
    names: Sequence[str],
    descriptions: Sequence[str] = (),
    name: str = "alignment",
) -> MSA:
    """Align paths through a profile of `nodes` nodes. Row `i` starts at `steps[offsets[i]]`.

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
    inserted = np.flatnonzero(steps["node"] <= 0)
    slots, places, widths = _place_insertions(nodes, inserted, steps["node"][inserted], offsets)
    slot_starts = np.cumsum(widths + 1) - widths - 1
    insert_columns, match_columns = slot_starts[slots] + places, slot_starts - 1
    width = nodes + int(widths.sum())

    rows = np.full((len(names), width), alphabet.gap, np.uint8)
    confidence = np.full(rows.shape, ord("."), np.uint8)
    step = max(1, _STEPS_AT_ONCE * len(names) // max(len(steps), 1))
    for first in range(0, len(names), step):
        bounds = offsets[first : first + step + 1]
        part = steps[bounds[0] : bounds[-1]]
        ours = slice(*inserted.searchsorted(bounds[[0, -1]]))
        cells = match_columns.take(part["node"], mode="clip")
        cells[inserted[ours] - bounds[0]] = insert_columns[ours]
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


def _place_insertions(
    nodes: int, inserted: Indices, their_nodes: NDArray[Any], offsets: Indices
) -> tuple[Indices, Indices, Indices]:
    """The slot of each inserted or flanking residue, its place in that slot, and the slots' widths.

    Slot k is the columns between match states k and k + 1.
    """
    order, firsts = np.arange(len(inserted)), inserted.searchsorted(offsets)
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(firsts))
    precedes_every_match = inserted - offsets[rows] == order - firsts[rows]
    slots = np.where(their_nodes, -their_nodes, np.where(precedes_every_match, 0, nodes))

    run_starts = np.flatnonzero(np.diff(rows * (nodes + 1) + slots, prepend=-1))
    sizes, run_slots = np.diff(run_starts, append=len(inserted)), slots[run_starts]
    widths = np.zeros(nodes + 1, np.int64)
    np.maximum.at(widths, run_slots, sizes)
    on_the_left = np.select([run_slots == 0, run_slots == nodes], [0, sizes], sizes // 2)
    places = order - run_starts.repeat(sizes)
    places += (places >= on_the_left.repeat(sizes)) * (widths[run_slots] - sizes).repeat(sizes)
    return slots, places, widths
