"""What each stage of a search took in, passed on and cost."""

import time
from collections.abc import Mapping

from profilehmm.model.hits import StageCost


class Costs(dict[str, StageCost]):
    """Each note charges a stage for this thread's processor time since the note before."""

    def __init__(self) -> None:
        self._clock = time.thread_time()

    def note(self, stage: str, taken: int, passed: int) -> None:
        self._clock, before = time.thread_time(), self._clock
        self.add({stage: StageCost(taken, passed, self._clock - before)})

    def add(self, other: Mapping[str, StageCost]) -> None:
        for stage, cost in other.items():
            taken, passed, seconds = self.get(stage, (0, 0, 0.0))
            self[stage] = StageCost(
                taken + cost.taken, passed + cost.passed, seconds + cost.seconds
            )
