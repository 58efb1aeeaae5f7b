"""The clustering of sampled domains, against a plain twin of HMMER's rules."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from profilehmm import simd
from profilehmm.aligner.domains.clusters import cluster_domains, clustering_scratch

SAMPLES, LENGTH, NODES = 200, 400, 120


@simd.kernel
def cluster(domains, scratch):
    return cluster_domains(simd.scalars(domains), len(domains), SAMPLES, LENGTH, NODES, scratch)


def envelopes(domains):
    """Each domain is its first and last residue, its first and last node, and its sample."""
    table = np.array(domains)
    count = cluster(table, clustering_scratch(len(table), SAMPLES, LENGTH, NODES))
    return sorted(map(tuple, table[:count, :2].tolist()))


def overlaps(a, b, closed=1):
    return (min(a[1], b[1]) - max(a[0], b[0]) + closed) / (min(a[1] - a[0], b[1] - b[0]) + 1) >= 0.8


def are_linked(a, b):
    apart = min(abs(a[end] - a[end + 2] - b[end] + b[end + 2]) for end in (0, 1))
    return apart <= 4 and overlaps(a, b) and overlaps(a[2:], b[2:], closed=0)


def single_linkage(domains):
    clusters = []
    for domain in domains:
        linked = [any(are_linked(domain, other) for other in cluster) for cluster in clusters]
        merged = [domain, *itertools.chain(*itertools.compress(clusters, linked))]
        clusters = [c for c, is_linked in zip(clusters, linked, strict=True) if not is_linked]
        clusters.append(merged)
    return clusters


def endpoint(values, quorum, outermost):
    counts = Counter(sorted(values))
    common = [value for value, count in counts.items() if count >= quorum]
    return outermost(common) if common else counts.most_common(1)[0][0]


def plain_envelopes(domains):
    found = []
    for members in single_linkage(domains):
        *ends, samples = zip(*members, strict=True)
        votes = len(set(samples))
        quorums = [math.ceil(0.02 * votes)] * 4
        first, last, first_node, last_node = map(endpoint, ends, quorums, (min, max, min, max))
        if votes >= 0.25 * SAMPLES and first <= last and first_node <= last_node:
            found.append((first, last, votes))
    lost = set()
    for left, right in itertools.combinations(sorted(found), 2):
        if overlaps(left, right):
            lost.add(right if left[2] > right[2] else left)
    return sorted(envelope[:2] for envelope in found if envelope not in lost)


@pytest.mark.parametrize("seed", range(12))
def test_envelopes_follow_hmmers_rules(seed):
    rng, domains = np.random.default_rng(seed), []
    for start in rng.integers(250, size=4).tolist():
        size, spread, share = rng.integers(70, 110), rng.integers(1, 30), rng.uniform(0.2, 1)
        for sample in np.flatnonzero(rng.random(SAMPLES) < share).tolist():
            late, early, gap = *rng.integers(spread, size=2), rng.integers(8)
            domains.append((start + late, start + size - early + gap, late, size - early, sample))
    assert envelopes(domains) == plain_envelopes(domains) != []


def test_a_sample_has_one_vote_however_many_of_its_domains_a_cluster_holds():
    def halves(samples):
        whole = [(10, 109, 0, 99, SAMPLES - 1)]  # which links the halves of each other sample
        return whole + [(10 + k, 59 + k, k, 49 + k, n) for n in range(samples) for k in (0, 50)]

    assert envelopes(halves(48)) == []
    assert envelopes(halves(49)) == [(10, 109)]


def test_an_end_needs_a_share_of_the_samples_and_not_of_their_domains():
    halves = [(30 + k, 69 + k, 20 + k, 59 + k, n) for n in range(195) for k in (0, 40)]
    wide = [(10, 119, 0, 109, n) for n in range(195, 200)]
    assert envelopes(halves + wide) == [(10, 119)]
