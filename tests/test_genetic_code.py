from itertools import product

import pytest
from Bio.Seq import Seq

from profilehmm.alphabet import DNA, PROTEIN, RNA
from profilehmm.errors import InputError
from profilehmm.genetic_code import reverse_complement, translate

BASES = DNA.symbols[: DNA.stop]


def test_the_other_strand_is_biopythons():
    assert DNA.decode(reverse_complement(DNA.encode(BASES))) == Seq(BASES).reverse_complement()
    assert RNA.decode(reverse_complement(RNA.encode("AAGU"))) == "ACUU"


@pytest.mark.parametrize("code", [1, 2, 4, 6, 11, 25])
def test_every_codon_is_read_as_in_biopython(code):
    text = "".join(map("".join, product(BASES, repeat=3)))
    expected = str(Seq(text).translate(code)).translate(str.maketrans("BZJ", "XXX"))
    assert PROTEIN.decode(translate(DNA.encode(text), code)) == expected


def test_a_stop_sign_in_dna_stops():
    assert PROTEIN.decode(translate(DNA.encode("ATGA*GATG"))) == "M*M"


def test_an_unknown_code_is_refused():
    with pytest.raises(InputError, match=r"no genetic code 7: .* 6, 9"):
        translate(DNA.encode("ATG"), 7)
