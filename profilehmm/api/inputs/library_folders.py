"""Which files of a library's folder or archive are there beside the models, and are not read."""

from __future__ import annotations

import re

from profilehmm.io.streams import PathLike, uncompressed_name

# Notes, indexes, backups and the desktop's own files, which may quote or copy a model.
_NEVER_MODELS = re.compile(
    r"(readme|licen[cs]e|copying|credits)(\.\w+)?|thumbs\.db|desktop\.ini"
    r"|.*(\.(md|h3[fimp]|ssi|fai|bak)|-journal|~)",
    re.IGNORECASE,
)
_MODEL_SUFFIX = re.compile(
    r"\.(hmm[23]?|hhm|db|sto|stk|sth|stockholm|seed|msa|aln|ali|afa|a2m|a3m|m?fa|faa|fna|fas|fasta"
    r"|clw|clustal|phy|phylip|msf|nex|nexus|meg|slx|selex)",
    re.IGNORECASE,
)
# Each is enough alone, so that a file which has lost its first lines is still known.
_MODEL_TEXT = re.compile(
    r"""\A\s*(>\S|\#\ ?STOCKHOLM|\#=G[FSCR]\s|\#NEXUS|CLUSTAL\ |PileUp|!![AN]A_)  # first lines
    | \A.*multiple\ sequence\ alignment\s*\n\S+\ +[A-Za-z.-]+$  # Clustal from another aligner
    | ^>.*\n[A-Za-z.*-]{10,}[ \t]*$  # a FASTA record
    | ^\S+\ +[.~-]*[A-Z][A-Za-z.~-]*(?<=[A-Z.~-]{20})[ \d]*$  # a named row
    | \A\s*\d+\s+\d+\s*\n.{10}\s*[A-Za-z?-]{5}  # PHYLIP's sizes and first row
    | ^\ +m->m\ +m->i | ^\ +(\d\.\d{5}\ +){6}  # a profile's table
    | "(states|emissions|transitions|start_codons)"\s*:  # a general model
    """,
    re.MULTILINE | re.VERBOSE,
)


def is_named_as_other(path: PathLike) -> bool:
    """Whether the name is enough to leave a file out."""
    return bool(_NEVER_MODELS.fullmatch(uncompressed_name(path).name))


def may_hold_models(path: PathLike, head: str) -> bool:
    """Whether a file is meant as a model or alignment, so that a fault in it is an error."""
    return bool(_MODEL_SUFFIX.fullmatch(uncompressed_name(path).suffix) or _MODEL_TEXT.search(head))
