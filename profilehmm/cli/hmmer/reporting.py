"""The outputs of a search program."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from profilehmm import __version__, simd
from profilehmm.api.hmmer_searches import HmmerSearch, Result
from profilehmm.api.inputs.hmmer import SequenceFile
from profilehmm.api.searching import WITH_KERNELS
from profilehmm.cli.hmmer.parsing import VERSION, Arguments, UsageError
from profilehmm.cli.hmmer.search_options import pipeline_options
from profilehmm.hits.by_query import Queries
from profilehmm.hits.formats import hmmer as tables
from profilehmm.hits.formats.hmmer_report import Report
from profilehmm.hits.formats.hmmer_xfam import dfam_tables, pfam_tables
from profilehmm.hits.hits import Query
from profilehmm.io.streams import Outputs
from profilehmm.io.text import described, visible
from profilehmm.profiles.formats.hmmer.reader import PRESSED_SUFFIXES
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.msa import MSA

_TABLES = ("--tblout", "--domtblout", "--pfamtblout", "--dfamtblout")


@contextmanager
def reporting(given: Arguments, query_label: str, target_label: str) -> Iterator[Reporter]:
    """Open the outputs, and end them if all went well. The labels are for the header."""
    if given.operands == ["-", "-"]:
        raise UsageError("Either file may be '-' (to read from stdin), but not both.")
    inputs = [path + suffix for path in given.operands for suffix in ("", *PRESSED_SUFFIXES)]
    # Pipelines often make a temporary file, name it as an output, and read it without reopening it.
    outputs = Outputs([*inputs, given.get("--mxfile")], in_place=True)
    with outputs, simd.expecting(*WITH_KERNELS):
        reporter = Reporter(given, outputs, (query_label, target_label))
        yield reporter
        reporter.finish()


class Reporter:
    """A program's search, as its options ask for it, and the writing of the results."""

    def __init__(self, given: Arguments, outputs: Outputs, labels: tuple[str, str]) -> None:
        name, self._given, self.outputs = given.program.name, given, outputs
        self._is_scan, is_dna = name.endswith("scan"), name.startswith("n")
        sequences = SequenceFile(
            given.operands[1], given["--qformat" if self._is_scan else "--tformat"]
        )
        self._streams = {
            option: outputs.text(given[option])
            for option in ("-o", "-A", *_TABLES)
            if option == "-o" or given.get(option) is not None
        }
        if _is_discarded(given["-o"]):  # which spares the work of laying it out
            del self._streams["-o"]
        self.report = Report(
            width=None if given["--notextw"] else given["--textw"],
            prefers_accessions=given["--acc"],
            has_alignments=self.has_report and not given["--noali"],
            size_is_given="-Z" in given,
            domain_size=given["--domZ"],
            queries_are_sequences=name in ("phmmer", "jackhmmer"),
        )
        options = pipeline_options(given, has_domains=not is_dna)
        options["alignments"] = self.report.has_alignments or "-A" in self._streams
        query: Query = "sequence" if self._is_scan else "profile"
        self.search = HmmerSearch(sequences, query, options, given["--cpu"], is_dna)
        self._header = given.header(*labels, is_reversed=self._is_scan)
        self._is_first = True

    @property
    def has_report(self) -> bool:
        return "-o" in self._streams

    def say(self, texts: Iterable[str]) -> None:
        """Add to the report. Its header waits for this, so that a failed search prints none."""
        if self.has_report:
            self._streams["-o"].write(self._header)
            self._streams["-o"].writelines(texts)
            self._header = ""

    def write(self, results: Iterable[Result]) -> None:
        """Write all the outputs of a search of one round."""
        for queries, searched, library in results:
            alone = queries.each()
            headings = self.report.headings(queries)
            bodies = self.report.bodies(queries, searched, partial(_annotation, library))
            for _ in queries.numbers:
                if self.has_report:
                    self.say([next(headings)])
                    self.say(next(bodies))
                    self.say(["//\n"])
                if "-A" in self._streams:
                    self.write_alignment(*next(alone).alignment())
            self.write_tables(queries)

    def write_tables(self, queries: Queries) -> None:
        found, first = queries.found, queries.numbers.start
        hit_rows = tables.nhmmer_rows if self.search.long_targets else tables.hit_rows
        texts: dict[str, Callable[[], Iterable[str]]] = {
            "--tblout": partial(tables.table_text, found, hit_rows, self._is_first, first),
            "--domtblout": partial(
                tables.table_text, found, tables.domain_rows, self._is_first, first
            ),
            "--pfamtblout": partial(pfam_tables, queries, self.search.ranks_by_score),
            "--dfamtblout": partial(dfam_tables, queries),
        }
        for option in _TABLES:
            if option in self._streams:
                self._write_apart(option, texts[option]())
        self._is_first = False

    def write_alignment(self, msa: MSA, accessions: list[str]) -> None:
        if "-A" not in self._streams:
            return
        if not len(msa):
            return self.say(["# No hits satisfy inclusion thresholds; no alignment saved\n"])
        if self.search.long_targets:  # nhmmer leaves out the nodes that no hit matches
            msa = msa.with_columns(msa.rows.min(axis=0) < msa.alphabet.gap)
        self._flush()
        format = "pfam" if self._given["--notextw"] else "stockholm"
        self._streams["-A"].writelines(self.alignment_text(msa, accessions, format))
        self._flush()
        path = visible(self._given["-A"])
        self.say(
            [f"# Alignment of {len(msa)} hits satisfying inclusion thresholds saved to: {path}\n"]
        )

    def alignment_text(self, msa: MSA, accessions: list[str], format: str) -> Iterator[str]:
        from profilehmm.sequences.formats.easel import FORMATS, Markup

        name = self._given.program.name
        about, *rows = (
            described(t).replace("\t", " ") for t in (msa.description, *msa.descriptions)
        )
        msa = replace(msa, description=about, descriptions=rows)
        texts = FORMATS[format](msa, Markup(f"{name} (profilehmm {__version__})", accessions))
        return map(_in_capitals, texts) if name == "jackhmmer" else texts

    def finish(self) -> None:
        given, name = self._given, self._given.program.name
        query, target = given.operands[:: -1 if self._is_scan else 1]
        command = " ".join([name, *given.words, ""])
        run = tables.Run(name, f"{VERSION}; profilehmm {__version__}", query, target, command)
        for option in ("--tblout", "--domtblout", "--pfamtblout"):
            if option in self._streams:
                self._write_apart(option, [run.footer(self.search.query)])
        self.say(["[ok]\n"])

    def _write_apart(self, option: str, texts: Iterable[str]) -> None:
        """Several outputs may share standard output, where their lines must not mingle."""
        self._flush()
        self._streams[option].writelines(texts)
        self._flush()

    def _flush(self) -> None:
        for stream in self._streams.values():
            stream.flush()


def _in_capitals(text: str) -> str:
    """jackhmmer's rows spell insertions as they do matches."""
    rows = r"(?m)^([^#\s]\S* +)(\S+)$"
    return re.sub(rows, lambda row: row[1] + row[2].upper().replace(".", "-"), text)


def annotation_of(profile: Profile) -> dict[str, str]:
    return {"CS": profile.structure, "RF": profile.reference}


def _annotation(library: Library, index: int) -> dict[str, str]:
    return annotation_of(library.fetch(index))


def _is_discarded(path: str | None) -> bool:
    with suppress(OSError):
        status = os.stat(sys.stdout.fileno() if path is None or path == "-" else path)  # noqa: PTH116
        return os.path.samestat(status, os.stat(os.devnull))  # noqa: PTH116
    return False
