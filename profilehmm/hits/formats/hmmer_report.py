"""HMMER's main text output: for each query a table of hits, their domains, and statistics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, batches_of, distinct, pick, slices, spread
from profilehmm.hits.by_query import Queries
from profilehmm.hits.columns import as_read, evalues
from profilehmm.hits.formats.hmmer import (
    Side,
    padded,
    position_cells,
    position_widths,
    sides,
    text_widths,
)
from profilehmm.hits.hits import ROWS_AT_ONCE, FamilyColumns, Hits, SequenceColumns
from profilehmm.hits.pairwise import Alignments
from profilehmm.hits.selection import every_domain
from profilehmm.io.cpu_time import cpu_time_line
from profilehmm.io.printf import formatted
from profilehmm.io.text import described, one_words

Columns = TypeVar("Columns", FamilyColumns, SequenceColumns)

_UNLIMITED = 1 << 30
_DOMAINS_AT_ONCE = 1 << 9  # few enough for their residues to stay in the CPU cache
_NAME_WIDTH, _POSITION_WIDTH, _DESCRIPTION_WIDTH = 8, 6, 32  # the least
_THRESHOLD = "  ------ inclusion threshold ------\n"
_NOTHING = "\n   [No {} detected that satisfy reporting thresholds]\n"
_NO_DOMAINS = (
    "   [No individual domains that satisfy reporting thresholds"
    " (although complete target did)]\n\n"
)
_DOMAIN_HEADER = (
    "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to"
    "    envfrom  env to     acc\n"
    " ---   ------ ----- --------- --------- ------- -------    ------- -------"
    "    ------- -------    ----\n"
)
_DNA_HEADER = (
    "    score  bias    Evalue   hmmfrom    hmm to     alifrom    ali to      envfrom    env to"
    "     {:>8}      acc\n"
    "   ------ ----- ---------   -------   -------    --------- ---------    --------- ---------"
    "    ---------    ----\n"
)


class Searched(NamedTuple):
    """How much was searched. `strands` is 2 if DNA was read both ways."""

    sequences: int
    residues: int
    strands: int
    seconds: float


@dataclass(frozen=True)
class Report:
    """The settings of a report.

    Attributes:
        width: Of a line, or None for no limit.
        prefers_accessions: Whether accessions stand in for names.
        has_alignments: Whether alignments are shown.
        size_is_given: Whether Z was given, and not counted.
        domain_size: domZ, if it was given.
        queries_are_sequences: Whether the query profiles are those of single sequences.
    """

    width: int | None = 120
    prefers_accessions: bool = False
    has_alignments: bool = True
    size_is_given: bool = False
    domain_size: float | None = None
    queries_are_sequences: bool = False

    def headings(self, queries: Queries) -> Iterator[str]:
        """The lines that introduce each query."""
        _, query = sides(queries.found)
        letter = "L" if self.queries_are_sequences or queries.found.query == "sequence" else "M"
        for number in queries.numbers:
            accession = query.accessions[number] if query.accessions else ""
            about = described(query.descriptions[number]).strip()
            yield (
                f"Query:       {query.names[number]}  [{letter}={query.lengths[number]}]\n"
                + (accession and f"Accession:   {accession}\n")
                + (about and f"Description: {about}\n")
            )

    def bodies(
        self,
        queries: Queries,
        searched: Searched,
        annotation: Callable[[int], Mapping[str, str]],
        marks: str = "",
    ) -> Iterator[Iterator[str]]:
        """Each query's text, from its table to its statistics. Use each up before taking the next.

        `annotation` gives a profile's lines for the alignments, by tag. `marks` has a character to
        start the row of each hit.
        """
        found = queries.found
        if self.prefers_accessions:
            families, sequences = _by_accession(found.families), _by_accession(found.sequences)
            found = replace(found, families=families, sequences=sequences)
        target, _ = sides(found)
        widths = text_widths(found, target.names, target.indices, _NAME_WIDTH)
        digits = position_widths(found, _POSITION_WIDTH)
        table = self._table_rows(found, target, widths, digits, marks or " " * len(found.hits))
        details = self._details(found, target, annotation)
        is_weak = (~found.hits["significant"]).tolist()
        statistics = self._statistics(queries, searched)
        title = self._details_title(found)

        def body(rows: slice) -> Iterator[str]:
            if not (count := rows.stop - rows.start):
                yield _table_header(found, _NAME_WIDTH, _POSITION_WIDTH) + _NOTHING.format("hits")
                yield title + _NOTHING.format("targets")
            else:
                yield _table_header(found, widths[rows.start], digits[rows.start])
                strong = [*is_weak[rows], True].index(True)
                yield "".join(islice(table, strong)) + _THRESHOLD * (strong < count)
                yield "".join(islice(table, count - strong)) + title
                yield from islice(details, count)
            yield next(statistics)

        return (body(rows) for _, rows in queries.rows())

    def _table_rows(
        self, found: Hits, target: Side, widths: Indices, digits: Indices, marks: str
    ) -> Iterator[str]:
        domains, _, best = every_domain(found)
        counts, size = np.diff(found.shown.offsets), found.search_size
        for rows in slices(len(found.hits), ROWS_AT_ONCE):
            hits, bests = found.hits[rows], found.domains.take(domains[best[rows]])
            names = padded(pick(target.names, target.indices[rows]), widths[rows])
            whole = marks[rows], evalues(hits, size), hits["bits"], hits["bias"]
            if found.traits.hit_is_domain:
                places = (position_cells(end, digits[rows]) for end in as_read(bests, "ali"))
                about = self._descriptions(target, rows, widths[rows] + 2 * digits[rows] + 32)
                yield from formatted(
                    "%s %9.2g %6.1f %5.1f  %s %s %s %s\n", *whole, names, *places, about
                )
            else:
                yield from formatted(
                    "%s %9.2g %6.1f %5.1f  %9.2g %6.1f %5.1f  %5.1f %2d  %s  %s\n",
                    *(*whole, evalues(bests, size), bests["bits"], bests["bias"]),
                    *(hits["expected"], counts[rows], names),
                    self._descriptions(target, rows, widths[rows] + 61),
                )

    def _descriptions(self, target: Side, rows: slice, taken: Indices) -> list[str]:
        """Cut to fit lines of which so much is `taken`."""
        room = np.maximum((self.width or _UNLIMITED) - taken, _DESCRIPTION_WIDTH).tolist()
        texts = target.description_cells(rows, "")
        return [text[:size] for text, size in zip(texts, room, strict=True)]

    def _details_title(self, found: Hits) -> str:
        suffix = " (and alignments)" * self.has_alignments
        if found.traits.hit_is_domain:
            return f"\n\nAnnotation for each hit {suffix}:\n"
        return f"\n\nDomain annotation for each {_target_title(found).lower()}{suffix}:\n"

    def _details(
        self, found: Hits, target: Side, annotation: Callable[[int], Mapping[str, str]]
    ) -> Iterator[str]:
        """For each hit, its table of domains and their alignments."""
        header, between = _DOMAIN_HEADER, "\n  Alignments for each domain:\n"
        if found.traits.hit_is_domain:
            header = _DNA_HEADER.format("mod len" if found.query == "sequence" else "sq len")
            between = "\n  Alignment:\n"
        between = between if self.has_alignments else "\n"
        for hits in batches_of(found.shown.offsets, _DOMAINS_AT_ONCE, _DOMAINS_AT_ONCE):
            offsets = found.shown.offsets[hits.start : hits.stop + 1]
            rows = slice(int(offsets[0]), int(offsets[-1]))
            numbers = spread(np.ones(len(offsets) - 1, np.int64), np.diff(offsets))
            lines = _domain_rows(found, target, rows, numbers)
            aligned = (
                self._alignments(found, rows, numbers, annotation)
                if self.has_alignments and lines
                else []
            )
            names = pick(target.names, target.indices[hits])
            about = self._descriptions(target, hits, np.array([*map(len, names)]) + 5)
            spans = pairwise((offsets - offsets[0]).tolist())
            for name, text, (first, stop) in zip(names, about, spans, strict=True):
                parts = header, *lines[first:stop], between, *aligned[first:stop]
                yield f">> {name}  {text}\n{''.join(parts) if stop > first else _NO_DOMAINS}"

    def _alignments(
        self,
        found: Hits,
        rows: slice,
        numbers: Indices,
        annotation: Callable[[int], Mapping[str, str]],
    ) -> list[str]:
        batch, owners = Alignments(found, rows), found.shown.owners[rows]
        bits = batch.domains["bits"]
        # A NUL, which no name holds, marks where each alignment starts.
        if found.traits.hit_is_domain:
            headings = formatted("\0  score: %.1f bits\n", bits)
        else:
            template = "\0  == domain %d  score: %.1f bits;  conditional E-value: %.2g\n"
            conditional = evalues(batch.domains, found.domain_sizes[owners])
            headings = formatted(template, numbers, bits, conditional)
        own = {
            index: annotation(index) for index in distinct(found.hits["profile"][owners]).tolist()
        }
        lines = {tag: {index: own[index][tag] for index in own} for tag in ("CS", "RF")}
        return batch.text(headings, self.width or _UNLIMITED, lines).split("\0")[1:]

    def _statistics(self, queries: Queries, searched: Searched) -> Iterator[str]:
        """HMMER's counts of what passed each filter are left out: other filters come first."""
        found, (_, query) = queries.found, sides(queries.found)
        models, nodes = len(found.families.names), int(found.families.lengths.sum())
        is_scan, firsts = found.query == "sequence", found.domains.take(found.hits["first_domain"])
        covered = np.append(0, (firsts["ali_to"] - firsts["ali_from"] + 1).cumsum())
        timing = _timing(searched, searched.sequences if is_scan else models, nodes)
        for number, rows in queries.rows():
            length, count = int(query.lengths[number]), rows.stop - rows.start
            residues = (length if is_scan else searched.residues) * searched.strands
            read = f"({residues} residues searched)"
            lines: Iterable[tuple[str, float, str]]
            if is_scan:
                lines = (
                    ("Query sequence(s):", 1, read),
                    ("Target model(s):", models, f"({nodes} nodes)"),
                )
            else:
                lines = (
                    ("Query model(s):", 1, f"({length} nodes)"),
                    ("Target sequences:", searched.sequences, read),
                )
            if found.traits.hit_is_domain:
                pairs = residues * (models if is_scan else 1)
                share = (covered[rows.stop] - covered[rows.start]) / max(pairs, 1)
                lines = chain(lines, [("Total number of hits:", count, f"({share:.3g})")])
            else:
                lines = chain(lines, self._sizes(found, count))
            text = "".join(f"{label:29}{value:15.0f}  {note}\n" for label, value, note in lines)
            yield f"\n\nInternal pipeline statistics summary:\n{'-' * 37}\n{text}{timing}"

    def _sizes(self, found: Hits, reported: int) -> Iterator[tuple[str, float, str]]:
        note = "as set by --Z on cmdline" if self.size_is_given else "actual number of targets"
        yield "Initial search space (Z):", found.search_size, f"[{note}]"
        note = (
            "as set by --domZ on cmdline"
            if self.domain_size
            else "number of targets reported over threshold"
        )
        yield "Domain search space  (domZ):", self.domain_size or reported, f"[{note}]"


