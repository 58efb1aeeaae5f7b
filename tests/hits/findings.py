"""Hits made to order, without a search."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from profilehmm.aligner.records import STEP
from profilehmm.alphabet import PROTEIN
from profilehmm.hits.hits import FamilyColumns, Hits, SequenceColumns
from profilehmm.hits.records import DOMAIN, HIT

NODES, RESIDUES, SIZE = 200, 400, 1000


class Found(NamedTuple):
    """A domain, which matches its family's first nodes without a gap."""

    sequence: int
    family: int
    start: int
    end: int
    bits: float
    included: bool = True


def made(domains, names=("a", "b", "c"), families=("F", "G", "H"), about="", **columns):
    """What `scan` would give. A hit scores the sum of its domains, and P is 2 to minus the bits."""
    domains = sorted(Found(*domain) for domain in domains)
    table = np.zeros(len(domains), DOMAIN)
    table["bits"], table["included"] = [d.bits for d in domains], [d.included for d in domains]
    table["ali_from"] = table["env_from"] = [d.start for d in domains]
    table["ali_to"] = table["env_to"] = [d.end for d in domains]
    table["hmm_from"], table["hmm_to"] = 1, table["ali_to"] - table["ali_from"] + 1
    table["steps"] = table["hmm_to"]
    table["first_step"] = table["hmm_to"].cumsum() - table["hmm_to"]
    steps = np.zeros(table["hmm_to"].sum(), STEP)
    steps["node"] = [node for size in table["hmm_to"] for node in range(1, size + 1)]

    pairs = [list(run) for _, run in groupby(range(len(domains)), lambda row: domains[row][:2])]
    hits = np.zeros(len(pairs), HIT)
    for hit, rows in zip(hits, pairs, strict=True):
        hit["sequence"], hit["profile"] = domains[rows[0]][:2]
        hit["first_domain"], hit["domains"] = rows[0], len(rows)
        hit["bits"], hit["included"] = table["bits"][rows].sum(), table["included"][rows].any()
    for scored in (table, hits):
        scored["log_p"] = -np.log(2) * scored["bits"]
        scored["reported"], scored["significant"] = True, scored["included"]

    count = len(families)
    defaults = {"accessions": [""] * count, "clans": [""] * count, "nested": [()] * count}
    return Hits(
        query="sequence",
        kind="protein",
        alphabet=PROTEIN,
        families=FamilyColumns(
            names=families,
            descriptions=[about] * count,
            lengths=np.full(count, NODES),
            consensus=dict.fromkeys(range(count), "a" * NODES),
            **defaults | columns,
        ),
        sequences=SequenceColumns(
            names, [about] * len(names), np.full(len(names), RESIDUES), 1 + np.arange(len(names))
        ),
        hits=hits[np.lexsort((hits["log_p"], hits["sequence"]))],
        domains=table,
        steps=steps,
        search_size=SIZE,
        domain_sizes=np.ones(len(hits)),
        costs={},
        weak=False,
        resolve="clans",
    )
