"""The alignments of domains to their profiles, as HMMER shows them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, gathered, interleaved, looked_up, pick, spread
from profilehmm.errors import InputError
from profilehmm.hits.columns import as_read
from profilehmm.sequences.stacking import CONFIDENCE_MARKS

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

Texts = Iterable[str]
NodeMarks = Mapping[int, str]  # by profile, a character for each node

_WIDTH = 120
_NUMBERS_KEPT = 1 << 14
_FEWEST_COLUMNS = 40  # in a block, however long the names are


class Alignments:
    """The alignments of a run of shown domains. Each line holds all their columns end to end."""

    def __init__(self, found: Hits, rows: slice) -> None:
        self.found, self.rows = found, rows
        self._hits = found.hits.take(found.shown.owners[rows])  # much faster than indexing
        self.domains = found.domains.take(found.shown.domains[rows])
        self._steps, offsets = steps_of(found, self.domains)
        nodes = self._steps["node"].copy()
        self._matched = nodes > 0
        np.abs(nodes, out=nodes)
        jumps = nodes[1:] - nodes[:-1]
        jumps[offsets[1:-1] - 1] = 0
        gaps = np.flatnonzero(jumps > 1)
        gaps = (gaps + 1).repeat(jumps[gaps] - 1)  # for each deleted node, the step that follows it
        self._has_residue = np.ones(len(nodes) + len(gaps), bool)
        self._has_residue[gaps + np.arange(len(gaps))] = False
        self.offsets = offsets + gaps.searchsorted(offsets)
        self.bounds = self.offsets.tolist()

    @cached_property
    def models(self) -> list[str]:
        return pick(self.found.families.names, self._hits["profile"])

    @cached_property
    def sequences(self) -> list[str]:
        return self.found.sequences.labels(self._hits["sequence"])

    @cached_property
    def consensus(self) -> str:
        return self._along_nodes(self.found.families.consensus)

    def _along_nodes(self, marks: NodeMarks) -> str:
        """The line of the profiles' marks, which is blank for a profile that has none."""
        columns = self._hits["profile"], self.domains["hmm_from"] - 1, self.domains["hmm_to"]
        passed = [
            marks[profile][start:stop].ljust(stop - start)
            for profile, start, stop in zip(*(column.tolist() for column in columns), strict=True)
        ]
        has_node = ~self._has_residue
        has_node[self._has_residue] = self._matched
        return _line(_bytes("".join(passed)), has_node, ".")

    @cached_property
    def similarity(self) -> str:
        facing = _bytes(self.consensus)[self._has_residue]
        agrees = looked_up(self.found.alphabet.translation, facing) == self._steps["code"]
        marks = np.maximum(agrees * facing, looked_up(b" +", self._steps["favoured"]))
        return _line(marks, self._has_residue, " ")

    @cached_property
    def residues(self) -> str:
        symbols = self.found.alphabet.symbols
        cased = self._steps["code"].copy() + self._matched * np.uint8(len(symbols))
        letters = looked_up((symbols.lower() + symbols).encode(), cased)
        return _line(letters, self._has_residue, "-")

    @cached_property
    def confidence(self) -> str:
        marks = looked_up(CONFIDENCE_MARKS.tobytes(), self._steps["confidence"])
        return _line(marks, self._has_residue, ".")

    def text(
        self, headings: list[str], width: int = _WIDTH, annotation: Mapping[str, NodeMarks] = {}
    ) -> str:
        """Each alignment beneath its heading, folded into blocks about `width` characters wide.

        `annotation` has the lines that stand above the consensus, by their tags, such as RF.
        """
        names = np.array(list(map(max, map(len, self.models), map(len, self.sequences))), int)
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
            # A block of deletions alone has no positions in the sequence. 0 marks it.
            is_placed = (after > first) | (gap == ".")
            first, last = (origin[owners] + sign * np.array([first, after - 1])) * is_placed
            places = digits[owners].tolist()
            return map(_left, first.tolist(), places), map(_right, last.tolist(), places)

        def labels(texts: list[str], widths: Indices) -> Texts:
            padded = np.array([*map(str.rjust, texts, widths.tolist())], object)
            return cast(Texts, padded[owners].tolist())

        first_node, last_node = ends(self.consensus, ".", self.domains["hmm_from"], 1, 1)
        signs = np.where(self.domains["strand"] < 0, -1, 1)[owners]
        span = self.found.traits.bases_per_residue
        first, last = ends(self.residues, "-", as_read(self.domains, "ali")[0], signs, span)
        cuts = starts.tolist(), stops.tolist()
        consensus, similarity, residues, confidence = (
            [line[start:stop] for start, stop in zip(*cuts, strict=True)]
            for line in (self.consensus, self.similarity, self.residues, self.confidence)
        )
        margins = labels([""] * len(names), names + digits + 4)
        above = np.full(len(owners), "", object)
        above[counts.cumsum() - counts] = headings

        def annotated(tag: str, marks: NodeMarks) -> Texts:
            line, profiles = self._along_nodes(marks), self._hits["profile"][owners].tolist()
            return [
                marks[profile] and f"{margin}{line[start:stop]} {tag}\n"
                for profile, margin, start, stop in zip(profiles, margins, *cuts, strict=True)
            ]

        return interleaved(
            above.tolist(),
            *(annotated(tag, marks) for tag, marks in annotation.items() if any(marks.values())),
            *(labels(self.models, names + 2), first_node, consensus, last_node),
            *(margins, similarity, "\n"),
            *(labels(self.sequences, names + 2), first, residues, last),
            *(margins, confidence, " PP\n\n"),
        )


