"""`--tblout` and `--domtblout`, as hmmscan, hmmsearch and nhmmer lay them out.

They hold every reported hit, with no overlap resolved, and count inclusion by HMMER's rule.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from profilehmm import __version__
from profilehmm.arrays import Indices, pick, runs, slices, spread
from profilehmm.hits.columns import as_read, evalues
from profilehmm.hits.hits import ROWS_AT_ONCE, Hits, Query
from profilehmm.hits.selection import every_domain
from profilehmm.hits.stored import StoredHits
from profilehmm.io.printf import Field, printf
from profilehmm.io.text import described, one_words, visible

NAME_WIDTH, ACCESSION_WIDTH, POSITION_WIDTH = 20, 10, 7  # the least
_SCORES = ("%9.2g", "%6.1f", "%5.1f")


class Run(NamedTuple):
    """What a table's footer says of the command that wrote it."""

    program: str = "profilehmm"
    version: str = __version__
    query_file: str | None = None
    target_file: str | None = None
    command: str | None = None

    def footer(self, query: Query) -> str:
        """Always ten lines, since scripts cut that many off."""
        facts = {
            "Program": self.program,
            "Version": self.version,
            "Pipeline mode": "SCAN" if query == "sequence" else "SEARCH",
            "Query file": self.query_file,
            "Target file": self.target_file,
            "Option settings": self.command,
            "Current dir": self.command and os.path.realpath(os.curdir),
            "Date": self.command and time.ctime(),
        }
        lines = (f"# {key + ':':17}{visible(text or '[none]')}\n" for key, text in facts.items())
        return f"#\n{''.join(lines)}# [ok]\n"


class Side(NamedTuple):
    """The target's or the query's side of every hit. Widths are set query by query."""

    indices: NDArray[Any]
    names: Sequence[str]
    accessions: Sequence[str]  # empty if none has one
    descriptions: Sequence[str]
    lengths: NDArray[np.int64]
    name_widths: Indices
    accession_widths: Indices

    def name_cells(self, rows: slice | Indices) -> list[str]:
        return padded(pick(self.names, self.indices[rows]), self.name_widths[rows])

    def accession_cells(self, rows: slice | Indices) -> list[str]:
        indices = self.indices[rows]
        if not self.accessions:
            return ["-".ljust(ACCESSION_WIDTH)] * len(indices)
        texts = [text or "-" for text in pick(self.accessions, indices)]
        return padded(texts, self.accession_widths[rows])

    def labels(self, rows: slice | Indices) -> list[Field]:
        return [self.name_cells(rows), self.accession_cells(rows)]

    def description_cells(self, rows: slice | Indices, blank: str = "-") -> list[str]:
        texts = pick(self.descriptions, self.indices[rows])
        if not "".join(texts).isprintable():
            texts = list(map(described, texts))
        return [text.strip() or blank for text in texts]

    def widths_at(self, index: int) -> tuple[int, int]:
        """The widths of the name and the accession of a query."""
        accession = self.accessions[index] if self.accessions else ""
        return max(len(self.names[index]), NAME_WIDTH), max(len(accession), ACCESSION_WIDTH)


class _Layout(NamedTuple):
    """A table's header, and its rows for one part of the hits."""

    above: str
    titles: str
    rules: str
    rows: int
    fields: Callable[[slice], list[Field]]
    has_lengths: bool = False


LayOut = Callable[[Hits, Side, Side], _Layout]


def write_tblout(stored: StoredHits, stream: TextIO, run: Run | None = None) -> None:
    """A line for each hit; in DNA, nhmmer's line for each domain."""
    lay_out: LayOut = hit_rows
    if stored.first.traits.has_strands:  # one width, however the hits fall into parts
        longest = max(found.sequences.lengths.max(initial=0) for found in stored.by_sequence())
        lay_out = partial(nhmmer_rows, least=len(str(longest)))
    _write(stored, stream, lay_out, run or Run())


def write_domtblout(stored: StoredHits, stream: TextIO, run: Run | None = None) -> None:
    """A line for each domain."""
    _write(stored, stream, domain_rows, run or Run())


def _write(stored: StoredHits, stream: TextIO, lay_out: LayOut, run: Run) -> None:
    for number, found in enumerate(stored.with_distinct_names().reported()):
        first = next(iter(found.hits[found.query]), None)
        stream.writelines(table_text(found, lay_out, number == 0, first))
    stream.write(run.footer(stored.first.query))


def table_text(found: Hits, lay_out: LayOut, has_header: bool, first: int | None) -> Iterator[str]:
    """The rows of one part. A header fits the widths of the query `first`."""
    layout = lay_out(found, *(both := sides(found)))
    if has_header:
        yield _header(*both, layout, first)
    yield from (printf(layout.fields(rows)) for rows in slices(layout.rows, ROWS_AT_ONCE))


def hit_rows(found: Hits, target: Side, query: Side) -> _Layout:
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
            *scores(hits, found.search_size),
            *scores(found.domains.take(domains[best[rows]]), found.search_size),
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


