"""Limits on the domains that are shown: coverage, identity, E-value and overlap."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, TypedDict, cast

import numpy as np

from profilehmm.arrays import Indices, Mask, pick
from profilehmm.errors import InputError, check_options
from profilehmm.hits.columns import evalues

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits


class Limits(TypedDict, total=False):
    """What a domain must reach to be shown. Shares are from 0 to 1.

    Attributes:
        min_model_coverage: Show only domains that span this share of their profile's nodes.
        min_sequence_coverage: Show only domains that span this share of their sequence.
        min_identity: Show only domains with this identity to their profile's consensus.
        max_i_evalue: Show only domains up to this independent E-value, which is their `evalue`.
        max_overlap: The share of the shorter of two domains that may lie in the other before they
            compete; by default 0. It needs `resolve`.
    """

    min_model_coverage: float | None
    min_sequence_coverage: float | None
    min_identity: float | None
    max_i_evalue: float | None
    max_overlap: float | None


def checked_limits(given: Mapping[str, Any]) -> Limits:
    """The limits that are not None, if each is within its range."""
    check_options(given, Limits.__annotations__)
    limits = {name: value for name, value in given.items() if value is not None}
    for name, value in limits.items():
        title, is_number = f"{name} (--{name.replace('_', '-')})", isinstance(value, Real)
        if name == "max_i_evalue":
            if not (is_number and value > 0):
                raise InputError(f"{title} must be above 0, not {value!r}")
        elif not (is_number and 0 <= value <= 1):
            raise InputError(f"{title} must be a share from 0 to 1, such as 0.5, not {value!r}")
    return cast(Limits, limits)


def limits_among(options: Mapping[str, Any]) -> Limits:
    """The limits among a search's options, checked."""
    limits = checked_limits({name: options.get(name) for name in Limits.__annotations__})
    if "max_overlap" in limits and options.get("resolve") in (None, "none"):
        raise InputError("--max-overlap needs --resolve all or clans, to say which domains compete")
    return limits


def within_limits(found: Hits, rows: Indices, owners: Indices, visible: Mask) -> Mask:
    """Which of these domains pass. One that is not `visible` has no row to pass any limit with."""
    limits, passes = found.limits, np.ones(len(rows), bool)
    if not any(limit for name, limit in limits.items() if name != "max_overlap"):
        return passes
    domains, hits = found.domains.take(rows), found.hits.take(owners)
    nodes = domains["hmm_to"] - domains["hmm_from"] + 1
    residues = domains["ali_to"] - domains["ali_from"] + 1
    for shares, least in (
        (nodes / found.families.lengths[hits["profile"]], limits.get("min_model_coverage")),
        (residues / found.sequences.lengths[hits["sequence"]], limits.get("min_sequence_coverage")),
    ):
        passes &= shares >= (least or 0)
    if least := limits.get("min_identity"):
        passes &= domains["identity"] >= least
    if most := limits.get("max_i_evalue"):
        sources = pick(found.sequences.sources, hits["sequence"]) if len(found.sources) > 1 else ()
        sizes = np.array([found.sources[source] for source in sources] or found.search_size)
        passes &= evalues(domains, sizes) <= most
    return passes & visible
