"""Heat maps. The cell in row `i` and column `j` is centred on x = j + 1, y = i + 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import AsinhNorm, ListedColormap

from profilehmm.hmm.graph import Floats
from profilehmm.plot import style
from profilehmm.plot.style import FONT, LINEAR_BITS, SMALL_FONT, number, plain

_SMALLEST_CELL = 2.0  # points: smaller ones are pooled, so that none vanishes between pixels
_MOST_NUMBERS = 3_000
_BAR_LENGTH = 190


def colour_scale(ax: Axes, values: Floats, label: str, centred: bool = True) -> ScalarMappable:
    """Colours with their bar: from blue through white at 0 to red or, if not `centred`, to 0."""
    finite = np.isfinite(values)
    low, high = values.min(where=finite, initial=0), values.max(where=finite, initial=0)
    reach = max(-low, high) or 1.0
    shades = colormaps["RdBu_r"](np.linspace(0.04, 0.96, 255))
    if not centred:
        shades = colormaps["Blues"](np.linspace(0, 0.45, 255))
    colours = ListedColormap(shades).with_extremes(under=style.PALE)
    scale = ScalarMappable(AsinhNorm(LINEAR_BITS, -reach, reach * centred), colours)

    width, height = style.room(ax)  # so that the bar has one size, whatever the table's
    length = min(height, _BAR_LENGTH)
    shape: dict[str, Any] = {
        "shrink": length / height,
        "aspect": length / 9,
        "pad": 9 / width,
        "anchor": (0, 1),
    }
    bar = ax.figure.colorbar(scale, ax=ax, fraction=min(25 / width, 0.3), panchor=False, **shape)
    bar.set_label(label + "\ngrey is −∞" * bool((values == -np.inf).any()), fontsize=FONT)
    low, high = min(low, -0.02 * reach), max(high, 0.02 * reach * centred)
    style.compressed_ticks(bar.ax.yaxis, low, high)
    bar.ax.set_ylim(low, high)
    bar.ax.tick_params(labelsize=FONT - 0.5, length=2, color=style.GREY)
    bar.ax.spines[:].set_visible(False)
    return scale


def frame(ax: Axes, shape: tuple[int, ...], first: int = 1) -> None:
    """Empty axes for a table whose columns are numbered from `first`."""
    ax.set(xlim=(first - 0.5, first + shape[1] - 0.5), ylim=(shape[0] + 0.5, 0.5))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    style.count_along(ax.xaxis)
    style.count_along(ax.yaxis)


def name_rows(ax: Axes, names: Sequence[str]) -> bool:
    """Name the rows if there is room, and say whether there was."""
    if fits := style.room(ax)[1] / len(names) >= FONT:
        ax.set_yticks(range(1, len(names) + 1), map(plain, names))
    return fits


def name_columns(ax: Axes, names: Sequence[str]) -> bool:
    """As `name_rows`. Names are slanted if they must be."""
    width = style.room(ax)[0] / len(names)
    if fits := width >= FONT:
        ax.set_xticks(range(1, len(names) + 1), map(plain, names))
        if style.widest(names) > width - 3:
            for label in ax.get_xticklabels():
                label.set(rotation=45 if width > 1.8 * FONT else 90, rotation_mode="anchor")
                label.set(ha="right", va="center")
            ax.tick_params("x", pad=7)
    return fits


def letters_above(ax: Axes, letters: Sequence[str], first: int = 1) -> None:
    """A symbol over each column, if there is room."""
    if style.room(ax)[0] / len(letters) >= style.widest(list(set(letters))):
        above = ax.secondary_xaxis("top")
        above.set_xticks(range(first, first + len(letters)), map(plain, letters))
        above.tick_params(length=0, labelsize=FONT, labelcolor=style.INK)
        above.spines[:].set_visible(False)


def paint(ax: Axes, values: Floats, scale: ScalarMappable, numbers: Floats | None = None) -> bool:
    """Fill the `frame`, with the numbers if they fit. Says whether cells had to be pooled."""
    (width, height), (rows, columns) = style.room(ax), values.shape
    cell_width, cell_height = width / columns, height / rows
    shown, edges = values, []
    for axis, size in enumerate((cell_height, cell_width)):
        starts = np.arange(0, values.shape[axis], math.ceil(_SMALLEST_CELL / size))
        shown = np.fmax.reduceat(shown, starts, axis)
        edges.append(np.append(starts, values.shape[axis]))
    low, high = scale.get_clim()
    shown = shown.clip(2 * low, high)  # −∞ falls under the scale, and ∞ is its top
    left, roomy = ax.get_xlim()[0], min(cell_width, cell_height) >= 7
    ax.pcolormesh(
        edges[1] + left,
        edges[0] + 0.5,
        shown,
        cmap=scale.cmap,
        norm=cast(AsinhNorm, scale.norm),
        edgecolors="white" if roomy else "none",
        linewidth=0.6 * roomy,
        rasterized=not roomy,
    )
    if cell_height >= SMALL_FONT + 1 and values.size <= _MOST_NUMBERS:
        texts = _texts(values if numbers is None else numbers, cell_width)
        for cell, text in enumerate(texts):
            row, column = divmod(cell, columns)
            colour = style.ink_on(scale.cmap(scale.norm(shown[row, column])))
            style.write(ax, left + 0.5 + column, row + 1, text, SMALL_FONT, colour)
    return shown.shape != values.shape


def _texts(numbers: Floats, cell_width: float) -> list[str]:
    """With a decimal, else without, else none."""
    for decimals in (1, 0):
        texts = [
            number(value, decimals * (abs(value) < 1000)) for value in numbers.ravel().tolist()
        ]
        if style.text_width(max(texts, key=len), SMALL_FONT) <= cell_width - 2:
            return texts
    return []
