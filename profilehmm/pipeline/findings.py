"""What a unit of work found, before the reporting and inclusion thresholds are applied."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains.finding import aligned_ends
from profilehmm.aligner.records import STEP
from profilehmm.arrays import Indices, Mask
from profilehmm.hits.records import DOMAIN, HIT, Costs, taken


class Findings(NamedTuple):
    """Hits that are not yet thresholded. Their indices count within this unit of work."""

    hits: NDArray[Any]
    domains: NDArray[Any]
    steps: NDArray[Any]
    consensus: dict[int, str]
    costs: Costs

    @classmethod
    def nothing(cls, costs: Costs) -> "Findings":
        return cls(np.empty(0, HIT), np.empty(0, DOMAIN), np.empty(0, STEP), {}, costs)

    def only(self, kept: Mask) -> "Findings":
        """The hits that `kept` marks, with only their own domains and steps."""
        hits, domains, steps = taken(self, kept)
        return self._replace(hits=hits, domains=domains, steps=steps)


def located_domains(envelopes: NDArray[Any], steps: NDArray[Any], origins: Indices) -> NDArray[Any]:
    """Domains without scores. `origins` says where in the codes each one's sequence starts."""
    domains, (first, last) = np.zeros(len(envelopes), DOMAIN), aligned_ends(envelopes, steps)
    domains["env_from"] = envelopes["start"] - origins + 1
    domains["env_to"], domains["accuracy"] = envelopes["stop"] - origins, envelopes["accuracy"]
    domains["ali_from"], domains["ali_to"] = domains["env_from"] + (first, last)
    domains["first_step"], domains["steps"] = envelopes["first_step"] + first, last - first + 1
    domains["hmm_from"], domains["hmm_to"] = steps["node"][envelopes["first_step"] + (first, last)]
    return domains
