"""Profiles as the weights that the recurrence reads, in node order, for each alignment mode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.dual import favour_whole_domains, probabilities
from profilehmm.aligner.dp.emissions import ambiguous_nats, symbol_nats
from profilehmm.aligner.modes import Mode, Plan7
from profilehmm.arrays import logarithm

# The columns of `Tables.wiring`. OPEN is M→I times I→M, since an insertion pays each once.
# EXIT includes the paths that leave through delete states, and ENTRY those that enter so.
ENTRY, EXIT, MM, OPEN, II, MD, DD, DM = range(8)
WIRES = 8


class Tables(NamedTuple):
    """One or more profiles end to end, in the weights of one semiring."""

    wiring: NDArray[Any]  # nodes × WIRES
    emissions: NDArray[Any]  # nodes × (match, and perhaps insert) × symbols, against the null
    starts: NDArray[np.int64]  # each profile's first node, and then the number of nodes

    @property
    def longest(self) -> int:
        return int(np.diff(self.starts).max())

    def allowed(self, zero: Any) -> Tables:
        """Scores of 0 for the transitions that can happen and −inf for the rest; no emissions."""
        wiring = np.where(self.wiring > zero, 0, -np.inf).astype(self.wiring.dtype)
        return Tables(wiring, np.empty((len(wiring), 2, 0), wiring.dtype), self.starts)


def local_odds(
    profiles: Sequence[Plan7], background: NDArray[Any] | None = None, mode: Mode = "local"
) -> Tables:
    """For `simd.SUM`: the search's fast path. Only dual mode has weights of its own here."""
    alphabet = profiles[0].alphabet
    starts = np.cumsum([0, *map(len, profiles)])
    null = (alphabet.background if background is None else background).astype(np.float32)
    given = (probabilities(profile, mode == "dual") for profile in profiles)
    matches, transitions = map(np.concatenate, zip(*given, strict=True))
    odds = matches / null
    emissions = np.zeros((len(odds), 1, alphabet.gap), np.float32)
    emissions[:, 0, : alphabet.size] = odds
    emissions[:, 0, alphabet.size : alphabet.stop] = np.exp(
        ambiguous_nats(logarithm(odds), alphabet)
    )
    wiring = np.empty((len(odds), WIRES), np.float32)
    _wire_locally(transitions, starts, wiring)
    if mode == "dual":
        for own in np.split(wiring, starts[1:-1]):
            favour_whole_domains(own[:, ENTRY], own[:, EXIT])
    return Tables(wiring, emissions, starts)


def log_odds(
    profile: Plan7, mode: Mode, best_path: bool, background: NDArray[Any] | None = None
) -> Tables:
    """In float64 nats, for `simd.LOG_SUM` or, with `best_path`, for Viterbi.

    In global mode the begin and end states are two more nodes. They alone emit the gap symbol,
    which the caller puts at both ends of the sequence.
    """
    alphabet = profile.alphabet
    null = alphabet.background if background is None else background
    matches, transitions = probabilities(profile, mode == "dual")
    match = symbol_nats(matches / null, alphabet)
    mm, mi, md, im, ii, dm, dd = logarithm(transitions.T.astype(float))
    wiring = np.full((len(profile) + 2, WIRES), -np.inf)
    wiring[:-1, MM:] = np.column_stack([mm, mi + im, ii, md, dd, dm])
    if mode == "global":
        wiring[0, ENTRY] = wiring[-1, EXIT] = 0
        emissions = np.full((len(wiring), 2, alphabet.gap + 1), -np.inf)
        emissions[1:-1, 0, :-1] = match
        emissions[:-1, 1, :-1] = symbol_nats(profile.insert_emissions / null, alphabet)
        emissions[[0, -1], 0, -1] = 0
        return Tables(wiring, emissions, np.array([0, len(wiring)]))
    wiring = wiring[1:-1]
    wiring[-1] = -np.inf
    if mode == "glocal":
        skipped = md[0] + np.cumsum([0, *dd[1:-2]]) + dm[1:-1]
        wiring[:, ENTRY] = [np.logaddexp(mm[0], mi[0]), *skipped]
        wiring[:, EXIT] = [*(md[1:-1] + np.cumsum([0, *dd[-2:1:-1]])[::-1]), 0]
    else:
        wiring[:, :MM] = logarithm(local_odds([profile], mode=mode).wiring[:, :MM].astype(float))
        if best_path and mode == "local":
            wiring[:, EXIT] = 0  # leaving through a delete state is never the best way
    emissions = np.stack([match, np.zeros_like(match)], axis=1)
    return Tables(wiring, emissions, np.array([0, len(wiring)]))


@simd.kernel
def _wire_locally(transitions: NDArray[Any], starts: NDArray[Any], wiring: NDArray[Any]) -> None:
    """Enter in proportion to a node's occupancy, and leave from any match or delete state."""
    for profile in range(len(starts) - 1):
        nodes = starts[profile + 1] - starts[profile]
        given = simd.scalars(transitions) + (starts[profile] + profile) * 7
        wires = simd.scalars(wiring) + starts[profile] * WIRES
        occupancy, total = np.float64(given[0] + given[1]), 0.0
        for node in range(nodes):
            step, wire = given + (node + 1) * 7, wires + node * WIRES
            inner = np.float32(node < nodes - 1)
            mm, mi, md, im, ii, dm, dd = (
                step[0],
                step[1],
                step[2],
                step[3],
                step[4],
                step[5],
                step[6],
            )
            wire[ENTRY], wire[MM], wire[OPEN], wire[II] = occupancy, mm * inner, mi * im * inner, ii
            wire[MD], wire[DD], wire[DM] = md * inner, dd * inner, dm * inner
            total += occupancy * (nodes - node)
            occupancy = occupancy * (mm + mi) + (1 - occupancy) * dm
        exits_from_delete = 0.0
        for node in range(nodes - 1, -1, -1):
            wire = wires + node * WIRES
            wire[ENTRY] = wire[ENTRY] / total if total else 0.0
            wire[EXIT] = 1 + wire[MD] * exits_from_delete
            exits_from_delete = 1 + wire[DD] * exits_from_delete
