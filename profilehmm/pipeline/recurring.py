"""The hits of proteins already searched, so that no protein is searched again in a later genome."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from profilehmm.arrays import Indices, distinct, gathered, spread
from profilehmm.hits.records import Costs, joined, taken
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.sequences.unaligned import Sequences

MOST_BYTES = 128 << 20
_ENTRY_BYTES = 200  # what Python adds for each protein


class _Known(NamedTuple):
    """Where a protein's hits are kept."""

    block: int
    first: int
    hits: int


class RecurringProteins:
    """It serves one job. When full it starts afresh, which suits genomes sorted by species."""

    def __init__(self) -> None:
        self._known: dict[bytes, _Known] = {}
        self._blocks: list[Findings] = []
        self._consensus: dict[int, str] = {}
        self._bytes = 0

    def recall(self, proteins: Fragments) -> tuple[Findings, Fragments]:
        """The hits of the proteins that are known, and the proteins that are not."""
        costs, (residues, loci) = Costs(), proteins
        unknown = _Known(-1, 0, 0)
        places = [self._known.get(key, unknown) for key in _keys(residues)]
        blocks, firsts, counts = np.array(places, np.int64).reshape(-1, 3).T
        found = [Findings.nothing(costs)]
        for block in distinct(blocks[counts > 0]).tolist():
            own = np.flatnonzero(blocks == block)
            found.append(_rows(self._blocks[block], spread(firsts[own], counts[own])))
            found[-1].hits["sequence"] = loci["sequence"][own].repeat(counts[own])
        hits, domains, steps = joined(found)
        consensus = {i: self._consensus[i] for i in distinct(hits["profile"]).tolist()}

        new = np.flatnonzero(blocks < 0)
        codes, offsets = gathered(residues.codes, residues.offsets[new], residues.offsets[new + 1])
        costs.note("recurring proteins", len(loci), len(new))
        return (
            Findings(hits, domains, steps, consensus, costs),
            Fragments(Sequences.unnamed(residues.alphabet, codes, offsets), loci[new]),
        )

    def remember(self, proteins: Fragments, found: list[Findings]) -> None:
        """Keep what was found in these proteins, with every profile."""
        if self._bytes > MOST_BYTES:
            self._known, self._blocks, self._bytes = {}, [], 0
        for part in found:
            self._consensus |= part.consensus
        block = Findings(*joined(found), {}, Costs())
        block = _rows(block, np.argsort(block.hits["sequence"], kind="stable"))
        numbers = proteins.loci["sequence"]
        firsts, stops = block.hits["sequence"].searchsorted([numbers, numbers + 1])
        places = zip(firsts.tolist(), (stops - firsts).tolist(), strict=True)
        for key, place in zip(_keys(proteins.residues), places, strict=True):
            self._known[key] = _Known(len(self._blocks), *place)
        self._blocks.append(block)
        self._bytes += len(proteins.residues.codes) + _ENTRY_BYTES * len(numbers)
        self._bytes += block.hits.nbytes + block.domains.nbytes + block.steps.nbytes


def _keys(proteins: Sequences) -> list[bytes]:
    codes = proteins.codes.tobytes()
    return [codes[start:stop] for start, stop in pairwise(proteins.offsets.tolist())]


def _rows(found: Findings, rows: Indices) -> Findings:
    return Findings(*taken(found, rows), {}, found.costs)
