"""nhmmer's scores: each envelope is a hit, against a null model that leans to its composition."""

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

_OVERHANG = 20  # the most bases by which an envelope may outreach its alignment
_LEAST_BASES = 8  # in an alignment
_PLAIN_SHARE = 0.25  # of the null model; the rest is the envelope's own composition
_AT_ONCE = 64  # envelopes, each of which needs tables of its own


def find_hits(
    profiles: Sequence[Plan7],
    windows: Sequences,
    pairs: NDArray[Any],
    bias_correction: bool,
    note: Note,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The envelopes and their steps. Each `forward` has had its `bias` taken off."""
    tables = local_odds(profiles)
    _, envelopes = find_envelopes(tables, windows, pairs, note)
    envelopes["skips_null2"] = True  # which spares them the proteins' bias correction
    parts, steps = [], list[NDArray[Any]]()
    for spans in np.array_split(envelopes, len(envelopes) // _AT_ONCE + 1):
        leaning = 1 - _PLAIN_SHARE * 100 / spans["length"].clip(50, 100)  # less in tiny windows
        aligned, own = _align_tightly(profiles, tables, windows, spans, leaning * bias_correction)
        aligned["first_step"] += sum(map(len, steps))
        parts.append(aligned)
        steps.append(own)
    found = np.concatenate(parts)
    plain = found.copy()
    align_spans(profiles, tables, windows, plain, align=False)
    found["bias"] = np.maximum(plain["forward"] - found["forward"], 0)
    found["forward"] = plain["forward"] - found["bias"]
    note("aligning domains", len(envelopes), len(found))
    return found, np.concatenate(steps)


def hit_scores(envelopes: NDArray[Any], aligned: NDArray[Any], longest: NDArray[Any]) -> Scores:
    """As if each lay in a window of its profile's `longest` hit, with so many bases `aligned`."""
    own, window = envelopes["length"], np.maximum(longest, envelopes["length"])
    nats = envelopes["forward"] + 2 * np.log((own + 2) / (longest + 2))
    nats += (own - aligned) * np.log1p(2 / own) - (window - aligned) * np.log1p(2 / longest)
    return Scores((nats - null_nats(window)) / LN2, envelopes["bias"] / LN2)


def _align_tightly(
    profiles: Sequence[Plan7],
    tables: Tables,
    windows: Sequences,
    spans: NDArray[Any],
    leaning: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Align each span, and again if it has to be trimmed. Those too short are left out."""
    steps = _align(profiles, tables, windows, spans, leaning)
    spans, leaning = spans[np.isfinite(spans["forward"])], leaning[np.isfinite(spans["forward"])]
    first, last = aligned_ends(spans, steps)
    spans["stop"] = np.minimum(spans["stop"], spans["start"] + last + 1 + _OVERHANG)
    spans["start"] += np.maximum(first - _OVERHANG, 0)
    is_trimmed = spans["stop"] - spans["start"] < spans["length"]
    trimmed = spans[is_trimmed]
    again = _align(profiles, tables, windows, trimmed, leaning[is_trimmed])
    trimmed["first_step"] += len(steps)
    spans[is_trimmed], steps = trimmed, np.append(steps, again)
    first, last = aligned_ends(spans, steps)
    return spans[last + 1 - first >= _LEAST_BASES], steps


def _align(
    profiles: Sequence[Plan7],
    tables: Tables,
    windows: Sequences,
    spans: NDArray[Any],
    leaning: NDArray[Any],
) -> NDArray[Any]:
    """As `align_spans`, but each span has its own null model, and so its own copy of a profile."""
    alphabet, owners = windows.alphabet, spans["profile"].copy()
    meanings = alphabet.members[: alphabet.gap] * alphabet.background
    meanings[: alphabet.stop] /= meanings[: alphabet.stop].sum(axis=1, keepdims=True)
    counts = np.ones((len(spans), alphabet.size))
    for row, (start, stop) in enumerate(spans[["start", "stop"]].tolist()):
        counts[row] = np.bincount(windows.codes[start:stop], minlength=alphabet.gap) @ meanings
    shares = counts / counts.sum(axis=1, keepdims=True)
    nulls = alphabet.background + leaning[:, None] * (shares - alphabet.background)

    sizes = np.diff(tables.starts)[owners]
    starts = np.append(0, sizes.cumsum())
    nodes = np.arange(starts[-1]) + (tables.starts[owners] - starts[:-1]).repeat(sizes)
    tilts = np.exp(np.log(alphabet.background / nulls) @ meanings.T).astype(np.float32)
    emissions = tables.emissions.take(nodes, axis=0) * tilts[:, None].repeat(sizes, axis=0)
    copies = Tables(tables.wiring.take(nodes, axis=0), emissions, starts)
    spans["profile"], spans["accuracy"] = np.arange(len(spans)), 0
    spans["length"] = spans["stop"] - spans["start"]
    steps = align_spans([profiles[i] for i in owners], copies, windows, spans, True, nulls=nulls)
    spans["profile"] = owners
    return steps
