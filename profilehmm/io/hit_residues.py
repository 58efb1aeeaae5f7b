"""The residues of domains: aligned to their profiles, stacked as Stockholm, or as FASTA."""

from __future__ import annotations

from itertools import pairwise
from typing import TextIO

import numpy as np

from profilehmm.io.alignment_writers import write_alignment
from profilehmm.io.text import one_word, visible
from profilehmm.model.hit_columns import evalues
from profilehmm.model.hits import Hits
from profilehmm.model.pairwise import alignments, steps_of
from profilehmm.model.spans import pick, slices, spread

_DOMAINS_AT_ONCE = 1 << 10  # whose residues stay in the cache
_HIT = ">> %s in %s  score: %.1f bits;  E-value: %.2g\n"
_DOMAIN = "  == domain %d  score: %.1f bits;  conditional E-value: %.2g%s\n"


def write_pairwise(found: Hits, stream: TextIO) -> None:
    """Each domain that is shown, under a line for its hit, much as in HMMER's main output."""
    shown = found.shown
    numbers = spread(np.ones(len(found), int), np.diff(shown.offsets))
    for rows in slices(len(numbers), _DOMAINS_AT_ONCE):
        batch, owners = alignments(found, rows), shown.owners[rows]
        families, sequences = (list(map(visible, names)) for names in batch[:2])
        blocks, firsts = batch._replace(families=families, sequences=sequences).blocks()
        hits, domains = found.hits[owners], batch.domains
        facts = (
            *(firsts, numbers[rows], hits["bits"], evalues(hits, found.search_size)),
            *(domains["bits"], evalues(domains, found.domain_sizes[owners]), domains["included"]),
        )
        for family, sequence, first, number, total, evalue, bits, conditional, included in zip(
            families, sequences, *(column.tolist() for column in facts), strict=True
        ):
            heading = _HIT % (family, sequence, total, evalue) if number == 1 else ""
            heading += _DOMAIN % (number, bits, conditional, "" if included else "  (weak)")
            blocks[first] = heading + blocks[first]
        stream.write("".join(blocks))


def write_stockholm(found: Hits, stream: TextIO) -> None:
    """An alignment for each family that has included domains."""
    for msa in found.to_alignments():
        write_alignment(msa, stream)


def write_domain_fasta(found: Hits, stream: TextIO) -> None:
    """The aligned part of each included domain, headed `sequence/from-to family`."""
    shown = found.showing(weak=False).shown
    families = [one_word(name) for name in found.families.names]
    for rows in slices(len(shown.domains), _DOMAINS_AT_ONCE):
        hits, domains = found.hits[shown.owners[rows]], found.domains[shown.domains[rows]]
        steps, offsets = steps_of(found, domains)
        letters = found.alphabet.decode(steps["code"])
        names = map(one_word, found.sequences.names_of_parts(hits["sequence"], domains))
        records = zip(
            names, pick(families, hits["profile"]), pairwise(offsets.tolist()), strict=True
        )
        texts = [f">{name} {family}\n{letters[a:b]}\n" for name, family, (a, b) in records]
        stream.write("".join(texts))
