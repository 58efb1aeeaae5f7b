"""Random paths, and the symbols along them. The caller supplies the uniform numbers."""

from profilehmm import simd
from profilehmm.hmm.graph import Floats, Integers


@simd.kernel
def walk(
    starts: Integers,
    targets: Integers,
    probabilities: Floats,
    state: int,
    uniforms: Floats,
    visits: Integers,
) -> int:
    """Step on from a state, once for each uniform number or until the end. Returns the steps.

    `starts` gives each state's range of edges. The last state is the begin and the end.
    """
    for step in range(len(uniforms)):
        state = targets[_choose(probabilities, starts[state], starts[state + 1], uniforms[step])]
        visits[step] = state
        if state == len(starts) - 2:
            return step + 1
    return len(uniforms)


@simd.kernel
def draw_symbols(
    emissions: Floats, size: int, contexts: int, states: Integers, uniforms: Floats, out: Integers
) -> None:
    """A symbol for each state, from flat states × contexts × `size` probabilities.

    A context is the last symbols as digits of base `size + 1`, where `size` means unknown.
    """
    context = contexts - 1
    for position in range(len(states)):
        first = (states[position] * contexts + context) * size
        out[position] = _choose(emissions, first, first + size, uniforms[position]) - first
        context = (context * (size + 1) + out[position]) % contexts


@simd.inlined
def _choose(probabilities: Floats, first: int, stop: int, uniform: float) -> int:
    chosen = first
    for choice in range(first, stop):
        if probabilities[choice] > 0:  # so that rounding cannot pick the impossible
            chosen = choice
            uniform -= probabilities[choice]
            if uniform < 0:
                break
    return chosen
