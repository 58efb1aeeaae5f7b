"""The very verdicts of HMMER's MSV, bias and Viterbi filters (Eddy 2011)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.filters.bias import composition_odds, weigh_bias
from profilehmm.aligner.filters.diagonals import msv_nats
from profilehmm.aligner.filters.viterbi import passes_viterbi
from profilehmm.aligner.filters.windows import windows_of
from profilehmm.aligner.statistics import LN2, gumbel_bits, null_nats
from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


def whole_windows(sequences: Sequences, pairs: NDArray[Any]) -> NDArray[Any]:
    """Each pair's profile, with all of its sequence."""
    own = pairs["sequence"]
    return windows_of(pairs["profile"], sequences.offsets[own], sequences.offsets[own + 1])


def biases(library: Library, codes: Codes, windows: NDArray[Any]) -> Floats:
    """Each window's nats under the bias filter's null model, against the plain one."""
    odds, nats = composition_odds(library.compositions, library.alphabet), np.empty(len(windows))
    weigh_bias(odds, library.lengths, np.ascontiguousarray(codes), windows, nats)
    return nats


def passing(
    library: Library, sequences: Sequences, pairs: NDArray[Any], p_values: FilterPValues
) -> Mask:
    """Which pairs HMMER passes on to Forward. They are in order of profile, and have their bias."""
    windows, bias = whole_windows(sequences, pairs), pairs["filter_bias"]
    nats = msv_scores(library, sequences.codes, windows)
    passes = passes_msv(library, windows, nats - np.maximum(bias, 0), p_values.ungapped)
    # A high enough MSV score skips the Viterbi filter.
    is_unsure = passes & ~passes_msv(library, windows, nats - bias, p_values.gapped)
    if is_unsure.any():
        unsure = windows[is_unsure]
        least = least_viterbi_nats(library, unsure, unsure["stop"] - unsure["start"], p_values)
        needed, unsure["profile"] = np.unique(unsure["profile"], return_inverse=True)
        profiles = library.load(needed.tolist())
        passes[is_unsure] = passes_viterbi(
            profiles, sequences.codes, unsure, least + bias[is_unsure]
        )
    return passes


def msv_scores(library: Library, codes: Codes, windows: NDArray[Any]) -> Floats:
    """In nats, against the plain null model."""
    tables = library.filter_table, library.table_starts, library.alphabet.stop
    nats = msv_nats(*tables, codes, windows)
    return np.asarray(nats - null_nats(windows["stop"] - windows["start"]))


def passes_msv(library: Library, windows: NDArray[Any], nats: Floats, p_value: float) -> Mask:
    location, slope = library.calibrations[windows["profile"], :2].T
    return np.asarray(nats >= gumbel_bits(p_value, location, slope) * LN2)


def least_viterbi_nats(
    library: Library, windows: NDArray[Any], lengths: Indices, p_values: FilterPValues
) -> Floats:
    """The score that passes F2 without bias, given the lengths for the null model."""
    location, slope = library.calibrations[windows["profile"], 2:4].T
    return np.asarray(gumbel_bits(p_values.gapped, location, slope) * LN2 + null_nats(lengths))
