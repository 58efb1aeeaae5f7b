"""`--pfamtblout` and `--dfamtblout`, which have a table with its own header for each query."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from profilehmm.arrays import runs, spread
from profilehmm.hits.by_query import Queries, ranked
from profilehmm.hits.columns import as_read, evalues
from profilehmm.hits.formats.hmmer import (
    NAME_WIDTH,
    POSITION_WIDTH,
    padded,
    position_cells,
    position_widths,
    reported_domains,
    sides,
    strand_cells,
)
from profilehmm.io.printf import formatted

_RULE, _DESCRIPTION_RULE = "-" * 19, "-" * 21


def pfam_tables(queries: Queries, by_score: bool) -> Iterator[str]:
    """For each query its hits, and then their domains, best first."""
    found, every = queries.found, slice(None)
    hits, (target, _) = found.hits, sides(found)
    hit_lines = formatted(
        "%s  %6.1f %9.2g %3d %5.1f %5.1f    %s\n",
        *(target.name_cells(every), hits["bits"], evalues(hits, found.search_size)),
        *(hits["domains"], hits["expected"], hits["bias"], target.description_cells(every)),
    )
    rows, owners = reported_domains(found)
    _, sizes = runs(owners)
    order = ranked(found, owners, rows, by_score, whole=False)
    domains, numbers = found.domains.take(rows[order]), spread(np.ones_like(sizes), sizes)[order]
    domain_lines = formatted(
        "%s  %6.1f %9.2g %5d %5.1f %6d %6d %6d %6d %6d %6d     %s\n",
        *(target.name_cells(owners[order]), domains["bits"], evalues(domains, found.search_size)),
        *(numbers, domains["bias"], *as_read(domains, "env"), *as_read(domains, "ali")),
        *(domains["hmm_from"], domains["hmm_to"], target.description_cells(owners[order])),
    )
    for _, own in queries.rows():
        width = (target.name_widths[own.start] if own.stop > own.start else NAME_WIDTH) - 1
        first, stop = owners.searchsorted([own.start, own.stop])
        yield (
            "# Sequence scores\n# ---------------\n#\n"
            f"# {'name':{width}}   bits   E-value   n   exp  bias    description\n"
            f"# {_RULE:>{width}} ------ --------- --- ----- -----    {_DESCRIPTION_RULE}\n"
            f"{''.join(hit_lines[own])}\n# Domain scores\n# -------------\n#\n"
            f"# {' name':{width}}   bits   E-value   hit  bias"
            " env-st env-en ali-st ali-en hmm-st hmm-en     description\n"
            f"# {_RULE:>{width}} ------ --------- ----- -----{' ------' * 6}"
            f"      {_DESCRIPTION_RULE}\n{''.join(domain_lines[first:stop])}"
        )


def dfam_tables(queries: Queries) -> Iterator[str]:
    """For each query its hits in DNA. The accession is always the profile's."""
    found, every = queries.found, slice(None)
    (target, query), is_scan = sides(found), found.query == "sequence"
    domains, digits = (
        found.domains.take(found.hits["first_domain"]),
        position_widths(found, POSITION_WIDTH),
    )
    accession_widths = np.maximum(target.accession_widths, NAME_WIDTH)
    accessions = list(map(str.rstrip, (target if is_scan else query).accession_cells(every)))
    places = *as_read(domains, "ali"), *as_read(domains, "env"), target.lengths[target.indices]
    lines = formatted(
        "%s  %s %s %6.1f %9.2g %5.1f %7d %7d %s %s %s %s %s %s   %s\n",
        *(target.name_cells(every), padded(accessions, accession_widths), query.name_cells(every)),
        *(domains["bits"], evalues(domains, found.search_size), domains["bias"]),
        *(domains["hmm_from"], domains["hmm_to"], strand_cells(domains)),
        *(position_cells(place, digits) for place in places),
        target.description_cells(every),
    )
    titles = "ali-st", "ali-en", "env-st", "env-en", "modlen" if is_scan else "sq-len"
    for number, own in queries.rows():
        name, accession, width = NAME_WIDTH, NAME_WIDTH, POSITION_WIDTH
        if own.stop > own.start:
            name, accession, width = (
                w[own.start] for w in (target.name_widths, accession_widths, digits)
            )
        query_name, _ = query.widths_at(number)
        yield (
            "# hit scores\n# ----------\n#\n"
            f"# {'target name':{name - 1}} {'acc':{accession}} {'query name':{query_name}}"
            "   bits   e-value  bias  hmm-st  hmm-en strand"
            f" {' '.join(title.rjust(width) for title in titles)}   description of target\n"
            f"# {_RULE:{name - 1}} {_RULE:{accession}} {_RULE:{query_name}}"
            " ------ --------- ----- ------- ------- ------"
            f"{(' ' + '-------'.rjust(width)) * 5}   {_DESCRIPTION_RULE}\n{''.join(lines[own])}"
        )
