"""Posterior probabilities along a sequence, under its decoded segments."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from profilehmm.aligner.modes import Mode
from profilehmm.api.inputs.models import ModelSource, load
from profilehmm.api.inputs.symbols import as_hmm
from profilehmm.arrays import Floats
from profilehmm.errors import InputError
from profilehmm.model.paths import Segments
from profilehmm.model.symbols import SequenceLike, Symbols, is_numeric
from profilehmm.plot import style
from profilehmm.profiles.profile import Profile

_MOST_POINTS = 2_000
_TRACK = 1.07, 0.07  # the segments' floor and height, above probability 1


def posterior(
    model: ModelSource, sequence: SequenceLike, ax: Axes | None = None, *, mode: Mode = "local"
) -> Axes:
    """Draw each label's posterior probability along a sequence, under the decoded segments.

    A profile has one curve for its match states and one for its insert states. A background label
    has no curve. A long sequence is drawn by windows, as the mean within a band for the range.

    Args:
        model: a profile or a general model: an object, a file or a ready-made model's name.
        sequence: one sequence, as text, a list of symbols or a Biopython record.
        ax: the axes to draw on; by default those of a new figure.
        mode: how a profile is aligned, as in `score`.

    Returns:
        The matplotlib axes.

    >>> posterior("casino", "12345" * 3 + "6" * 12).get_title("left")
    'casino: posterior probabilities'
    """
    model = load(model)
    symbols = Symbols.of(model.alphabet)
    codes = symbols.encode(sequence)
    if not len(codes):
        raise InputError("the sequence is empty: give one with at least one symbol")
    if isinstance(model, Profile):
        given = codes if is_numeric(sequence) else symbols.decode(codes)  # text may be DNA
        curves, segments = _of_profile(model, given, mode)
    else:
        hmm = as_hmm(model)
        curves = dict(zip(hmm.labels.names, hmm.posterior(codes, "label").T, strict=True))
        segments = hmm.decode([codes])[0].segments()
        if len(curves) > 1:
            curves.pop(hmm.labels.background or "", None)
    likeliest = sorted(curves, key=lambda label: -curves[label].sum())[: len(style.PALETTE)]
    heading = f"{style.plain(model.name)}: posterior probabilities"
    heading += f" of the {len(likeliest)} commonest labels" * (len(likeliest) < len(curves))

    ax = style.canvas(ax, 10, 3, heading)
    window, key = math.ceil(len(codes) / _MOST_POINTS), []
    ax.broken_barh([(0.5, len(codes))], _TRACK, color="#ececec", linewidth=0)
    for label, colour in zip(filter(likeliest.__contains__, curves), style.PALETTE, strict=False):
        key.append((_curve(ax, curves[label], window, colour), style.plain(label, 40)))
        _track(ax, segments, label, colour, window)
    ax.set(xlim=(0.5, len(codes) + 0.5), ylim=(-0.02, sum(_TRACK) + 0.01), ylabel="probability")
    ax.set_xlabel("position" + f" (mean and range of each {window:,})" * (window > 1))
    ax.set_yticks([0, 0.5, 1, _TRACK[0] + _TRACK[1] / 2], ["0", "0.5", "1", "decoded"])
    ax.spines["left"].set_bounds(0, 1)
    style.count_along(ax.xaxis)
    style.legend(ax, key)
    return ax


def _of_profile(
    profile: Profile, sequence: SequenceLike, mode: Mode
) -> tuple[dict[str, Floats], Segments]:
    cells, path = profile.posterior(sequence, mode), profile.viterbi(sequence, mode)
    if path.bits == -np.inf:
        raise InputError(f"{profile.name} cannot emit the sequence: build it with pseudocounts")
    kinds = np.where(path.nodes > 0, "match", "insert")
    kinds[(path.nodes == 0) & (mode != "global")] = ""
    edges = np.flatnonzero([True, *(kinds[1:] != kinds[:-1]), True])
    curves = {"match": cells.match.sum(axis=1), "insert": cells.insert.sum(axis=1)}
    return curves, Segments(edges[:-1] + 1, edges[1:], kinds[edges[:-1]].tolist())


def _curve(ax: Axes, probabilities: Floats, window: int, colour: str) -> Artist:
    starts = np.arange(0, len(probabilities), window)
    sizes = np.diff(starts, append=len(probabilities))
    middles, means = starts + (sizes + 1) / 2, np.add.reduceat(probabilities, starts) / sizes
    lows = np.minimum.reduceat(probabilities, starts) if window > 1 else 0
    highs = np.maximum.reduceat(probabilities, starts)
    ax.fill_between(middles, lows, highs, color=colour, alpha=0.2, linewidth=0)
    marker = "o" if len(probabilities) <= 50 else ""
    return ax.plot(middles, means, color=colour, linewidth=1.3, marker=marker, markersize=3)[0]


def _track(ax: Axes, segments: Segments, label: str, colour: str, window: int) -> None:
    own = np.array(segments.labels, object) == label
    starts, ends = segments.starts[own] - 0.5, segments.ends[own] + 0.5
    apart = starts[1:] - ends[:-1] >= window  # segments within a pixel of each other are merged
    starts, ends = np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])
    spans: Sequence[tuple[float, float]] = list(zip(starts, ends - starts, strict=True))
    ax.broken_barh(spans, _TRACK, color=colour, linewidth=0.5)  # an edge keeps short ones visible
