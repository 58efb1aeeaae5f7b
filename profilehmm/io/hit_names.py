"""Names for the formats in which a name is one word and stands for one thing."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

from profilehmm.errors import InputWarning
from profilehmm.io.text import distinct_words
from profilehmm.model.hits import Hits


def with_distinct_names(found: Hits) -> Hits:
    """Spaces become `_`, and a name that comes again gets `_2`, `_3` and so on, with a warning."""
    sequences = _identifiers(found.sequences.names, "sequence")
    families = _identifiers(found.families.names, "family")
    if sequences is found.sequences.names and families is found.families.names:
        return found
    return replace(
        found,
        sequences=found.sequences._replace(names=sequences),
        families=found.families._replace(names=families),
    )


def _identifiers(names: Sequence[str], kind: str) -> Sequence[str]:
    repeats, joined = len(names) - len(set(names)), "".join(names)
    if repeats:
        warnings.warn(
            f"{repeats:,} of {len(names):,} {kind} names repeat an earlier one: "
            "in HMMER's tables and GFF3 they end in _2, _3 and so on",
            InputWarning,
            stacklevel=2,
        )
    is_plain = joined.isprintable() and " " not in joined and "#" not in joined and all(names)
    return names if is_plain and not repeats else distinct_words(names)
