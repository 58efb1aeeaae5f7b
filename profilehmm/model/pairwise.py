"""The alignment of a domain to its profile, as HMMER shows it."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.spans import Indices, pick, spread
from profilehmm.model.traces import CONFIDENCE_MARKS

if TYPE_CHECKING:
    from profilehmm.model.hits import Hits

_FEWEST_COLUMNS = 40  # on a line, however long the names are


class Alignment(NamedTuple):
    """Four lines of equal length. `print` shows them with names and coordinates."""

    family: str
    sequence: str
    hmm_from: int
    hmm_to: int
    ali_from: int
    ali_to: int
    consensus: str  # `.` where the sequence has an insertion
    similarity: str  # the letter where the two agree, `+` where the residue scores above zero
    residues: str  # insertions in lower case, `-` for deletions
    confidence: str  # each residue's posterior probability in tenths, `*` from 0.95

    def text(self, width: int = 100) -> str:
        """The alignment, folded into blocks that are about `width` characters wide."""
        family, sequence, node, hmm_to, position, ali_to, *lines = self
        names, digits = max(len(family), len(sequence)), len(str(max(hmm_to, ali_to)))
        size = max(width - names - 2 * digits - 5, _FEWEST_COLUMNS)
        margin, blocks = " " * (names + digits + 4), []
        family, sequence = family.rjust(names), sequence.rjust(names)
        for start in range(0, len(self.residues), size):
            consensus, similarity, residues, confidence = [
                line[start : start + size] for line in lines
            ]
            nodes = len(consensus) - consensus.count(".")
            count = len(residues) - residues.count("-")
            first, last = (str(position), str(position + count - 1)) if count else "--"
            blocks.append(
                f"  {family} {str(node).rjust(digits)} {consensus} "
                f"{str(node + nodes - 1).ljust(digits)}\n"
                f"{margin}{similarity}\n"
                f"  {sequence} {first.rjust(digits)} {residues} {last.ljust(digits)}\n"
                f"{margin}{confidence} PP\n"
            )
            node, position = node + nodes, position + count
        return "\n".join(blocks)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return (
            f"<Alignment of {self.sequence} {self.ali_from}-{self.ali_to} "
            f"to {self.family} {self.hmm_from}-{self.hmm_to}>"
        )


def steps_of(found: Hits, domains: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The steps of these domains end to end; and where each domain's start, then their number."""
    sizes = domains["ali_to"] - domains["ali_from"] + 1
    return found.steps.take(spread(domains["first_step"], sizes)), np.append(0, sizes.cumsum())


def alignments(found: Hits, rows: slice | Indices) -> list[Alignment]:
    """Of some of the domains that are shown."""
    hits, domains = found.hits[found.shown.owners[rows]], found.domains[found.shown.domains[rows]]
    steps, offsets = steps_of(found, domains)
    nodes, codes = steps["node"].copy(), steps["code"].copy()
    matched = nodes > 0
    advances = np.maximum(np.diff(abs(nodes), prepend=0), 1)  # more than 1 over deleted nodes
    advances[offsets[:-1]] = 1
    columns = advances.cumsum() - 1
    bounds = np.append(columns[offsets[:-1]], advances.sum())

    def line(marks: NDArray[Any], filler: str) -> NDArray[np.uint8]:
        laid_out = np.full(bounds[-1], ord(filler), np.uint8)
        laid_out[columns] = marks
        return laid_out

    spans = zip(*(a.tolist() for a in (domains["hmm_from"] - 1, domains["hmm_to"])), strict=True)
    letters = [found.families.consensus[profile] for profile in hits["profile"].tolist()]
    passed = "".join([text[start:stop] for text, (start, stop) in zip(letters, spans, strict=True)])
    consensus = np.full(bounds[-1], ord("."), np.uint8)
    consensus[line(matched, "\1").view(bool)] = _bytes(passed)
    facing, symbols = consensus.take(columns), found.alphabet.symbols
    agrees = np.frombuffer(found.alphabet.translation, np.uint8).take(facing) == codes
    lines = (
        consensus,
        line(np.where(agrees, facing, _bytes(" +").take(steps["favoured"])), " "),
        line(_bytes(symbols.lower() + symbols).take(codes + matched * np.uint8(len(symbols))), "-"),
        line(CONFIDENCE_MARKS.take(steps["confidence"]), "."),
    )
    texts, cuts = [marks.tobytes().decode() for marks in lines], list(pairwise(bounds.tolist()))
    fields: list[list[Any]] = [
        pick(found.families.names, hits["profile"]),
        pick(found.sequences.names, hits["sequence"]),
        *(domains[name].tolist() for name in ("hmm_from", "hmm_to", "ali_from", "ali_to")),
        *([text[start:stop] for start, stop in cuts] for text in texts),
    ]
    return list(map(Alignment._make, zip(*fields, strict=True)))


def _bytes(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)
