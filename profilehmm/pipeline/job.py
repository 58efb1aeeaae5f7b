"""A search as its workers see it: what all units share, and how one unit is searched."""

from collections.abc import Callable
from typing import NamedTuple

from profilehmm.arrays import Floats
from profilehmm.hits.identity import identities
from profilehmm.hits.records import Costs, joined
from profilehmm.pipeline import work
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.kinds.base import Kind
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.profiles.library import Library


class Unit(NamedTuple):
    profiles: slice
    fragments: Fragments
    least_bits: Floats  # for each of the profiles: no lower score can be reported


class Job(NamedTuple):
    library: Library
    kind: Kind

    @property
    def cells(self) -> int:
        """The number of cells in a unit of one thread's work."""
        return work.FILTERED_CELLS if self.kind.p_values.needs_seeds else work.UNFILTERED_CELLS

    def search_in_steps(self, unit: Unit, has_ended: Callable[[], bool]) -> Findings:
        """`search` for a unit of any size. It leaves out `consensus`, which is large to send."""
        first, costs = unit.profiles.start, Costs()
        starts = self.library.table_starts[first : unit.profiles.stop + 1]
        found = [Findings.nothing(costs)]
        for own_profiles, own_fragments in work.units(starts, unit.fragments.residues, self.cells):
            profiles = slice(first + own_profiles.start, first + own_profiles.stop)
            step = Unit(profiles, unit.fragments.part(own_fragments), unit.least_bits[own_profiles])
            found.append(self.search(step))
            costs.add(found[-1].costs)
            if has_ended():
                raise InterruptedError("the search has ended")
        return Findings(*joined(found), {}, costs)

    def search(self, unit: Unit) -> Findings:
        """The hits, with the numbers of their profiles and sequences in the whole search."""
        if not len(unit.fragments.loci):
            return Findings.nothing(Costs())
        library = self.library.part(unit.profiles.start, unit.profiles.stop)
        found = self.kind.search(library, unit.fragments, unit.least_bits)
        hits, domains, loci = found.hits, found.domains, unit.fragments.loci[found.hits["sequence"]]
        self.kind.place(hits, domains, loci)
        kept = hits["bits"] >= unit.least_bits[hits["profile"]] - 1e-3
        kept &= self.kind.in_own_fragment(domains, loci)
        hits["profile"] += unit.profiles.start
        consensus = {unit.profiles.start + i: text for i, text in found.consensus.items()}
        found = found._replace(consensus=consensus).only(kept)
        found.domains["identity"] = identities(found, consensus, library.alphabet)
        if self.kind.options["alignments"]:
            return found
        found.domains["steps"] = found.domains["first_step"] = 0
        return found._replace(steps=found.steps[:0].copy())
