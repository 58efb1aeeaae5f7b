from itertools import pairwise, product

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate

import profilehmm as ph
from profilehmm.genes import finding, gc_content
from profilehmm.model.engine.durations import Duration
from tests.genes.genomes import annotation, files, genome, noise, spliced


def trained(folder, **shape):
    text, known = genome(1, **shape)
    return ph.train("genes", *files(folder, text, annotation(known))).model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("genes"))


@pytest.fixture(scope="module")
def eager(model):
    """It sees genes with tiny exons everywhere, and loves a stop codon, which tries the grammar."""
    tiny = Duration([0, 0, *[0.1] * 9], tail=5)
    durations = dict.fromkeys(model.durations, tiny) | {"intron": Duration([0] * 9, tail=20)}
    durations |= {gap: Duration([0.1] * 6, tail=1.5) for gap in list(durations)[:3]}
    flat = {"order": 0, "transitions": [0.25] * 4}
    contents = dict.fromkeys(model.contents, flat)
    for place, row in enumerate([[0.2, 0.2, 0.2, 0.4], *[[0.35, 0.15, 0.35, 0.15]] * 2], 1):
        contents[f"codon{place}"] = {"order": 0, "transitions": row}
    contents["flank"] = {"order": 0, "transitions": [0.1, 0.4, 0.4, 0.1]}  # any signal beats it
    tilts = {part: {} for part in model.tilts}
    signals = {part: [flat] * len(chains) for part, chains in model.signals.items()}
    return model.replace(durations=durations, contents=contents, signals=signals, tilts=tilts)


def structures(genes):
    return [(gene.strand, gene.exons) for gene in genes]


def share_found(model, text, known):
    found = set(structures(model.find(text)))
    return len(found & set(known)) / max(len(found), len(known))


def test_it_finds_the_genes_of_another_genome(model):
    text, known = genome(2)
    assert share_found(model, text, known) > 0.9
    whole = [gene for gene in model.find(text) if gene.strand == "+"]
    assert "GC" in {text[end : end + 2] for gene in whole for _, end in gene.exons[:-1]}


def test_a_genome_without_introns_and_with_other_starts(tmp_path):
    shape = {"introns": 0, "starts": ("ATG", "GTG", "TTG")}
    model, (text, known) = trained(tmp_path, **shape), genome(2, **shape)
    assert model.start_codons == shape["starts"]
    assert share_found(model, text, known) > 0.9
    assert {gene.protein[0] for gene in model.find(text)} == {"M"}
    assert {len(gene.exons) for gene in model.find(genome(2)[0])} == {1}


