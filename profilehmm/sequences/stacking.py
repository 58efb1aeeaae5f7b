"""Stacking the paths of sequences through one profile into a multiple alignment.

HMMER's counterpart is `p7_tracealign_Seqs`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Indices, Mask
from profilehmm.sequences.msa import MSA

CONFIDENCE_MARKS = np.frombuffer(b"0123456789".ljust(256, b"*"), np.uint8)  # by tenths

_FIELDS = ["node", "code", "confidence"]  # what is read of a step
_STEPS_AT_ONCE = 1 << 16  # few enough to stay in the cache


class Paths(NamedTuple):
    """The paths of sequences through one profile, as `stack` takes them."""

    steps: NDArray[Any]
    offsets: Indices
    names: Sequence[str]
    descriptions: Sequence[str]

    def only(self, kept: Mask) -> Paths:
        """With only these steps."""
        offsets = np.flatnonzero(kept).searchsorted(self.offsets)
        return self._replace(steps=self.steps[kept], offsets=offsets)

    def trimmed(self, nodes: int) -> Paths:
        """Without the residues before the first node and after the last."""
        return self.only((self.steps["node"] != 0) & (self.steps["node"] != -nodes))

    def above(self, others: Paths) -> Paths:
        steps = np.concatenate([self.steps, others.steps[_FIELDS].astype(self.steps.dtype)])
        offsets = np.append(self.offsets, others.offsets[1:] + len(self.steps))
        names, descriptions = (
            [*self.names, *others.names],
            [*self.descriptions, *others.descriptions],
        )
        return Paths(steps, offsets, names, descriptions)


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


def restack(msa: MSA, columns: Indices, trim: bool = False, others: Paths | None = None) -> MSA:
    """The alignment as `stack` lays it out, with these match `columns`, above any `others`.

    Its own rows have no posterior probabilities. Those that start or end in `~` still do.
    """
    alphabet, nodes = msa.alphabet, len(columns)
    is_match = np.bincount(columns, minlength=msa.width) > 0
    is_emitted = msa.rows < alphabet.gap
    steps = np.zeros(np.count_nonzero(is_emitted), [(name, np.int32) for name in _FIELDS])
    states = np.where(is_match, 1, -1) * is_match.cumsum()
    steps["node"], steps["code"] = states[is_emitted.nonzero()[1]], msa.rows[is_emitted]
    offsets = np.append(0, is_emitted.sum(axis=1).cumsum())
    paths = Paths(steps, offsets, msa.names, msa.descriptions or [""] * len(msa))
    paths = paths if others is None else paths.above(others)
    stacked = stack(alphabet, nodes, *(paths.trimmed(nodes) if trim else paths), name=msa.name)
    assert stacked.confidence is not None
    stacked.confidence[: len(msa)] = ord(".")
    _mark_missing(msa, is_match, stacked)
    return stacked


def _mark_missing(msa: MSA, is_match: Mask, stacked: MSA) -> None:
    """Put `~` before the first state of each row that starts in `~`, and likewise at the end."""
    gap, missing = msa.alphabet.gap, msa.alphabet.missing
    nodes_before = is_match.cumsum()
    # Each node's column, between two that stand for the begin and end states
    edges = np.concatenate([[-1], np.flatnonzero(stacked.match_columns), [stacked.width]])
    for number in np.flatnonzero((msa.rows[:, [0, -1]] == missing).any(axis=1)):
        old, new = msa.rows[number], stacked.rows[number]
        if not len(visited := np.flatnonzero(old < gap + is_match)):
            continue
        first, last = visited[[0, -1]]
        if old[0] == missing:
            new[: edges[nodes_before[first]] + (not is_match[first])] = missing
        if old[-1] == missing:
            tail = new[edges[nodes_before[last]] + 1 :]
            inserted = tail[tail < gap]
            tail[: len(inserted)], tail[len(inserted) :] = inserted, missing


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
