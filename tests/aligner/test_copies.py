"""A sequence with several copies of its domain has one of them aligned, as it would be alone."""

import io

import numpy as np
import pyhmmer
import pytest

import profilehmm as ph
from profilehmm import aligner
from profilehmm.builder.learning.restarts import from_sequences
from tests.aligner import plain
from tests.api.examples import family
from tests.pipeline.proteins import as_hmmer, members, mutated, noise


def nodes(profile, texts, mode="local"):
    block = ph.Sequences.from_texts(profile.alphabet, texts)
    return np.split(aligner.align_each(profile, block, mode)["node"], block.offsets[1:-1])


def assert_one_whole_copy(profile, copies, linker, mode):
    _, row, _ = nodes(profile, ["", linker.join(copies), copies[0]], mode)
    shares, at = [], 0
    for alone in nodes(profile, copies, mode):
        shares.append(np.mean((row[at:][: len(alone)] == alone)[alone > 0]))
        at += len(alone) + len(linker)
    assert max(shares) > 0.9


@pytest.mark.parametrize("mode", ["local", "dual", "glocal"])
@pytest.mark.parametrize("name", ["ankyrin", "sh3", "kinase"])  # float32 cannot hold two kinases
@pytest.mark.parametrize(
    ("count", "linker", "changed"), [(2, 0, 0), (2, 20, 0.01), (3, 5, 0), (12, 0, 0)]
)
def test_one_copy_gets_the_columns_that_it_gets_alone(mode, name, count, linker, changed):
    rng, profile = np.random.default_rng(0), family(name)
    domain = mutated(rng, profile.consensus.upper(), 0.15)
    copies = [mutated(rng, domain, changed) for _ in range(count)]
    assert_one_whole_copy(profile, copies, noise(rng, linker), mode)


@pytest.mark.parametrize("mode", ["local", "dual", "glocal"])
def test_copies_in_dna(mode):
    profile = plain.random_profile(np.random.default_rng(1), 60, sharpness=0.05)
    assert_one_whole_copy(profile, [profile.consensus.upper()] * 3, "ACGTTGCA", mode)


def test_a_copy_is_kept_whole_across_a_long_insertion():
    rng, profile = np.random.default_rng(2), family("kinase")
    text = profile.consensus.upper()
    assert_one_whole_copy(profile, [text[:130] + noise(rng, 80) + text[130:]] * 2, "", "local")


def test_other_sequences_keep_hmmaligns_rows():
    rng, profile = np.random.default_rng(3), family("sh3")
    whole = profile.consensus.upper()
    texts = [noise(rng, 30) + text + noise(rng, 30) for text in members(rng, profile, 40)]
    texts += [noise(rng, 300) for _ in range(40)] + [mutated(rng, whole, 0.3) + "GS" + whole]
    hmm = as_hmmer(profile)
    given = [pyhmmer.easel.TextSequence(name=f"s{n}", sequence=t) for n, t in enumerate(texts)]
    theirs = pyhmmer.hmmalign(hmm, [text.digitize(hmm.alphabet) for text in given])
    ph.write_alignment(ph.align(profile, texts), ours := io.StringIO(), "a3m")
    rows = ["".join(record.split()[1:]) for record in ours.getvalue().split(">")[1:]]
    assert rows == [row.replace(".", "") for row in theirs.alignment]


def test_learning_aligns_one_copy_of_a_doubled_member():
    rng = np.random.default_rng(4)
    texts = [mutated(rng, family("sh2").consensus.upper(), 0.3) for _ in range(20)]
    block = ph.Sequences.from_texts(ph.PROTEIN, [*texts, texts[0] * 2, texts[1] * 3])
    msa = from_sequences(block, "sh2", seed=0, starts=2, cpu=1)
    matches = msa.rows[:, [mark == "x" for mark in msa.reference]]
    assert np.mean(matches[:2] == matches[-2:], axis=1).min() > 0.9
