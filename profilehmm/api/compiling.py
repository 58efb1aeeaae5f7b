"""`compile`: every kernel at once, ahead of its first use."""

from collections.abc import Callable, Iterable

from profilehmm.simd.cache import Target
from profilehmm.simd.compiling import compile_listed
from profilehmm.simd.levels import ARCHITECTURE, LEVELS, level_named


def compile(
    levels: str | Iterable[str] = (),
    *,
    cpu: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> int:
    """Compile every kernel now, as when building a container, so that no later run has to.

    Args:
        levels: Levels of the instruction set, such as "x86-64-v3", or "all" for each that this
            machine's architecture has. By default, this processor's.
        cpu: The number of compilers to run; by default one for each core.
        progress: Called with the number of kernels done, and their total.

    Returns:
        How many were not compiled already.
    """
    names = [levels] if isinstance(levels, str) else list(levels)
    if "all" in names:
        names.remove("all")
        names += [name for name, level in LEVELS.items() if level.architecture == ARCHITECTURE]
    targets = {Target(level.name, level.register_bytes) for level in map(level_named, names)}
    return compile_listed(sorted(targets) or [Target()], cpu, progress or (lambda *_: None))
