"""Dual mode: a profile that expects whole domains, and relatives more distant than its members.

HMMER 3 has no counterpart. The constants were chosen on Pfam's clans, with shuffled proteins to
check the E-values.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.modes import Plan7
from profilehmm.alphabet import PROTEIN
from profilehmm.sequences.substitution import mutated

_INNER_ENDS = 0.5  # the chance that a path starts, or that it stops, anywhere but the profile's end
_MUTATED = 0.25  # the share of each match state that is spread over similar residues
_COMPOSITION = 0.35  # each node's odds are divided by the profile's mean odds to this power
_MORE_GAPS = 1.5  # the factor on the probability of opening a gap
_LONGER_GAPS = 0.2  # the share of a gap's closing probability that moves to extending it
_BURIAL = 0.5  # nats that a gap pays for each unit of hydropathy (Kyte and Doolittle 1982)
_AROUND = np.array([1, 3, 5, 5, 3, 1]) / 18  # the weights of the nodes on both sides of a gap


def favour_whole_domains(entries: NDArray[Any], exits: NDArray[Any]) -> None:
    """Turn one profile's local weights into dual mode's, in place. All paths together weigh 1."""
    chances = np.full(len(entries), _INNER_ENDS / len(entries))
    chances[0] += 1 - _INNER_ENDS
    entries *= chances
    exits *= chances[::-1]
    entries /= (np.cumsum(entries) * exits).sum() or 1


def probabilities(profile: Plan7, dual: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """The match emissions and transitions to align with. Dual mode relaxes those of proteins."""
    if not dual or profile.alphabet != PROTEIN:
        return profile.match_emissions, profile.transitions
    emissions = mutated(profile.match_emissions, PROTEIN, _MUTATED)
    emissions /= (emissions.mean(axis=0) / PROTEIN.background) ** _COMPOSITION
    emissions /= emissions.sum(axis=1, keepdims=True)

    transitions = profile.transitions.copy()
    inner = transitions[1:-1]
    from_match, (im, ii, dm, dd) = inner[:, :3], inner[:, 3:].T
    from_match[:, 1:] *= _MORE_GAPS * _exposure(emissions)[:-1, None]
    from_match /= from_match.sum(axis=1, keepdims=True)
    for closing, extending in ((im, ii), (dm, dd)):
        extending += _LONGER_GAPS * closing
        closing *= 1 - _LONGER_GAPS
    return emissions.astype(np.float32), transitions


def _exposure(emissions: NDArray[Any]) -> NDArray[Any]:
    """How readily a gap opens after each node, with a mean of 1: loops are polar, cores are not."""
    from Bio.SeqUtils.ProtParamData import kd

    hydropathy = (emissions * [kd[letter] for letter in PROTEIN.letters]).sum(axis=1)
    around = np.convolve(hydropathy - hydropathy.mean(), _AROUND)[len(_AROUND) // 2 :]
    ease = np.exp(-_BURIAL * around[: len(emissions)])
    return np.asarray(ease / ease.mean())
