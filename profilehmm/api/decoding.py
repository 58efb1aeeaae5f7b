"""The hidden states behind sequences: paths, segments, posteriors and the algorithms' tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TextIO, get_args

import numpy as np

from profilehmm.api.general import Block, as_hmm, symbol_blocks
from profilehmm.api.genes import Genes, found_genes, write_genes
from profilehmm.api.models import DatabaseSource, ModelSource, load
from profilehmm.api.reading import SequenceSource
from profilehmm.errors import InputError, check_choice
from profilehmm.hmm.graph import Floats, Integers
from profilehmm.io.features import write_bed, write_gff3, write_gff3_header
from profilehmm.io.labels import write_record
from profilehmm.io.tables import TableFormat, write_table
from profilehmm.model.display import Tabular
from profilehmm.model.genes.model import GeneModel
from profilehmm.model.hmm import HMM
from profilehmm.model.paths import StatePath
from profilehmm.model.questions import By, Decoder, Report
from profilehmm.model.topology import Topology

if TYPE_CHECKING:
    import pandas as pd

Format = Literal[TableFormat, "bed", "gff3", "labels", "proteins"]
Columns = dict[str, Any]

_ROWS = 1 << 16  # of a table with a row for each position, at a time
_SEQUENCES = 1000  # likewise, where each has one row


class Decoded(NamedTuple):
    name: str
    symbols: Integers
    path: StatePath


class Decodings(list[Decoded], Tabular):
    """Each sequence with its path."""

    def __init__(self, model: HMM, decoded: Iterator[Decoded]) -> None:
        super().__init__(decoded)
        self.model = model

    def to_dataframe(self, report: Report | None = None, by: By = "label") -> pd.DataFrame:
        """One of the reports of `write_decoded`."""
        import pandas as pd

        columns = _joined(list(_report(self.model, iter(self), report, by)))
        texts = [name for name, column in columns.items() if column.dtype == object]
        return pd.DataFrame(columns).astype(dict.fromkeys(texts, "string"))

    def __repr__(self) -> str:
        return f"<{len(self):,} sequences decoded by {self.model.name}>"


def decode(
    model: ModelSource,
    sequences: SequenceSource,
    *,
    method: Decoder | None = None,
    by: By = "label",
    db: DatabaseSource | None = None,
    informat: str | None = None,
) -> Decodings | Genes:
    """Each sequence's path through a general model, a chain or a profile; or its genes.

    The `method` is by default the model's own `decoder`. `by` says whether a posterior method
    seeks the right label or the right state.

    >>> decode("casino", ["12345" * 3 + "6" * 12]).to_dataframe()
      sequence  start  end  length   label
    0     seq1      1   15      15    fair
    1     seq1     16   27      12  loaded
    """
    given = load(model, db=db)
    if isinstance(given, GeneModel):
        return Genes(chain.from_iterable(found_genes(given, sequences, method, informat)))
    hmm = as_hmm(given)
    return Decodings(hmm, _decoded(hmm, sequences, method, by, informat))


def write_decoded(
    model: ModelSource,
    sequences: SequenceSource,
    stream: TextIO,
    format: Format | None = None,
    *,
    report: Report | None = None,
    method: Decoder | None = None,
    by: By = "label",
    db: DatabaseSource | None = None,
    informat: str | None = None,
) -> None:
    """As `decode`, but written as it goes, so that a genome need not be held.

    BED and GFF3 hold the segments that are not background. A table holds the `report`: a row for
    each segment, for each sequence (`summary`), or for each position: its state (`path`), the
    `posteriors` of each label or state, or an algorithm's table in natural logarithms.
    `topology` sums up each membrane protein. By default, the model says which. A gene model
    has a row for each gene (`summary`) or exon (`segments`), and can write their `proteins`.
    """
    check_choice("format", format or "tsv", Format)
    given = load(model, db=db)
    if isinstance(given, GeneModel):
        write_genes(found_genes(given, sequences, method, informat), stream, format, report)
        return
    if format == "proteins":
        raise InputError(
            f"{given.name} finds no genes, so no proteins: make a model with train genes"
        )
    hmm = as_hmm(given)
    decoded = _decoded(hmm, sequences, method, by, informat)
    if format is None or format in get_args(TableFormat):
        formats = {"log_probability": ".4f"} | {f"ln({state})": ".4f" for state in hmm.states}
        table_format: Any = format
        write_table(_report(hmm, decoded, report, by), stream, table_format, formats)
        return
    if report not in (None, "segments"):
        raise InputError(f"the {report} report is a table: choose table, tsv, csv or json")
    if format == "gff3":
        write_gff3_header(stream)
    for _ in map(partial(_write, stream, format), decoded):  # holds no chromosome once written
        pass


def _decoded(
    model: HMM, sequences: SequenceSource, method: Decoder | None, by: By, informat: str | None
) -> Iterator[Decoded]:
    check_choice("method", method or model.decoder, Decoder)

    def decode_block(block: Block) -> Iterator[Decoded]:
        with block.naming_faults():
            yield from map(Decoded, block.names, block.codes, model.decode(block.codes, method, by))

    return chain.from_iterable(
        map(decode_block, symbol_blocks(sequences, model.alphabet, informat))
    )


def _write(stream: TextIO, format: Format, item: Decoded) -> None:
    if format == "labels":
        write_record(stream, item.name, item.path.text)
        return
    starts, ends, labels = item.path.segments(background=False)
    if format == "bed":
        write_bed(stream, seqid=item.name, start=starts, end=ends, name=labels)
    else:
        write_gff3(
            stream,
            seqid=item.name,
            type=labels,
            start=starts,
            end=ends,
            attributes={"Name": labels},
        )


def _report(
    model: HMM, decoded: Iterator[Decoded], report: Report | None, by: By
) -> Iterator[Columns]:
    """Batches of columns. With no input there is an empty one, for the headings."""
    report = report or model.report
    check_choice("report", report, Report)
    rows_of: Callable[[Decoded], Iterator[Columns]] = partial(_positions, report, by)
    by_sequence = {"segments": _segments, "summary": _summary, "topology": _topology}
    rows_of = by_sequence.get(report, rows_of)
    nothing = np.empty(0, np.uint8)
    headings = next(rows_of(Decoded("", nothing, StatePath(model, nothing, 0.0))))
    parts = chain.from_iterable(map(rows_of, decoded))
    if report in ("summary", "topology"):  # a readable table aligns the rows of a batch
        rows = parts
        parts = chain(map(_joined, iter(lambda: list(islice(rows, _SEQUENCES)), [])))
    yield next(parts, {name: column[:0] for name, column in headings.items()})
    yield from parts


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _segments(item: Decoded) -> Iterator[Columns]:
    starts, ends, labels = item.path.segments()
    columns = {"start": starts, "end": ends, "length": ends - starts + 1}
    yield _named(item, columns | {"label": np.array(labels, object)})


def _summary(item: Decoded) -> Iterator[Columns]:
    features = len(item.path.segments(background=False).starts)
    row = {
        "length": len(item.path),
        "segments": features,
        "log_probability": item.path.log_probability,
    }
    yield _named(item, {name: np.array([value]) for name, value in row.items()})


def _topology(item: Decoded) -> Iterator[Columns]:
    yield _named(item, Topology.of(item.path).columns())


def _positions(report: Report, by: By, item: Decoded) -> Iterator[Columns]:
    model = item.path.model
    letters, states = np.array(model.alphabet.names, object), np.array(model.states, object)
    labels = np.array([*model.labels.names, ""], object)[model.labels.numbers]
    headings, numbers = _numbers(report, by, item)
    for start in range(0, len(item.symbols) or 1, _ROWS):
        rows = slice(start, start + _ROWS)
        path = item.path.states[rows]
        columns = {
            "position": start + 1 + np.arange(len(path)),
            "symbol": letters[item.symbols[rows]],
        }
        columns |= {"state": states[path], "label": labels[path]}
        yield _named(item, columns | dict(zip(headings, numbers[rows].T, strict=True)))


def _numbers(report: Any, by: By, item: Decoded) -> tuple[list[str], Floats]:
    model, symbols = item.path.model, item.symbols
    if report == "path":
        return [], np.empty((len(symbols), 0))
    if report != "posteriors":
        table = model.engine.table(model.in_context(symbols), report)[1:]
        return [f"ln({state})" for state in model.states], table
    names = model.labels.names if by == "label" else model.states
    table = model.posterior(symbols, by) if len(symbols) else np.empty((0, len(names)))
    return [f"P({name})" for name in names], table


def _named(item: Decoded, columns: Columns) -> Columns:
    return {"sequence": np.full(len(next(iter(columns.values()))), item.name, object)} | columns
