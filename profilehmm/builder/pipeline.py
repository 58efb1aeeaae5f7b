"""The stages in order: rows, weights, match columns, counts, probabilities, annotation.

HMMER's counterpart is `p7_Builder`. Durbin et al. 1998, chapter 5, explains the stages.
"""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np

from profilehmm.arrays import Indices
from profilehmm.builder import pseudocounts
from profilehmm.builder.annotation import checksum, finish
from profilehmm.builder.columns import fragments, match_columns
from profilehmm.builder.counts import count
from profilehmm.builder.effective import effective_number
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import mask_of, rows_of
from profilehmm.builder.weights import sequence_weights
from profilehmm.errors import InputError
from profilehmm.profiles.profile import MAX_NODES, Profile
from profilehmm.sequences.family import Family
from profilehmm.sequences.msa import MSA


def from_alignment(msa: MSA, recipe: Recipe, *, searchable: bool = True) -> Profile:
    """Build the profile of an alignment. It inherits the alignment's annotation.

    Calibration is most of the work, so it is skipped unless the profile must be `searchable`.
    """
    rows = rows_of(msa, recipe)
    weights = sequence_weights(rows, recipe)
    partial = fragments(rows, recipe.fragthresh)
    matches = match_columns(rows, weights, partial, recipe.symfrac)
    columns = rows.columns[matches]
    if not len(columns):
        raise InputError(
            f"alignment {msa.name} has no column full enough for a match state: "
            f"lower --symfrac from {recipe.symfrac:g}"
        )
    if len(columns) > MAX_NODES:
        raise InputError(
            f"alignment {msa.name} has {len(columns):,} match columns: "
            f"split it into parts of at most {MAX_NODES:,}"
        )
    masked = mask_of(msa.mask, "m") if msa.mask else np.zeros(msa.width, bool)
    counts = count(rows, weights, partial, matches, masked[rows.columns])
    alphabet = msa.alphabet
    effective = effective_number(counts.match_emissions, len(rows), alphabet, recipe)
    match, insert, transitions = (table * (effective / len(rows)) for table in counts)
    emissions = pseudocounts.match_emissions(match, alphabet, recipe)
    profile = Profile(
        alphabet=alphabet,
        match_emissions=emissions.astype(np.float32),
        insert_emissions=pseudocounts.insert_emissions(insert, alphabet, recipe).astype(np.float32),
        transitions=pseudocounts.transitions(transitions, alphabet, recipe).astype(np.float32),
        sequence_count=len(rows),
        effective_count=effective,
        **_inherited(msa, columns),
    )
    if searchable:
        profile = finish(profile)
    if masked.any():  # as in hmmbuild: after calibration, and not the last node
        emissions[:-1][masked[columns[:-1]]] = alphabet.background
        profile = replace(profile, match_emissions=emissions.astype(np.float32))
    return profile


def _inherited(msa: MSA, columns: Indices) -> dict[str, Any]:
    family = {field.name: getattr(msa, field.name) for field in fields(Family)}
    lines = {"reference": msa.reference, "structure": msa.structure, "mask": msa.mask}
    return {
        **family,
        **{name: "".join(line[j] for j in columns) for name, line in lines.items() if line},
        "columns": (columns + 1).astype(np.int32),
        "checksum": checksum(msa),
    }
