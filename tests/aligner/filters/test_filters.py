"""The filters' kernels against plain twins, at sizes around their tiles and vectors."""

import numpy as np
import pytest

from profilehmm import simd
from profilehmm.aligner.filters import bands, seeds, ungapped
from profilehmm.aligner.filters import table as scores
from profilehmm.aligner.filters.bias import bias_nats, composition_odds
from profilehmm.aligner.filters.table import FLOOR, filter_table
from profilehmm.alphabet import DNA, PROTEIN
from tests.aligner.plain import random_profile

STRIDE = 4
SMALL_TILE, TILE = (depth * max(simd.REGISTER_BYTES, 32) for depth in (2, 6))
NARROW, WIDE = bands.WIDTH // 2, bands.WIDTH
LONGEST_DELETION = 16
ALPHABETS = pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=repr)


def random_table(rng, nodes, alphabet):
    """Scores that are generous enough for random sequences to seed all over the table."""
    table = np.full((nodes + 1, scores.FILTER_COLUMNS), FLOOR, np.int8)
    table[:-1, : alphabet.stop] = rng.integers(-12, 10, (nodes, alphabet.stop))
    table[:-1, scores.MATCH_MATCH :] = rng.integers(-9, 0, (nodes, 6))
    return table


def emission_scores(table, alphabet):
    """Nodes × symbols, without the barrier."""
    return np.column_stack([table[:-1, : alphabet.stop], np.full(len(table) - 1, FLOOR)])


def plain_seeds(emissions, codes, threshold):
    """The (position, node) of each seed of one profile in one sequence."""
    running = np.zeros(len(emissions), int)
    for position in range(len(codes) + -len(codes) % STRIDE):
        padding = max(position + 1 - len(codes), 0)
        running = np.append(0, running[:-1]) + (0 if padding else emissions[:, codes[position]])
        if position % 2:
            running = running.clip(0)
            running[0] = 0  # this dimer began before the profile
        if position % STRIDE == STRIDE - 1:
            for node in np.flatnonzero(running > threshold).tolist():
                running[node] = 0
                yield position - padding, max(node - padding, 0)


def assert_same_seeds(rng, sizes, lengths, alphabet, thresholds=(15, 30)):
    tables = [random_table(rng, nodes, alphabet) for nodes in sizes]
    offsets = np.cumsum([0, *lengths])
    codes = rng.integers(alphabet.gap, size=offsets[-1], dtype=np.uint8)
    ours, theirs = rng.integers(*thresholds, len(sizes)), rng.integers(0, 8, len(lengths), np.int8)
    starts = np.cumsum([0, *map(len, tables)])
    found = ungapped.find_seeds(
        np.concatenate(tables), starts, ours, alphabet.stop, codes, offsets, theirs
    )
    expected = [
        seeds.pack(profile, start + position, node)
        for profile, table in enumerate(tables)
        for start, length, threshold in zip(offsets.tolist(), lengths, theirs, strict=False)
        for position, node in plain_seeds(
            emission_scores(table, alphabet),
            codes[start : start + length],
            ours[profile] + threshold,
        )
    ]
    assert found.tolist() == sorted(expected)
    return len(found)


@ALPHABETS
@pytest.mark.parametrize("size", [16, SMALL_TILE, TILE, 2 * TILE])
@pytest.mark.parametrize("more", [-2, -1, 0, 1, 2])
def test_seeds_of_one_profile(size, more, alphabet):
    rows, lengths = size + more, [0, 1, 2, 3, 4, 5, 0, 63, 64, 65, 130, 0]
    assert assert_same_seeds(np.random.default_rng(rows), [rows - 1], lengths, alphabet)


