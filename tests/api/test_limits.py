import io
import shlex
from collections import defaultdict
from dataclasses import replace

import pandas as pd
import pyhmmer
import pytest

import profilehmm as ph
from profilehmm.api import searching
from profilehmm.hits import stored
from profilehmm.sequences.family import Cutoff
from tests.api.examples import QUERIES, ROOT, families, family
from tests.cli.running import run

PLACE = ["sequence", "model", "ali_from", "ali_to"]


@pytest.mark.parametrize("command", ["scan", "search"])
@pytest.mark.parametrize(
    ("flag", "value", "condition"),
    [
        ("--min-model-coverage", 0.97, "model_coverage >= 0.97"),
        ("--min-sequence-coverage", 0.12, "sequence_coverage >= 0.12"),
        ("--min-identity", 0.4, "identity >= 0.4"),
        ("--max-i-evalue", 1e-18, "evalue <= 1e-18"),
    ],
)
def test_a_limit_filters_the_table(command, flag, value, condition, tmp_path, monkeypatch):
    every = getattr(ph, command)(families(), QUERIES, evalue=10).to_dataframe("domain")
    expected = every.query(condition)[PLACE].to_numpy().tolist()
    assert 0 < len(expected) < len(every)
    hits = getattr(ph, command)(
        families(), QUERIES, evalue=10, **{flag[2:].replace("-", "_"): value}
    )
    assert hits.to_dataframe("domain")[PLACE].to_numpy().tolist() == expected

    monkeypatch.setattr(searching, "_BLOCK_RESIDUES", 1000)
    monkeypatch.setattr(stored, "PART_SEQUENCES", 2)
    ph.save(families(), db := tmp_path / "x.db")
    result = run(command, db, QUERIES, "-E", 10, "--per", "domain", flag, value)
    assert pd.read_table(io.StringIO(result.stdout))[PLACE].to_numpy().tolist() == expected


def test_each_file_is_limited_by_its_own_evalues(tmp_path):
    for copies in (1, 20):
        (tmp_path / f"x{copies}.faa").write_text(QUERIES.read_text() * copies)
    every = ph.search(family("sh3"), tmp_path).to_dataframe("domain")
    most = every["evalue"].min() * 2
    hits = ph.search(family("sh3"), tmp_path, max_i_evalue=most)
    assert len(hits) == len(hits.to_dataframe()) == (every["evalue"] <= most).sum() > 0


def test_overlap_is_refused_where_it_would_do_nothing():
    result = run("search", ROOT / "alignments/sh3.sto", QUERIES, "--max-overlap", 0.5)
    assert result.exit_code == 2
    assert "needs --resolve" in result.stderr


def test_rounds_keep_to_the_limits():
    limits = {"min_identity": 0.42, "resolve": "all", "max_overlap": 0.5}
    every = ph.iterate(family("sh3"), QUERIES, 1).hits
    found = ph.iterate(family("sh3"), QUERIES, 1, **limits)
    assert 0 < len(found.hits) == len(every.showing(**limits)) < len(every)
    assert len(next(found.alignments())) == len(found.hits.to_dataframe("domain"))


def dbcan_assignments(library, proteins):
    """The rules of dbCAN's hmmscan parser, applied to HMMER's own domains."""
    with pyhmmer.easel.SequenceFile(proteins, digital=True) as file:
        queries = file.read_block()
    with pyhmmer.plan7.HMMFile(library) as file:
        profiles = list(file)
    for hits in pyhmmer.hmmscan(queries, profiles, cpus=1):
        survivors = []
        domains = [domain for hit in hits.reported for domain in hit.domains.reported]
        for domain in sorted(domains, key=span):
            start, end = span(domain)
            if survivors:
                first, last = span(survivors[-1])
                if last - start > min(last - first, end - start) / 2:
                    domain = min(domain, survivors.pop(), key=lambda own: own.i_evalue)
            survivors.append(domain)
        for domain in survivors:
            ali = domain.alignment
            if domain.i_evalue <= 1e-15 and (ali.hmm_to - ali.hmm_from) / ali.hmm_length >= 0.35:
                yield [hits.query.name, domain.hit.name, *span(domain)]


def span(domain):
    return domain.alignment.target_from, domain.alignment.target_to


def test_the_manual_s_command_gives_dbcan_s_assignments(tmp_path, monkeypatch):
    residues = defaultdict(list)
    for hit in ph.scan([family("kinase"), family("globin")], QUERIES):
        residues[hit.model] += [domain.residues for domain in hit.domains]
    kinase, globin = residues["kinase"][0], residues["globin"][0]
    parts = {"left": globin[:80], "right": globin[60:], "subfamily": kinase[20:220]}
    library = [ph.build([text] * 2, name=name) for name, text in parts.items()]
    strict = replace(family("sh2"), cutoffs={"GA": Cutoff(500, 500)})
    ph.save(
        [*library, strict, family("kinase"), family("sh3"), family("ankyrin")], tmp_path / "x.hmm"
    )
    (tmp_path / "x.hmm").rename(tmp_path / "dbCAN.txt")
    (tmp_path / "proteins.faa").write_text(f"{QUERIES.read_text()}>fragment\n{kinase[100:160]}\n")
    monkeypatch.chdir(tmp_path)

    manual = (ROOT / "docs/filtering.md").read_text(encoding="utf-8").replace("\\\n", "")
    [command] = [line for line in manual.splitlines() if "scan dbCAN.txt" in line]
    table = pd.read_table(io.StringIO(run(*shlex.split(command)[1:]).stdout))
    assert table[PLACE].to_numpy().tolist() == [*dbcan_assignments("dbCAN.txt", "proteins.faa")]
    assert {"left", "right", "subfamily", "sh2"} <= set(table["model"])
    assert "fragment" not in set(table["sequence"])
