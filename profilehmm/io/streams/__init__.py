"""Opening files. Inputs may be compressed, and outputs appear whole or not at all."""

from profilehmm.io.streams.reading import (
    PathLike,
    Progress,
    first_lines,
    label,
    open_bytes,
    open_text,
    uncompressed_name,
)
from profilehmm.io.streams.writing import Destination, Outputs, discard_drafts, output, output_bytes

__all__ = [
    "Destination",
    "Outputs",
    "PathLike",
    "Progress",
    "discard_drafts",
    "first_lines",
    "label",
    "open_bytes",
    "open_text",
    "output",
    "output_bytes",
    "uncompressed_name",
]
