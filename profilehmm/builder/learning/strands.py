"""Turning a family's DNA or RNA to one strand."""

from __future__ import annotations

import logging
from dataclasses import replace
from itertools import compress

import numpy as np

from profilehmm.aligner import score_bits
from profilehmm.builder.query import query_profile
from profilehmm.errors import listed
from profilehmm.genetic_code import reverse_complement
from profilehmm.sequences.unaligned import Sequences

# A sequence is turned if its other strand scores twice as much, plus this. Hairpins score on both.
_SURE_BITS = 12


def on_one_strand(sequences: Sequences) -> Sequences:
    """Turn each sequence to the majority's strand, judged by its score against a long member."""
    alphabet, rows = sequences.alphabet, list(map(sequences.residues, range(len(sequences))))
    ranked = sorted(filter(len, rows), key=lambda row: (len(row), row.tobytes()))
    model = np.minimum(ranked[len(ranked) * 3 // 4], alphabet.stop - 1)
    strands = model, reverse_complement(model)
    profiles = [query_profile(codes, alphabet, "strand") for codes in strands]
    along, against = score_bits(profiles, sequences, bias_correction=False).clip(0)
    turned = min(against > 2 * along + _SURE_BITS, along > 2 * against + _SURE_BITS, key=np.sum)
    if not turned.any():
        return sequences
    note, names = logging.getLogger("profilehmm").info, list(compress(sequences.names, turned))
    note("reverse-complemented %d sequence(s) on the other strand: %s", len(names), listed(names))
    descriptions = list(sequences.descriptions)
    for row in np.flatnonzero(turned):
        rows[row] = reverse_complement(rows[row])
        descriptions[row] = f"{descriptions[row]} (reverse complement)".lstrip()
    return replace(sequences, codes=np.concatenate(rows), descriptions=descriptions)
