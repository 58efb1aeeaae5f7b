"""The annotation that HH-suite writes into alignments as if it were sequences."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from profilehmm.sequences.formats.batch import Batch

_TRACKS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_pred", "aa_dssp")
_ANY_TRACK = re.compile(r"(ss|sa|aa)_[a-z]")  # but `aa_1` is a protein
_CONSENSUS = re.compile(r"Consensus$|.*_consensus")


def sequences_only(batches: Iterator[Batch], is_a3m: bool) -> Iterator[Batch]:
    """The batches without HH-suite's annotation rows.

    A name that a real sequence could have, such as `Consensus`, marks annotation only at the top
    of a file that is A3M or has one of the known tracks.
    """
    is_first = True
    for batch in batches:
        tracks = {name for name in _TRACKS if name in batch.names}
        head = _head(batch.names) if is_first and (is_a3m or tracks) else []
        is_first = False
        if head or tracks:
            note = "%s: left out HH-suite's annotation (%s)"
            left_out = ", ".join(sorted(tracks.union(head)))
            logging.getLogger("profilehmm").info(note, batch.origin, left_out)
            rows = range(len(head), len(batch))
            batch = batch.select([row for row in rows if batch.names[row] not in tracks])
        if batch:
            yield batch
        del batch  # a chromosome's text must be freed before the next is read


def _head(names: Sequence[str]) -> list[str]:
    """The leading annotation rows; none if all rows are so named, or several are a consensus."""
    head = list(takewhile(lambda name: _ANY_TRACK.match(name) or _CONSENSUS.match(name), names))
    if sum(bool(_CONSENSUS.match(name)) for name in head) > 1 or len(head) == len(names):
        return []
    return head
