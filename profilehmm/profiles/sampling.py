"""Sequences drawn from a profile, as by hmmemit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.alphabet import Codes
from profilehmm.errors import InputError
from profilehmm.sequences.limits import LONGEST_SAMPLE

if TYPE_CHECKING:
    from profilehmm.profiles.profile import Probabilities, Profile


_MOST_NODES = 1 << 17  # of all the sequences that are drawn from a profile at a time


def profile_draws(
    profile: Profile, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, str]]:
    """Sequences, and `m` or `i` for each residue, as `HMM.from_profile` would give them.

    All paths pass the same nodes, so many are drawn side by side, with no kernel to load.
    """
    steps = profile._proper_transitions().astype(np.float32)
    _, to_insert, to_delete, from_insert, _, _, delete_on = steps.T[..., None]
    sums = (e.T.cumsum(axis=0) for e in (profile.match_emissions, profile.insert_emissions))
    match_bounds, insert_bounds = (own[:-1] / own[-1] for own in sums)
    batch = max(_MOST_NODES // len(profile), 64)
    for done in range(0, count, batch):
        chances = rng.random((len(profile) + 1, min(batch, count - done)), np.float32)
        # Whether each node is a match: after a match (`matched`), and after a delete (`resumed`).
        matched, resumed = (np.roll(chances >= step, 1, 0) for step in (to_delete, delete_on))
        matched[0] = True  # the begin state
        for node in range(1, len(matched)):
            np.copyto(matched[node], resumed[node], where=~matched[node - 1])
        rows, nodes = np.nonzero((matched & (1 - chances <= to_insert)).T)
        runs = rng.geometric(from_insert[nodes, 0].clip(1e-12, 1))
        if runs.sum() > LONGEST_SAMPLE:
            raise InputError(f"{profile.name} has an insert state that never ends: rebuild it")
        matched[0] = False
        cells = (rows * len(matched) + nodes + 1).repeat(runs)
        skipped = np.flatnonzero(~matched.T)
        places = cells - skipped.searchsorted(cells)  # among the match states' residues
        matches = _letters(match_bounds[..., None], rng, chances[1:].shape)
        inserts = _letters(insert_bounds[:, nodes.repeat(runs)], rng, places.shape)
        codes = np.insert(matches.T[matched[1:].T], places, inserts)
        labels = np.full(len(codes), ord("m"), np.uint8)
        labels[places + np.arange(len(places))] = ord("i")
        lengths = matched.sum(axis=0) + np.bincount(rows.repeat(runs), minlength=chances.shape[1])
        text, marks = profile.alphabet.decode(codes), labels.tobytes().decode()
        for start, stop in pairwise([0, *lengths.cumsum().tolist()]):
            yield text[start:stop], marks[start:stop]


def _letters(bounds: Probabilities, rng: np.random.Generator, shape: tuple[int, ...]) -> Codes:
    chances, codes = rng.random(shape, np.float32), np.zeros(shape, np.uint8)
    for bound in bounds:
        codes += chances >= bound
    return codes