@lru_cache(_NUMBERS_KEPT)
def _left(position: int, digits: int) -> str:
    return f" {position or '-':>{digits}} "


@lru_cache(_NUMBERS_KEPT)
def _right(position: int, digits: int) -> str:
    return f" {position:<{digits}}\n" if position else f" {'-':>{digits}}\n"


def _part_of(line: str, meaning: str) -> str:
    def own(alignment: Alignment) -> Any:
        among, row = alignment._all, alignment._row
        return getattr(among, line)[among.bounds[row] : among.bounds[row + 1]]

    return cast(str, property(own, doc=meaning))


class Alignment:
    """A domain aligned to its profile, as four lines of equal length.

    `print` shows them as HMMER does, with names and coordinates.
    """

    __slots__ = ("_all", "_row")

    consensus = _part_of("consensus", "With `.` where the sequence has an insertion.")
    similarity = _part_of("similarity", "The letter where the two agree; `+` for a score above 0.")
    residues = _part_of("residues", "With insertions in lower case, and `-` for deletions.")
    confidence = _part_of("confidence", "Posterior probabilities in tenths; `*` from 0.95.")

    def __init__(self, among: Alignments, row: int) -> None:
        self._all, self._row = among, row

    def text(self, width: int = _WIDTH) -> str:
        """The alignment, folded into blocks that are about `width` characters wide."""
        row = self._all.rows.start + self._row
        return Alignments(self._all.found, slice(row, row + 1)).text([""], width).removesuffix("\n")

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        model, sequence = self._all.models[self._row], self._all.sequences[self._row]
        return f"<Alignment of {sequence} to {model}: {len(self.residues):,} columns>"


def steps_of(found: Hits, domains: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The alignment steps of these domains end to end, and the offsets of each domain's steps."""
    if len(domains) and not len(found.steps):
        raise InputError("these hits have no residues: search without alignments=False")
    return gathered(found.steps, domains["first_step"], domains["first_step"] + domains["steps"])


def _line(marks: NDArray[np.uint8], places: Mask, filler: str) -> str:
    line = np.full(len(places), ord(filler), np.uint8)
    line[places] = marks
    return str(line.data, "ascii")


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)
