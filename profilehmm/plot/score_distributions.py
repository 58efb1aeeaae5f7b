"""How well scores tell members from decoys."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from profilehmm.errors import InputError
from profilehmm.plot import style
from profilehmm.plot.style import LINEAR_BITS

_BINS = 50


def distributions(
    members_bits: ArrayLike,
    decoys_bits: ArrayLike,
    cutoff: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw histograms of the scores of members and of decoys, as `against_decoys` gives them.

    Args:
        members_bits: the members' scores.
        decoys_bits: the decoys' scores.
        cutoff: a score to mark. The legend says how many of each group reach it.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib axes.

    >>> ax = distributions([31, 48, 19], [-3, 2, 0.5], cutoff=25)
    >>> print(ax.get_legend().get_texts()[0].get_text())
    3 members
    2 at or above the cutoff
    """
    groups = [np.asarray(bits, float).ravel() for bits in (members_bits, decoys_bits)]
    marks = [] if cutoff is None else [cutoff]
    every = np.concatenate([*groups, marks])
    if np.isnan(every).any() or np.isinf(marks).any():
        raise InputError("a score is NaN, or the cutoff is not finite: give numbers of bits")
    if not any(map(len, groups)):
        return style.nothing_to_show(ax, "No scores")
    finite = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
    compressed = bool(abs(finite).max() > 20 * LINEAR_BITS and abs(finite).min() < 4 * LINEAR_BITS)
    places = np.arcsinh(finite / LINEAR_BITS) if compressed else finite
    step = np.ptp(places) / _BINS or 1.0
    anchor = places[-1] if marks else places.min()  # no bin straddles the cutoff
    first, last = (math.floor((end - anchor) / step) for end in (places.min(), places.max()))
    edges = anchor + step * np.arange(first - 1, last + 3)
    edges = np.sinh(edges) * LINEAR_BITS if compressed else edges

    ax = style.canvas(ax, 8, 3.4, "Members against decoys")
    key: list[tuple[Artist, str]] = []
    for noun, bits, colour in zip(
        ("member", "decoy"), groups, (style.RED, style.BLUE), strict=True
    ):
        shares = np.histogram(bits[np.isfinite(bits)], edges)[0] / max(len(bits), 1)
        bars = ax.stairs(shares, edges, fill=True, fc=to_rgba(colour, 0.45), ec=colour, lw=0)
        ax.plot(  # a tick for each occupied bin, since one stray decoy matters
            ((edges[1:] + edges[:-1]) / 2)[shares > 0],
            np.full(np.count_nonzero(shares), 0.055 - 0.033 * len(key)),
            "|",
            color=colour,
            markersize=5,
            transform=ax.get_xaxis_transform(),
        )
        lines = [style.counted(len(bits), noun)]
        lines += [f"{(bits >= mark).sum():,} at or above the cutoff" for mark in marks]
        infinite = zip(*np.unique(bits[np.isinf(bits)], return_counts=True), strict=True)
        lines += [f"{count:,} at {style.number(end)}, not drawn" for end, count in infinite]
        key.append((bars, "\n".join(lines)))
    for mark in marks:
        line = ax.axvline(mark, color=style.INK, linestyle="--", linewidth=1)
        key.append((line, f"cutoff, {style.number(mark)} bits"))
    style.score_axis(ax, edges[0], edges[-1], compressed)
    top = ax.get_ylim()[1]
    ax.set(ylabel="share of the group", ylim=(-0.09 * top, top))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    style.legend(ax, key)
    return ax
