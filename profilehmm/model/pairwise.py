"""The alignments of domains to their profiles, as HMMER shows them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from profilehmm.errors import InputError
from profilehmm.model.hit_columns import as_read
from profilehmm.model.spans import Indices, gathered, pick, spread
from profilehmm.model.traces import CONFIDENCE_MARKS

if TYPE_CHECKING:
    from profilehmm.model.hits import Hits

Texts = Iterable[str]

_WIDTH = 120
_NUMBERS_KEPT = 1 << 14
_FEWEST_COLUMNS = 40  # in a block, however long the names are


class Alignments(NamedTuple):
    """Several alignments, whose four lines each lie end to end."""

    families: list[str]
    sequences: list[str]
    domains: NDArray[Any]
    lines: list[str]
    offsets: Indices
    span: int  # the positions of its sequence that a residue takes: 3 for a codon

    def each(self) -> list[Alignment]:
        cuts = list(pairwise(self.offsets.tolist()))
        lines = ([line[start:stop] for start, stop in cuts] for line in self.lines)
        return list(map(Alignment, *lines, repeat(self), range(len(cuts))))

    def text(self, headings: list[str], width: int = _WIDTH) -> str:
        """Each alignment beneath its heading, folded into blocks about `width` characters wide."""
        names = np.array(list(map(max, map(len, self.families), map(len, self.sequences))), int)
        largest = np.maximum(self.domains["hmm_to"], self.domains["ali_to"])
        digits = np.log10(largest + 0.5).astype(int) + 1
        sizes = np.maximum(width - names - 2 * digits - 5, _FEWEST_COLUMNS)
        counts = -(-np.diff(self.offsets) // sizes)
        owners, origins = np.arange(len(counts)).repeat(counts), self.offsets[:-1].repeat(counts)
        starts = origins + spread(0 * counts, counts) * sizes[owners]
        stops = np.minimum(starts + sizes[owners], self.offsets[1:][owners])

        def ends(line: str, gap: str, origin: Any, sign: Any, size: int) -> tuple[Texts, Texts]:
            marks = np.array([origins, starts, stops])
            before = marks - np.flatnonzero(_bytes(line) == ord(gap)).searchsorted(marks)
            first, after = (before[1:] - before[0]) * size
            # A block with nothing but deletions has no positions in the sequence, which 0 marks.
            is_placed = (after > first) | (gap == ".")
            first, last = (origin[owners] + sign * np.array([first, after - 1])) * is_placed
            places = digits[owners].tolist()
            return map(_left, first.tolist(), places), map(_right, last.tolist(), places)

        def labels(texts: list[str], widths: Indices) -> Texts:
            padded = np.array([*map(str.rjust, texts, widths.tolist())], object)
            return cast(Texts, padded[owners].tolist())

        first_node, last_node = ends(self.lines[0], ".", self.domains["hmm_from"], 1, 1)
        signs = np.where(self.domains["strand"] < 0, -1, 1)[owners]
        first, last = ends(self.lines[2], "-", as_read(self.domains, "ali")[0], signs, self.span)
        cuts = starts.tolist(), stops.tolist()
        consensus, similarity, residues, confidence = (
            [line[start:stop] for start, stop in zip(*cuts, strict=True)] for line in self.lines
        )
        margins = labels([""] * len(names), names + digits + 4)
        above = np.full(len(owners), "", object)
        above[counts.cumsum() - counts] = headings
        columns = (
            above.tolist(),
            *(labels(self.families, names + 2), first_node, consensus, last_node),
            *(margins, similarity, ["\n"] * len(owners)),
            *(labels(self.sequences, names + 2), first, residues, last),
            *(margins, confidence, [" PP\n\n"] * len(owners)),
        )
        pieces = [""] * (len(columns) * len(owners))  # one join is faster than a format a block
        for place, column in enumerate(columns):
            pieces[place :: len(columns)] = column
        return "".join(pieces)


@lru_cache(_NUMBERS_KEPT)
def _left(position: int, digits: int) -> str:
    return f" {position or '-':>{digits}} "


@lru_cache(_NUMBERS_KEPT)
def _right(position: int, digits: int) -> str:
    return f" {position or '-':<{digits}}\n"


@dataclass(slots=True, repr=False, eq=False)
class Alignment:
    """A domain beside its profile, in lines of equal length. `print` adds names and coordinates."""

    consensus: str  # `.` where the sequence has an insertion
    similarity: str  # the letter where the two agree, `+` where the residue scores above zero
    residues: str  # insertions in lower case, `-` for deletions
    confidence: str  # each residue's posterior probability in tenths, `*` from 0.95
    _source: Alignments
    _row: int

    def text(self, width: int = _WIDTH) -> str:
        """The alignment, folded into blocks that are about `width` characters wide."""
        source, own = self._source, slice(self._row, self._row + 1)
        lines = [self.consensus, self.similarity, self.residues, self.confidence]
        labels = source.families[own], source.sequences[own], source.domains[own]
        alone = Alignments(*labels, lines, np.array([0, len(self.residues)]), source.span)
        return alone.text([""], width).removesuffix("\n")

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        family, sequence = self._source.families[self._row], self._source.sequences[self._row]
        return f"<Alignment of {sequence} to {family}: {len(self.residues):,} columns>"


def steps_of(found: Hits, domains: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The steps of these domains end to end; and where each domain's start, then their number."""
    if len(domains) and not len(found.steps):
        raise InputError("these hits have no residues: search without alignments=False")
    return gathered(found.steps, domains["first_step"], domains["first_step"] + domains["steps"])


