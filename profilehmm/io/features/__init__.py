"""Features along sequences, as GFF3 and BED.

Our coordinates count from 1 and include both ends. BED's are converted on reading and writing.
"""

from profilehmm.io.features.reader import Feature, read_bed, read_gff3
from profilehmm.io.features.writer import (
    write_bed,
    write_gff3,
    write_gff3_header,
    write_gff3_regions,
)

__all__ = [
    "Feature",
    "read_bed",
    "read_gff3",
    "write_bed",
    "write_gff3",
    "write_gff3_header",
    "write_gff3_regions",
]
