"""Each kind of pseudocount, in numbers that can be checked by hand."""

import math

import numpy as np
import pytest
from Bio.Align import substitution_matrices

from profilehmm import builder
from profilehmm.alphabet import DNA, PROTEIN
from profilehmm.builder.priors import priors_for
from profilehmm.profiles.profile import DD, DM, II, IM, MD, MI, MM
from profilehmm.sequences.substitution import substitutions
from tests.builder.alignments import msa_of

MOTIF = ["ACA---ATG", "TCAACTATC", "ACAC--AGC", "AGA---ATC", "ACCG--ATC"]


def textbook(rows, alphabet=DNA, **choices):
    recipe = builder.RECIPES["textbook"].but(symfrac=0.7, **choices)
    return builder.from_alignment(msa_of(rows, alphabet), recipe)


def test_none_gives_the_textbook_motif():
    motif = textbook(MOTIF, pseudocounts="none")
    counts = [[4, 0, 0, 1], [0, 4, 1, 0], [4, 1, 0, 0], [5, 0, 0, 0], [0, 0, 1, 4], [0, 4, 1, 0]]
    assert motif.match_emissions == pytest.approx(np.array(counts) / 5)
    assert motif.insert_emissions[3] == pytest.approx([0.2, 0.4, 0.2, 0.2])
    assert motif.transitions[3, [MM, MI, IM, II]] == pytest.approx([0.4, 0.6, 0.6, 0.4])
    assert motif.columns.tolist() == [1, 2, 3, 7, 8, 9]


def test_none_leaves_unvisited_states_unreachable():
    motif = textbook(MOTIF, pseudocounts="none")
    assert not motif.transitions[:, [MD, DD]].any()
    assert np.flatnonzero(motif.transitions[:, MI]).tolist() == [3]
    assert np.isfinite([*motif.composition, *motif.calibration]).all()


def test_laplace_adds_to_every_count():
    motif = textbook(MOTIF)
    assert motif.match_emissions[0] == pytest.approx(np.array([5, 1, 1, 2]) / 9)
    assert motif.insert_emissions[3] == pytest.approx(np.array([2, 3, 2, 2]) / 9)
    expected = [3 / 8, 4 / 8, 1 / 8, 4 / 7, 3 / 7, 1 / 2, 1 / 2]
    assert motif.transitions[3] == pytest.approx(expected)
    assert motif.transitions[6, [MM, MI, MD, DM]] == pytest.approx([6 / 7, 1 / 7, 0, 1])
    halved = textbook(MOTIF, pseudocount_weight=0.5)
    assert halved.match_emissions[0] == pytest.approx(np.array([4.5, 0.5, 0.5, 1.5]) / 7)


@pytest.mark.parametrize(("weight", "added"), [(None, 20), (3, 3)])
def test_background_adds_its_share(weight, added):
    profile = textbook(["A", "A"], PROTEIN, pseudocounts="background", pseudocount_weight=weight)
    expected = (2 * np.eye(20)[0] + added * PROTEIN.background) / (2 + added)
    assert profile.match_emissions[0] == pytest.approx(expected, rel=1e-5)


def test_matrix_adds_what_the_column_turns_into():
    profile = textbook(["W", "W", "W", "F"], PROTEIN, pseudocounts="matrix", pseudocount_weight=6)
    blosum, letters = substitution_matrices.load("BLOSUM62"), PROTEIN.letters
    expected = np.array([{"W": 3.0, "F": 1.0}.get(letter, 0) for letter in letters])
    for seen, share in (("W", 0.75), ("F", 0.25)):
        odds = PROTEIN.background * np.exp([0.3179513 * blosum[seen, b] for b in letters])
        expected += 6 * share * odds / odds.sum()
    assert profile.match_emissions[0] == pytest.approx(expected / 10, rel=1e-4)
    assert profile.insert_emissions[0] == pytest.approx(PROTEIN.background, rel=1e-5)


def test_pam250_is_on_its_own_scale():
    """W:W scores 17 and W:C −8, in units of about a third of a bit."""
    odds = substitutions(PROTEIN, "PAM250")[PROTEIN.letters.index("W")] / PROTEIN.background
    bits = math.log2(odds[PROTEIN.letters.index("W")] / odds[PROTEIN.letters.index("C")])
    assert bits / 25 == pytest.approx(1 / 3, rel=0.06)


@pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=repr)
@pytest.mark.parametrize("scale", [0, 1e-12, 1e-5, 0.1, 1, 30, 1e4, 1e8])
def test_dirichlet_mixture_equals_its_formula(alphabet, scale):
    mixture, rng = priors_for(alphabet).match, np.random.default_rng(0)
    counts = scale * rng.random((20, alphabet.size)) * (rng.random((20, alphabet.size)) < 0.4)

    def log_beta(alphas):
        return sum(map(math.lgamma, alphas)) - math.lgamma(sum(alphas))

    for row, mean in zip(counts, mixture.posterior_mean(counts), strict=True):
        evidence = np.array([log_beta(a + row) - log_beta(a) for a in mixture.alphas])
        weights = mixture.shares * np.exp(evidence - evidence.max())
        means = [(a + row) / (a + row).sum() for a in mixture.alphas]
        assert mean == pytest.approx(np.average(means, axis=0, weights=weights), abs=1e-5)


def test_doubling_the_dirichlet_prior_is_halving_the_counts():
    doubled = textbook(MOTIF, pseudocounts="dirichlet", pseudocount_weight=2)
    halved = textbook(MOTIF, pseudocounts="dirichlet", effective=2.5)
    for table in ("match_emissions", "insert_emissions", "transitions"):
        assert getattr(doubled, table) == pytest.approx(getattr(halved, table))
