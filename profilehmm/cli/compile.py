"""`profilehmm compile`."""

import logging
from typing import Annotated

import typer
from typer import Argument

from profilehmm.cli.options import Cpu
from profilehmm.cli.progress import progress_bar

app = typer.Typer()


@app.command()
def compile(
    levels: Annotated[
        list[str] | None,
        Argument(
            metavar="[LEVEL]...",
            help="x86-64, x86-64-v2, x86-64-v3 (AVX2), x86-64-v4 (AVX-512), x86-64-v4-vbmi or "
            "aarch64; or all, for each of this architecture. By default, this processor's.",
        ),
    ] = None,
    cpu: Cpu = None,
) -> None:
    """Compile every kernel now, as when building a container."""
    import profilehmm as ph

    with progress_bar("kernels") as progress:
        count = ph.compile(levels or (), cpu=cpu, progress=progress)
    logging.getLogger("profilehmm").info(f"compiled {count} kernels" if count else "nothing to do")
