"""kofam_scan's assignments: `hmmsearch -T 0`, then each KO's threshold on the score of its type."""

import dataclasses

import numpy as np
import pytest

import profilehmm as ph
from tests.api.examples import family
from tests.pipeline.proteins import as_hmmer, hmmsearch, members, mutated, noise

RULES = {"K00001": "full", "K00002": "domain", "K00003": "-"}
THRESHOLD = 45.0


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """One profile under each rule, and proteins with one to three copies of it."""
    folder, rng, sh3 = tmp_path_factory.mktemp("kofam"), np.random.default_rng(0), family("sh3")
    profiles = [dataclasses.replace(sh3, name=name, accession="", cutoffs={}) for name in RULES]
    rows = (f"{ko}\t{'-' if rule == '-' else THRESHOLD}\t{rule}\tx\n" for ko, rule in RULES.items())
    (folder / "ko_list").write_text("knum\tthreshold\tscore_type\tdefinition\n" + "".join(rows))
    with ph.Database(folder / "k.db", create=True) as db:
        db.add(profiles, folder / "ko_list")
        db.export(folder / "k.hmm")
    texts = [
        "".join(mutated(rng, text, 0.05) + noise(rng, 30) for text in members(rng, sh3, 1 + n % 3))
        for n in range(40)
    ]
    assigned = set()
    for (ko, protein), hit in hmmsearch(profiles, texts, T=0).items():
        score = {"full": hit.score, "domain": hit.best_domain.score}.get(RULES[ko])
        if score and round(score, 1) >= THRESHOLD:
            assigned.add((ko, protein))
    return folder, ph.Sequences.from_texts(ph.PROTEIN, texts), assigned


@pytest.mark.parametrize("search", [ph.scan, ph.search])
@pytest.mark.parametrize(("file", "cutoff"), [("k.db", None), ("k.db", "GA"), ("k.hmm", None)])
def test_the_assignments_are_kofam_scans(library, search, file, cutoff):
    folder, proteins, assigned = library
    full, domain = (sum(ko == name for ko, _ in assigned) for name in ("K00001", "K00002"))
    assert 0 < domain < full < len(proteins)
    hits = search(folder / file, proteins, cutoff=cutoff)
    assert {(hit.model, hit.sequence) for hit in hits} == assigned


def test_a_ko_without_a_threshold_is_among_the_weak_hits(library):
    folder, proteins, _ = library
    weak = [hit for hit in ph.scan(folder / "k.db", proteins, evalue=1) if hit.model == "K00003"]
    assert weak and not any(hit.included for hit in weak)


def test_hmmer_reads_a_cutoff_for_the_best_domain(library):
    profile = ph.load("K00002", db=library[0] / "k.db")
    assert as_hmmer(profile).cutoffs.gathering == (THRESHOLD, THRESHOLD)
