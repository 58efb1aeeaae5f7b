import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import AlignIO
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

import profilehmm as ph
from tests.api.examples import family
from tests.cli.running import run
from tests.pipeline.proteins import mutated, noise

NAMES = ["sh2", "globin", "kinase"]


@pytest.fixture(scope="module")
def families():
    return [family(name) for name in NAMES]


@pytest.fixture(scope="module")
def genes(families):
    return {name: p.consensus.upper() for name, p in zip(NAMES, families, strict=True)}


def genome(path, texts):
    path.write_text("".join(f">p{number}\n{text}\n" for number, text in enumerate(texts, 1)))
    return path


@pytest.fixture
def folder(tmp_path, genes, families):
    rng, folder = np.random.default_rng(0), tmp_path / "genomes"
    folder.mkdir()
    genome(folder / "a.faa", genes.values())
    genome(folder / "b (1).faa", [mutated(rng, genes["sh2"], 0.3), noise(rng, 90), genes["sh2"]])
    genome(folder / "c.faa", [noise(rng, 300)])
    ph.save(families, tmp_path / "markers.hmm")
    return folder


def rows_of(found, **options):
    msa = found.to_alignment(**options)
    return dict(zip(msa.names, map(msa.alphabet.decode, msa.rows), strict=True))


def assert_is_consensus(row, gene):
    """Local alignment may leave out a few nodes at the ends."""
    assert all(ours in ("-", theirs) for ours, theirs in zip(row, gene, strict=True))
    assert row.count("-") < 0.1 * len(gene)


def test_shares_and_best_hits(families, folder):
    found = ph.markers(families, folder)
    assert found.copies.tolist() == [[1, 1, 1], [2, 0, 0], [0, 0, 0]]
    assert found.to_dataframe().values.tolist() == [
        ["a", 1, 0, 3, 3, 0, 0],
        ["b (1)", 1 / 3, 1 / 3, 3, 0, 1, 2],
        ["c", 0, 0, 3, 0, 0, 3],
    ]
    best = found.to_dataframe("family")
    assert best["sequence"].tolist() == ["p1", "p2", "p3", "p3", *[""] * 5]
    alone = ph.search(families, folder / "b (1).faa")[0]
    assert best.loc[3, ["bits", "evalue"]].tolist() == [alone.bits, alone.evalue]
    assert best["bits"].isna().tolist() == [False] * 4 + [True] * 5


def test_the_alignment_joins_the_best_hits(families, folder, genes):
    found, sh2 = ph.markers(families, folder), len(genes["sh2"])
    with pytest.warns(ph.InputWarning, match="no tree can place c,"):
        rows = rows_of(found)
    assert list(rows) == ["a", "b__1_", "c"] and set(rows["c"]) == {"-"}
    assert_is_consensus(rows["a"], "".join(genes.values()))
    assert rows["b__1_"] == rows["a"][:sh2].ljust(len(rows["a"]), "-")
    assert list(rows_of(found, min_completeness=0.5)) == ["a"]


@pytest.mark.parametrize("strand", [None, "+", "-"])
def test_a_gene_is_joined_across_an_insertion(genes, strand, tmp_path):
    gene = genes["kinase"]
    text = gene[:130] + noise(np.random.default_rng(1), 600) + gene[130:]
    if strand:
        text = "".join(standard_dna_table.back_table[residue] for residue in text)
    path = genome(tmp_path / "g.fa", [reverse_complement(text) if strand == "-" else text])
    assert len(ph.search(family("kinase"), path, translate=bool(strand))[0].domains) == 2
    found = ph.markers(family("kinase"), path, translate=bool(strand))
    assert found.copies.tolist() == [[1]]
    row = rows_of(found)["g"]
    assert sum(map(str.__eq__, row, gene)) > 0.9 * len(gene)
    assert not strand or found.to_dataframe("family")["strand"].tolist() == [strand]


def test_repeats_make_no_chimera(genes, tmp_path):
    rng, gene = np.random.default_rng(2), genes["kinase"]
    path = genome(tmp_path / "g.fa", [mutated(rng, gene, 0.5) + noise(rng, 50) + gene[:200]])
    row = rows_of(ph.markers(family("kinase"), path))["g"]
    assert_is_consensus(row[:200], gene[:200])
    assert set(row[210:]) == {"-"}


