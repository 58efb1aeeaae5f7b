"""Which of the reported hits and domains are shown: the included ones, less those outcompeted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from profilehmm.arrays import Indices, Mask, runs, spread
from profilehmm.hits.intervals import winners
from profilehmm.sequences.accessions import nesting_pairs

if TYPE_CHECKING:
    from profilehmm.hits.hits import FamilyColumns, Hits

Resolve = Literal["none", "clans", "all"]  # among which families overlapping domains compete


class Selection(NamedTuple):
    """Rows of `Hits.hits` in their order, and rows of `Hits.domains` hit by hit."""

    hits: Indices
    ranks: Indices  # of each hit among those of its query, from 1
    domains: Indices
    owners: Indices  # of each domain, as a row of `Hits.hits`
    offsets: Indices  # where each hit's domains start, and then their number


def every_domain(found: Hits) -> tuple[Indices, Indices, Indices]:
    """The hits' domains, reported or not; their owners; and where each hit's best is among them."""
    counts = found.hits["domains"]
    domains = spread(found.hits["first_domain"], counts)
    owners, bits = np.repeat(np.arange(len(counts)), counts), found.domains["bits"][domains]
    highest = np.flatnonzero(bits == np.maximum.reduceat(bits, counts.cumsum() - counts)[owners])
    return domains, owners, highest[runs(owners[highest])[0]]


def select(found: Hits) -> Selection:
    """A hit goes when all that speaks for it has lost: its included domains, or else its best."""
    domains, owners, best = every_domain(found)
    included = found.domains["included"][domains]
    visible = found.domains["reported"][domains] if found.weak else included
    hit_included = found.hits["included"][owners]
    speaks = visible & (included | ~hit_included)
    speaks[best] |= found.weak | hit_included[best]

    stands = visible | speaks
    if found.resolve != "none":
        # What is included goes first, so that nothing weak can displace it.
        standing = included.astype(int) + (speaks & hit_included)
        stands[stands] = _prevail(found, domains[stands], owners[stands], standing[stands])
    is_shown = np.bincount(owners[speaks & stands], minlength=len(found.hits)) > 0
    hits, chosen = np.flatnonzero(is_shown), visible & stands & is_shown[owners]
    _, sizes = runs(found.hits[found.query][hits])
    offsets = owners[chosen].searchsorted(np.append(hits, len(found.hits)))
    firsts = np.ones_like(sizes)
    firsts[:1] += found.ranked_before
    return Selection(hits, spread(firsts, sizes), domains[chosen], owners[chosen], offsets)


def _prevail(found: Hits, domains: Indices, owners: Indices, standing: Indices) -> Mask:
    """Pfam's rule: by rising E-value, keep each domain that shares no residue with a kept rival."""
    leagues = _leagues(found.families, found.resolve)
    prevails: Mask = leagues[found.hits["profile"][owners]] < 0
    rivals = np.flatnonzero(~prevails)
    rivals = rivals[np.lexsort((found.domains["log_p"][domains[rivals]], -standing[rivals]))]
    profiles, sequences = (found.hits[key][owners[rivals]] for key in ("profile", "sequence"))
    strands = 2 * sequences + (found.domains["strand"][domains[rivals]] < 0)
    _, groups = np.unique(strands * len(leagues) + leagues[profiles], return_inverse=True)
    starts, ends = (found.domains[key][domains[rivals]] for key in ("ali_from", "ali_to"))
    nest = _nesting(found.families)
    prevails[rivals] = winners(groups, starts, ends, lambda a, b: nest(profiles[a], profiles[b]))
    return prevails


def _leagues(families: FamilyColumns, resolve: Resolve) -> Indices:
    """A number that each family shares with those that it competes with, or −1."""
    if resolve == "all":
        return np.zeros(len(families.names), np.int64)
    numbers = {clan: number for number, clan in enumerate(families.clans)} | {"": -1}
    return np.array([numbers[clan] for clan in families.clans], np.int64)


def _nesting(families: FamilyColumns) -> Callable[[Indices, Indices], Mask]:
    """A test of whether either of two families is declared to nest in the other."""
    count = len(families.names)
    nesting = nesting_pairs(families.names, families.accessions, families.nested)
    pairs = [one * count + other for one, other in nesting]
    return lambda these, those: np.isin(these.astype(np.int64) * count + those, pairs)
