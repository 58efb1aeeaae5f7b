"""A profile's own log-odds table."""

from __future__ import annotations

from matplotlib.axes import Axes

from profilehmm.api.inputs.models import ModelSource
from profilehmm.plot import heat, style
from profilehmm.plot.nodes import Nodes


def emissions(
    profile: ModelSource, ax: Axes | None = None, *, first: int = 1, last: int | None = None
) -> Axes:
    """Draw a profile's match scores in bits, as a heat map of residues × nodes.

    The arguments and the result are those of `logo`.

    >>> emissions("alignments/sh3.sto", last=10).get_title("left")
    'sh3: 1–10 of ... nodes'
    """
    nodes = Nodes.of(profile, first, last)
    bits, letters = nodes.bits.T, nodes.profile.alphabet.letters
    width = min(max(nodes.size * (0.38 if nodes.size <= 30 else 0.22), 2), 15)
    ax = style.canvas(ax, width + 1.5, 1.1 + max(0.21 * len(letters), 1.4), nodes.heading)
    heat.frame(ax, bits.shape, first)
    ax.set(xlabel="node", ylabel="residue")
    scale = heat.colour_scale(ax, bits, "log-odds (bits)")
    width, height = style.axes_size(ax)
    heat.name_rows(ax, letters, height)
    heat.letters_above(ax, nodes.profile.consensus[nodes.rows], width, first)
    if heat.paint(ax, bits, scale):
        ax.set_xlabel("node; each stripe is the best of the nodes that share it")
    return ax
