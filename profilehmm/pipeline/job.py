"""A search as its workers see it: what all units share, and how one is done."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.library import Library
from profilehmm.pipeline import cuts
from profilehmm.pipeline.block import Findings, search_block
from profilehmm.pipeline.fragments import Fragments, Reading, place
from profilehmm.pipeline.nucleotide import search_stretches
from profilehmm.pipeline.stages import Stages


class Unit(NamedTuple):
    profiles: slice
    fragments: Fragments
    least_bits: NDArray[np.float64]  # for each of the profiles: no lower score can be reported


class Job(NamedTuple):
    library: Library
    reading: Reading
    stages: Stages

    def search(self, unit: Unit) -> Findings:
        """The hits, with the numbers of their profiles and sequences in the whole search."""
        library = self.library.part(unit.profiles.start, unit.profiles.stop)
        residues, loci = unit.fragments
        if self.reading.kind == "nucleotide":
            found = search_stretches(library, residues, self.stages)
        else:
            found = search_block(library, residues, self.stages, unit.least_bits)
        hits, domains, loci = found.hits, found.domains, loci[found.hits["sequence"]]
        place(hits, domains, loci, self.reading.kind)
        kept = hits["bits"] >= unit.least_bits[hits["profile"]] - 1e-3
        if self.reading.kind == "nucleotide":  # a hit in a margin may be cut short
            starts, stops = cuts.cores(loci, self.reading.margin)
            kept &= (domains["ali_to"] > starts) & (domains["ali_from"] <= stops)
        hits["profile"] += unit.profiles.start
        consensus = {unit.profiles.start + i: text for i, text in found.consensus.items()}
        return found._replace(consensus=consensus).only(kept)
