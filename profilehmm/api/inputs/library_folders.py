"""Telling the models in a library's folder or archive from the other files beside them."""

from __future__ import annotations

import re

from profilehmm.io.streams import PathLike, uncompressed_name

# Notes, indexes, backups and the desktop's own files, which may quote or copy a model.
_NEVER_MODELS = re.compile(
    r"(readme|licen[cs]e|copying|credits)(\.\w+)?|thumbs\.db|desktop\.ini"
    r"|.*(\.(md|h3[fip]|ssi|fai|bak)|-journal|~)",
    re.IGNORECASE,
)
_MODEL_SUFFIX = re.compile(
    r"\.(hmm[23]?|hhm|db|sto|stk|sth|stockholm|seed|msa|aln|ali|afa|a2m|a3m|m?fa|faa|fna|fas|fasta"
    r"|clw|clustal|phy|phylip|msf|nex|nexus|meg|slx|selex)",
    re.IGNORECASE,
)
_NAMED_ROW = r"\S+\ +([.~-]*[A-Z][A-Za-z.~-]*(?<=[A-Z.~-]{20}))[ \d]*"
# Each pattern is enough alone, so that a file which has lost its first lines is still recognised.
_MODEL_TEXT = re.compile(
    r"""\A\s*(>\S|\#\ ?STOCKHOLM|\#NEXUS|CLUSTAL\ |PileUp|!![AN]A_)  # first lines
    | \A.*multiple\ sequence\ alignment\s*\n\S+\ +[A-Za-z.-]+$  # Clustal from another aligner
    | \A([\#;].*\n|[A-Za-z.*-]*\ *\n)*+>.*\n[A-Za-z.*-]{10,}[ \t]*$  # FASTA, with no prose above
    | ^\#=G[FSCR]\s | [A-Z.-]{20}\s+^//  # Stockholm's markup, or its last row
    | \A\s*\d+\s+\d+\s*\n.{10}\s*[A-Za-z?-]{5}  # PHYLIP's sizes and first row
    | ^\ +m->m\ +m->i | ^\ +(\d\.\d{5}\ +){6}  # a profile's table
    | \A(?!\s*\[)(?s:.*?)"(states|emissions|transitions|start_codons)"\s*:\s*[\[{]  # model JSON
    """,
    re.MULTILINE | re.VERBOSE,
)


def is_named_as_other(path: PathLike) -> bool:
    """Whether the name is enough to leave a file out."""
    name = uncompressed_name(path).name
    is_readme = "readme" in name.lower() and not has_model_suffix(path)
    return is_readme or bool(_NEVER_MODELS.fullmatch(name))


def has_model_suffix(path: PathLike) -> bool:
    return bool(_MODEL_SUFFIX.fullmatch(uncompressed_name(path).suffix))


def may_hold_models(path: PathLike, head: str) -> bool:
    """Whether a file is meant as a model or alignment, so that a fault in it is an error."""
    return has_model_suffix(path) or bool(_MODEL_TEXT.search(head)) or _starts_with_rows(head)


def _starts_with_rows(head: str) -> bool:
    """An alignment starts with equally long rows; a table of sequences has a heading, or varies."""
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith("#")]
    widths = [len(row[1]) for line in lines[:2] if (row := re.fullmatch(_NAMED_ROW, line))]
    return len(widths) == 2 and widths[0] == widths[1]
