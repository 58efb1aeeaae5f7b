"""Random paths, and the symbols along them. The caller supplies the uniform numbers."""

from typing import NamedTuple

from profilehmm import simd
from profilehmm.arrays import Floats, Integers, Mask

END = -1  # written to `states` after each sequence


class SamplingModel(NamedTuple):
    """A model as `draw_steps` reads it. The last state is the begin and the end."""

    starts: Integers  # each state's range of edges
    targets: Integers
    probabilities: Floats
    emits: Mask
    emissions: Floats  # states × contexts × `size`, flat
    size: int  # of the alphabet
    contexts: int  # how many there are; `model/contexts.py` says how they are numbered
    length: int  # of each sequence, or −1 if the model ends them


@simd.kernel
def draw_steps(
    model: SamplingModel,
    progress: tuple[int, int, int],
    uniforms: Floats,
    states: Integers,
    symbols: Integers,
) -> tuple[tuple[int, int, int], int]:
    """Take a step for every two uniform numbers, and write the emitting states and their symbols.

    `progress` is the current state, context and sequence length. Returns the new progress, and the
    number of entries written.
    """
    (state, context, length), begin, count = progress, len(model.starts) - 2, 0
    for step in range(len(uniforms) // 2):
        if length == model.length:
            state = begin
        else:
            edges = model.starts[state], model.starts[state + 1]
            state = model.targets[_choose(model.probabilities, *edges, uniforms[2 * step])]
        if state == begin:
            states[count], context, length = END, model.contexts - 1, 0
            count += 1
        elif model.emits[state]:
            first = (state * model.contexts + context) * model.size
            chosen = _choose(model.emissions, first, first + model.size, uniforms[2 * step + 1])
            states[count], symbols[count] = state, chosen - first
            if model.contexts > 1:
                context = (context * (model.size + 1) + chosen - first) % model.contexts
            count, length = count + 1, length + 1
    return (state, context, length), count


@simd.inlined
def _choose(probabilities: Floats, first: int, stop: int, uniform: float) -> int:
    chosen = first
    for choice in range(first, stop):
        if probabilities[choice] > 0:  # so that rounding cannot pick a choice of probability 0
            chosen = choice
            uniform -= probabilities[choice]
            if uniform < 0:
                break
    return chosen
