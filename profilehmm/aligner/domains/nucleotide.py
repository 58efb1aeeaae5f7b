"""nhmmer's scoring of envelopes (Wheeler and Eddy 2013).

Each envelope is a hit. Its null model is a mixture of the background and the envelope's own
composition.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains.finding import (
    Note,
    Scores,
    align_spans,
    aligned_ends,
    find_envelopes,
)
from profilehmm.aligner.dp.weights import Tables, local_odds
from profilehmm.aligner.modes import Plan7
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.sequences.unaligned import Sequences

_OVERHANG = 20  # the most bases by which an envelope may extend beyond its alignment
_LEAST_BASES = 8  # in an alignment
_BACKGROUND_SHARE = 0.25  # the background's share of the null model
_AT_ONCE = 64  # envelopes, each of which needs tables of its own


def find_hits(
    profiles: Sequence[Plan7],
    windows: Sequences,
    pairs: NDArray[Any],
    bias_correction: bool,
    seed: int,
    note: Note,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The envelopes and their steps. `bias` is already subtracted from each `forward`."""
    tables = local_odds(profiles)
    _, envelopes = find_envelopes(tables, windows, pairs, seed, note)
    envelopes["skips_null2"] = True  # null2 is for proteins
    parts, steps = [], list[NDArray[Any]]()
    for spans in np.array_split(envelopes, len(envelopes) // _AT_ONCE + 1):
        # The envelope's own composition has a smaller share in windows of under 100 bases.
        own_share = 1 - _BACKGROUND_SHARE * 100 / spans["length"].clip(50, 100)
        aligned, own = _align_and_trim(
            profiles, tables, windows, spans, own_share * bias_correction
        )
        aligned["first_step"] += sum(map(len, steps))
        parts.append(aligned)
        steps.append(own)
    found = np.concatenate(parts)
    uncorrected = found.copy()
    align_spans(profiles, tables, windows, uncorrected, align=False)
    found["bias"] = np.maximum(uncorrected["forward"] - found["forward"], 0)
    found["forward"] = uncorrected["forward"] - found["bias"]
    note("aligning domains", len(envelopes), len(found))
    return found, np.concatenate(steps)


def hit_scores(envelopes: NDArray[Any], aligned: NDArray[Any], longest: NDArray[Any]) -> Scores:
    """Score each hit as if its window were as long as its profile's `longest` hit.

    `aligned` is the number of bases in each alignment.
    """
    own, window = envelopes["length"], np.maximum(longest, envelopes["length"])
    nats = envelopes["forward"] + 2 * np.log((own + 2) / (longest + 2))
    nats += (own - aligned) * np.log1p(2 / own) - (window - aligned) * np.log1p(2 / longest)
    return Scores((nats - null_nats(window)) / LN2, envelopes["bias"] / LN2)


def _align_and_trim(
    profiles: Sequence[Plan7],
    tables: Tables,
    windows: Sequences,
    spans: NDArray[Any],
    own_share: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Align each span, trim it to its alignment, and align it again. Short ones are dropped."""
    steps = _align(profiles, tables, windows, spans, own_share)
    has_path = np.isfinite(spans["forward"])
    spans, own_share = spans[has_path], own_share[has_path]
    first, last = aligned_ends(spans, steps)
    spans["stop"] = np.minimum(spans["stop"], spans["start"] + last + 1 + _OVERHANG)
    spans["start"] += np.maximum(first - _OVERHANG, 0)
    is_trimmed = spans["stop"] - spans["start"] < spans["length"]
    trimmed = spans[is_trimmed]
    again = _align(profiles, tables, windows, trimmed, own_share[is_trimmed])
    trimmed["first_step"] += len(steps)
    spans[is_trimmed], steps = trimmed, np.append(steps, again)
    first, last = aligned_ends(spans, steps)
    return spans[last + 1 - first >= _LEAST_BASES], steps


def _align(
    profiles: Sequence[Plan7],
    tables: Tables,
    windows: Sequences,
    spans: NDArray[Any],
    own_share: NDArray[Any],
) -> NDArray[Any]:
    """As `align_spans`, but each span has its own null model, and so its own copy of a profile."""
    alphabet, owners = windows.alphabet, spans["profile"].copy()
    symbol_bases = alphabet.members[: alphabet.gap] * alphabet.background
    symbol_bases[: alphabet.stop] /= symbol_bases[: alphabet.stop].sum(axis=1, keepdims=True)
    counts = np.ones((len(spans), alphabet.size))
    for row, (start, stop) in enumerate(spans[["start", "stop"]].tolist()):
        counts[row] = np.bincount(windows.codes[start:stop], minlength=alphabet.gap) @ symbol_bases
    shares = counts / counts.sum(axis=1, keepdims=True)
    nulls = alphabet.background + own_share[:, None] * (shares - alphabet.background)

    sizes = np.diff(tables.starts)[owners]
    starts = np.append(0, sizes.cumsum())
    nodes = np.arange(starts[-1]) + (tables.starts[owners] - starts[:-1]).repeat(sizes)
    rescaling = np.exp(np.log(alphabet.background / nulls) @ symbol_bases.T).astype(np.float32)
    emissions = tables.emissions.take(nodes, axis=0) * rescaling[:, None].repeat(sizes, axis=0)
    copies = Tables(tables.transitions.take(nodes, axis=0), emissions, starts)
    spans["profile"], spans["accuracy"] = np.arange(len(spans)), 0
    spans["length"] = spans["stop"] - spans["start"]
    steps = align_spans([profiles[i] for i in owners], copies, windows, spans, True, nulls=nulls)
    spans["profile"] = owners
    return steps
