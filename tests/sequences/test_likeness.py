from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import profilehmm as ph
from profilehmm import DNA, PROTEIN, InputError, InputWarning
from profilehmm.sequences.likeness import _excess, likeness


def are_unrelated(rows, alphabet):
    found = likeness(rows, alphabet)
    assert found != "doubtful"
    return found == "unrelated"


def drawn(alphabet, count, length):
    shares = alphabet.background / alphabet.background.sum()
    return (
        np.random.default_rng(1).choice(alphabet.size, (count, length), p=shares).astype(np.uint8)
    )


def family(alphabet, count, length, kept):
    rows = drawn(alphabet, count + 1, length)
    return np.where(np.random.default_rng(2).random((count, length)) < kept, rows[0], rows[1:])


def test_the_mean_and_variance_are_those_of_all_shuffles():
    bits, row = np.random.default_rng(0).normal(size=(6, 4)), [0, 0, 1, 2, 2, 2]
    scores = np.array([bits[range(6), order].sum() for order in permutations(row)])
    [excess], [variance] = _excess(bits[None], np.eye(4, dtype=bool)[None, row])
    assert (excess, variance) == pytest.approx((scores[0] - scores.mean(), scores.var()))


@pytest.mark.parametrize(
    ("alphabet", "count", "length"),
    [(PROTEIN, 2, 200), (PROTEIN, 3, 60), (PROTEIN, 1000, 9), (DNA, 3, 150), (DNA, 5000, 36)],
)
def test_random_rows_are_unrelated(alphabet, count, length):
    assert are_unrelated(drawn(alphabet, count, length), alphabet)


def test_what_all_proteins_and_genes_share_is_no_likeness():
    proteins, genes = drawn(PROTEIN, 100, 30), drawn(DNA, 100, 300)
    proteins[:, 0], proteins[:, -1] = PROTEIN.encode("MK")
    proteins[::5, -4:] = PROTEIN.gap  # padding
    genes[:, 2::3] = 1 + genes[:, 2::3] % 2
    genes[:, :3], genes[:, -3:] = DNA.encode("ATG"), DNA.encode("TAA")
    assert (are_unrelated(proteins, PROTEIN), are_unrelated(genes, DNA)) == (True, True)


@pytest.mark.parametrize(("related", "expected"), [(2, True), (5, True), (15, False)])
def test_most_rows_must_be_related(related, expected):
    rows = drawn(PROTEIN, 20, 100)
    rows[:related] = rows[0]
    assert are_unrelated(rows, PROTEIN) == expected


@pytest.mark.parametrize(
    ("alphabet", "count", "length", "kept"),
    [(PROTEIN, 2, 300, 0.35), (PROTEIN, 50, 60, 0.25), (DNA, 8, 8, 0.6), (DNA, 200, 20, 0.25)],
)
def test_distant_families_are_related(alphabet, count, length, kept):
    assert not are_unrelated(family(alphabet, count, length, kept), alphabet)


@pytest.mark.parametrize("rows", [["MKVLE", "MKILE"], ["A", "C"], ["Q" * 90] * 9, ["X" * 90] * 9])
@pytest.mark.filterwarnings("error")
def test_short_or_plain_rows_have_the_benefit_of_the_doubt(rows):
    assert len(next(ph.read_alignments(rows))) == len(rows)


@pytest.mark.parametrize(
    ("alphabet", "count", "length"), [(PROTEIN, 2, 30), (PROTEIN, 3, 9), (DNA, 2, 30)]
)
def test_short_unrelated_rows_give_a_warning(alphabet, count, length):
    with pytest.warns(InputWarning, match="no more alike than chance.*--queries"):
        [msa] = ph.read_alignments([*map(alphabet.decode, drawn(alphabet, count, length))])
    assert len(msa) == count


@pytest.mark.parametrize(
    "changed",
    [
        lambda rows: [f"{rows[0][:50]}.{rows[0][51:]}", *rows[1:]],
        lambda rows: rows[:2] * 2,
        lambda rows: [rows[0], *rows[:2]],
        lambda rows: rows[:2] + [f"{row[:9]}WW{row[11:]}" for row in rows[:2]],
        lambda rows: [f"MGSSHHHHHHSSGLVPRGSH{row}" for row in rows],
        lambda rows: [f"{row}LEHHHHHH*" for row in rows],
    ],
    ids=["stop", "copies", "one copy", "near copies", "tag", "last tag"],
)
def test_stops_copies_and_tags_make_no_family(tmp_path, changed):
    rows = changed([*map(PROTEIN.decode, drawn(PROTEIN, 5, 150))])
    (path := tmp_path / "queries.fa").write_text("".join(f">a\n{row}\n" for row in rows))
    for source in rows, path:
        with pytest.raises(InputError, match="--queries"):
            next(ph.read_alignments(source))
    assert len(
        next(ph.read_alignments(changed([*map(PROTEIN.decode, family(PROTEIN, 5, 150, 0.5))])))
    )


@pytest.mark.parametrize("path", sorted(Path("alignments").iterdir()), ids=str)
def test_the_bundled_families_are_related_even_without_their_gaps(path):
    [msa] = ph.read_alignments(path)
    assert not are_unrelated(msa.rows[:, (msa.rows < msa.alphabet.gap).all(axis=0)], msa.alphabet)


def test_unrelated_queries_are_refused_as_a_family(tmp_path):
    texts, path = [*map(PROTEIN.decode, drawn(PROTEIN, 3, 200))], tmp_path / "three.fa"
    path.write_text("".join(f">p{number}\n{text}\n" for number, text in enumerate(texts)))
    with pytest.raises(InputError, match=r"no more alike than chance.*--queries"):
        ph.search(path, path)
    for source in path, texts:
        with pytest.raises(InputError, match="--informat afa"):
            ph.build(source)
        assert len(ph.build(source, informat="afa")) == 200

    path.write_text(f">empty\n{path.read_text()}>stop\n*\n")
    with pytest.warns(InputWarning, match="no residues"):
        found = ph.iterate(path, texts, 1, queries=True)
    assert [(hit.model, hit.sequence) for hit in found.hits if hit.included] == [
        (f"p{number}", f"seq{number + 1}") for number in range(3)
    ]
    assert [msa.unaligned().text(0) for msa in found.alignments()] == texts
