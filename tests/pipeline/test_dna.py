"""DNA profiles against both strands, beside nhmmer."""

import io
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pyhmmer
import pytest
from Bio.Seq import reverse_complement

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.pipeline.kinds import cuts, fragments
from profilehmm.sequences.formats import fasta
from tests.database.samples import hmmer_text
from tests.pipeline.proteins import as_hmmer, mutated

BASES = "ACGT"


def noise(rng, length):
    return "".join(rng.choice(list(BASES), length))


@cache
def ancestors():
    rng = np.random.default_rng(0)
    return {"short": noise(rng, 60), "long": noise(rng, 300)}


@cache
def family(name):
    rng = np.random.default_rng(1)
    return ph.build([mutated(rng, ancestors()[name], 0.2, BASES) for _ in range(12)], name=name)


def families():
    return [family(name) for name in ancestors()]


@cache
def genome():
    """Copies of both families on both strands, each a little shortened by a deletion."""
    rng, parts = np.random.default_rng(2), []
    for number in range(40):
        copy = mutated(rng, ancestors()["short" if number % 2 else "long"], 0.25, BASES)
        copy = copy[:30] + copy[30 + number % 4 :]
        parts += [
            noise(rng, rng.integers(300, 1500)),
            [copy, reverse_complement(copy)][number % 3 % 2],
        ]
    return "".join(parts) + noise(rng, 500)


def places(hits):
    return [(h.model, h.sequence, h.strand, h.ali_from, h.ali_to, round(h.bits, 1)) for h in hits]


def written(hits, format):
    stream = io.StringIO()
    ph.write_hits(hits, stream, format)
    return stream.getvalue()


def rows(hits, format):
    return [line.split() for line in written(hits, format).splitlines() if line[0] != "#"]


def nhmmer(text, profiles=None, **options):
    target = pyhmmer.easel.TextSequence(name="seq1", sequence=text)
    targets = [target.digitize(pyhmmer.easel.Alphabet.dna())]
    for hits in pyhmmer.nhmmer(
        [*map(as_hmmer, profiles or families())], targets, cpus=1, **options
    ):
        table = io.BytesIO()
        hits.write(table, header=False)
        yield from map(str.split, table.getvalue().decode().splitlines())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"bias_correction": False}, {"null2": False}),
        ({"strand": "minus"}, {"strand": "crick"}),
    ],
)
def test_the_table_is_nhmmers(ours, theirs):
    found = rows(ph.search(families(), [genome()], evalue=1e-4, **ours), "tblout")
    expected = {tuple(row[:8]): row for row in nhmmer(genome(), E=1e-4, **theirs)}
    assert len(found) == len(expected) > 10
    alike = [row for row in found if row[:12] == expected.get(tuple(row[:8]), [])[:12]]
    assert len(alike) >= 0.8 * len(found)  # the rest are a base or so apart at an envelope's end
    for row in alike:
        evalue, bits, bias = map(float, expected[tuple(row[:8])][12:15])
        assert float(row[12]) == pytest.approx(evalue, rel=0.12, abs=0)
        assert [*map(float, row[13:15])] == pytest.approx([bits, bias], abs=0.11)


@pytest.mark.parametrize("nodes", [14, 20, 28, 45])
def test_short_motifs_have_nhmmers_scores(nodes):
    """The shorter nhmmer's window, the less a hit's own composition counts against it."""
    rng = np.random.default_rng(nodes)
    motif = "".join(rng.choice(list("AAATTTCG"), nodes))
    profile = ph.build([mutated(rng, motif, 0.1, BASES) for _ in range(20)], recipe="hmmer")
    text = "".join(noise(rng, 400) + mutated(rng, motif, 0.05, BASES) for _ in range(80))
    found = rows(ph.search(profile, [text], evalue=10), "tblout")
    ours = {tuple(row[6:8]): float(row[13]) for row in found}
    theirs = {tuple(row[6:8]): float(row[13]) for row in nhmmer(text, [profile], E=10)}
    assert len(theirs) > 30
    assert np.mean([abs(ours.get(key, 0) - bits) < 0.11 for key, bits in theirs.items()]) >= 0.95


@cache
def repeats():
    """Remote and partial copies, close together and among stretches that are rich in A and T."""
    rng, parts = np.random.default_rng(7), []
    for number in range(400):
        whole = ancestors()["short" if number % 3 else "long"]
        copy = mutated(rng, whole[rng.integers(20) :][: rng.integers(30, 300)], 0.33, BASES)
        spacer = rng.choice(list(BASES + "AT" * (number % 4)), rng.integers(10, 700))
        parts += ["".join(spacer), [copy, reverse_complement(copy)][number % 5 % 2]]
    return "".join(parts)