def domain_rows(found: Hits, target: Side, query: Side) -> _Layout:
    domains, owners = reported_domains(found)
    _, sizes = runs(owners)
    numbers, totals = spread(np.ones_like(sizes), sizes), sizes.repeat(sizes)

    def fields(rows: slice) -> list[Field]:
        hits, these = owners[rows], found.domains.take(domains[rows])
        return [
            *target.labels(hits),
            ("%5d", target.lengths[target.indices[hits]]),
            *query.labels(hits),
            ("%5d", query.lengths[query.indices[hits]]),
            *scores(found.hits.take(hits), found.search_size),
            ("%3d", numbers[rows]),
            ("%3d", totals[rows]),
            ("%9.2g", evalues(these, found.domain_sizes[hits])),
            *scores(these, found.search_size),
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


def nhmmer_rows(found: Hits, target: Side, query: Side, least: int = 0) -> _Layout:
    domains, owners = reported_domains(found)
    widths = position_widths(found, max(least, POSITION_WIDTH))

    def fields(rows: slice) -> list[Field]:
        hits, these = owners[rows], found.domains.take(domains[rows])
        first, last, *places = *_ends(these), target.lengths[target.indices[hits]]
        return [
            *target.labels(hits),
            *query.labels(hits),
            *(("%7d", node) for node in (first, last)),
            *(position_cells(place, widths[hits]) for place in places),
            strand_cells(these),
            *scores(these, found.search_size),
            [""] * len(hits),
            target.description_cells(hits),
        ]

    width = int(widths[0]) if len(widths) else max(least, POSITION_WIDTH)
    length = "modlen" if found.query == "sequence" else "sq len"
    names = (name.rjust(width) for name in ("alifrom", "ali to", "envfrom", "env to", length))
    return _Layout(
        above="",
        titles=f"hmmfrom hmm to {' '.join(names)} strand   E-value  score  bias ",
        rules="------- ------- " + f"{'-------':>{width}} " * 5 + "------ --------- ------ -----",
        rows=len(domains),
        fields=fields,
    )


def reported_domains(found: Hits) -> tuple[Indices, Indices]:
    """The rows of the reported domains, and the row of each one's hit."""
    domains, owners, _ = every_domain(found)
    reported = found.domains["reported"][domains]
    return domains[reported], owners[reported]


def _ends(domains: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    nodes = domains["hmm_from"], domains["hmm_to"]
    return *nodes, *as_read(domains, "ali"), *as_read(domains, "env")


def scores(scored: NDArray[Any], size: float) -> list[Field]:
    return list(zip(_SCORES, (evalues(scored, size), scored["bits"], scored["bias"]), strict=True))


def padded(texts: list[str], widths: Indices) -> list[str]:
    return list(map(str.ljust, texts, widths.tolist()))


def position_cells(positions: NDArray[Any], widths: Indices) -> list[str]:
    return list(map(str.rjust, map(str, positions.tolist()), widths.tolist()))


def strand_cells(domains: NDArray[Any]) -> list[str]:
    return pick(["", "   +  ", "   -  "], domains["strand"])


def widest(found: Hits, widths: NDArray[Any], least: int) -> Indices:
    """For each hit, the greatest of the `widths` among the hits of its query."""
    starts, sizes = runs(found.hits[found.query])
    return np.maximum(np.maximum.reduceat(widths, starts), least).repeat(sizes)


def text_widths(found: Hits, texts: Sequence[str], indices: NDArray[Any], least: int) -> Indices:
    if not texts:
        return np.full(len(indices), least)
    return widest(found, np.fromiter(map(len, texts), np.int64, len(texts))[indices], least)


def position_widths(found: Hits, least: int) -> Indices:
    lasts = found.domains["ali_to"][found.hits["first_domain"]]
    return widest(found, np.log10(lasts + 0.5).astype(np.int64) + 1, least)


def sides(found: Hits) -> tuple[Side, Side]:
    """The target's side and the query's, in that order."""
    sequences, families = found.sequences, found.families
    lengths = sequences.lengths
    if sequences.stopped:  # HMMER counts a final `*`
        lengths = lengths + np.frombuffer(sequences.stopped, np.uint8)
    sequence, profile = (
        Side(
            indices,
            side.names,
            accessions,
            side.descriptions,
            own_lengths,
            text_widths(found, side.names, indices, NAME_WIDTH),
            text_widths(found, accessions, indices, ACCESSION_WIDTH),
        )
        for side, accessions, own_lengths, indices in (
            (sequences, one_words(sequences.accessions), lengths, found.hits["sequence"]),
            (families, one_words(families.accessions), families.lengths, found.hits["profile"]),
        )
    )
    return (profile, sequence) if found.query == "sequence" else (sequence, profile)


def _header(target: Side, query: Side, layout: _Layout, first: int | None) -> str:
    above, titles, rules, *_, has_lengths = layout
    name, accession = query_name, query_accession = NAME_WIDTH, ACCESSION_WIDTH
    if first is not None:
        query_name, query_accession = query.widths_at(first)
    if len(query.indices) and query.indices[0] == first:
        name, accession = target.name_widths[0], target.accession_widths[0]
    tlen, qlen, rule = ("  tlen", "  qlen", " -----") if has_lengths else ("", "", "")
    labels = (
        f"{'# target name':{name}} {'accession':{accession}}{tlen} "
        f"{'query name':{query_name}} {'accession':{query_accession}}{qlen}"
    )
    return f"{'#':{len(labels)}} {above}\n" * bool(above) + (
        f"{labels} {titles} description of target\n"
        f"#{'-' * (NAME_WIDTH - 1):>{name - 1}} {'-' * ACCESSION_WIDTH:>{accession}}{rule} "
        f"{'-' * NAME_WIDTH:>{query_name}} {'-' * ACCESSION_WIDTH:>{query_accession}}{rule} "
        f"{rules} ---------------------\n"
    )
