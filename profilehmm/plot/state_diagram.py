"""A small model's states and transitions."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle
from matplotlib.path import Path

from profilehmm.api.inputs.models import ModelSource, load
from profilehmm.api.inputs.symbols import as_hmm
from profilehmm.errors import InputError
from profilehmm.model.hmm import HMM
from profilehmm.plot import style
from profilehmm.plot.labels import text_width
from profilehmm.profiles.profile import Profile

# Places are complex numbers, in units of a state's radius.
_MOST_STATES, _MOST_BARS, _MOST_NUMBERS_IN_A_RING = 40, 8, 24
_INCHES = 0.46
_SPACING = 5.2  # of neighbours in a ring
_TERMINAL = 0.55  # the radius of the begin and the end
_LOOP = 0.92 + 0.39j, 2.3 + 1.1j, 2.3 - 1.1j, 0.92 - 0.39j
_PROFILE_ROWS = {"M": 0j, "I": 2.2 + 3.6j, "D": -3.6j}


def states(model: ModelSource, ax: Axes | None = None) -> Axes:
    """Draw the state diagram of a model with up to 40 states, or a profile with up to 13 nodes.

    An arrow's width shows its probability, which is also written if there is room. States are
    coloured by label, silent states are dashed, and bars show the emissions of a small alphabet.

    Args:
        model: a profile or a general model: an object, a file or a ready-made model's name.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib axes.

    >>> states("casino").get_title("left")
    'casino: 2 states'
    """
    given = load(model)
    hmm = as_hmm(given)
    if len(hmm) > _MOST_STATES:
        raise InputError(
            f"{hmm.name} has {len(hmm):,} states, and a diagram can show {_MOST_STATES}: "
            "plot its logo or its table"
        )
    is_profile = isinstance(given, Profile)
    places, outwards = _in_rows(hmm) if is_profile else _in_a_ring(hmm)
    graph, begin, end = hmm.graph, len(hmm), len(hmm) + 1
    targets = np.where(graph.targets == begin, end, graph.targets)
    edges = {
        (s, t): p for s, t, p in zip(graph.sources, targets, graph.probabilities, strict=True) if p
    }

    loops = [places[s] + 1.7 * outwards[s] for s, t in edges if s == t]
    extent = np.array([*places, *loops])
    limits = [(part.min() - 1.2, part.max() + 1.2) for part in (extent.real, extent.imag)]
    width, height = (high - low for low, high in limits)
    inches = min(_INCHES, 18 / width, max(9 / height, 0.28))
    heading = f"{style.plain(hmm.name)}: {style.counted(len(hmm), 'state')}"
    ax = style.canvas(ax, max(width * inches, 3.5), height * inches + 0.4, heading)
    ax.set(xlim=limits[0], ylim=limits[1], aspect="equal")
    ax.set_axis_off()
    unit = style.axes_size(ax)[0] / width  # points

    for state, place in enumerate(places[:begin]):
        _state(ax, hmm, state, place, unit, by_kind=is_profile)
    for name, place in zip(("begin", "end"), places[begin:], strict=False):
        ax.add_patch(Circle((place.real, place.imag), _TERMINAL, color=style.GREY, zorder=2))
        _write(ax, place, name, 0.24 * unit, color="white")
    numbered = is_profile or len(edges) <= _MOST_NUMBERS_IN_A_RING
    curves = [
        _curve(source, target, places, outwards, (target, source) in edges)
        for source, target in edges
    ]
    for points, probability in zip(curves, edges.values(), strict=True):
        _arrow(ax, points, probability, unit, faint=not numbered)
    if numbered:
        for spot, probability in zip(_clear_spots(curves), edges.values(), strict=True):
            text, backing = _probability(probability), {"fc": "white", "lw": 0, "pad": 0.8}
            _write(ax, spot, text, 0.24 * unit, bbox=backing)
    return ax


def _in_a_ring(hmm: HMM) -> tuple[list[complex], list[complex]]:
    """The places of the states, the begin and any end; and where each state's loop points."""
    count = len(hmm) + 1 + hmm.graph.has_end
    turns = np.exp(1j * (math.pi / 2 + 2 * math.pi * np.arange(count) / count))
    outwards = np.roll(turns, -1)  # the begin is at the top, with the end before it
    if hmm.graph.has_end:
        outwards[-2:] = outwards[-2:][::-1].copy()
    radius = _SPACING / 2 / math.sin(math.pi / count)
    return list(radius * outwards), list(outwards[: len(hmm)])


