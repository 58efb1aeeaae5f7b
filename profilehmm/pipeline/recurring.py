"""The hits of proteins already searched, so that no protein is searched again in a later genome."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from profilehmm.arrays import Indices, distinct, gathered, spread
from profilehmm.hits.records import Costs, StageCost, joined, taken
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.sequences.unaligned import Sequences

MOST_BYTES = 128 << 20
_ENTRY_BYTES = 200  # what Python adds for each protein

Recall = Callable[[list[Findings]], Findings]


@dataclass(eq=False)
class _Block:
    """The hits of a block's new proteins, in their order, once they have been searched."""

    found: Findings


class RecurringProteins:
    """It serves one job. When full it starts afresh, which suits genomes sorted by species."""

    def __init__(self) -> None:
        self._first_seen: dict[bytes, tuple[_Block, int]] = {}  # with its number in that search
        self._consensus: dict[int, str] = {}
        self._bytes = 0

    def new_among(self, proteins: Fragments) -> tuple[Fragments, Recall]:
        """The proteins not seen before, and a function from their hits to those of the others.

        Blocks may be sorted out long before they are searched, but must be recalled in order.
        """
        if self._bytes > MOST_BYTES:
            self._first_seen, self._bytes = {}, 0
        (residues, loci), block = proteins, _Block(Findings.nothing(Costs()))
        codes, is_new = residues.codes.tobytes(), np.zeros(len(loci), bool)
        repeats: dict[_Block, list[tuple[int, int]]] = {}
        spans = zip(pairwise(residues.offsets.tolist()), loci["sequence"].tolist(), strict=True)
        for row, ((start, stop), number) in enumerate(spans):
            earlier, first = self._first_seen.setdefault(codes[start:stop], (block, number))
            if earlier is block and first == number:
                is_new[row] = True
            else:
                repeats.setdefault(earlier, []).append((first, number))
        new = gathered(residues.codes, residues.offsets[:-1][is_new], residues.offsets[1:][is_new])
        self._bytes += len(new[0]) + _ENTRY_BYTES * int(is_new.sum())
        cost = StageCost(len(loci), int(is_new.sum()), 0)
        return (
            Fragments(Sequences.unnamed(residues.alphabet, *new), loci[is_new]),
            partial(self._recall, block, repeats, cost),
        )

    def _recall(
        self,
        block: _Block,
        repeats: dict[_Block, list[tuple[int, int]]],
        cost: StageCost,
        found: list[Findings],
    ) -> Findings:
        for part in found:
            self._consensus |= part.consensus
        whole = Findings(*joined(found), {}, Costs())
        block.found = _rows(whole, np.argsort(whole.hits["sequence"], kind="stable"))
        self._bytes += whole.hits.nbytes + whole.domains.nbytes + whole.steps.nbytes

        copies, costs = [Findings.nothing(Costs())], Costs()
        for earlier, pairs in repeats.items():
            originals, numbers = np.transpose(pairs)
            starts, stops = earlier.found.hits["sequence"].searchsorted([originals, originals + 1])
            copies.append(_rows(earlier.found, spread(starts, stops - starts)))
            copies[-1].hits["sequence"] = numbers.repeat(stops - starts)
        hits, domains, steps = joined(copies)
        consensus = {own: self._consensus[own] for own in distinct(hits["profile"]).tolist()}
        costs.add({"recurring proteins": cost})
        return Findings(hits, domains, steps, consensus, costs)


def _rows(found: Findings, rows: Indices) -> Findings:
    return Findings(*taken(found, rows), {}, found.costs)