@pytest.mark.skipif(not shutil.which("nhmmer"), reason="needs HMMER")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {"block_length": 262_144}),
        ("--block_length 50000", {"block_length": 50_000}),
        ("--nobias --seed 3", {"exact_filters": True, "bias_filter": False, "seed": 3}),
        ("--F1 1e-4 --F2 1e-6", {"filter_p_values": (1e-4, 1e-6, None)}),
        ("--F1 0.4 --F3 1e-3", {"filter_p_values": (0.4, None, 1e-3)}),
        ("--max", {"filter_p_values": (None, 1, 1), "bias_filter": False}),
        ("--w_length 90 --block_length 50000", {"block_length": 50_000}),
    ],
)
def test_exact_filters_give_nhmmers_rows(monkeypatch, tmp_path, flags, options):
    monkeypatch.setattr(cuts, "STRETCH", 100_000 if "--block_length" in flags else cuts.STRETCH)
    (tmp_path / "q.hmm").write_text("".join(map(hmmer_text, families())))
    (tmp_path / "t.fa").write_text(f">t\n{repeats()}\n")
    command = f"nhmmer --cpu 0 -E 0.01 -o report --tblout table {flags} q.hmm t.fa"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    lines = (tmp_path / "table").read_text().splitlines()
    theirs = {tuple(line.split()[:12]) for line in lines if line[0] != "#"}
    profiles = ph.load_all(tmp_path / "q.hmm")
    if "--w_length" in flags:
        profiles = [replace(profile, max_length=90) for profile in profiles]
    hits = ph.search(profiles, tmp_path / "t.fa", evalue=0.01, **options)
    ours = {tuple(row[:12]) for row in rows(hits, "tblout")}
    assert len(theirs) > 100
    assert len(ours ^ theirs) <= 2  # rounding may turn a sampled region


def test_the_other_strand_gives_the_mirror_image():
    ahead, back = (
        ph.search(families(), [text]) for text in (genome(), reverse_complement(genome()))
    )
    end = len(genome()) + 1
    mirrored = [
        (name, sequence, "+-"[strand == "+"], end - last, end - first, bits)
        for name, sequence, strand, first, last, bits in places(back)
    ]
    assert mirrored == places(ahead)
    assert len(ahead) == len([*nhmmer(genome(), E=0.01)])


@pytest.mark.parametrize("stretch", [2000, 2500, 4096])
def test_a_hit_across_an_edge_comes_once_and_whole(monkeypatch, stretch):
    expected = ph.search(families(), [genome()])
    assert any(hit.ali_from // stretch != hit.ali_to // stretch for hit in expected)
    monkeypatch.setattr(cuts, "STRETCH", stretch)
    found = ph.search(families(), [genome()])
    assert places(found) == places(expected)
    assert found.search_size == 2 * len(genome())


def test_a_hit_comes_whole_though_its_profile_understates_the_longest(monkeypatch):
    rng = np.random.default_rng(6)
    text = noise(rng, 1850) + ancestors()["long"] + noise(rng, 1000)
    monkeypatch.setattr(cuts, "STRETCH", 2000)
    [hit] = ph.search(replace(family("long"), max_length=50), [text])
    assert hit.model_coverage > 0.95


def test_a_tandem_array_loses_and_gains_no_copy_at_edges(monkeypatch):
    rng = np.random.default_rng(3)
    array = "".join(mutated(rng, ancestors()["short"], 0.1, BASES) for _ in range(200))
    monkeypatch.setattr(cuts, "STRETCH", 1000)
    middles = [
        (hit.ali_from + hit.ali_to) // 2 // 60 for hit in ph.search(family("short"), [array])
    ]
    assert sorted(middles) == list(range(200))


@pytest.mark.parametrize("find", [ph.search, ph.scan])
def test_pieces_blocks_and_threads_do_not_matter(monkeypatch, tmp_path, find):
    monkeypatch.setattr(cuts, "STRETCH", 5000)
    texts = {"a": genome()[:900], "b": genome(), "c": genome()[3000:20_000], "d": "ACGT"}
    path = tmp_path / "genome.fa"
    lines = [[f">{n}", *(t[i : i + 70] for i in range(0, len(t), 70))] for n, t in texts.items()]
    path.write_text("".join(f"{line}\n" for record in lines for line in record))
    expected = written(find(families(), path, cpu=1), "tblout")
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 1000)
    monkeypatch.setattr(fasta, "_PIECE", 2500)
    monkeypatch.setattr(fragments, "_PIECE", 777)
    found = find(families(), path, cpu=2)
    assert written(found, "tblout") == expected
    assert found.sequences.lengths.tolist() == [*map(len, texts.values())]


