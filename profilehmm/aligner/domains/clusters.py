"""Single-linkage clustering of sampled domains into envelopes: HMMER's `p7_spensemble_Cluster`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.arrays import Indices
from profilehmm.simd import View

# The fields of a sampled domain, with both ends included. An envelope has VOTES, the number of
# samples that support it, in place of its nodes.
FIRST, LAST, FIRST_NODE, LAST_NODE, SAMPLE = range(5)
VOTES = FIRST_NODE
FIELDS = 5

_OVERLAP_PERCENT = 80
_DIAGONALS_APART = 4
_QUORUM = 0.25  # the share of the samples that a cluster needs
_END_QUORUM = 0.02  # the share of a cluster's samples that an endpoint needs


def clustering_scratch(domains: int, samples: int, length: int, nodes: int) -> Indices:
    return np.empty((1 + FIELDS) * domains + max(samples, length, nodes) + 1, np.int64)


@simd.subroutine
def cluster_domains(
    domains: View, count: int, samples: int, length: int, nodes: int, scratch: NDArray[Any]
) -> int:
    """Overwrite the first domains with the envelopes, left to right, and return their number."""
    order = simd.scalars(scratch)
    found, histogram = order + count, order + (1 + FIELDS) * count
    _sort_by_first(domains, count, length, order, histogram)

    # Each cluster grows at the front of `order`, taking domains from the rest of it.
    envelopes = head = 0
    while head < count:
        tail = visit = head
        while visit <= tail:
            member = domains + order[visit] * FIELDS
            visit += 1
            if visit > head + 1 and _same(member, domains + order[visit - 2] * FIELDS):
                continue
            for other in range(tail + 1, count):
                candidate = order[other]
                if domains[candidate * FIELDS + FIRST] > member[LAST]:
                    break
                if _linked(member, domains + candidate * FIELDS):
                    tail += 1
                    for place in range(other, tail, -1):  # the rest stay sorted
                        order[place] = order[place - 1]
                    order[tail] = candidate
        members, size = order + head, tail + 1 - head
        votes = _count_samples(domains, members, size, histogram, samples)
        if votes >= _QUORUM * samples:
            quorum = math.ceil(_END_QUORUM * votes)
            first = _widest(domains + FIRST, members, size, quorum, histogram, length, 1)
            last = _widest(domains + LAST, members, size, quorum, histogram, length, -1)
            first_node = _widest(domains + FIRST_NODE, members, size, quorum, histogram, nodes, 1)
            last_node = _widest(domains + LAST_NODE, members, size, quorum, histogram, nodes, -1)
            if first <= last and first_node <= last_node:
                place = envelopes
                while place and found[(place - 1) * FIELDS + FIRST] > first:
                    for field in range(FIELDS):
                        found[place * FIELDS + field] = found[(place - 1) * FIELDS + field]
                    place -= 1
                envelope = found + place * FIELDS
                envelope[FIRST], envelope[LAST], envelope[VOTES] = first, last, votes
                envelopes += 1
        head = tail + 1
    return _keep_undominated(found, envelopes, domains)


@simd.inlined
def _sort_by_first(domains: View, count: int, length: int, order: View, places: View) -> None:
    for row in range(length + 1):
        places[row] = 0
    for index in range(count):
        places[domains[index * FIELDS + FIRST] + 1] += 1
    for row in range(length):
        places[row + 1] += places[row]
    for index in range(count):
        first = domains[index * FIELDS + FIRST]
        order[places[first]] = index
        places[first] += 1


@simd.inlined
def _same(a: View, b: View) -> bool:
    return bool(simd.bits(simd.vectors_of(a, SAMPLE)[0] == simd.vectors_of(b, SAMPLE)[0]) == 15)


@simd.inlined
def _overlap(a: View, b: View, closed: int) -> bool:
    shared = min(a[1], b[1]) - max(a[0], b[0]) + closed
    return bool(100 * shared >= _OVERLAP_PERCENT * (min(a[1] - a[0], b[1] - b[0]) + 1))


@simd.inlined
def _linked(a: View, b: View) -> bool:
    starts = abs(a[FIRST] - a[FIRST_NODE] - b[FIRST] + b[FIRST_NODE])
    ends = abs(a[LAST] - a[LAST_NODE] - b[LAST] + b[LAST_NODE])
    return bool(
        min(starts, ends) <= _DIAGONALS_APART
        and _overlap(a, b, 1)
        and _overlap(a + FIRST_NODE, b + FIRST_NODE, 0)
    )


@simd.inlined
def _count_samples(domains: View, members: View, size: int, seen: View, samples: int) -> int:
    """The number of distinct samples in a cluster. One sample may give it several domains."""
    for sample in range(samples):
        seen[sample] = 0
    votes = 0
    for member in range(size):
        sample = domains[members[member] * FIELDS + SAMPLE]
        votes, seen[sample] = votes + 1 - seen[sample], 1
    return votes


@simd.subroutine
def _widest(
    ends: View, members: View, size: int, quorum: int, histogram: View, length: int, step: int
) -> int:
    """The outermost endpoint that `quorum` members share, or else the first of the most common."""
    for end in range(length):
        histogram[end] = 0
    for member in range(size):
        histogram[ends[members[member] * FIELDS]] += 1
    outermost = 0 if step > 0 else length - 1
    while 0 <= outermost < length:
        if histogram[outermost] >= quorum:
            return outermost
        outermost += step
    commonest = 0
    for end in range(length):
        commonest = end if histogram[end] > histogram[commonest] else commonest
    return commonest


@simd.inlined
def _keep_undominated(envelopes: View, count: int, kept: View) -> int:
    """Of two envelopes that mostly overlap, only the one with more votes stays."""
    total = 0
    for index in range(count):
        envelope, dominated = envelopes + index * FIELDS, False
        for other in range(count):
            rival = envelopes + other * FIELDS
            stronger = rival[VOTES] + (other > index) > envelope[VOTES]
            dominated |= stronger and _overlap(envelope, rival, 1)
        if not dominated:
            kept[total * FIELDS + FIRST], kept[total * FIELDS + LAST] = envelope[0], envelope[1]
            total += 1
    return total
