"""Writing alignments line for line as HMMER's programs do, in the formats of its Easel library."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TextIO

import numpy as np

from profilehmm.arrays import Floats, slices
from profilehmm.io.text import all_visible, one_words
from profilehmm.sequences.formats.writers import family_features, letters_of, row_descriptions
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.stacking import CONFIDENCE_MARKS

_WIDTH, _STOCKHOLM_WIDTH, _PHYLIP_NAME = 60, 200, 10
_REPEATS = '# WARNING: seq names have been made unique by adding a prefix of "<seq#>|"\n'
_POSTERIORS = np.zeros(256)  # what each mark of a PP line stands for
_POSTERIORS[CONFIDENCE_MARKS[:11]] = [0.01, *np.arange(1, 11, dtype=np.float32) / 10]


class Markup(NamedTuple):
    """What these formats say beyond an `MSA`.

    Attributes:
        author: Stockholm's AU line.
        accessions: One for each row, which may be empty, or none at all.
        weights: One for each row.
        mean_posteriors: For the PP_cons line: each column's mean. By default, that of its marks.
    """

    author: str = ""
    accessions: Sequence[str] = ()
    weights: Floats | None = None
    mean_posteriors: Floats | None = None


def write_as_hmmer(
    msa: MSA, stream: TextIO, format: str = "stockholm", markup: Markup | None = None
) -> None:
    """Write an alignment in one of the `FORMATS`.

    A row whose residues have no posterior probabilities gets no PP line.

    >>> import sys
    >>> from profilehmm import read_alignments
    >>> write_as_hmmer(next(read_alignments(["AC-T", "A-GT"])), sys.stdout, "phylips")
     2 4
    seq1       AC-T
    seq2       A-GT
    """
    stream.writelines(FORMATS[format](msa, markup or Markup()))


def _rows(msa: MSA) -> list[str]:
    return [row.tobytes().decode() for _, part in letters_of(msa, "stockholm") for row in part]


def _blocks(
    lines: Sequence[tuple[str, str]], gap: int = 1, width: int = _WIDTH
) -> Iterator[list[str]]:
    """Labelled rows, cut into blocks. `gap` is the space after the longest label."""
    margin = max(len(label) for label, _ in lines) + gap
    for columns in slices(len(lines[0][1]), width):
        yield [f"{label:{margin}}{row[columns]}\n" for label, row in lines]


def _spaced(blocks: Iterable[list[str]]) -> Iterator[str]:
    return ("\n" * (number > 0) + "".join(block) for number, block in enumerate(blocks))


def _stockholm(msa: MSA, markup: Markup, width: int | None = None) -> Iterator[str]:
    yield "# STOCKHOLM 1.0\n"
    names = [f"_{name}" if name.startswith(("#", "//")) else name for name in one_words(msa.names)]
    if len(set(names)) < len(names):
        yield _REPEATS
        names = [f"{number:0{len(str(len(names)))}}|{name}" for number, name in enumerate(names)]
    features = [*family_features(msa), ("AU", markup.author)]
    yield "".join(f"#=GF {tag} {value}\n" for tag, value in features if value) + "\n"

    longest = max(map(len, names))
    padded = [name.ljust(longest) for name in names]
    weights = [] if markup.weights is None else [f"{weight:.2f}" for weight in markup.weights]
    accessions = all_visible(list(markup.accessions))
    for tag, values in (("WT", weights), ("AC", accessions), ("DE", row_descriptions(msa))):
        pairs = zip(padded, values, strict=False)
        if text := "".join(f"#=GS {name} {tag} {value}\n" for name, value in pairs if value):
            yield text + "\n"

    lines, marks = [], _posterior_lines(msa)
    for name, label, row, posteriors in zip(names, padded, _rows(msa), marks, strict=True):
        lines += [(name, row), (f"#=GR {label} PP", posteriors)][: 1 + bool(posteriors)]
    columns = {"SS_cons": msa.structure, "PP_cons": _mean_posterior_line(msa, markup)}
    columns |= {"RF": msa.reference, "MM": msa.mask}
    lines += [(f"#=GC {tag}", line) for tag, line in columns.items() if line]
    yield from _spaced(_blocks(lines, width=width or msa.width))
    yield "//\n"


def _posterior_lines(msa: MSA) -> list[str]:
    if msa.confidence is None:
        return [""] * len(msa)
    is_given = (msa.confidence != ord(".")).any(axis=1) | (msa.rows.min(axis=1) == msa.alphabet.gap)
    return [
        row.tobytes().decode() * has
        for row, has in zip(msa.confidence, is_given.tolist(), strict=True)
    ]


def _mean_posterior_line(msa: MSA, markup: Markup) -> str:
    if msa.confidence is None:
        return ""
    counts = np.count_nonzero(msa.confidence != ord("."), axis=0)
    if (means := markup.mean_posteriors) is None:
        means = sum(_POSTERIORS[row] for row in msa.confidence) / np.maximum(counts, 1)
    marks = CONFIDENCE_MARKS[((means.astype(np.float32).astype(float) + 0.05) * 10).astype(int)]
    return np.where(msa.match_columns & (counts > 0), marks, ord(".")).tobytes().decode()


def _fasta(msa: MSA, markup: Markup, spelt: Callable[[str], str] = str) -> Iterator[str]:
    accessions = all_visible(list(markup.accessions)) or [""] * len(msa)
    titles = zip(one_words(msa.names), accessions, row_descriptions(msa), strict=True)
    for title, row in zip(titles, map(spelt, _rows(msa)), strict=True):
        yield f">{' '.join(filter(None, title))}\n{_wrapped(row)}"


def _wrapped(row: str) -> str:
    return "".join(row[start : start + _WIDTH] + "\n" for start in range(0, len(row), _WIDTH))


def _a2m(msa: MSA, markup: Markup) -> Iterator[str]:
    """Insertions are not padded, and O is written as X, since it means something else to SAM."""
    is_match = msa.match_columns

    def spelt(row: str) -> str:
        row = re.sub(r"[*~]", lambda found: "-" * bool(is_match[found.start()]), row)
        return row.replace(".", "").replace("O", "X")

    return _fasta(msa, markup, spelt)


def _psiblast(msa: MSA, _: Markup) -> Iterator[str]:
    rows = (row.translate(str.maketrans(".*~", "---")) for row in _rows(msa))
    return _spaced(_blocks(list(zip(one_words(msa.names), rows, strict=True)), gap=2))


def _selex(msa: MSA, _: Markup) -> Iterator[str]:
    columns = {"#=CS": msa.structure, "#=RF": msa.reference, "#=MM": msa.mask}
    lines = [(tag, line) for tag, line in columns.items() if line]
    return _spaced(_blocks([*lines, *zip(one_words(msa.names), _rows(msa), strict=True)]))


def _clustal(msa: MSA, _: Markup, program: str) -> Iterator[str]:
    is_same = (np.ptp(msa.rows, axis=0) == 0) & (msa.rows[0] < msa.alphabet.stop)
    conserved = np.where(is_same, b"*", b" ").tobytes().decode()
    yield f"{program} multiple sequence alignment\n\n"
    lines = [*zip(one_words(msa.names), _rows(msa), strict=True), ("", conserved)]
    yield from _spaced(_blocks(lines))


def _phylip(msa: MSA, _: Markup, is_interleaved: bool) -> Iterator[str]:
    yield f" {len(msa)} {msa.width}\n"
    labels = (f"{name:{_PHYLIP_NAME}.{_PHYLIP_NAME}} " for name in one_words(msa.names))
    rows = (_wrapped(msa.alphabet.decode(row).replace("~", "?")) for row in msa.rows)
    records = map(str.__add__, labels, rows)
    if is_interleaved:
        pieces = (record.splitlines(keepends=True) for record in records)
        yield from _spaced(map(list, zip(*pieces, strict=True)))
    else:
        yield from records


FORMATS: dict[str, Callable[[MSA, Markup], Iterator[str]]] = {
    "stockholm": partial(_stockholm, width=_STOCKHOLM_WIDTH),
    "pfam": _stockholm,
    "afa": _fasta,
    "a2m": _a2m,
    "psiblast": _psiblast,
    "selex": _selex,
    "clustal": partial(_clustal, program="CLUSTAL 2.1"),
    "clustallike": partial(_clustal, program="profilehmm"),
    "phylip": partial(_phylip, is_interleaved=True),
    "phylips": partial(_phylip, is_interleaved=False),
}
