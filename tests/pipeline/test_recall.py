"""The filters may lose little more than HMMER's do. Run with `-s` to see the counts."""

import numpy as np
import pytest

import profilehmm as ph
from tests.pipeline import proteins
from tests.pipeline.proteins import flanked, fragment, members, mutated, noise

# About E = 0.01 among 10,000 sequences: the weakest hits that a search would include.
SIGNIFICANT = {"evalue": 0.01, "search_size": 10_000}


def weak_homologues(rng):
    profiles = proteins.all_families()
    return profiles, [
        flanked(rng, mutated(rng, text, np.clip(0.75 - 22 / len(text), 0.1, 0.6)))
        for profile in profiles
        for text in members(rng, profile, 500)
    ]


def fragments(rng):
    profiles = proteins.all_families()
    return profiles, [
        flanked(rng, fragment(rng, text, rng.integers(20, 50)))
        for profile in profiles
        for text in members(rng, profile, 60)
    ]


def short_repeats(rng):
    """Families of 8 to 30 nodes, whose copies are significant only together."""
    units = [noise(rng, length) for length in (8, 12, 16, 20, 24, 30)]
    profiles = [family_like(rng, unit, 0.4) for unit in units]
    return profiles, [
        flanked(rng, "".join(mutated(rng, unit, 0.6) for _ in range(rng.integers(3, 12))))
        for unit in units
        for _ in range(80)
    ]


def low_complexity(rng):
    """Families that are rich in a few residues, in proteins that are too."""
    profiles, texts = [], []
    for letters in ("Q", "GP", "RS", "KE", "LIV", "C"):
        rich = np.isin(proteins.LETTERS, list(letters))
        composition = 0.6 * ph.PROTEIN.background + 0.4 * rich / rich.sum()
        ancestor = noise(rng, 80, composition)
        profiles.append(family_like(rng, ancestor, 0.4))
        for _ in range(60):
            tail = noise(rng, rng.integers(100), composition)
            texts.append(flanked(rng, mutated(rng, ancestor, 0.6) + tail))
    return profiles, texts


def family_like(rng, ancestor, share):
    rows = [mutated(rng, ancestor, share) for _ in range(20)]
    return ph.build(rows, name=ancestor, alphabet="protein")


@pytest.mark.parametrize(
    ("make", "floor"),
    [
        (weak_homologues, 0.98),
        (fragments, 0.98),
        (short_repeats, 0.98),
        (low_complexity, 0.92),
    ],
)
def test_recall(make, floor):
    given = make(np.random.default_rng(0))
    possible = proteins.search(*given, filters=False, **SIGNIFICANT).keys()
    ours = proteins.search(*given, **SIGNIFICANT).keys()
    theirs = proteins.hmmsearch(*given, E=0.01, Z=10_000).keys() & possible
    print(
        f"\n{make.__name__}: of {len(possible)} unfiltered hits, we keep {len(ours)}, "
        f"pyhmmer {len(theirs)}, and both {len(ours & theirs)}"
    )
    assert ours <= possible
    assert len(ours) >= floor * len(possible) > 50
    assert len(ours & theirs) >= 0.985 * len(theirs)
