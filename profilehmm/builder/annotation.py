"""A profile's composition, maximum length and alignment checksum.

HMMER's counterparts are `p7_hmm_SetComposition`, `p7_Builder_MaxLength` (Wheeler and Eddy 2013)
and Easel's `esl_msa_Checksum`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.weights import DP_ENTRY, local_odds
from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats
from profilehmm.builder.calibration import calibrate
from profilehmm.builder.recipe import Tuning
from profilehmm.profiles.profile import DD, DM, II, IM, MD, MI, MM, Probabilities, Profile
from profilehmm.sequences.msa import MSA

_USUAL = Tuning()


def finish(profile: Profile, tuning: Tuning, **annotation: Any) -> Profile:
    """The profile with its calibration, composition and longest hit, and any other fields given."""
    return replace(
        profile,
        calibration=calibrate(profile, tuning.simulation),
        composition=_composition(profile),
        max_length=max_length(profile, tuning) if profile.alphabet.is_nucleic else None,
        **annotation,
    )


def _composition(profile: Profile) -> Probabilities:
    """The mean of the emissions, weighted by each state's occupancy."""
    # Local entry probabilities are proportional to match occupancy. `begin` is 1 on that scale.
    transitions, entries = profile.transitions, local_odds([profile]).transitions[:, DP_ENTRY]
    begin = entries[0] / max(transitions[0, MM] + transitions[0, MI], 1e-30)
    matches = np.append(float(begin), entries)
    inserts = matches * transitions[:, MI] / np.maximum(transitions[:, IM], 1e-6)
    total = np.einsum("k,ka->a", matches[1:], profile.match_emissions)
    total += np.einsum("k,ka->a", inserts, profile.insert_emissions)
    return np.asarray(total / total.sum(), np.float32)


def max_length(profile: Profile, tuning: Tuning = _USUAL) -> int:
    """HMMER's MAXL: the length that nearly all of the profile's sequences stay within."""
    nodes = len(profile)
    if tuning.max_length or not tuning.longer_share:
        return tuning.max_length or 4 * nodes
    if nodes == 1:
        return 1
    limit = max(nodes, min(20 * nodes, 100_000))
    return _length_bound(profile.transitions, limit, tuning.longer_share, np.zeros((nodes + 1, 3)))


@simd.kernel
def _length_bound(t: Probabilities, limit: int, longer_share: float, mass: Floats) -> int:
    """The first length that nearly all paths from M1 end within.

    `mass` holds the probability of each node's match, insert and delete state at that length.
    """
    flags = simd.flush_denormals()
    nodes, ended = len(t) - 1, 0.0
    for length in range(1, limit + 1):
        match, delete, going = 1.0 if length == 1 else 0.0, 0.0, 0.0
        for k in range(1, nodes):
            old_match, old_insert, old_delete = mass[k, 0], mass[k, 1], mass[k, 2]
            insert = old_match * t[k, MI] + old_insert * t[k, II]
            mass[k, 0], mass[k, 1], mass[k, 2] = match, insert, delete
            going += insert + match * (1 - t[k, MD]) + delete * (1 - t[k, DD])
            delete = match * t[k, MD] + delete * t[k, DD]
            match = old_match * t[k, MM] + old_insert * t[k, IM] + old_delete * t[k, DM]
        ended += match + delete
        going += match + delete  # hmmbuild counts the last node on both sides
        if length >= 3 and going < longer_share * (going + ended):
            break
    simd.restore_flags(flags)
    return length


def checksum(msa: MSA) -> int:
    """HMMER's CKSUM, by which `hmmalign --mapali` recognises a profile's alignment."""
    alphabet = msa.alphabet
    hmmer_order = f"{alphabet.letters}-{''.join(alphabet.ambiguous)}*~"
    numbers = np.array([hmmer_order.index(symbol) for symbol in alphabet.symbols], np.uint8)
    return int(_jenkins_hash(np.ascontiguousarray(np.asarray(msa.rows, np.uint8).ravel()), numbers))


@simd.kernel
def _jenkins_hash(codes: Codes, numbers: Codes) -> np.uint32:
    """Jenkins' one-at-a-time hash. numba widens each result, hence the casts."""
    value = np.uint32(0)
    for code in codes:
        value = np.uint32(value + numbers[code])
        value = np.uint32(value + (value << 10))
        value = np.uint32(value ^ (value >> 6))
    value = np.uint32(value + (value << 3))
    value = np.uint32(value ^ (value >> 11))
    return np.uint32(value + (value << 15))
