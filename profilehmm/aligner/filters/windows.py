"""nhmmer's windows: each can hold the longest hit through some high-scoring cells.

The counterpart in HMMER is `p7_pli_ExtendAndMergeWindows` (Wheeler and Eddy 2013).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.arrays import Indices

# One profile with a stretch of the block's codes, which may be a whole sequence.
WINDOW = np.dtype([(name, np.int64) for name in ("profile", "start", "stop")])


class Reaches(NamedTuple):
    """For each row of the filter table, how many residues a window takes around that node."""

    before: Indices
    after: Indices
    starts: Indices  # each profile's first row


def windows_of(profiles: Any, starts: Indices, stops: Indices) -> NDArray[Any]:
    windows = np.empty(len(starts), WINDOW)
    windows["profile"], windows["start"], windows["stop"] = profiles, starts, stops
    return windows


def collected(find: Callable[[NDArray[Any]], int], searched: NDArray[Any]) -> NDArray[Any]:
    """The windows that a kernel finds in `searched`. It runs again if it fills its array."""
    room = 16 * len(searched) + 4096
    while (count := find(windows := np.empty(room, WINDOW))) == room:
        room *= 16
    return windows[:count]


@simd.inlined
def add_window(
    windows: NDArray[Any], first: int, count: int, new: tuple[int, int, int], overlap: float
) -> int:
    """Append a window, and return their number. Those before `first` are of other stretches.

    It joins the last one if they share more than `overlap` of the shorter.
    """
    profile, start, stop = new
    if count > first:
        last = windows[count - 1]
        shared = min(stop, last["stop"]) - max(start, last["start"])
        if shared > overlap * min(stop - start, last["stop"] - last["start"]):
            last["start"], last["stop"] = min(start, last["start"]), max(stop, last["stop"])
            return count
    if count == len(windows):
        return count
    window = windows[count]
    window["profile"], window["start"], window["stop"] = profile, start, stop
    return count + 1
