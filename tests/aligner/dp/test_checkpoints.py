"""Matrices that are cut into checkpoint blocks give the answers of whole ones."""

import numpy as np
import pytest

import profilehmm as ph
from profilehmm import aligner
from profilehmm.aligner.domains import splitting
from profilehmm.aligner.domains.finding import find_domains
from profilehmm.aligner.dp import recurrence
from profilehmm.aligner.records import all_pairs
from profilehmm.alphabet import DNA, PROTEIN
from profilehmm.sequences.unaligned import Sequences
from tests.aligner import plain
from tests.api.examples import family
from tests.pipeline.proteins import mutated, noise


@pytest.fixture
def whole_and_cut(monkeypatch):
    monkeypatch.setattr(splitting, "_SERIAL_CELLS", 0)

    def run(job):
        whole = job()
        with monkeypatch.context() as patch:
            patch.setattr(recurrence, "WHOLE_BYTES", 0)
            return whole, job()

    return run


def gapped(rng, text):
    """With an insertion and a deletion that are longer than a checkpoint block."""
    first, second = np.sort(rng.integers(len(text), size=2))
    return mutated(
        rng, text[:first] + noise(rng, 25) + text[first:second] + text[second + 9 :], 0.3
    )


@pytest.mark.parametrize("mode", ["local", "dual"])
def test_domains_and_their_alignments(whole_and_cut, mode):
    rng = np.random.default_rng(0)
    repeat = ph.build([mutated(rng, "GPPGEK" * 9, 0.3) for _ in range(20)], alphabet="protein")
    profiles = [family("globin"), family("sh3"), repeat]
    texts = [
        noise(rng, 7) + "".join(gapped(rng, profile.consensus.upper()) for _ in range(copies))
        for profile in profiles
        for copies in (1, 1, 2, 3, 5)
    ]
    multidomain = 0
    for profile in profiles:
        for text in texts:
            block = Sequences.from_texts(PROTEIN, [text])
            whole, cut = whole_and_cut(
                lambda profile=profile, block=block: find_domains(
                    [profile], block, all_pairs(1, block.lengths), align=True, mode=mode
                )
            )
            assert np.array_equal(cut.steps, whole.steps)
            for field in whole.envelopes.dtype.names:
                assert cut.envelopes[field] == pytest.approx(whole.envelopes[field], abs=1e-3)
            multidomain += whole.envelopes["is_multidomain"].sum()
    assert multidomain > 20


@pytest.mark.parametrize("mode", ["local", "glocal", "global"])
def test_paths_at_every_small_length(whole_and_cut, mode):
    rng = np.random.default_rng(1)
    for length in range(40):
        profile = plain.random_profile(rng, rng.integers(1, 20), zeros=0.1 * (length % 2))
        text = DNA.decode(rng.integers(4, size=length, dtype=np.uint8))
        block = Sequences.from_texts(DNA, [text, text[:5]])

        def answers(profile=profile, text=text, block=block):
            best = profile.viterbi(text, mode)
            return best.bits, best.names, aligner.align_each(profile, block, mode).tolist()

        whole, cut = whole_and_cut(answers)
        assert cut == whole


def test_checkpoints_take_a_small_share_of_the_memory():
    matrix = recurrence.checkpointed_matrix(
        np.array([50_000, 300]), np.array([50_000, 300]), np.float32
    )
    assert matrix.cells.nbytes + matrix.checkpoints.nbytes < 200e6  # of 20 GB