def test_a_fault_in_a_later_piece_names_its_line(monkeypatch, tmp_path):
    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 1000)
    monkeypatch.setattr(fasta, "_PIECE", 2500)
    path = tmp_path / "genome.fa"
    path.write_text(">a\n" + "ACGTACGTAC\n" * 20_000 + "ACG!\n" + "ACGT\n" * 900)
    with pytest.raises(ph.InputError, match="line 20002, sequence 'a': '!'"):
        ph.search(families(), path)


def test_case_and_uracil_change_nothing():
    expected = places(ph.search(families(), [genome()]))
    for text in (genome().lower(), genome().replace("T", "U")):
        assert places(ph.search(families(), [text])) == expected


def test_ambiguous_bases_are_read_and_runs_of_n_find_nothing():
    copy = ancestors()["long"]
    blurred = copy[:100] + copy[100:120].translate(str.maketrans("ACGT", "RYKN")) + copy[120:]
    [hit] = ph.search(families(), ["N" * 50_000 + blurred + "N" * 50_000], evalue=10)
    assert (hit.ali_from, hit.ali_to, hit.strand) == (50_001, 50_300, "+")
    assert hit.domains[0].residues == blurred


def test_evalues_count_bases_and_in_a_scan_families():
    texts = [genome(), "ACGT" * 5000]
    alone, among, sized = (
        ph.search(families(), sequences, **options)[0]
        for sequences, options in [(texts[:1], {}), (texts, {}), (texts, {"search_size": 3})]
    )
    per_base = alone.evalue / len(genome())
    assert among.evalue == pytest.approx(per_base * (len(genome()) + 20_000), rel=1e-9, abs=0)
    assert sized.evalue == pytest.approx(per_base * 3e6, rel=1e-9, abs=0)
    [scanned] = [hit for hit in ph.scan(families(), texts) if hit.ali_from == alone.ali_from]
    assert scanned.evalue == pytest.approx(2 * alone.evalue, rel=1e-9, abs=0)


def test_every_format_places_a_hit_on_the_minus_strand():
    copy = ancestors()["short"]
    hits = ph.search(family("short"), ["C" * 100 + reverse_complement(copy) + "C" * 50])
    assert [row[:4] + row[5:] for row in rows(hits, "bed")] == [
        ["seq1", "100", "160", "short", "-"]
    ]
    [feature] = rows(hits, "gff3")
    assert (feature[2:5], feature[6]) == (["nucleotide_match", "101", "160"], "-")
    assert rows(hits, "tblout")[0][4:8] == ["1", "60", "160", "101"]
    assert written(hits, "fasta") == f">seq1/160-101 short\n{copy}\n"
    assert f"seq1 160 {copy} 101" in written(hits, "alignments")
    assert hits.to_dataframe()[["ali_from", "ali_to", "strand"]].values.tolist() == [
        [101, 160, "-"]
    ]


def test_a_profile_without_a_longest_hit_gets_one():
    older = [replace(profile, max_length=None) for profile in families()]
    assert places(ph.search(older, [genome()])) == places(ph.search(families(), [genome()]))


def test_chance_hits_stay_weak_in_less_than_a_window():
    rng = np.random.default_rng(5)
    text = noise(rng, 1500) + ancestors()["short"] + noise(rng, 1500)
    usual, roomy = (
        ph.search(replace(family("short"), max_length=longest), [text], filters=False)
        for longest in (200, 10**9)
    )
    assert len(usual) == len(roomy) == 1


def test_the_runner_up_is_another_family():
    [row] = ph.scan(families(), [genome()]).to_dataframe("sequence").itertuples()
    assert (row.best_model, row.runner_up) == ("long", "short")


@pytest.mark.parametrize("option", ["domain_evalue", "domain_size", "include_domain_bits"])
def test_options_for_domains_are_not_ignored_in_silence(option):
    with pytest.warns(ph.InputWarning, match=r"--\w*dom\w changes nothing"):
        ph.search(families(), [genome()], **{option: 1})


def test_no_filters_find_no_less():
    strong, all_hits = (ph.search(families(), [genome()], filters=on) for on in (True, False))
    assert {place[:3] + place[3:4] for place in places(strong)} <= {p[:4] for p in places(all_hits)}


@pytest.mark.parametrize("texts", [[], ["A"], ["NNNN"]])
@pytest.mark.filterwarnings("ignore::profilehmm.InputWarning")
def test_next_to_nothing_has_no_hits(texts):
    assert rows(ph.search(families(), texts), "tblout") == []


def test_a_cutoff_is_in_the_scores_that_a_search_gives():
    rng = np.random.default_rng(4)
    members = [mutated(rng, ancestors()["short"], 0.15, BASES) for _ in range(8)]
    [msa] = ph.read_alignments(members)
    [found] = ph.suggest_cutoffs(msa)
    [hit] = ph.search(ph.build(members[1:]), [noise(rng, 999) + members[0] + noise(rng, 999)])
    assert found.members_bits[0] == pytest.approx(hit.bits, abs=2)
