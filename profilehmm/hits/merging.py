"""One set of hits from several searches of the same sequences, each with some of the profiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profilehmm.hits.hits import Hits
from profilehmm.hits.records import Costs, joined, taken


def part_of(found: Hits, numbers: Sequence[int], kept: Sequence[bool], whole: Hits) -> Hits:
    """The hits of the profiles that are `kept`, under the `numbers` that they have in `whole`."""
    chosen = np.array(kept)[found.hits["profile"]]
    hits, domains, steps = taken(found, chosen)
    hits["profile"] = np.array(numbers)[hits["profile"]]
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
    """The parts as one, in the order of their profiles. No profile may be in two parts."""
    (hits, domains, steps), costs, consensus = joined(parts), Costs(), dict[int, str]()
    for part in parts:
        costs.add(part.costs)
        consensus |= part.families.consensus
    order = np.argsort(hits["profile"], kind="stable")
    return replace(
        parts[0],
        families=parts[0].families._replace(consensus=consensus),
        hits=hits[order],
        domains=domains,
        steps=steps,
        domain_sizes=np.concatenate([part.domain_sizes for part in parts])[order],
        costs=dict(costs),
    )
