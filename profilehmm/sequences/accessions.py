"""How one family refers to another: by name, or by accession in any version."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence


def unversioned(accession: str) -> str:
    """The accession without its version. Only a number after a lone dot is a version.

    >>> [*map(unversioned, ["PF00001.24", "PTHR10000.SF1", "3.40.50.300"])]
    ['PF00001', 'PTHR10000.SF1', '3.40.50.300']
    """
    stem, _, version = accession.partition(".")
    return stem if stem and version.isdigit() else accession


def is_from_rfam(accession: str) -> bool:
    """Whether a family's cutoffs are Rfam's: covariance-model scores, which no profile reaches.

    Rfam's accessions have no version. A version marks a family with cutoffs of the user's own.
    """
    return re.fullmatch(r"RF\d{5}", accession) is not None


def nesting_pairs(
    names: Sequence[str], accessions: Sequence[str], nested: Sequence[Sequence[str]]
) -> Iterator[tuple[int, int]]:
    """Index pairs, in both orders, of families of which one is declared to nest in the other."""
    numbers = {
        key: number
        for keys in (map(unversioned, accessions), accessions, names)
        for number, key in enumerate(keys)
    }
    for outer, inners in enumerate(nested):
        for name in inners:
            if (inner := numbers.get(name, numbers.get(unversioned(name)))) is not None:
                yield from ((outer, inner), (inner, outer))