def test_a_paralogue_counts_for_its_own_family(genes, tmp_path):
    texts = {
        "one": genes["kinase"],
        "other": mutated(np.random.default_rng(3), genes["kinase"], 0.4),
    }
    queries = ph.read_sequences(texts)
    path = genome(tmp_path / "g.fa", texts.values())
    assert ph.markers(queries, path).copies.tolist() == [[1, 1]]
    assert ph.markers(queries, path, resolve="none").copies.tolist() == [[2, 2]]


def test_a_hit_with_no_included_domain_is_aligned(families, folder, genes):
    found = ph.markers(families, folder / "a.faa", include_domain_bits=1e5)
    assert_is_consensus(rows_of(found)["a"], "".join(genes.values()))


def test_dna_markers_count_each_place_on_either_strand(tmp_path):
    rng = np.random.default_rng(4)
    gene, spacer = ("".join(rng.choice([*"ACGT"], size)) for size in (200, 500))
    path = genome(tmp_path / "g.fna", [gene[:150] + spacer + reverse_complement(gene)])
    found = ph.markers(ph.build([gene], name="16S:a", alphabet="dna"), path)
    assert found.copies.tolist() == [[2]] and found.partitions() == "DNA, 16S_a = 1-200\n"
    assert_is_consensus(rows_of(found)["g"], gene)


def test_weak_hits_are_no_copies(families, folder):
    assert not ph.markers(families, folder, evalue=10, include_bits=1e5).copies.any()


def test_the_command_writes_tables_alignment_and_partitions(folder, genes, monkeypatch):
    monkeypatch.chdir(folder.parent)
    files = sorted(folder.iterdir())[:2]
    result = run("markers", "markers.hmm", *files, "-A", "joined", "--hits", "best.csv")
    assert result.exit_code == 0, result.output
    summary = pd.read_csv(io.StringIO(result.stdout), sep="\t")
    assert summary["completeness"].tolist() == [1, 0.333]
    assert pd.read_csv("best.csv")["copies"].tolist() == [1, 1, 1, 2, 0, 0]
    joined = AlignIO.read("joined", "fasta")
    lines = Path("joined.partitions").read_text().splitlines()
    for line, (name, gene) in zip(lines, genes.items(), strict=True):
        first, last = map(int, line.removeprefix(f"LG, {name} = ").split("-"))
        assert_is_consensus(str(joined[0].seq[first - 1 : last]), gene)


def test_a_folder_whose_name_is_also_a_peptide(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    result = run("markers", "markers.hmm", "genomes")
    assert [line[0] for line in result.stdout.splitlines()[1:]] == ["a", "b", "c"]


def test_one_genome_may_come_from_a_pipe(folder):
    text = (folder / "a.faa").read_text()
    result = run("markers", folder.parent / "markers.hmm", "-", stdin=text)
    assert result.stdout.splitlines()[1].split("\t")[1] == "1.000"


def test_a_failed_run_writes_nothing(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    result = run("markers", "markers.hmm", folder / "c.faa", "-A", "j.afa", "--min-completeness", 1)
    assert result.exit_code == 1 and "no genome has" in result.output and not [*Path().glob("j*")]
    result = run("markers", "markers.hmm", folder, "-A", folder / "a.faa")
    assert result.exit_code == 1 and "also an input" in result.output


def test_neighbouring_markers_may_overlap_a_little(genes, tmp_path):
    halves = ph.read_sequences({"left": genes["kinase"][:140], "right": genes["kinase"][120:]})
    path = genome(tmp_path / "g.fa", [genes["kinase"]])
    assert ph.markers(halves, path).copies.tolist() == [[1, 1]]
    assert ph.markers(halves, path, max_overlap=0).copies.sum() == 1


def test_fragments_can_be_left_out(folder, genes):
    path = genome(folder / "d.faa", [genes["kinase"][:100], genes["sh2"]])
    result = run("markers", folder.parent / "markers.hmm", path, "--min-model-coverage", 0.7)
    assert result.stdout.splitlines()[1].split("\t")[1] == "0.333"
