"""The alignments of domains to their profiles, as HMMER shows them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.spans import Indices, pick, spread
from profilehmm.model.traces import CONFIDENCE_MARKS

if TYPE_CHECKING:
    from profilehmm.model.hits import Hits

_WIDTH = 120
_FEWEST_COLUMNS = 40  # in a block, however long the names are
_BLOCK = "  %s %*d %s %-*d\n%s%s\n  %s %*s %s %-*s\n%s%s PP\n\n"


class Alignments(NamedTuple):
    """Several alignments, whose four lines each lie end to end."""

    families: list[str]
    sequences: list[str]
    domains: NDArray[Any]
    lines: list[str]
    offsets: Indices

    def blocks(self, width: int = _WIDTH) -> tuple[list[str], Indices]:
        """The text, folded to about `width` characters, and each alignment's first block."""
        names = np.array(list(map(max, map(len, self.families), map(len, self.sequences))), int)
        largest = np.maximum(self.domains["hmm_to"], self.domains["ali_to"])
        digits = np.log10(largest + 0.5).astype(int) + 1
        sizes = np.maximum(width - names - 2 * digits - 5, _FEWEST_COLUMNS)
        counts = -(-np.diff(self.offsets) // sizes)
        owners, origins = np.arange(len(counts)).repeat(counts), self.offsets[:-1].repeat(counts)
        starts = origins + spread(0 * counts, counts) * sizes[owners]
        stops = np.minimum(starts + sizes[owners], self.offsets[1:][owners])

        def ends(line: str, gap: str, field: str) -> tuple[list[Any], list[Any]]:
            marks = np.array([origins, starts, stops])
            before = marks - np.flatnonzero(_bytes(line) == ord(gap)).searchsorted(marks)
            first, after = before[1:] - before[0] + self.domains[field][owners]
            return first.tolist(), (after - 1).tolist()

        def labels(texts: list[str], widths: Indices) -> list[str]:
            return pick(list(map(str.rjust, texts, widths.tolist())), owners)

        first_node, last_node = ends(self.lines[0], ".", "hmm_from")
        first, last = ends(self.lines[2], "-", "ali_from")
        for block in np.flatnonzero(np.less(last, first)):  # it has nothing but deletions
            first[block] = last[block] = "-"
        cuts, places = list(map(slice, starts.tolist(), stops.tolist())), digits[owners].tolist()
        consensus, similarity, residues, confidence = (map(x.__getitem__, cuts) for x in self.lines)
        margins = labels([""] * len(names), names + digits + 4)
        fields = (
            *(labels(self.families, names), places, first_node, consensus, places, last_node),
            *(margins, similarity),
            *(labels(self.sequences, names), places, first, residues, places, last),
            *(margins, confidence),
        )
        return list(map(_BLOCK.__mod__, zip(*fields, strict=True))), counts.cumsum() - counts


@dataclass(frozen=True, repr=False, eq=False)
class Alignment:
    """A domain beside its profile, in lines of equal length. `print` adds names and coordinates."""

    consensus: str  # `.` where the sequence has an insertion
    similarity: str  # the letter where the two agree, `+` where the residue scores above zero
    residues: str  # insertions in lower case, `-` for deletions
    confidence: str  # each residue's posterior probability in tenths, `*` from 0.95
    _source: Alignments

    @classmethod
    def of(cls, found: Hits, row: int) -> Alignment:
        source = alignments(found, slice(row, row + 1))
        consensus, similarity, residues, confidence = source.lines
        return cls(consensus, similarity, residues, confidence, source)

    def text(self, width: int = _WIDTH) -> str:
        """The alignment, folded into blocks that are about `width` characters wide."""
        return "".join(self._source.blocks(width)[0]).removesuffix("\n")

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        [family], [sequence], *_ = self._source
        return f"<Alignment of {sequence} to {family}: {len(self.residues):,} columns>"


def steps_of(found: Hits, domains: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The steps of these domains end to end; and where each domain's start, then their number."""
    sizes, step = domains["ali_to"] - domains["ali_from"] + 1, found.steps.dtype
    # Copying runs of bytes is much faster than indexing records.
    memory, starts = found.steps.view(np.uint8).data, domains["first_step"] * step.itemsize
    spans = zip(starts.tolist(), (starts + sizes * step.itemsize).tolist(), strict=True)
    steps = np.frombuffer(b"".join([memory[start:stop] for start, stop in spans]), step)
    return steps, np.append(0, sizes.cumsum())


def alignments(found: Hits, rows: slice) -> Alignments:
    """Of a run of the domains that are shown."""
    hits, domains = found.hits[found.shown.owners[rows]], found.domains[found.shown.domains[rows]]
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
    )


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)


def _looked_up(table: bytes, keys: NDArray[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(keys.copy().tobytes().translate(table.ljust(256)), np.uint8)
