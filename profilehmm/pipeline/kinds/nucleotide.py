"""DNA or RNA profiles against stretches of both strands, as in nhmmer (Wheeler and Eddy 2013)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains.nucleotide import find_hits, hit_scores
from profilehmm.aligner.statistics import null_nats
from profilehmm.arrays import Floats, Indices, Mask, distinct
from profilehmm.hits.records import HIT, Costs
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.pipeline.findings import Findings, located_domains
from profilehmm.pipeline.kinds import cuts
from profilehmm.pipeline.kinds.base import Kind
from profilehmm.pipeline.kinds.fragments import Fragments, cut_strands
from profilehmm.pipeline.kinds.windows import Cutter, Windows, within_blocks
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library, Searchable
from profilehmm.sequences.unaligned import Sequences

# nhmmer's P-values, with filters on and off.
_P_VALUES = {True: FilterPValues(0.05, 0.02, 3e-3, 3e-5), False: FilterPValues(1, 0.3, 1, 1)}
_ONE_BLOCK = 1 << 50  # longer than any record


@dataclass(frozen=True)
class Nucleotide(Kind):
    """The size of this search counts bases."""

    name = "nucleotide"
    longest_hit: int

    @property
    def margin(self) -> int:
        """How far a stretch reaches into its neighbours: enough for the window of any hit.

        It is a multiple of the seeds' stride, so that no family's seeds depend on the others.
        """
        return min(4 * (self.longest_hit // 2 + 1), cuts.STRETCH // 2)

    @property
    def block_length(self) -> int:
        return min(self.options["block_length"] or _ONE_BLOCK, _ONE_BLOCK)

    @property
    def p_values(self) -> FilterPValues:
        return _P_VALUES[self.options["filters"]].given(self.options)

    def fragments(self, blocks: Iterable[Sequences]) -> Iterator[tuple[Sequences, Fragments]]:
        cutter = partial(cuts.stretches, margin=self.margin)
        return cut_strands(blocks, self.options["strand"], cutter)

    def search(self, library: Library, fragments: Fragments, least_bits: Floats) -> Findings:
        costs, profiles, stretches = Costs(), library.load(range(len(library))), fragments.residues
        cutter = Cutter(library, profiles, stretches, self.options, self.p_values)
        if not len(wide := cutter.around_seeds(costs)):
            return Findings.nothing(costs)
        wanted = within_blocks(wide, fragments, library.max_lengths, self.block_length, self.margin)
        windows = cutter.for_forward(wanted)
        costs.note("nhmmer's windows", len(wide), len(windows.pairs))
        return _search(library, profiles, stretches, windows, self.options, costs)

    def sizes(self, loci: NDArray[Any]) -> Indices:
        starts, stops = cuts.cores(loci, self.margin)
        return stops - starts

    def size_from_option(self, search_size: float) -> float:
        """As in nhmmer, -Z gives the megabases of one strand."""
        return search_size * (2e6 if self.options["strand"] == "both" else 1e6)

    def size_of_one_comparison(self, library: Library) -> Any:
        return library.max_lengths

    def in_own_fragment(self, domains: NDArray[Any], loci: NDArray[Any]) -> Mask:
        """A hit that lies wholly in a margin may be truncated, and is left to the next stretch.

        But if a core starts with one of nhmmer's blocks, all of that block's hits are its own.
        """
        starts, stops = cuts.cores(loci, self.margin)
        is_own = (domains["ali_to"] > starts) | (starts % self.block_length == 0)
        return np.asarray(is_own & (domains["ali_from"] <= stops))

    def duplicates(self, hits: NDArray[Any], domains: NDArray[Any]) -> Mask:
        return _duplicates(hits, domains)


def _search(
    library: Library,
    profiles: Sequence[Searchable],
    stretches: Sequences,
    cut: Windows,
    options: PipelineOptions,
    costs: Costs,
) -> Findings:
    """Each hit has one domain. Its `log_p` is for one base, so that E is P times the bases."""
    windows, starts, pairs = cut
    if not len(pairs):
        return Findings.nothing(costs)
    pairs["min_forward"] += null_nats(windows.lengths[pairs["sequence"]])
    envelopes, steps = find_hits(
        profiles, windows, pairs, options["bias_correction"], options["seed"], costs.note
    )

    owners, in_window = envelopes["profile"], pairs["sequence"][envelopes["pair"]]
    sequences = stretches.offsets.searchsorted(starts[in_window], "right") - 1
    origins = windows.offsets[in_window] - (starts[in_window] - stretches.offsets[sequences])
    domains, longest = located_domains(envelopes, steps, origins), library.max_lengths[owners]
    bits, domains["bias"] = hit_scores(envelopes, _sizes(domains), longest)
    domains["bits"] = bits
    # This is an expected count for one window, and is not capped at 1 as a P-value is. With the
    # cap, any score would look significant in a search of less than a window.
    location, slope = library.calibrations[owners, 4:].T
    domains["log_p"] = slope * (location - bits) - np.log(longest)

    hits = np.zeros(len(domains), HIT)
    hits["profile"], hits["sequence"] = owners, sequences
    hits[["bits", "bias", "log_p"]] = domains[["bits", "bias", "log_p"]]
    hits["expected"] = hits["regions"] = hits["domains"] = 1
    hits["first_domain"] = np.arange(len(hits))
    consensus = {index: profiles[index].consensus for index in distinct(owners).tolist()}
    costs.note("scoring", len(envelopes), len(hits))
    return Findings(hits, domains, steps, consensus, costs)


def _duplicates(hits: NDArray[Any], domains: NDArray[Any]) -> Mask:
    """Which hits repeat a better one, because envelopes or stretches overlap.

    By nhmmer's rule, two hits with nodes in common are duplicates if they share an end, or most of
    the shorter one's bases.
    """
    own = domains[hits["first_domain"]]
    keys = (own["strand"], hits["sequence"], hits["profile"])
    left = np.lexsort((-own["ali_to"], own["ali_from"], *keys))
    repeats = np.zeros(len(hits), bool)
    while True:
        one, other = own[left[:-1]], own[left[1:]]
        shared = np.minimum(one["ali_to"], other["ali_to"]) - other["ali_from"] + 1
        same = shared >= 0.95 * np.minimum(_sizes(one), _sizes(other))
        for end in ("ali_from", "ali_to"):
            same |= abs(one[end] - other[end]) <= 3
        same &= (one["hmm_from"] <= other["hmm_to"]) & (other["hmm_from"] <= one["hmm_to"])
        same &= np.all([np.diff(key[left]) == 0 for key in keys], axis=0)
        same[1:] &= ~same[:-1]  # in turn, since a hit that goes can no longer displace the next
        if not same.any():
            return repeats
        repeats[np.where(one["log_p"] <= other["log_p"], left[1:], left[:-1])[same]] = True
        left = left[~repeats[left]]


def _sizes(domains: NDArray[Any]) -> Any:
    return domains["ali_to"] - domains["ali_from"] + 1
