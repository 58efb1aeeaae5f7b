"""Profiles as the weights that the recurrence reads: HMMER's `p7_ProfileConfig` (Eddy 2008)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.dual import favour_whole_domains, probabilities
from profilehmm.aligner.dp.emissions import ambiguous_nats, symbol_nats
from profilehmm.aligner.modes import Mode, Plan7
from profilehmm.arrays import Indices, logarithm

# The columns of a node's transition weights, which differ from those of `Profile.transitions`.
# DP_OPEN is M→I times I→M, since an insertion pays each once. DP_EXIT includes the paths that leave
# through delete states, and DP_ENTRY includes those that enter through them.
DP_ENTRY, DP_EXIT, DP_MM, DP_OPEN, DP_II, DP_MD, DP_DD, DP_DM = range(8)
DP_COLUMNS = 8


class Tables(NamedTuple):
    """One or more profiles end to end, in the weights of one semiring."""

    transitions: NDArray[Any]  # nodes × DP_COLUMNS
    emissions: NDArray[Any]  # nodes × (match, and perhaps insert) × symbols, against the null
    starts: Indices  # each profile's first node, and then the number of nodes

    @property
    def longest(self) -> int:
        return int(np.diff(self.starts).max())

    def allowed(self, zero: Any) -> Tables:
        """Scores of 0 for the transitions that can happen and −inf for the rest; no emissions."""
        transitions = np.where(self.transitions > zero, 0, -np.inf).astype(self.transitions.dtype)
        emissions = np.empty((len(transitions), 2, 0), transitions.dtype)
        return Tables(transitions, emissions, self.starts)


def local_odds(
    profiles: Sequence[Plan7], background: NDArray[Any] | None = None, mode: Mode = "local"
) -> Tables:
    """Float32 odds for `simd.SUM`, which searches use. Any mode but dual is taken as local."""
    alphabet = profiles[0].alphabet
    starts = np.cumsum([0, *map(len, profiles)])
    null = (alphabet.background if background is None else background).astype(np.float32)
    given = (probabilities(profile, mode == "dual") for profile in profiles)
    matches, chances = map(np.concatenate, zip(*given, strict=True))
    odds = matches / null
    emissions = np.zeros((len(odds), 1, alphabet.gap), np.float32)
    emissions[:, 0, : alphabet.size] = odds
    emissions[:, 0, alphabet.size : alphabet.stop] = np.exp(
        ambiguous_nats(logarithm(odds), alphabet)
    )
    transitions = np.empty((len(odds), DP_COLUMNS), np.float32)
    _configure_local(chances, starts, transitions)
    if mode == "dual":
        for own in np.split(transitions, starts[1:-1]):
            favour_whole_domains(own[:, DP_ENTRY], own[:, DP_EXIT])
    return Tables(transitions, emissions, starts)


def log_odds(
    profile: Plan7, mode: Mode, best_path: bool, background: NDArray[Any] | None = None
) -> Tables:
    """Float64 nats for `simd.LOG_SUM` or, with `best_path`, for Viterbi.

    In global mode the begin and end states are two more nodes. They alone emit the gap symbol,
    which the caller puts at both ends of the sequence.
    """
    alphabet = profile.alphabet
    null = alphabet.background if background is None else background
    matches, chances = probabilities(profile, mode == "dual")
    match = symbol_nats(matches / null, alphabet)
    mm, mi, md, im, ii, dm, dd = logarithm(chances.T.astype(float))
    transitions = np.full((len(profile) + 2, DP_COLUMNS), -np.inf)
    transitions[:-1, DP_MM:] = np.column_stack([mm, mi + im, ii, md, dd, dm])
    if mode == "global":
        transitions[0, DP_ENTRY] = transitions[-1, DP_EXIT] = 0
        emissions = np.full((len(transitions), 2, alphabet.gap + 1), -np.inf)
        emissions[1:-1, 0, :-1] = match
        emissions[:-1, 1, :-1] = symbol_nats(profile.insert_emissions / null, alphabet)
        emissions[[0, -1], 0, -1] = 0
        return Tables(transitions, emissions, np.array([0, len(transitions)]))
    transitions = transitions[1:-1]
    transitions[-1] = -np.inf
    if mode == "glocal":
        skipped = md[0] + np.cumsum([0, *dd[1:-2]]) + dm[1:-1]
        transitions[:, DP_ENTRY] = [np.logaddexp(mm[0], mi[0]), *skipped]
        transitions[:, DP_EXIT] = [*(md[1:-1] + np.cumsum([0, *dd[-2:1:-1]])[::-1]), 0]
    else:
        ends = local_odds([profile], mode=mode).transitions[:, :DP_MM]
        transitions[:, :DP_MM] = logarithm(ends.astype(float))
        if best_path and mode == "local":
            transitions[:, DP_EXIT] = 0  # leaving through a delete state is never the best way
    emissions = np.stack([match, np.zeros_like(match)], axis=1)
    return Tables(transitions, emissions, np.array([0, len(transitions)]))


@simd.kernel
def _configure_local(
    chances: NDArray[Any], starts: NDArray[Any], transitions: NDArray[Any]
) -> None:
    """Local mode: enter in proportion to a node's occupancy, and leave from any M or D state."""
    for profile in range(len(starts) - 1):
        nodes = starts[profile + 1] - starts[profile]
        given = simd.scalars(chances) + (starts[profile] + profile) * 7
        weights = simd.scalars(transitions) + starts[profile] * DP_COLUMNS
        occupancy, total = np.float64(given[0] + given[1]), 0.0
        for node in range(nodes):
            step, t = given + (node + 1) * 7, weights + node * DP_COLUMNS
            inner = np.float32(node < nodes - 1)
            mm, mi, md = step[0], step[1], step[2]
            im, ii, dm, dd = step[3], step[4], step[5], step[6]
            t[DP_ENTRY], t[DP_MM], t[DP_OPEN], t[DP_II] = occupancy, mm * inner, mi * im * inner, ii
            t[DP_MD], t[DP_DD], t[DP_DM] = md * inner, dd * inner, dm * inner
            total += occupancy * (nodes - node)
            occupancy = occupancy * (mm + mi) + (1 - occupancy) * dm
        exits_from_delete = 0.0
        for node in range(nodes - 1, -1, -1):
            t = weights + node * DP_COLUMNS
            t[DP_ENTRY] = t[DP_ENTRY] / total if total else 0.0
            t[DP_EXIT] = 1 + t[DP_MD] * exits_from_delete
            exits_from_delete = 1 + t[DP_DD] * exits_from_delete
