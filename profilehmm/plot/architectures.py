"""Domain architectures along sequences."""

from __future__ import annotations

import logging
from collections import Counter
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from profilehmm.errors import InputError
from profilehmm.model.hits import Hits
from profilehmm.plot import heat, style
from profilehmm.plot.style import counted, plain

_LOOKS = [(colour, hatch) for hatch, colour in product(("", "////", "...."), style.PALETTE)]
_HEIGHT = 0.66


def domains(hits: Hits, ax: Axes | None = None, *, limit: int = 50) -> Axes:
    """The domains that `hits` shows, along the first `limit` sequences that have any.

    Boxes span alignments. Weak domains are hollow, and those that overlap share the height.

    >>> import profilehmm as ph
    >>> domains(ph.scan("alignments/globin.sto", "examples/queries.fa")).get_title("left")
    '1 domain in 1 sequence'
    """
    if limit < 1:
        raise InputError(f"limit is {limit}: give 1 or more")
    owners, found = hits.hits[hits.shown.owners], hits.domains[hits.shown.domains]
    matched = np.unique(owners["sequence"])
    if not len(matched):
        return style.nothing_to_show(ax, "No domains")
    drawn = matched[:limit]
    kept = owners["sequence"] <= drawn[-1]
    owners, found = owners[kept], found[kept]
    heading = f"{counted(len(found), 'domain')} in {counted(len(drawn), 'sequence')}"
    if len(matched) > limit:
        heading += f", the first of {len(matched):,}"
        note = "drew the first %d of %d sequences with domains: raise the limit for more"
        logging.getLogger("profilehmm").info(note, limit, len(matched))

    commonest = [family for family, _ in Counter(owners["profile"].tolist()).most_common()]
    looks = dict(zip(commonest, _LOOKS, strict=False))
    key = [(_swatch(*look), plain(hits.families.names[family])) for family, look in looks.items()]
    key += [(_swatch(style.PALE, ""), "other families")] * (len(commonest) > len(looks))
    key += [(Patch(fc="white", ec=style.GREY, ls="--"), "not included")] * (
        not found["included"].all()
    )
    names, lengths = [hits.sequences.names[row] for row in drawn], hits.sequences.lengths[drawn]
    width = 7.5 + style.widest([name for _, name in key]) / 72
    ax = style.canvas(
        ax, width, min(0.9 + max(0.27 * len(drawn), 0.2 * len(key)), 200), heading, names
    )
    ax.hlines(range(1, len(drawn) + 1), 0.5, lengths + 0.5, style.PALE, linewidth=2.5, zorder=0)
    ax.set(xlim=(0, 1.01 * lengths.max() + 1), ylim=(len(drawn) + 0.6, 0.4), xlabel="position")
    ax.spines["left"].set_visible(False)
    ax.tick_params("y", length=0)
    style.count_along(ax.xaxis)
    style.count_along(ax.yaxis)
    style.legend(ax, key)
    heat.name_rows(ax, names)

    width, height = style.room(ax)
    for row, sequence in enumerate(drawn, 1):
        own = np.flatnonzero(owners["sequence"] == sequence)
        own = own[np.argsort(found["ali_from"][own], kind="stable")]
        spans = found[["ali_from", "ali_to"]][own].tolist()
        for domain, (start, end), (lane, lanes) in zip(own, spans, _lanes(spans), strict=True):
            family, thickness = int(owners["profile"][domain]), _HEIGHT / lanes
            corner = start - 0.5, row - _HEIGHT / 2 + lane * thickness
            colour, hatch = looks.get(family, (style.PALE, ""))
            box = Rectangle(
                corner, end - start + 1, thickness, fc=colour, ec="white", lw=0.5, hatch=hatch
            )
            if not found["included"][domain]:
                box.set(facecolor="white", edgecolor=colour, linestyle="--", linewidth=1)
            ax.add_artist(box).set_in_layout(False)
            if thickness * height / len(drawn) >= style.SMALL_FONT:
                _name(ax, box, hits.families.names[family], width / ax.get_xlim()[1])
    return ax


def _swatch(colour: str, hatch: str) -> Patch:
    return Patch(facecolor=colour, edgecolor="white", hatch=hatch)


def _lanes(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """For spans in order of start: each one's lane, and how many its cluster of overlaps has."""
    ends: list[int] = []
    placed = []
    for start, end in spans:
        if start > max(ends, default=0):
            ends = []
        lane = next((lane for lane, last in enumerate(ends) if last < start), len(ends))
        ends[lane : lane + 1] = [end]
        placed.append((lane, ends))
    return [(lane, len(cluster)) for lane, cluster in placed]


def _name(ax: Axes, box: Rectangle, name: str, points_a_residue: float) -> None:
    if style.text_width(plain(name), style.SMALL_FONT) + 2 <= box.get_width() * points_a_residue:
        colour = box.get_facecolor()
        x, y = box.get_center()
        ax.text(
            x,
            y,
            plain(name),
            color=style.ink_on(colour),
            bbox={"fc": colour, "lw": 0, "pad": 1.2} if box.get_hatch() else None,
            size=style.SMALL_FONT,
            ha="center",
            va="center_baseline",
            in_layout=False,
        )
