"""Random profiles to store, and a comparison of all that a profile holds."""

import dataclasses
import io

import numpy as np

from profilehmm.alphabet import PROTEIN
from profilehmm.profiles.formats.hmmer import write_profiles
from profilehmm.profiles.profile import Calibration, Profile
from profilehmm.sequences.family import Cutoff


def random_profile(name="family", nodes=5, alphabet=PROTEIN, seed=0, zeros=0.0, **fields):
    rng = np.random.default_rng(seed)

    def rows(count, size):
        weights = rng.random((count, size)) ** 8 * (rng.random((count, size)) >= zeros)
        weights[:, 0] += 0.01
        return weights / weights.sum(axis=1, keepdims=True)

    transitions = np.hstack([rows(nodes + 1, size) for size in (3, 2, 2)])
    transitions[[0, -1], 5:] = 1, 0
    transitions[-1, :3] = 0.9, 0.1, 0
    annotated = {
        "calibration": Calibration(-7.5463, 0.71948, -7.8624, 0.71948, -4.3303, 0.71948),
        "composition": rows(1, alphabet.size)[0],
        "cutoffs": {"GA": Cutoff(21.1, 20.5), "NC": Cutoff(-3.25, -3.25)},
        "columns": np.arange(2, 2 * nodes + 2, 2, dtype=np.int32),
        "structure": "".join(rng.choice(list("HEC.<>"), nodes)),
        "sequence_count": 12,
        "effective_count": 1.5,
        "checksum": 4086680297,
    }
    return Profile(
        name=name,
        alphabet=alphabet,
        match_emissions=rows(nodes, alphabet.size),
        insert_emissions=rows(nodes + 1, alphabet.size),
        transitions=transitions,
        **annotated | fields,
    )


def hmmer_text(*profiles):
    stream = io.StringIO()
    write_profiles(profiles, stream)
    return stream.getvalue()


def assert_same(found, expected, rtol=0.0):
    for field in dataclasses.fields(expected):
        ours, theirs = getattr(found, field.name), getattr(expected, field.name)
        if isinstance(theirs, np.ndarray):
            np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=rtol * 1e-25)
        else:
            assert ours == theirs, field.name
