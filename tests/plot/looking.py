"""What a reader would see in a picture."""

from itertools import combinations

import numpy as np
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from profilehmm.plot.labels import TextCollection


def _groups(ax):
    return [group for group in ax.collections if isinstance(group, TextCollection)]


def labels(axis):
    beside = axis.axes.get_yaxis_transform() if axis.axis_name == "y" else None
    names = [t for g in _groups(axis.axes) if g.get_offset_transform() is beside for t in g.texts]
    return names or [label.get_text() for label in axis.get_ticklabels()]


def written(ax):
    within = [group for group in _groups(ax) if group.get_offset_transform() is ax.transData]
    return [text.get_text() for text in ax.texts] + [t for group in within for t in group.texts]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def pixels(ax):
    ax.figure.canvas.draw()
    return np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)


def colour_at(ax, x, y):
    image = pixels(ax)
    column, row = ax.transData.transform((x, y)).astype(int)
    return image[row, column]


def assert_tidy(ax):
    """No text is cut off by the figure's edge, and no level text lies on another."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            drawn.append((text, text.get_window_extent(renderer)))
        draw(text, renderer)

    Text.draw = record
    try:
        ax.figure.canvas.draw()
    finally:
        Text.draw = draw
    page = ax.figure.bbox.padded(1)
    assert drawn
    level = [(text, box) for text, box in drawn if text.get_rotation() % 90 == 0]
    for group in _groups(ax):
        places = group.get_offset_transform().transform(group.get_offsets())
        for text, path, place in zip(group.texts, group.get_paths(), places, strict=True):
            points = path.vertices * ax.figure.dpi / 72 + place
            level.append((text, Bbox([points.min(axis=0), points.max(axis=0)])))
    for text, box in drawn + level:
        assert page.contains(*box.min) and page.contains(*box.max), f"{text} is cut off"
    level = [(text, box.padded(-1.5)) for text, box in level]
    for (one, its_box), (other, box) in combinations(level, 2):
        assert not (
            its_box.x0 < box.x1
            and box.x0 < its_box.x1
            and its_box.y0 < box.y1
            and box.y0 < its_box.y1
        ), f"{one} lies on {other}"
