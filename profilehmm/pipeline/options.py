"""The choices that a search makes for all of its pairs."""

from typing import NamedTuple

from profilehmm.aligner.modes import SearchMode


class Stages(NamedTuple):
    """Which stages run, and how they align."""

    filters: bool = True
    bias_filter: bool = True
    bias_correction: bool = True
    mode: SearchMode = "local"
    loose_filters: bool = False  # as dual mode's always are
    evalue: float | None = None  # to which hits were asked for, which may loosen the last filter
