"""`plot distributions` shows the scores that `cutoff` rests on."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import profilehmm as ph
from profilehmm import plot
from tests.cli.running import run

SH2 = "alignments/sh2.sto"

pytestmark = pytest.mark.filterwarnings("ignore:.*(takes decoys|misses members)")


@pytest.fixture(scope="module")
def msa():
    return next(ph.read_alignments(SH2))


@pytest.fixture(scope="module")
def proteins(msa):
    """The members, within the proteins that they were taken from."""
    rows = msa.unaligned()
    return {name.split("/")[0]: f"MKVL{rows.text(i)}GGS" for i, name in enumerate(rows.names)}


@pytest.fixture(scope="module")
def proteome(proteins):
    others = ph.read_sequences("examples/queries.fa")
    return proteins | {name: others.text(i) for i, name in enumerate(others.names)}


def test_members_and_decoys_score_as_for_the_cutoff(proteome):
    [cutoff] = ph.suggest_cutoffs(SH2, proteome)
    found = plot.against_decoys(SH2, SH2, proteome)
    assert found.members_bits == pytest.approx(cutoff.members_bits)
    assert len(found.decoys_bits) == 25 and len(cutoff.decoys_bits) == 4
    assert np.sort(found.decoys_bits)[-4:] == pytest.approx(np.sort(cutoff.decoys_bits))


@pytest.mark.parametrize("recipe", ["robust", "hmmer", "textbook"])
@pytest.mark.parametrize("name", ["own.hmm", "own.db"])
def test_a_stored_profile_is_built_again_by_its_own_recipe(tmp_path, recipe, name):
    [cutoff] = ph.suggest_cutoffs(SH2, name="mine", recipe=recipe)
    ph.save(cutoff.profile, tmp_path / name)
    found = plot.against_decoys(tmp_path / name, SH2, ["MKVLEW"])
    assert found.members_bits == pytest.approx(cutoff.members_bits)
    assert found.cutoff == pytest.approx(cutoff.cutoff)


def test_whole_proteins_score_as_their_rows_and_a_new_member_as_itself(msa, proteins):
    profile = ph.build(msa)
    found = plot.against_decoys(msa, proteins | {"new": profile.consensus}, ["MKVLEW"])
    sources = [name.split("/")[0] for name in msa.names]
    rows_bits = dict(zip(sources, ph.suggest_cutoffs(msa)[0].members_bits, strict=True))
    expected = [*rows_bits.values(), profile.score(profile.consensus)]
    assert found.members_bits == pytest.approx(expected, abs=0.01)


def test_members_that_cannot_be_left_out_get_a_note(msa, proteins, caplog):
    with caplog.at_level(logging.INFO, "profilehmm"):
        found = plot.against_decoys(profile := ph.build(msa), proteins, proteins)
    assert found.members_bits == pytest.approx(ph.score(profile, proteins).bits[:, 0])
    assert "score too high" in caplog.text and not len(found.decoys_bits)


def test_a_member_below_chance_is_no_decoy_either(msa):
    rows = msa.rows.copy()
    rows[3] = rows[3, ::-1]
    odd = replace(msa, rows=rows).unaligned()
    assert not len(plot.against_decoys(ph.build(msa), odd, odd).decoys_bits)


def test_a_second_copy_in_a_members_chromosome_is_a_decoy():
    rng = np.random.default_rng(0)
    ancestor = rng.choice([*"ACGT"], 150)
    *copies, paralogue = (
        "".join(np.where(rng.random(150) < 0.2, rng.choice([*"ACGT"], 150), ancestor))
        for _ in range(7)
    )
    msa = next(ph.read_alignments({f"chr/{i}-{i}": copy for i, copy in enumerate(copies)}))
    spacer = "".join(rng.choice([*"ACGT"], 500))
    genome = {"chr": spacer.join([*copies, reverse_complement(paralogue)])}
    [cutoff], found = ph.suggest_cutoffs(msa, genome), plot.against_decoys(msa, msa, genome)
    assert found.members_bits == pytest.approx(cutoff.members_bits)
    assert len(found.decoys_bits) == 1 and found.decoys_bits == pytest.approx(cutoff.decoys_bits)


def test_a_general_models_members_are_no_decoys():
    found = plot.against_decoys("casino", {"a": "666"}, {"a": "666", "b": "666", "c": "12"})
    assert found.decoys_bits == pytest.approx(ph.score("casino", ["666", "12"]).bits[:, 0])


def test_the_command_counts_as_cutoff_does_even_from_a_pipe(tmp_path):
    db, out, globin = tmp_path / "own.db", tmp_path / "x.svg", "alignments/globin.sto"
    table = run("cutoff", globin, "--name", "mine", "--decoys", globin, "--save-profile", db).stdout
    assert table.split()[-3:] == ["5", "1", "0"]
    arguments = ["mine", "-", "--db", db, "--decoys", globin, "-o", out]
    run("plot", "distributions", *arguments, stdin=Path(globin).read_text())
    text = out.read_text(encoding="utf-8")
    assert all(words in text for words in ("5 members", "4 at or above", "0 decoys"))
