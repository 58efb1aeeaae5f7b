"""The log-odds table: sequences against models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from profilehmm.hmm.graph import Floats, Integers
from profilehmm.model.scores import ScoreTable
from profilehmm.plot import heat, style
from profilehmm.plot.labels import Labels
from profilehmm.plot.style import counted, number, plain

_MOST_NAMES = 80  # along a side of a new figure
_ROW_INCHES = 0.21
_CHANCE_BITS = 5  # sequences whose best score is lower would only clutter the groups
_POSITIVE, _NEGATIVE = "#c94741", "#4393c3"  # as in the heat map


def scores(table: ScoreTable, ax: Axes | None = None, *, sort: bool = True) -> Axes:
    """A heat map in bits, centred on zero; or ranked bars, for one model or one sequence.

    Names and numbers are written while they fit. With `sort`, the heat map's sequences are
    grouped by their best model, and those that score under 5 bits with all come last.

    >>> import profilehmm as ph
    >>> scores(ph.score("casino", ["1234", "6666"])).get_title("left")
    'casino: 2 sequences'
    """
    if not table.bits.size:
        return style.nothing_to_show(ax, "No scores")
    if len(table.models) == 1:
        return _bars(ax, table.bits[:, 0], table.sequences, table.models[0], "sequence")
    if len(table.sequences) == 1:
        return _bars(ax, table.bits[0], table.models, table.sequences[0], "model")
    order = _by_best_model(table.bits) if sort else np.arange(len(table.bits))
    names = [table.sequences[row] for row in order.tolist()]
    return _heat_map(ax, table.bits[order], names, table.models, sort)


def _by_best_model(bits: Floats) -> Integers:
    best = bits.max(axis=1)
    return np.lexsort((-best, bits.argmax(axis=1), best < _CHANCE_BITS))


def _heat_map(
    ax: Axes | None, bits: Floats, sequences: Sequence[str], models: Sequence[str], sort: bool
) -> Axes:
    rows, columns = bits.shape
    width = max(columns * (0.52 if columns <= 20 else 0.16), 2) if columns <= _MOST_NAMES else 8
    height = max(rows * _ROW_INCHES, 1.5) if rows <= _MOST_NAMES else 7
    width, named = (width + 1.1, sequences) if rows <= _MOST_NAMES else (width + 1.7, ())
    height += 0.55 + (style.widest(models) / 90 if columns <= _MOST_NAMES else 0.3)
    ax = style.canvas(ax, width, height, f"{rows:,} sequences × {columns:,} models", named)
    heat.frame(ax, bits.shape)
    scale = heat.colour_scale(ax, bits, "log-odds (bits)")
    width, height = style.room(ax)
    if heat.name_rows(ax, sequences, height):
        width -= style.widest(sequences)
    else:
        ax.set_ylabel("sequences, grouped by best model" if sort else "sequence number")
    if not heat.name_columns(ax, models, width):
        ax.set_xlabel("model number")
    if heat.paint(ax, bits, scale):
        ax.set_xlabel(
            f"{ax.get_xlabel()}\neach dot is the best of the scores that share it".strip()
        )
    return ax


def _bars(ax: Axes | None, bits: Floats, names: Sequence[str], against: str, noun: str) -> Axes:
    order, count = np.argsort(-bits, kind="stable"), len(bits)
    bits, few = bits[order], count <= _MOST_NAMES
    width, height = (5.0, 0.95 + count * _ROW_INCHES) if few else (6.5, 4.5)
    ax = style.canvas(
        ax, width, height, f"{plain(against)}: {counted(count, noun)}", names if few else ()
    )
    lengths = _bar_lengths(ax, bits)
    colours = np.where(bits == -np.inf, style.PALE, np.where(bits > 0, _POSITIVE, _NEGATIVE))
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.grid(axis="x", color="#ececec")
    ax.set(axisbelow=True, ylim=(count + 0.6, 0.4))
    if not heat.name_rows(ax, [names[row] for row in order.tolist()], style.room(ax)[1]):
        _skyline(ax, lengths, colours)
        ax.set_ylabel(f"rank of {noun}" + "; grey is −∞" * bool(bits[-1] == -np.inf))
        return ax
    ax.spines["left"].set_visible(False)
    ax.barh(range(1, count + 1), lengths, 0.72, color=colours)
    outwards = np.where(bits < 0, -1, 1)
    sides = np.where(np.isinf(bits), -outwards, outwards)  # an endless bar has its number inside
    for side in (-1, 1):
        rows = np.flatnonzero(sides == side)
        places, texts = np.column_stack([lengths[rows], rows + 1]), list(map(number, bits[rows]))
        Labels(ax, places, texts, style.SMALL_FONT + 0.5, style.INK, side).set_clip_on(False)
    return ax


def _bar_lengths(ax: Axes, bits: Floats) -> Floats:
    """Set the scale, with room for the numbers. Infinite bars run to the edge."""
    finite = bits[np.isfinite(bits)]
    reach = float(abs(finite).max(initial=0))
    compressed = len(finite) > 0 and reach > 12 * max(
        float(np.median(abs(finite))), style.LINEAR_BITS
    )
    places = np.arcsinh(bits / style.LINEAR_BITS) if compressed else bits
    low, high = (end(places, where=np.isfinite(places), initial=0) for end in (np.min, np.max))
    margin = 0.15 * (high - low or 1)
    ends = np.array([low - margin * (bits.min() < 0), high + margin])
    left, right = np.sinh(ends) * style.LINEAR_BITS if compressed else ends
    style.score_axis(ax, left, right, compressed)
    return np.asarray(bits.clip(left, right))


def _skyline(ax: Axes, lengths: Floats, colours: NDArray[np.str_]) -> None:
    """Too many bars to name. Ranks are logarithmic, so that the few best stay in sight."""
    ranks = np.unique(np.geomspace(1, len(lengths), 2_000).round().astype(int))
    edges = np.append(ranks, len(lengths) + 1) - 0.5
    for colour in np.unique(colours):
        part = np.where(colours[ranks - 1] == colour, lengths[ranks - 1], 0)
        ax.stairs(part, edges, orientation="horizontal", fill=True, color=colour, linewidth=0)
    ax.set(yscale="log", ylim=(edges[-1], edges[0]))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_minor_locator(NullLocator())