@ALPHABETS
@pytest.mark.parametrize("seed", range(4))
def test_seeds_never_cross_from_one_profile_to_the_next(seed, alphabet):
    rng = np.random.default_rng(seed)
    sizes = [1, 2, 3, *rng.integers(1, TILE // 2, 8), 1]
    assert assert_same_seeds(rng, sizes, [37, 6, 80], alphabet)


def test_more_seeds_than_expected_are_all_kept():
    assert assert_same_seeds(np.random.default_rng(0), [300], [400], PROTEIN, (1, 2)) > 2000


@pytest.mark.parametrize(("sizes", "lengths"), [([1], [50]), ([40], []), ([40], [0, 0])])
def test_nothing_to_seed(sizes, lengths):
    assert not assert_same_seeds(np.random.default_rng(0), sizes, lengths, PROTEIN)


@simd.kernel
def band_scores(table, scratch, stop, codes, first, last, diagonal):
    """In the narrow band and in the wide one."""
    nodes, residues = len(table) - 1, simd.scalars(codes)
    bands.transpose_profile(simd.scalars(table), nodes, simd.scalars(scratch))
    return (
        bands.band_score(
            simd.windows(scratch, NARROW), nodes, stop, residues, first, last, diagonal
        ),
        bands.band_score(simd.windows(scratch, WIDE), nodes, stop, residues, first, last, diagonal),
    )


def plain_band_scores(*given):
    return plain_band_score(NARROW, *given), plain_band_score(WIDE, *given)


def plain_band_score(width, table, alphabet, codes, first, last, diagonal):
    """Local Viterbi in a band. Deletions are short, and never one match apart."""
    emissions, nodes = emission_scores(table, alphabet), np.arange(len(table) - 1)
    mm, mi, ii, md, dd, dm = table[:-1, scores.MATCH_MATCH :].T.astype(int)

    def onward(values):
        return np.append(0, values[:-1]).clip(0)

    best, reach = 0, width // 4
    undeleted = deleted = insert = np.zeros(len(nodes), int)
    for row in range(max(first, -diagonal - reach), min(last, len(nodes) - diagonal + reach)):
        lane = nodes - row - diagonal + width // 2
        inside = (lane >= 0) & (lane < width)
        plain = (undeleted + emissions[:, codes[row]]).clip(0, 255) * inside
        match = np.maximum(plain, (deleted + emissions[:, codes[row]]).clip(0, 255) * inside)
        best, insert = max(best, match.max()), insert * inside
        delete = run = onward(plain + md)
        for _ in range(LONGEST_DELETION - 1):
            run = onward(run + dd)
            delete = np.maximum(delete, run)
        undeleted, deleted = onward(np.maximum(match + mm, insert)), onward(delete * inside + dm)
        insert = np.maximum(match + mi, insert + ii).clip(0)
    return best


@ALPHABETS
@pytest.mark.parametrize("nodes", [1, 2, 15, 16, 17, 31, 32, 33, 63, 64, 65, 150])
def test_band_scores(nodes, alphabet):
    rng = np.random.default_rng(nodes)
    table = random_table(rng, nodes, alphabet)
    for length in (1, 7, 90):
        codes = rng.integers(alphabet.gap, size=length, dtype=np.uint8)
        for diagonal in (1 - length, 0, nodes - 1, rng.integers(1 - length, nodes)):
            scratch = rng.integers(FLOOR, 128, bands.rows_size(nodes + 1), np.int8)
            given = codes, rng.integers(length // 3 + 1), length, diagonal
            expected = plain_band_scores(table, alphabet, *given)
            assert band_scores(table, scratch, alphabet.stop, *given) == expected


@pytest.mark.parametrize("gap", [-12, -1, 1, 5, LONGEST_DELETION])
def test_band_scores_across_a_gap(gap):
    rng = np.random.default_rng(0)
    table = filter_table([random_profile(rng, 60, PROTEIN)])
    table[:-1, scores.MATCH_MATCH :] = 0, -9, -1, -9, -1, -2
    consensus = table[:-1, : PROTEIN.size].argmax(axis=1).astype(np.uint8)
    codes = np.concatenate([consensus[12:20], consensus[20 + gap :][: 8 - min(gap, 0)]])
    scratch, given = np.empty(bands.rows_size(61), np.int8), (codes, 0, len(codes), 12)
    expected = plain_band_scores(table, PROTEIN, *given)
    assert band_scores(table, scratch, PROTEIN.stop, *given) == expected


@simd.kernel
def bias(odds, nodes, codes):
    return bias_nats(simd.scalars(odds), nodes, simd.scalars(codes), len(codes))


@pytest.mark.parametrize("length", [1, 2, 64, 65, 66, 129, 3000])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_bias_is_forward_in_a_model_of_two_states(length, share):
    rng, nodes, tryptophan = np.random.default_rng(length), 120, PROTEIN.letters.index("W")
    composition = 0.2 * PROTEIN.background + 0.8 * (np.arange(20) == tryptophan)
    [odds] = composition_odds(composition[None], PROTEIN)
    codes = rng.integers(PROTEIN.gap, size=length, dtype=np.uint8)
    codes[rng.random(length) < share] = tryptophan
    moves = np.log(np.array([[length, 1], [1, nodes / 8]]) / [[length + 1], [nodes / 8 + 1]])
    nats = np.log([0.999, 0.001 * odds[codes[0]]])
    for code in codes[1:]:
        nats = np.logaddexp(*(nats[:, None] + moves)) + np.log([1, odds[code]])
    assert bias(odds, nodes, codes) == pytest.approx(np.logaddexp(*nats), abs=1e-8)
