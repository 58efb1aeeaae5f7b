from Bio.Align import substitution_matrices

from profilehmm.alphabet import PROTEIN
from profilehmm.sequences.substitution import _scores


def test_blosum62_is_biopythons():
    theirs, letters = substitution_matrices.load("BLOSUM62"), PROTEIN.letters
    assert _scores(PROTEIN, "BLOSUM62").tolist() == [
        [theirs[a, b] for b in letters] for a in letters
    ]
