from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import profilehmm as ph
from profilehmm.builder.learning import restarts

ALIGNMENTS = Path(__file__).parents[2] / "alignments"


def random_text(rng, length, alphabet=ph.PROTEIN):
    return "".join(rng.choice(list(alphabet.letters), length))


def relatives(rng, count, length, alphabet=ph.PROTEIN, changed=0.25):
    """Aligned rows with substitutions, and one deletion each."""
    rows = np.tile(list(random_text(rng, length, alphabet)), (count, 1))
    mutated = rng.random(rows.shape) < changed
    rows[mutated] = list(random_text(rng, mutated.sum(), alphabet))
    for row, start in zip(rows, rng.integers(5, length - 8, count), strict=True):
        row[start : start + 3] = "-"
    return ["".join(row) for row in rows]


def texts(msa):
    return [msa.alphabet.decode(row) for row in msa.rows]


def learn(rows, **options):
    msa = ph.learn_alignment(rows, **options)
    assert [row.replace("-", "") for row in texts(msa)] == [row.replace("-", "") for row in rows]
    assert (msa.rows < msa.alphabet.gap).any(axis=0).all()
    return msa


def share_of_pairs(rows, msa):
    def pairs(columns):
        sizes = np.unique(columns, return_counts=True)[1]
        return (sizes * (sizes - 1)).sum()

    true, found = (np.nonzero(np.array([*map(list, r)]) != "-")[1] for r in (rows, texts(msa)))
    return pairs(true * msa.width + found) / pairs(true)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(("family", "least"), [("globin", 0.65), ("sh3", 0.85), ("kinase", 0.8)])
def test_curated_alignments_are_recovered(family, least):
    (msa,) = ph.read_alignments(ALIGNMENTS / f"{family}.sto")
    learnt = learn(texts(msa))
    assert share_of_pairs(texts(msa), learnt) > least
    assert len(ph.build(learnt)) == pytest.approx(len(ph.build(msa)), rel=0.1)


@pytest.mark.parametrize("alphabet", [ph.PROTEIN, ph.DNA, ph.RNA])
@pytest.mark.parametrize("count", [2, 3, 20])
def test_relatives_are_aligned(rng, alphabet, count):
    rows = relatives(rng, count, 120, alphabet, changed=0.15)
    msa = learn(rows)
    assert msa.alphabet is alphabet
    assert share_of_pairs(rows, msa) > 0.9
    assert len(ph.build(msa)) == pytest.approx(120, abs=6)


@pytest.mark.parametrize("length", [60, 120])
def test_sequences_beyond_the_sample_are_aligned_too(rng, length):
    rows = relatives(rng, 1000, length)
    msa = learn(rows, restarts=0)
    assert share_of_pairs(rows, msa) > 0.9
    assert len(ph.build(msa)) == length


@pytest.mark.parametrize("count", [1, 2, 7])
def test_identical_sequences_need_no_gaps(count):
    msa = learn(["MKTAYIAKQRQISFVK"] * count)
    assert msa.reference == "x" * 16
    assert ph.build(msa).sequence_count == count


def test_fragments_find_their_place(rng):
    rows = relatives(rng, 40, 200, changed=0.15)
    for number, start in enumerate(np.linspace(0, 140, 30).astype(int)):
        rows[number] = ("-" * start + rows[number][start : start + 60]).ljust(200, "-")
    msa = learn(rows)
    assert share_of_pairs(rows, msa) > 0.9
    assert len(ph.build(msa)) == pytest.approx(200, abs=5)


def test_dna_is_turned_to_the_commoner_strand(rng, caplog):
    rows = relatives(rng, 12, 150, ph.DNA, changed=0.2)
    mixed = [reverse_complement(row) if n % 3 == 0 else row for n, row in enumerate(rows)]
    with caplog.at_level("INFO", "profilehmm"):
        msa = ph.learn_alignment(mixed)
        assert texts(msa) == texts(learn(rows))
    assert msa.descriptions == ["(reverse complement)", "", ""] * 4
    assert len(caplog.messages) == 1 and "4 sequence(s)" in caplog.text and "seq10" in caplog.text


def test_hairpins_and_strangers_keep_their_strand(rng):
    stem = random_text(rng, 60, ph.DNA)
    learn([stem + random_text(rng, 12, ph.DNA) + reverse_complement(stem) for _ in range(20)])
    learn([random_text(rng, 300, ph.DNA) for _ in range(30)])


def test_a_pair_of_very_different_lengths(rng):
    shared = random_text(rng, 100)
    rows = ["-" * 70 + shared + "-" * 150, random_text(rng, 70) + shared + random_text(rng, 150)]
    assert share_of_pairs(rows, learn(rows)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_long_flanks_and_a_stranger_stay_out_of_the_profile(rng, seed):
    rows = relatives(rng, 12, 80)
    rows[0] = random_text(rng, 900) + rows[0] + random_text(rng, 400)
    rows[1] *= 3
    msa = learn([*rows, random_text(rng, 70), "W"], seed=seed)
    assert len(ph.build(msa)) == pytest.approx(80, abs=5)


@pytest.mark.parametrize(
    "rows",
    [
        ["A", "C"],
        ["M", "MKWLF", "W"],
        ["XXXXXXXX", "XXXXX", "MKWXXLF"],
        ["MKW*LFEQ", "MKWALFEQ", "MKWBLFZQ"],
        ["A" * 300, "A" * 200, "A" * 7],
        ["ACGT" * 150, "ACGT" * 70, "TTTT"],
    ],
)
def test_odd_families_lose_no_residue(rows):
    assert len(ph.build(learn(rows))) >= 1


@pytest.mark.filterwarnings("ignore::profilehmm.InputWarning")
def test_an_empty_sequence_keeps_its_row():
    assert texts(learn(["MKWLFEQ", "", "MKWLFDQ", ""]))[1::2] == ["-" * 7] * 2


def test_only_the_seed_matters(rng):
    rows = relatives(rng, 15, 60, changed=0.6)
    first = texts(learn(rows, cpu=1))
    assert texts(learn(rows[::-1], cpu=2))[::-1] == first
    assert texts(learn([*rows, rows[0]])) == [*first, first[0]]
    assert texts(learn(rows, seed=1)) != first


@pytest.mark.filterwarnings("ignore::profilehmm.InputWarning")
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "no (residues|sequences)"),
        (["", ""], {}, "no (residues|sequences)"),
        (["MKW"], {"restarts": -1}, "restarts is -1"),
        (["MKW"], {"seed": -1}, "seed is -1"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(ph.InputError, match=message):
        ph.build(rows, unaligned=True, **options)


def test_sequences_too_long_for_memory_are_refused(rng, monkeypatch):
    monkeypatch.setattr(restarts, "_MOST_CELLS", 1000)
    with pytest.raises(ph.InputError, match="too long"):
        ph.learn_alignment(relatives(rng, 3, 50))
