"""Choosing the writer of hits, by format or by the output's suffix."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, TextIO, cast, get_args

from profilehmm.errors import InputError, check_choice
from profilehmm.hits import formats
from profilehmm.hits.formats.tables import write_hit_table
from profilehmm.hits.hits import Hits, Level
from profilehmm.hits.stored import StoredHits
from profilehmm.io.streams import Destination, output
from profilehmm.io.tables import TableFormat, format_named_by
from profilehmm.sequences.formats.writers import AlignmentFormat

if TYPE_CHECKING:
    from profilehmm.hits.formats.hmmer import Run

HitFormat = Literal[  # a suffix names the first format that it fits, so .fa is unaligned
    TableFormat, "gff3", "bed", "alignments", "tblout", "domtblout", "fasta", AlignmentFormat
]
Writer = Callable[[StoredHits, TextIO], None]

WITH_RESIDUES = ("alignments", "fasta", *get_args(AlignmentFormat))
_WRITERS = {  # by name, so that only the one in use is loaded
    "gff3": "write_hit_gff3",
    "bed": "write_hit_bed",
    "alignments": "write_pairwise",
    "fasta": "write_domain_fasta",
}


def write_hits(
    hits: Hits | StoredHits,
    to: Destination = None,
    format: HitFormat | None = None,
    *,
    per: Level | None = None,
    unmatched: bool = False,
) -> None:
    """Write the hits of a search.

    Args:
        hits: The result of `scan`, `search` or their `_to_disk` forms.
        to: A path or an open text stream; by default standard output.
        format: A table ("table", "tsv", "csv" or "json"), "gff3", "bed", "alignments", "tblout",
            "domtblout", "fasta", or a multiple alignment ("stockholm", "afa", "a2m" or "a3m"). By
            default the path's suffix chooses; failing that, a terminal gets "table" and anything
            else "tsv".
        per: What a table has a row for: a "hit" (the default), a "domain", a "sequence" or a
            "source".
        unmatched: Give a row for each sequence, even if it has no included hit.

    Examples:
        >>> import profilehmm as ph
        >>> write_hits(ph.scan("alignments/globin.sto", "examples/queries.fa"), format="fasta")
        >tr|P91593|P91593_CHIPA/22-152 globin
        EQISIVQASFDEVKGDPVGILYACLKADPSIQEKF...
    """
    write = hit_writer(format, to, per, unmatched)
    with output(to) as stream:
        write(StoredHits(hits) if isinstance(hits, Hits) else hits, stream)


def hit_writer(
    format: HitFormat | None,
    to: Destination = None,
    per: Level | None = None,
    unmatched: bool = False,
    run: Run | None = None,
) -> Writer:
    """The function that `write_hits` uses. Getting it early refuses bad choices before a search."""
    chosen = format or format_named_by(to, HitFormat)
    if chosen:
        check_choice("format", chosen, HitFormat)
    if chosen and chosen not in get_args(TableFormat):
        if unmatched or per not in (None, "hit" if chosen == "tblout" else "domain"):
            raise InputError(f"{chosen} has rows of its own: --per and --unmatched are for tables")
        return _writer_of(chosen, run)
    level = per or ("sequence" if unmatched else "hit")
    if unmatched and level != "sequence":
        raise InputError(f"--unmatched lists sequences, so it does not go with --per {level}")

    def write(hits: StoredHits, stream: TextIO) -> None:
        table = cast(TableFormat, chosen or ("table" if stream.isatty() else "tsv"))
        write_hit_table(hits, stream, table, level, unmatched)

    return write


def _writer_of(format: str, run: Run | None) -> Writer:
    if format in ("tblout", "domtblout"):
        return partial(getattr(formats, f"write_{format}"), run=run)
    if format in _WRITERS:
        return cast(Writer, getattr(formats, _WRITERS[format]))
    return partial(formats.write_stacked, format=cast(AlignmentFormat, format))
