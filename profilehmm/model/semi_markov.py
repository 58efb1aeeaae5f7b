"""An HMM whose states last as long as explicit distributions say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from profilehmm import hmm as kernels
from profilehmm.errors import InputError
from profilehmm.hmm.durations import Duration
from profilehmm.hmm.graph import Floats, Integers, Junctions, logarithm
from profilehmm.model.hmm import HMM
from profilehmm.model.parameters import Axis
from profilehmm.model.paths import StatePath
from profilehmm.model.symbols import SequenceLike

_JUNCTIONS = 1 << 19  # in a piece
_ENDLESS = 1e-15  # P(leaving) for a state that is never left


class SemiMarkov:
    """A model in which each of the `durations` replaces that state's loop.

    A sequence is taken as a window on a longer one, so its first run is what remains of one and
    its last may go on. With no durations, the answers are the model's own.

    >>> from profilehmm import catalog
    >>> brief = SemiMarkov(catalog.get("casino"), {"loaded": Duration({4: 1.0})})
    >>> brief.viterbi("12345123456666123451234").text
    'ffffffffffllllfffffffff'
    """

    def __init__(self, model: HMM, durations: Mapping[str, Duration]) -> None:
        if model.silent or model.graph.has_end:
            raise InputError(f"{model.name} has silent states or an end: use its with_length")
        steps = model.transitions * (1 - np.eye(len(model.states)))
        leaving = np.maximum(steps.sum(axis=1), _ENDLESS)
        lasting = [Duration(tail=max(1 / share, 1)) for share in leaving]
        for name, duration in durations.items():
            state = Axis("state", model.states).number(name, "durations")
            if not steps[state].any():
                raise InputError(f"state {name!r} is never left: give it somewhere to go")
            lasting[state] = duration
        self.model = model
        self._edges = np.nonzero(steps)
        self._weights = np.log((steps / leaving[:, None])[self._edges])
        self._emissions = logarithm(model.code_table()).T
        self._decoder = kernels.SegmentDecoder(
            np.arange(len(steps)), lasting, logarithm(model.start), np.zeros(len(steps))
        )

    def viterbi(self, sequence: SequenceLike) -> StatePath:
        """The likeliest path. It takes time for each symbol, state and tabulated length."""
        symbols = self.model.alphabet.encode(sequence)
        states, bounds, nats = self._decoder.best(self._pieces(symbols))
        if nats == -np.inf:
            raise InputError(f"{self.model.name} cannot emit the sequence with these durations")
        small = states.astype(np.min_scalar_type(len(self.model.states)))
        return StatePath(self.model, small.repeat(np.diff(bounds)), float(nats))

    def _pieces(self, symbols: Integers) -> Iterator[tuple[Floats, Junctions]]:
        codes, edges = self.model.in_context(symbols), len(self._weights)
        size = _JUNCTIONS // (edges + len(self.model.states)) + 1
        for start in range(0, len(symbols), size):
            part = codes[start : start + size]
            positions = np.arange(start, start + len(part)).repeat(edges)
            sources, targets = (np.tile(states, len(part)) for states in self._edges)
            weights = np.tile(self._weights, len(part))
            yield self._emissions[:, part], Junctions(positions, sources, targets, weights)

    def __repr__(self) -> str:
        return f"<SemiMarkov {self.model.name}>"
