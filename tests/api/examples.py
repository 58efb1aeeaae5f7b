"""Some of the example families, built once, and the proteins to search with them."""

from functools import cache
from pathlib import Path

import profilehmm as ph

ROOT = Path(__file__).parents[2]
QUERIES = ROOT / "examples/queries.fa"


@cache
def family(name):
    return ph.build(ROOT / f"alignments/{name}.sto")


def families():
    return [family(name) for name in ("ankyrin", "globin", "homeodomain", "sh2", "sh3")]
