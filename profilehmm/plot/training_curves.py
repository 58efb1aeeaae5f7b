"""How the likelihood rose in training."""

from __future__ import annotations

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from profilehmm.model.base import NamedModel
from profilehmm.model.training.fit import Fit
from profilehmm.plot import style


def training(fit: Fit[NamedModel], ax: Axes | None = None) -> Axes:
    """Draw ln P at each iteration of each start. A random start may begin below the picture.

    Args:
        fit: the result of `train`, `HMM.fit` or `HMM.sharpen`.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The matplotlib axes.

    >>> import profilehmm as ph
    >>> training(ph.train("coin", ["0101011111"], restarts=2)).get_xlabel()
    'iteration'
    """
    ax = style.canvas(ax, 8, 3.6, f"{style.plain(fit.model.name)}: {fit.outcome}")
    key: dict[str, Artist] = {}
    for start, nats in enumerate(fit.histories):
        if start == fit.winner:
            origin = "a random start" if start else "given model"
            label = f"best: {origin}\nln P = {style.number(nats[-1], 2)}"
            colour, layer = style.BLUE, 4
        elif start:
            label, colour, layer = "random starts", style.PALE, 2
        else:
            label, colour, layer = "given model", style.ORANGE, 3
        [key[label]] = ax.plot(nats, "o-", color=colour, zorder=layer, markevery=[-1], markersize=4)
    # A random model's first ln P can be so low that it would flatten all the rest.
    shown = np.concatenate([fit.histories[0], *(nats[1:] for nats in fit.histories)])
    shown = shown[np.isfinite(shown)]
    if len(shown) and (margin := 0.05 * np.ptp(shown)):
        ax.set_ylim(shown.min() - margin, shown.max() + margin)
    measure = "labels given sequences" if fit.converged is None else "sequences"
    ax.set(xlabel="iteration", ylabel=f"ln P({measure})")
    ax.ticklabel_format(axis="y", style="plain", useOffset=False)
    style.count_along(ax.xaxis)
    style.legend(ax, [(key[label], label) for label in sorted(key)])
    return ax