def _in_rows(hmm: HMM) -> tuple[list[complex], list[complex]]:
    places = [4.4 * int(name[1:]) + _PROFILE_ROWS[name[0]] for name in hmm.states]
    return [*places, 0j, 4.4 * (len(hmm) // 3 + 1) + 0j], [1j] * len(hmm)


def _curve(
    source: int, target: int, places: list[complex], outwards: list[complex], two_way: bool
) -> list[complex]:
    """The four points of a Bézier curve from one circle's rim to another's, or to its own."""
    start, stop = places[source], places[target]
    if source == target:
        return [start + outwards[source] * point for point in _LOOP]
    distance = abs(stop - start)
    along, turn = (stop - start) / distance, cmath.rect(1, two_way * min(0.3, 1.2 / distance))
    if len(outwards) > 10 and outwards[0] != outwards[1] and distance > _SPACING + 0.1:
        inwards = np.sign((stop / start).imag)  # a wide ring's chords would graze its states
        turn *= cmath.rect(1, inwards * 3.5 / distance)
    radii = [1 if state < len(outwards) else _TERMINAL for state in (source, target)]
    start, stop = start + radii[0] * along * turn, stop - radii[1] * along / turn
    third = abs(stop - start) / 3 * along
    return [start, start + third * turn, stop - third / turn, stop]


def _arrow(ax: Axes, points: list[complex], probability: float, unit: float, faint: bool) -> None:
    curve = Path([(z.real, z.imag) for z in points], [Path.MOVETO, *[Path.CURVE4] * 3])
    colour = to_rgba(style.INK, 0.15 + 0.85 * math.sqrt(probability) if faint else 0.8)
    arrow = FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=0.3 * unit)
    arrow.set(color=colour, linewidth=(0.015 + 0.06 * probability) * unit, joinstyle="miter")
    ax.add_patch(arrow)


def _clear_spots(curves: list[list[complex]]) -> list[complex]:
    """For each curve's number, the place nearest its middle that is clear of all the others."""
    at = np.linspace(0, 1, 81)
    traces = np.array(curves) @ [math.comb(3, k) * at**k * (1 - at) ** (3 - k) for k in range(4)]
    choices = np.argsort(abs(at - 0.5), kind="stable")[:55]
    spots: list[complex] = []
    for own, trace in enumerate(traces):
        places = trace[choices, None]
        to_curves = abs(places - np.delete(traces, own, 0).ravel()).min(axis=1, initial=0.4)
        to_numbers = abs(places - np.array(spots)).min(axis=1, initial=0.9)
        spots.append(places[np.minimum(to_curves, to_numbers / 2).argmax(), 0])
    return spots


def _write(ax: Axes, middle: complex, text: str, size: float, **look: Any) -> None:
    text_at = ax.text(middle.real, middle.imag, text, ha="center", va="center_baseline")
    text_at.set(**{"size": size, "color": style.INK, "in_layout": False, **look})


def _probability(probability: float) -> str:
    """A probability to two figures, or to as many as keep 0.9999 from being written as 1."""
    digits = 2 + (math.floor(-math.log10(1 - probability)) if 0.99 < probability < 1 - 1e-9 else 0)
    return f"{probability:.{digits}g}"


def _state(ax: Axes, hmm: HMM, state: int, place: complex, unit: float, by_kind: bool) -> None:
    name, silent = hmm.states[state], state in hmm.graph.silent
    group = "MID".index(name[0]) if by_kind else int(hmm.labels.numbers[state])
    colour = style.GREY if silent else style.PALETTE[group % len(style.PALETTE)]
    tint = tuple(0.87 + 0.13 * part for part in to_rgba(colour))
    circle = Circle((place.real, place.imag), 1, fc=tint, ec=colour, zorder=2)
    circle.set(linewidth=0.04 * unit, linestyle="--" if silent else "-")
    ax.add_patch(circle)
    letters = hmm.alphabet.letters
    barred = not (silent or hmm.order) and len(letters) <= _MOST_BARS
    name = style.plain(name, 16)
    size = min(0.3, (1.35 if barred else 1.8) / text_width(name, 1)) * unit
    _write(ax, place + 0.55j * barred, name, size)
    if barred:
        step = min(1.3 / len(letters), 0.35)
        labels = [style.plain(letter, 8) for letter in letters]
        size = min(0.2, 0.95 * step / max(text_width(label, 1) for label in labels)) * unit
        for column, (label, probability) in enumerate(
            zip(labels, hmm.emissions[state], strict=True)
        ):
            foot = place + (column - (len(letters) - 1) / 2) * step - 0.42j
            corner = foot.real - 0.4 * step, foot.imag
            ax.add_patch(
                Rectangle(
                    corner, 0.8 * step, 0.75 * probability, color=colour, linewidth=0, zorder=2
                )
            )
            _write(ax, foot - 0.16j, label, size)
