"""`--tblout` and `--domtblout`, as hmmscan, hmmsearch and nhmmer lay them out.

They hold every reported hit, with no overlap resolved, and count inclusion by HMMER's rule.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, pick, runs, slices, spread
from profilehmm.hits.columns import as_read, evalues
from profilehmm.hits.hits import ROWS_AT_ONCE, Hits
from profilehmm.hits.selection import every_domain
from profilehmm.hits.stored import StoredHits
from profilehmm.io.printf import Field, printf
from profilehmm.io.text import all_visible, one_word

_NAME_WIDTH, _ACCESSION_WIDTH = 20, 10
_SCORES = ("%9.2g", "%6.1f", "%5.1f")


class _Side(NamedTuple):
    """The target's or the query's side of every hit. Widths are set query by query."""

    indices: NDArray[Any]
    names: Sequence[str]
    accessions: Sequence[str] | None
    descriptions: Sequence[str]
    lengths: NDArray[np.int64]
    name_widths: Indices
    accession_widths: Indices

    def labels(self, rows: slice | Indices) -> list[Field]:
        indices = self.indices[rows]
        names = map(str.ljust, pick(self.names, indices), self.name_widths[rows].tolist())
        if self.accessions is None:
            return [list(names), ["-".ljust(_ACCESSION_WIDTH)] * len(indices)]
        widths = self.accession_widths[rows].tolist()
        return [list(names), list(map(str.ljust, pick(self.accessions, indices), widths))]

    def description_cells(self, rows: slice | Indices) -> list[str]:
        texts = pick(self.descriptions, self.indices[rows])
        return [text.strip() or "-" for text in all_visible(texts)]

    def first_widths(self) -> tuple[int, int]:
        if not len(self.indices):
            return _NAME_WIDTH, _ACCESSION_WIDTH
        return self.name_widths[0], self.accession_widths[0]


class _Layout(NamedTuple):
    """A table's header, and its rows for one part of the hits."""

    above: str
    titles: str
    rules: str
    rows: int
    fields: Callable[[slice], list[Field]]
    has_lengths: bool = False


def write_tblout(stored: StoredHits, stream: TextIO) -> None:
    """A line for each hit; in DNA, nhmmer's line for each domain."""
    if not stored.first.traits.has_strands:
        return _write(stored, stream, _hit_rows)
    longest = max(found.sequences.lengths.max(initial=0) for found in stored.by_sequence())
    _write(stored, stream, partial(_nhmmer_rows, width=max(7, len(str(longest)))))


def write_domtblout(stored: StoredHits, stream: TextIO) -> None:
    """A line for each domain."""
    _write(stored, stream, _domain_rows)


def _write(
    stored: StoredHits, stream: TextIO, lay_out: Callable[[Hits, _Side, _Side], _Layout]
) -> None:
    for number, found in enumerate(stored.with_distinct_names().reported()):
        layout = lay_out(found, *(sides := _sides(found)))
        if number == 0:
            _write_header(stream, *sides, layout)
        stream.writelines(printf(layout.fields(rows)) for rows in slices(layout.rows, ROWS_AT_ONCE))
    mode = "SCAN" if stored.first.query == "sequence" else "SEARCH"
    stream.write(f"#\n# Program:         profilehmm\n# Pipeline mode:   {mode}\n# [ok]\n")


def _hit_rows(found: Hits, target: _Side, query: _Side) -> _Layout:
    domains, owners, best = every_domain(found)
    reported, significant = (
        np.bincount(owners[found.domains[flag][domains]], minlength=len(found.hits))
        for flag in ("reported", "significant")
    )

    def fields(rows: slice) -> list[Field]:
        hits = found.hits[rows]
        counts = [
            hits[name] for name in ("regions", "multidomain", "overlaps", "domains", "domains")
        ]
        return [
            *target.labels(rows),
            *query.labels(rows),
            *_scores(hits, found.search_size),
            *_scores(found.domains.take(domains[best[rows]]), found.search_size),
            ("%5.1f", hits["expected"]),
            *(("%3d", count) for count in (*counts, reported[rows], significant[rows])),
            target.description_cells(rows),
        ]

    return _Layout(
        above="--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----",
        titles="  E-value  score  bias   E-value  score  bias   exp reg clu  ov env dom rep inc",
        rules="--------- ------ ----- --------- ------ -----   --- --- --- --- --- --- --- ---",
        rows=len(found.hits),
        fields=fields,
    )


