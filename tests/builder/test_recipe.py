import pytest

from profilehmm.builder import RECIPES, Recipe
from profilehmm.errors import InputError


def test_an_override_brings_what_it_needs():
    assert Recipe().but(symfrac=0.7) == Recipe(hand=False, symfrac=0.7)
    assert Recipe().but(matrix="PAM250") == Recipe(pseudocounts="matrix", matrix="PAM250")


def test_an_override_that_changes_nothing_leaves_the_recipe():
    hmmer = RECIPES["hmmer"]
    assert hmmer.but(symfrac=0.5, weights="position", hand=None) == hmmer


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"weights": "gsc"}, "use position, tree, clusters, given, none"),
        ({"pseudocounts": "add"}, "unknown pseudocounts"),
        ({"matrix": "PAM1"}, "use BLOSUM62, PAM250"),
        ({"symfrac": 70}, "between 0 and 1"),
        ({"fragthresh": float("nan")}, "between 0 and 1"),
        ({"effective": 0}, "entropy, clusters, none or a number"),
        ({"effective": "many"}, "entropy, clusters, none or a number"),
        ({"pseudocount_weight": float("inf")}, "use a number"),
        ({"hand": True, "symfrac": 0.7}, "give only one"),
        ({"matrix": "PAM250", "pseudocounts": "laplace"}, "--pseudocounts matrix"),
        ({"pseudocounts": "none", "pseudocount_weight": 2}, "has no weight"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(InputError, match=message):
        Recipe().but(**choices)
