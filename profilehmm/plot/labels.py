"""Many short texts as one artist. matplotlib takes over a millisecond for each `Text`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, IdentityTransform, offset_copy

GAP = 3.5  # points between a place and a text beside it
_MIDDLE = 0.365  # of a digit, above the baseline, as a share of the font's size


class TextCollection(PathCollection):
    """Texts from `style.plain`, drawn as outlines in a PNG and as real text in SVG and PDF.

    They are centred on their places or, with a `side` of −1 or 1, lie to the left or right.
    """

    def __init__(
        self, ax: Axes, places: Any, texts: Sequence[str], size: float, colours: Any, side: int = 0
    ) -> None:
        self.texts, self.font, self.side = texts, FontProperties(size=size), side
        outlines = {text: _outline(text, self.font, side) for text in set(texts)}
        super().__init__(
            [outlines[text] for text in texts],
            sizes=[1],
            offsets=np.reshape(places, (-1, 2)),
            offset_transform=ax.transData,
            facecolors=colours,
            linewidths=0,
            zorder=Text.zorder,
        )
        self.set(transform=IdentityTransform(), snap=False, in_layout=False)
        ax.add_collection(self, autolim=False).set_clip_path(None)

    def draw(self, renderer: RendererBase) -> None:
        if isinstance(renderer, RendererAgg) or not self.get_visible():
            return super().draw(renderer)
        figure, ha = self.figure.figure, ("center", "left", "right")[self.side]
        pen = Text(ha=ha, va="center_baseline", fontproperties=self.font, figure=figure)
        pen.set_transform(
            offset_copy(self.get_offset_transform(), figure, self.side * GAP, units="points")
        )
        pen.set(clip_box=self.get_clip_box(), clip_on=self.get_clip_on())
        places: Any = self.get_offsets()
        colours = np.resize(self.get_facecolor(), (len(places), 4))
        for text, place, colour in zip(self.texts, places, colours, strict=True):
            pen.set(text=text, position=place, color=colour)
            pen.draw(renderer)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        """Only the width is claimed, since the texts keep within the height of the axes."""
        if not (self.axes and self.texts):
            return Bbox.null()
        reach = np.concatenate([np.asarray(path.vertices)[:, 0] for path in self.get_paths()])
        reach *= self.figure.dpi / 72
        x = self.get_offset_transform().transform(self.get_offsets())[:, 0]
        left, right = x.min() + reach.min(initial=0), x.max() + reach.max(initial=0)
        return Bbox.from_extents(left, self.axes.bbox.y0, right, self.axes.bbox.y1)


def text_width(text: str, size: float) -> float:
    """The width in points of a text from `style.plain`."""
    return sum(width for _, width in _glyphs(text, FontProperties(size=size)))


def _outline(text: str, font: FontProperties, side: int) -> Path:
    paths, widths = zip(*_glyphs(text or " ", font), strict=True)
    whole = Path.make_compound_path(*paths)
    lefts = np.cumsum(widths) - widths + (side - 1) * sum(widths) / 2 + side * GAP
    np.asarray(whole.vertices)[:, 0] += lefts.repeat([len(path) for path in paths])
    return whole


def _glyphs(text: str, font: FontProperties) -> list[tuple[Path, float]]:
    return [_glyph(character, font) for character in text.replace(r"\$", "$")]


@functools.cache
def _glyph(character: str, font: FontProperties) -> tuple[Path, float]:
    """A character's outline, with its middle at height 0, and how far on the next one starts."""
    size = font.get_size_in_points()
    vertices, codes = text_to_path.get_text_path(font, character)
    points = (np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE - (0, _MIDDLE)) * size
    with_it, without = (
        text_to_path.get_text_width_height_descent(f"|{middle}|", font, False)[0]
        for middle in (character, "")
    )
    return Path(points, np.array(codes, np.uint8)), with_it - without
