"""Training from several starts on a sample, and from the best of them on every sequence."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.records import STEP
from profilehmm.arrays import Floats
from profilehmm.builder.counts import resolved
from profilehmm.builder.learning.strands import on_one_strand
from profilehmm.builder.learning.training import Annealing, Training
from profilehmm.builder.query import query_profile
from profilehmm.errors import InputError
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.stacking import stack
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order

_SAMPLE = 50  # the number of sequences used in all but the last rounds
_TRIAL_ROUNDS = [Annealing(10, 0.7), Annealing(15, 0.7)]  # enough to tell a bad start
_SAMPLE_ROUNDS = [Annealing(effective, 0.7) for effective in (25, 40, 60, 100)]
_LAST_ROUNDS = [Annealing(200, 0.8), Annealing(200, 0.9), Annealing(200, 0.9)]
_START_RANKS = 0.4, 1.0  # starts are spread over this part of the sequences, by rising length
_NULL_PSEUDOCOUNTS = 100
_MOST_CELLS = 200_000_000  # of one sequence against the profile, at 16 bytes each


def from_sequences(sequences: Sequences, name: str, seed: int, starts: int, cpu: int | None) -> MSA:
    """The alignment, whose reference marks the learnt nodes.

    Identical sequences are aligned and counted once. The input's order has no effect.
    """
    if not len(sequences.codes):
        raise InputError("there are no residues to learn from")
    alphabet, rng = sequences.alphabet, np.random.default_rng(seed)
    if alphabet.is_nucleic:
        _check_size(int(np.quantile(sequences.lengths, 0.75)), int(sequences.lengths.max()))
        sequences = on_one_strand(sequences)
    known = np.minimum(sequences.codes, alphabet.stop - 1)  # an inner stop is an unknown residue
    texts = [part.tobytes() for part in np.split(known, sequences.offsets[1:-1])]
    distinct = sorted(set(texts) - {b""})
    distinct = [distinct[index] for index in rng.permutation(len(distinct))]
    block = Sequences.from_codes(alphabet, [np.frombuffer(text, np.uint8) for text in distinct])

    nodes, found = _learn(block, starts, rng, cpu) if len(block) > 1 else _as_itself(block)
    paths = dict(zip(distinct, np.split(found, block.offsets[1:-1]), strict=True))
    steps = np.concatenate([paths[text] for text in texts if text])
    steps["code"] = sequences.codes
    rows = (sequences.offsets, sequences.names, sequences.descriptions)
    return _without_empty_columns(stack(alphabet, nodes, steps, *rows, name=name))


def _without_empty_columns(msa: MSA) -> MSA:
    """Drop unused nodes. One that a single fold supports is missing from that fold's profile."""
    return msa.with_columns(msa.rows.min(axis=0) < msa.alphabet.gap)


def _as_itself(block: Sequences) -> tuple[int, NDArray[Any]]:
    steps = np.zeros(len(block.codes), STEP)
    steps["node"], steps["confidence"] = np.arange(len(steps)) + 1, 10
    return len(steps), steps


def _learn(
    block: Sequences, count: int, rng: np.random.Generator, cpu: int | None
) -> tuple[int, NDArray[Any]]:
    """The number of nodes, and a step for each residue."""
    sample, null = block.part(0, min(len(block), _SAMPLE)), _composition(block)
    starts = _starts(sample, count, rng)
    _check_size(int(sample.lengths[starts].max()), int(block.lengths.max()))

    def attempt(start: int) -> tuple[Training, Floats]:
        first = query_profile(sample.residues(start), block.alphabet, "draft")
        training = Training(sample, first, null, _TRIAL_ROUNDS[0])
        for annealing in _TRIAL_ROUNDS:
            training.improve(annealing)
        return training, training.align().nats

    attempts = list(in_order(attempt, starts, cpu))
    weights = np.mean([training.weights for training, _ in attempts], axis=0)
    best, _ = max(attempts, key=lambda attempt: attempt[1] @ weights)
    for annealing in _SAMPLE_ROUNDS:
        best.improve(annealing)
    if len(sample) < len(block):
        best = Training(block, best.profile(), null, _LAST_ROUNDS[0])
    for annealing in _LAST_ROUNDS:
        best.improve(annealing)
    return best.nodes, best.align().steps


def _starts(sample: Sequences, count: int, rng: np.random.Generator) -> list[int]:
    """One sequence from each band of lengths, in case most are fragments, or a few overlong."""
    low, high = _START_RANKS
    ranks = low + (high - low) * (np.arange(count) + rng.random(count)) / count
    by_length = np.argsort(sample.lengths, kind="stable")
    return list(dict.fromkeys(by_length[(ranks * len(sample)).astype(int)].tolist()))


def _composition(block: Sequences) -> Floats:
    """The family's own background, so that shared composition bias does not drive alignment."""
    alphabet = block.alphabet
    seen = np.bincount(block.codes, minlength=alphabet.stop)[None].astype(float)
    counts = resolved(seen, alphabet)[0] + _NULL_PSEUDOCOUNTS * alphabet.background
    return np.asarray(counts / counts.sum())


def _check_size(nodes: int, longest: int) -> None:
    if nodes * longest > _MOST_CELLS:
        raise InputError(
            f"sequences of {nodes:,} and {longest:,} residues are too long to align in memory: "
            "cut them down to the region that they share"
        )
