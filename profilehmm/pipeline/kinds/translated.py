"""Protein profiles against the open reading frames (ORFs) of DNA, as after esl-translate."""

import warnings
from collections.abc import Iterable, Iterator

from profilehmm.alphabet import PROTEIN
from profilehmm.arrays import Indices
from profilehmm.errors import InputWarning
from profilehmm.pipeline.kinds import cuts
from profilehmm.pipeline.kinds.fragments import Fragments, cut_strands
from profilehmm.pipeline.kinds.protein import Protein
from profilehmm.sequences.unaligned import Sequences


class Translated(Protein):
    name = "translated"

    def fragments(self, blocks: Iterable[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        code = self.options["genetic_code"] or 1
        return cut_strands(
            blocks,
            self.options["strand"],
            lambda bases, offsets, _: cuts.open_reading_frames(bases, offsets, code),
            PROTEIN,
        )

    def warn_if_unsearched(self, lengths: Indices, size: int) -> None:
        if lengths.any() and not size:
            cause = f"no sequence has {cuts.LEAST_CODONS} codons without a stop"
            warnings.warn(f"nothing was searched: {cause}", InputWarning, stacklevel=2)
