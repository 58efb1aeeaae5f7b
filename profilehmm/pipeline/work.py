"""Cutting a search into units of work, which are short enough to share out and to interrupt."""

from collections.abc import Iterator

from profilehmm.arrays import Indices, batches_of
from profilehmm.sequences.unaligned import Sequences

# Cells in a unit, about a tenth of a second's worth.
FILTERED_CELLS, UNFILTERED_CELLS, EXACT_CELLS = 1 << 34, 1 << 28, 1 << 24
_FEWEST_NODES = 2048  # fewer profiles at a time would leave the filter's last tile mostly empty
_MOST_NODES, _MOST_PROFILES = 1 << 19, 1 << 15  # a packed seed has 15 bits for its profile


def units(table_starts: Indices, block: Sequences, cells: int) -> Iterator[tuple[slice, slice]]:
    """Runs of profiles and runs of sequences, whose products cover every pair once."""
    nodes = min(max(cells // max(len(block.codes), 1), _FEWEST_NODES), _MOST_NODES)
    for profiles in batches_of(table_starts, nodes, _MOST_PROFILES):
        taken = table_starts[profiles.stop] - table_starts[profiles.start]
        for sequences in batches_of(block.offsets, cells // max(taken, _FEWEST_NODES)):
            yield profiles, sequences
