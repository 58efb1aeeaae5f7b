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
from profilehmm.model.spans import pick, slices

_DOMAINS_AT_ONCE = 1 << 9  # whose residues stay in the cache


def write_pairwise(found: Hits, stream: TextIO) -> None:
    """Each domain that is shown, under a line for its hit, much as in HMMER's main output."""
    shown = found.shown
    for rows in slices(len(shown.domains), _DOMAINS_AT_ONCE):
        owners = shown.owners[rows]
        hits, domains = found.hits[owners], found.domains[shown.domains[rows]]
        numbers = np.arange(rows.start, rows.stop) - shown.owners.searchsorted(owners) + 1
        facts = (
            *(numbers, hits["bits"], evalues(hits, found.search_size), domains["bits"]),
            evalues(domains, found.domain_sizes[owners]),
            np.where(domains["included"], "", "  (weak)"),
        )
        blocks = []
        for alignment, number, total, evalue, bits, conditional, mark in zip(
            alignments(found, rows), *(column.tolist() for column in facts), strict=True
        ):
            family, sequence = alignment.family, alignment.sequence
            if not (family.isprintable() and sequence.isprintable()):
                family, sequence = visible(family), visible(sequence)
                alignment = alignment._replace(family=family, sequence=sequence)
            if number == 1:
                blocks.append(
                    f">> {family} in {sequence}  score: {total:.1f} bits;  E-value: {evalue:.2g}\n"
                )
            blocks.append(
                f"  == domain {number}  score: {bits:.1f} bits;  "
                f"conditional E-value: {conditional:.2g}{mark}\n{alignment.text()}\n"
            )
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