def alignments(found: Hits, rows: slice) -> Alignments:
    """Of a run of the domains that are shown."""
    hits = found.hits.take(found.shown.owners[rows])  # for records, much faster than indexing
    domains = found.domains.take(found.shown.domains[rows])
    steps, offsets = steps_of(found, domains)
    nodes, codes = steps["node"].copy(), steps["code"].copy()
    matched = nodes > 0
    skipped = np.diff(abs(nodes), prepend=np.int32(0)) - 1
    skipped[offsets[:-1]] = 0
    gaps = np.flatnonzero(skipped > 0)
    gaps = gaps.repeat(skipped[gaps])  # for each deleted node, the step that follows it
    has_residue = np.ones(len(steps) + len(gaps), bool)
    has_residue[gaps + np.arange(len(gaps))] = False

    def line(marks: NDArray[Any], filler: str, places: NDArray[Any] = has_residue) -> NDArray[Any]:
        laid_out = np.full(len(places), ord(filler), np.uint8)
        laid_out[places] = marks
        return laid_out

    letters = map(found.families.consensus.__getitem__, hits["profile"].tolist())
    spans = zip(letters, domains["hmm_from"].tolist(), domains["hmm_to"].tolist(), strict=True)
    passed = _bytes("".join([text[first - 1 : last] for text, first, last in spans]))
    consensus = line(passed, ".", line(matched, "\1").view(bool))
    facing, symbols = consensus[has_residue], found.alphabet.symbols
    agrees = _looked_up(found.alphabet.translation, facing) == codes
    cased = codes + matched * np.uint8(len(symbols))
    lines = (
        consensus,
        line(np.maximum(agrees * facing, _looked_up(b" +", steps["favoured"])), " "),
        line(_looked_up((symbols.lower() + symbols).encode(), cased), "-"),
        line(_looked_up(CONFIDENCE_MARKS.tobytes(), steps["confidence"]), "."),
    )
    return Alignments(
        pick(found.families.names, hits["profile"]),
        pick(found.sequences.names, hits["sequence"]),
        domains,
        [marks.tobytes().decode() for marks in lines],
        offsets + gaps.searchsorted(offsets),
        3 if found.kind == "translated" else 1,
    )


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)


def _looked_up(table: bytes, keys: NDArray[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(keys.copy().tobytes().translate(table.ljust(256)), np.uint8)