@pytest.mark.parametrize("code", [1, 2, 4, 6])
def test_every_gene_has_a_legal_frame(eager, code):
    rng, model, split = np.random.default_rng(code), eager.replace(genetic_code=code), 0
    for length in [*range(1, 40), 20_000]:
        letters = list(noise(rng, length))
        for at in rng.integers(length, size=length // 50):
            letters[at] = rng.choice(list("NRYW"))
        text = "".join(letters)
        for gene in model.find(text):
            assert 1 <= gene.start <= gene.end <= length
            coding = spliced(text, gene.strand, gene.exons)[gene.phase :]
            protein = translate(coding[: len(coding) // 3 * 3], code)
            assert protein.find("*") == (len(protein) - 1 if gene.has_stop else -1)
            assert len(gene.protein) == len(protein) - gene.has_stop
            assert not gene.has_stop or len(coding) % 3 == 0
            assert not gene.has_start or (coding[:3], gene.phase) == ("ATG", 0)
            for (_, end), (start, _) in pairwise(gene.exons):
                intron = spliced(text, gene.strand, [(end + 1, start - 1)])
                assert intron[:2] + intron[-2:] in ("GTAG", "GCAG")
            split += np.count_nonzero(gene.phases)
    assert split > 100


def test_the_strands_are_alike(model):
    text = genome(3)[0]
    for part in (text, text[700:9000], text[5100:5900], text[20_000:20_150]):
        turned = [
            ("+-"[gene.strand == "+"], gene.protein, gene.partial, sorted(gene.phases))
            for gene in model.find(reverse_complement(part))[::-1]
        ]
        ours = model.find(part)
        assert turned == [(g.strand, g.protein, g.partial, sorted(g.phases)) for g in ours]


@pytest.mark.parametrize("cpu", [1, 2])
def test_short_records_get_the_genes_that_they_would_alone(model, monkeypatch, cpu):
    monkeypatch.setattr(finding, "_PIECE", 3000)
    text, cuts = genome(3)[0], np.cumsum([0, *range(1, 800, 17), 4000, 5, 700]).tolist()
    records = {f"at{start}": text[start:stop] for start, stop in pairwise(cuts)}
    together = ph.decode(model, records, cpu=cpu)
    alone = [gene for name, bases in records.items() for gene in model.find(bases, name)]
    assert {(gene.strand, gene.phase) for gene in alone} == set(product("+-", range(3)))
    assert [gene[1:] for gene in together] == [gene[1:] for gene in alone]


def test_pieces_leave_no_trace(model, monkeypatch):
    text = genome(3)[0][:15_000]
    whole = model.find(text)
    monkeypatch.setattr(finding, "_PIECE", 331)
    assert model.find(text) == whole


@pytest.mark.parametrize("strand", "+-")
def test_genes_cut_by_the_ends_of_a_record(model, strand):
    text, known = genome(2)
    exons = next(
        exons
        for side, exons in known
        if side == strand and len(exons) > 1 and min(b - a for a, b in (exons[0], exons[-1])) > 120
    )
    protein = translate(spliced(text, strand, exons))
    for cut in (exons[0][0] + 40, exons[0][0] + 41, exons[0][1] + 20):  # the last is in an intron
        gene = model.find(text[cut : exons[-1][1] + 50])[0]
        assert gene.partial == ("no_start" if strand == "+" else "no_stop")
        assert [(a + cut, b + cut) for a, b in gene.exons[1 - len(exons) :]] == list(exons[1:])
        assert gene.protein in protein


def test_case_gaps_and_ambiguous_bases(model):
    text, known = genome(2)
    plain = model.find(text)
    assert model.find(text[:9000].lower() + text[9000:]) == plain
    assert model.find("N" * 5000) == model.find("") == []
    at = known[20][1][-1][1] + 30
    gapped = model.find(text[:at] + "N" * 300_000 + text[at:])
    assert [gene.protein for gene in gapped] == [gene.protein for gene in plain]
    at = plain[3].start + 10
    blurred = model.find(text[:at] + "NRN" + text[at + 3 :])
    assert structures(blurred) == structures(plain)
    assert "X" in blurred[3].protein


def test_levels_are_the_share_of_g_and_c_nearby():
    text = "AT" * 400 + "N" * 300 + "GGGA" * 400
    near = (text[max(at - 500, 0) : at + 501].replace("N", "") for at in range(100, 2700))
    expected = [100 * (part.count("G") + 1) // (len(part) + 2) for part in near]
    assert gc_content.levels(ph.DNA.encode(text), 100, 2700).tolist() == expected


def test_a_tilt_is_recovered_and_keeps_a_distribution():
    counts, strong = np.zeros((101, 16)), 1 / (1 + np.exp(-6 * (gc_content.LEVELS[45:56] - 0.5)))
    counts[45:56, :4] = 1e6 * np.column_stack([1 - strong, strong, strong, 1 - strong])
    tilt = gc_content.GcAdjustment.estimate(counts)
    assert (tilt.around, tilt.own, tilt.slope) == pytest.approx((0.5, 0.5, 6), rel=0.01)
    assert np.exp(tilt.nats()[:, :4]).mean(axis=1) == pytest.approx(1)
    assert gc_content.GcAdjustment.estimate(0 * counts) == gc_content.GcAdjustment()
