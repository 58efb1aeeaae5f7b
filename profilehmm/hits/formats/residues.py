"""The residues of domains: aligned to their profiles, stacked in alignments, or as FASTA."""

from __future__ import annotations

from itertools import pairwise
from typing import TextIO

import numpy as np

from profilehmm.arrays import distinct, pick, slices, spread
from profilehmm.hits.columns import evalues
from profilehmm.hits.hits import Hits
from profilehmm.hits.pairwise import Alignments, steps_of
from profilehmm.hits.stored import StoredHits
from profilehmm.io.text import all_visible, one_word
from profilehmm.sequences.formats.writers import AlignmentFormat, check_holds, write_alignment

_DOMAINS_AT_ONCE = 1 << 9  # few enough for their residues to stay in the CPU cache


def write_pairwise(stored: StoredHits, stream: TextIO) -> None:
    """Each domain that is shown, under a line for its hit, much as in HMMER's main output."""
    for found in stored.by_rank():
        _write_pairwise(found, stream)


def _write_pairwise(found: Hits, stream: TextIO) -> None:
    shown = found.shown
    numbers = spread(np.ones(len(found), int), np.diff(shown.offsets))  # within each hit
    for rows in slices(len(shown.domains), _DOMAINS_AT_ONCE):
        batch, owners = Alignments(found, rows), shown.owners[rows]
        batch.models, batch.sequences = map(all_visible, (batch.models, batch.sequences))
        hits, domains = found.hits.take(owners), batch.domains
        columns = (
            numbers[rows],
            hits["bits"],
            evalues(hits, found.search_size),
            domains["bits"],
            evalues(domains, found.domain_sizes[owners]),
            domains["included"],
        )
        facts = zip(batch.models, batch.sequences, *(c.tolist() for c in columns), strict=True)
        headings = [
            f">> {family} in {sequence}  score: {total:.1f} bits;  E-value: {evalue:.2g}\n"
            * (number == 1)
            + f"  == domain {number}  score: {bits:.1f} bits;  conditional E-value: {cevalue:.2g}"
            + ("\n" if included else "  (weak)\n")
            for family, sequence, number, total, evalue, bits, cevalue, included in facts
        ]
        stream.write(batch.text(headings))


def write_stacked(stored: StoredHits, stream: TextIO, format: AlignmentFormat) -> None:
    """An alignment for each family that has included domains."""
    found = stored.showing(weak=False).all_shown()
    check_holds(format, len(distinct(found.hits["profile"][found.shown.owners])))
    for msa in found.to_alignments():
        write_alignment(msa, stream, format)


def write_domain_fasta(stored: StoredHits, stream: TextIO) -> None:
    """The aligned part of each included domain, headed `sequence/from-to family`."""
    for found in stored.showing(weak=False).by_rank():
        _write_fasta(found, stream)


def _write_fasta(found: Hits, stream: TextIO) -> None:
    shown = found.shown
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
