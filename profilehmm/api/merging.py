"""One set of hits from several searches of the same sequences, each with some of the profiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.hits import Hits
from profilehmm.model.pairwise import steps_of
from profilehmm.model.spans import spread
from profilehmm.pipeline.costs import Costs


def part_of(found: Hits, numbers: Sequence[int], kept: Sequence[bool], whole: Hits) -> Hits:
    """The hits of the profiles that are `kept`, under the `numbers` that they have in `whole`."""
    chosen = np.array(kept)[found.hits["profile"]]
    hits = found.hits[chosen]
    domains = found.domains[spread(hits["first_domain"], hits["domains"])]
    steps, offsets = steps_of(found, domains)
    hits["profile"] = np.array(numbers)[hits["profile"]]
    hits["first_domain"] = hits["domains"].cumsum() - hits["domains"]
    domains["first_step"] = offsets[:-1]
    consensus = {numbers[i]: text for i, text in found.families.consensus.items() if kept[i]}
    return replace(
        found,
        families=whole.families._replace(consensus=consensus),
        sequences=whole.sequences,
        hits=hits,
        domains=domains,
        steps=steps,
        domain_sizes=found.domain_sizes[chosen],
    )


def merged(parts: Sequence[Hits]) -> Hits:
    """The parts together, in the order of their profiles, none of which may be in two."""

    def joined(column: str) -> NDArray[Any]:
        return np.concatenate([getattr(part, column) for part in parts])

    def shifts(column: str, target: str) -> NDArray[Any]:
        starts = np.cumsum([0, *(len(getattr(part, target)) for part in parts[:-1])])
        return starts.repeat([len(getattr(part, column)) for part in parts])

    hits, domains, costs, consensus = joined("hits"), joined("domains"), Costs(), dict[int, str]()
    hits["first_domain"] += shifts("hits", "domains")
    domains["first_step"] += shifts("domains", "steps")
    for part in parts:
        costs.add(part.costs)
        consensus |= part.families.consensus
    order = np.argsort(hits["profile"], kind="stable")
    return replace(
        parts[0],
        families=parts[0].families._replace(consensus=consensus),
        hits=hits[order],
        domains=domains,
        steps=joined("steps"),
        domain_sizes=joined("domain_sizes")[order],
        costs=dict(costs),
    )
