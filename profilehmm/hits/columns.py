"""The rows of a result, per hit or per domain, as named columns."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, pick
from profilehmm.hits.intervals import covered

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

Table = dict[str, NDArray[Any] | list[str]]
LazyTable = dict[str, NDArray[Any] | Callable[[], list[str]]]  # text is made on demand

COORDINATES = ("ali_from", "ali_to", "env_from", "env_to", "hmm_from", "hmm_to")
NUMBER_FORMATS = {
    **dict.fromkeys(("bits", "bias", "margin"), ".1f"),
    **dict.fromkeys(("evalue", "conditional_evalue"), ".2g"),
    **dict.fromkeys(("log10_evalue", "accuracy"), ".2f"),
    **dict.fromkeys(("model_coverage", "sequence_coverage", "identity"), ".3f"),
}


def evaluated(table: LazyTable) -> Table:
    return {name: column() if callable(column) else column for name, column in table.items()}


def hit_columns(found: Hits, rows: slice) -> LazyTable:
    """Columns for a run of the shown hits. Coverage counts only their shown domains."""
    shown = found.shown
    hits, offsets = found.hits.take(shown.hits[rows]), shown.offsets[rows.start : rows.stop + 1]
    domains, counts = found.domains.take(shown.domains[offsets[0] : offsets[-1]]), np.diff(offsets)
    owners = np.repeat(np.arange(len(hits)), counts)
    nodes = covered(owners, domains["hmm_from"], domains["hmm_to"], len(hits))
    residues = covered(owners, domains["ali_from"], domains["ali_to"], len(hits))
    return {
        **_names(found, hits),
        **(_place_of_hits(found, hits, offsets) if found.traits.has_strands else {}),
        "rank": shown.ranks[rows],
        **_scores(found, hits),
        "domains": counts,
        **_context(found, hits, nodes, residues),
    }


def domain_columns(found: Hits, rows: slice | Indices) -> LazyTable:
    """Columns for some of the shown domains. `evalue` is HMMER's independent E-value."""
    owners = found.shown.owners[rows]
    hits, domains = found.hits.take(owners), found.domains.take(found.shown.domains[rows])
    nodes = domains["hmm_to"] - domains["hmm_from"] + 1
    return {
        **_names(found, hits),
        **{name: domains[name].astype(np.int64) for name in COORDINATES},
        **_strands(found, hits, domains),
        **_scores(found, domains),
        "conditional_evalue": evalues(domains, found.domain_sizes[owners]),
        "accuracy": domains["accuracy"].astype(float),
        **_context(found, hits, nodes, domains["ali_to"] - domains["ali_from"] + 1),
        "identity": domains["identity"].copy(),
    }


def along_sequences(found: Hits) -> Indices:
    """The order of the shown domains by sequence, and from left to right in each."""
    shown = found.shown
    starts = found.domains["ali_from"][shown.domains]
    return np.lexsort((starts, found.hits["sequence"][shown.owners]))


def evalues(scored: NDArray[Any], search_size: float | NDArray[Any]) -> NDArray[np.float64]:
    """P-values times the search size. An E-value below about 1e-320 is 0, as in HMMER."""
    with np.errstate(under="ignore"):
        return np.asarray(np.exp(scored["log_p"]) * search_size)


def as_read(domains: NDArray[Any], what: Literal["ali", "env"]) -> Indices:
    """The first and last positions, as HMMER gives them: on the minus strand, the higher first."""
    ends = np.array([domains[f"{what}_from"], domains[f"{what}_to"]])
    return np.where(domains["strand"] < 0, ends[::-1], ends)


def _place_of_hits(found: Hits, hits: NDArray[Any], offsets: Indices) -> LazyTable:
    """The span of each DNA hit: of its shown domains or, if none is shown, of them all."""
    rows = np.array([hits["first_domain"], hits["first_domain"] + hits["domains"] - 1])
    shows = np.diff(offsets) > 0
    rows[:, shows] = found.shown.domains[np.array([offsets[:-1], offsets[1:] - 1])[:, shows]]
    ends = found.domains[rows]
    place = {"ali_from": ends["ali_from"].min(axis=0), "ali_to": ends["ali_to"].max(axis=0)}
    return {**place, **_strands(found, hits, ends[0])}


def _strands(found: Hits, hits: NDArray[Any], domains: NDArray[Any]) -> LazyTable:
    """Frames are BLAST's: 1 to 3 from the first base, and −1 to −3 from the last."""
    if not found.traits.has_strands:
        return {}
    table: LazyTable = {"strand": partial(pick, ".+-", domains["strand"])}
    if found.traits.bases_per_residue > 1:
        beyond = found.sequences.lengths[hits["sequence"]] - domains["ali_to"]
        is_plus = domains["strand"] > 0
        table["frame"] = np.where(is_plus, (domains["ali_from"] - 1) % 3 + 1, -1 - beyond % 3)
    return table


def _names(found: Hits, hits: NDArray[Any]) -> LazyTable:
    families, profiles = found.families, hits["profile"]
    return {
        "sequence": partial(pick, found.sequences.names, hits["sequence"]),
        "model": partial(pick, families.names, profiles),
        "accession": partial(pick, families.accessions, profiles),
        "clan": partial(pick, families.clans, profiles),
    }


def _scores(found: Hits, scored: NDArray[Any]) -> LazyTable:
    return {
        "bits": scored["bits"].astype(float),
        "bias": scored["bias"].astype(float),
        "evalue": evalues(scored, found.search_size),
        "log10_evalue": scored["log_p"] / math.log(10) + math.log10(found.search_size),
        "included": scored["included"].copy(),
    }


def _context(
    found: Hits, hits: NDArray[Any], nodes: NDArray[Any], residues: NDArray[Any]
) -> LazyTable:
    profiles, sequences = hits["profile"], hits["sequence"]
    profile_lengths = found.families.lengths[profiles]
    sequence_lengths = found.sequences.lengths[sequences]
    return {
        "model_coverage": nodes / profile_lengths,
        "sequence_coverage": residues / sequence_lengths,
        "model_length": profile_lengths,
        "sequence_length": sequence_lengths,
        "sequence_number": found.sequences.numbers[sequences],
        "model_description": partial(pick, found.families.descriptions, profiles),
        "sequence_description": partial(pick, found.sequences.descriptions, sequences),
    }