def _domain_rows(found: Hits, target: _Side, query: _Side) -> _Layout:
    domains, owners = _reported(found)
    _, sizes = runs(owners)
    numbers, totals = spread(np.ones_like(sizes), sizes), sizes.repeat(sizes)

    def fields(rows: slice) -> list[Field]:
        hits, these = owners[rows], found.domains.take(domains[rows])
        return [
            *target.labels(hits),
            ("%5d", target.lengths[target.indices[hits]]),
            *query.labels(hits),
            ("%5d", query.lengths[query.indices[hits]]),
            *_scores(found.hits.take(hits), found.search_size),
            ("%3d", numbers[rows]),
            ("%3d", totals[rows]),
            ("%9.2g", evalues(these, found.domain_sizes[hits])),
            *_scores(these, found.search_size),
            *(("%5d", end) for end in _ends(these)),
            ("%4.2f", these["accuracy"]),
            target.description_cells(hits),
        ]

    return _Layout(
        has_lengths=True,
        above=" --- full sequence --- -------------- this domain -------------"
        "   hmm coord   ali coord   env coord",
        titles="  E-value  score  bias   #  of  c-Evalue  i-Evalue  score  bias"
        "  from    to  from    to  from    to  acc",
        rules="--------- ------ ----- --- --- --------- --------- ------ -----"
        " ----- ----- ----- ----- ----- ----- ----",
        rows=len(domains),
        fields=fields,
    )


def _nhmmer_rows(found: Hits, target: _Side, query: _Side, width: int) -> _Layout:
    domains, owners = _reported(found)

    def fields(rows: slice) -> list[Field]:
        hits, these = owners[rows], found.domains.take(domains[rows])
        numbers = *_ends(these), target.lengths[target.indices[hits]]
        return [
            *target.labels(hits),
            *query.labels(hits),
            *((f"%{size}d", number) for size, number in zip(widths, numbers, strict=True)),
            pick(["", "   +  ", "   -  "], these["strand"]),
            *_scores(these, found.search_size),
            target.description_cells(hits),
        ]

    widths, length = (7, 7, *[width] * 5), "modlen" if found.query == "sequence" else "sq len"
    names = "hmmfrom", "hmm to", "alifrom", "ali to", "envfrom", "env to", length
    return _Layout(
        above="",
        titles=" ".join(map(str.rjust, names, widths)) + " strand   E-value  score  bias",
        rules=" ".join("-" * size for size in (*widths, 6, 9, 6, 5)),
        rows=len(domains),
        fields=fields,
    )


def _reported(found: Hits) -> tuple[Indices, Indices]:
    """The rows of the reported domains, and the row of each one's hit."""
    domains, owners, _ = every_domain(found)
    reported = found.domains["reported"][domains]
    return domains[reported], owners[reported]


def _ends(domains: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    nodes = domains["hmm_from"], domains["hmm_to"]
    return *nodes, *as_read(domains, "ali"), *as_read(domains, "env")


def _scores(scored: NDArray[Any], size: float) -> list[Field]:
    return list(zip(_SCORES, (evalues(scored, size), scored["bits"], scored["bias"]), strict=True))


def _sides(found: Hits) -> tuple[_Side, _Side]:
    """The target's side and the query's, in that order."""
    starts, sizes = runs(found.hits[found.query])

    def widths(texts: Sequence[str] | None, indices: NDArray[Any], least: int) -> Indices:
        if texts is None:
            return np.full(len(indices), least)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))[indices]
        return np.maximum(np.maximum.reduceat(lengths, starts), least).repeat(sizes)

    accessions = [one_word(accession) or "-" for accession in found.families.accessions]
    sequence, profile = (
        _Side(
            indices,
            side.names,
            known,
            side.descriptions,
            side.lengths,
            widths(side.names, indices, _NAME_WIDTH),
            widths(known, indices, _ACCESSION_WIDTH),
        )
        for side, known, indices in (
            (found.sequences, None, found.hits["sequence"]),
            (found.families, accessions, found.hits["profile"]),
        )
    )
    return (profile, sequence) if found.query == "sequence" else (sequence, profile)


def _write_header(stream: TextIO, target: _Side, query: _Side, layout: _Layout) -> None:
    above, titles, rules, *_, has_lengths = layout
    (name, accession), (query_name, query_accession) = target.first_widths(), query.first_widths()
    tlen, qlen, rule = ("  tlen", "  qlen", " -----") if has_lengths else ("", "", "")
    labels = (
        f"{'# target name':{name}} {'accession':{accession}}{tlen} "
        f"{'query name':{query_name}} {'accession':{query_accession}}{qlen}"
    )
    stream.write(f"{'#':{len(labels)}} {above}\n" * bool(above))
    stream.write(
        f"{labels} {titles} description of target\n"
        f"#{'-' * (_NAME_WIDTH - 1):>{name - 1}} {'-' * _ACCESSION_WIDTH:>{accession}}{rule} "
        f"{'-' * _NAME_WIDTH:>{query_name}} {'-' * _ACCESSION_WIDTH:>{query_accession}}{rule} "
        f"{rules} ---------------------\n"
    )