def _by_accession(columns: Columns) -> Columns:
    if not columns.accessions:
        return columns
    pairs = zip(columns.accessions, columns.names, strict=True)
    return columns._replace(names=one_words([accession or name for accession, name in pairs]))


def _target_title(found: Hits) -> str:
    return "Model" if found.query == "sequence" else "Sequence"


def _table_header(found: Hits, width: int, digits: int) -> str:
    plural, title, rule = "s" * (found.query == "profile"), _target_title(found), "-" * 8
    if found.traits.hit_is_domain:
        return (
            f"Scores for complete hit{plural}:\n"
            f"    E-value  score  bias  {title:{width}} {'start':>{digits}} {'end':>{digits}}"
            "  Description\n"
            f"    ------- ------ -----  {rule:{width}} {'-----':>{digits}} {'-----':>{digits}}"
            "  -----------\n"
        )
    return (
        f"Scores for complete sequence{plural} (score includes all domains):\n"
        "   --- full sequence ---   --- best 1 domain ---    -#dom-\n"
        f"    E-value  score  bias    E-value  score  bias    exp  N  {title:{width}} Description\n"
        f"    ------- ------ -----    ------- ------ -----   ---- --  {rule:{width}} -----------\n"
    )


def _domain_rows(found: Hits, target: Side, rows: slice, numbers: Indices) -> list[str]:
    owners, domains = found.shown.owners[rows], found.domains.take(found.shown.domains[rows])
    nodes = found.families.lengths[found.hits["profile"][owners]]
    lengths = found.sequences.lengths[found.hits["sequence"][owners]]
    if found.traits.hit_is_domain:  # nhmmscan gives the profile's length here
        lengths = target.lengths[target.indices[owners]]
    scores = pick("?!", domains["significant"].view(np.uint8)), domains["bits"], domains["bias"]
    ends = (
        *_bracketed(np.array([domains["hmm_from"], domains["hmm_to"]]), nodes),
        *_bracketed(as_read(domains, "ali"), lengths),
        *_bracketed(as_read(domains, "env"), lengths),
    )
    independent = evalues(domains, found.search_size)
    if found.traits.hit_is_domain:
        template = " %s %6.1f %5.1f %9.2g" + " %9d %9d %s" * 3 + " %9d    %4.2f\n"
        return formatted(template, *scores, independent, *ends, lengths, domains["accuracy"])
    template = " %3d %s %6.1f %5.1f %9.2g %9.2g" + " %7d %7d %s" * 3 + " %4.2f\n"
    conditional = evalues(domains, found.domain_sizes[owners])
    return formatted(
        template, numbers, *scores, conditional, independent, *ends, domains["accuracy"]
    )


def _bracketed(ends: NDArray[Any], lengths: Indices) -> tuple[Any, ...]:
    """Two coordinates, and the marks that say which of them is at an end."""
    first, last = ends
    return first, last, pick(["..", ".]", "[.", "[]"], 2 * (first == 1) + (last == lengths))


def _timing(searched: Searched, queries: int, nodes: int) -> str:
    """The queries are searched together, so each is given an equal share of the time."""
    speed = searched.residues * searched.strands * nodes / max(searched.seconds, 1e-6) / 1e6
    return f"{cpu_time_line(searched.seconds, queries)}# Mc/sec: {speed:.2f}\n"
