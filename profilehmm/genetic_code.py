"""Reverse complement and translation, on arrays of an alphabet's codes."""

from functools import cache
from itertools import product

import numpy as np

from profilehmm.alphabet import DNA, PROTEIN, Codes
from profilehmm.errors import InputError

_COMPLEMENTS = DNA.encode("TGCAYRKMSWDVBHN").tobytes() + bytes(range(DNA.stop, 256))


def reverse_complement(codes: Codes) -> Codes:
    """The reverse complement of DNA or RNA, which have the same codes.

    >>> DNA.decode(reverse_complement(DNA.encode("AACGRN")))
    'NYCGTT'
    """
    return np.frombuffer(codes.tobytes().translate(_COMPLEMENTS)[::-1], np.uint8)


def translate(codes: Codes, genetic_code: int = 1) -> Codes:
    """The amino acid of each whole codon: `*` for a stop, X where ambiguous bases leave a doubt.

    >>> PROTEIN.decode(translate(DNA.encode("ATG GGN NNN TAR TG")))
    'MGX*'
    """
    first, second, third = codes[: len(codes) // 3 * 3].reshape(-1, 3).T
    codons = (first * np.uint8(DNA.gap) + second).astype(np.uint16) * DNA.gap + third
    return codon_table(genetic_code).take(codons)


@cache
def codon_table(genetic_code: int) -> Codes:
    """The amino acid of each codon, ambiguous ones too, in the code with this NCBI number.

    A codon that is a stop only in some places (codes 27, 28 and 31) gives its amino acid.
    """
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    if genetic_code not in tables:
        known = ", ".join(map(str, sorted(tables)))
        raise InputError(f"there is no genetic code {genetic_code}: NCBI's numbers are {known}")
    meanings = tables[genetic_code].forward_table
    letters = [meanings.get("".join(codon), "*") for codon in product(DNA.letters, repeat=3)]
    spelled = np.array([*map(PROTEIN.symbols.index, letters)])[:, None] == np.arange(PROTEIN.gap)
    bases = DNA.members[: DNA.gap]
    possible = np.kron(np.kron(bases, bases), bases) @ spelled
    table = np.where(possible.sum(axis=1) > 1, PROTEIN.symbols.index("X"), possible.argmax(axis=1))
    return np.where(possible.any(axis=1), table, PROTEIN.stop).astype(np.uint8)
