"""The entry point: gathers the commands, and turns errors into one line and an exit status."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from profilehmm.cli import align, build, cutoff, db, decode, plot, sample, score, search, train
from profilehmm.cli.signals import SIGNALLED, stop_on_signals
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.text import visible


def _say(message: str) -> None:
    # sys.stderr is looked up each time, since a progress bar swaps it to keep its own line.
    with suppress(OSError):
        print(visible(message), file=sys.stderr, flush=True)


def _fail(message: str) -> NoReturn:
    _say(f"error: {message}")
    raise typer.Exit(1)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


@contextmanager
def _plain_messages() -> Iterator[None]:
    logger, notes = logging.getLogger("profilehmm"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with warnings.catch_warnings(action="default", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(notes)


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except InputError as error:
        _fail(str(error))
    except BrokenPipeError:
        raise typer.Exit(SIGNALLED + signal.SIGPIPE) from None
    except OSError as error:
        _fail(f"{error.filename or 'cannot finish writing'}: {error.strerror or error}")
    except MemoryError:
        _fail("out of memory: split the input, or use fewer threads (--cpu)")


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _one_line_errors():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _one_line_errors(), _plain_messages():
            return super().invoke(ctx)


# \b keeps the lines of a paragraph as they are.
_JOBS = """\b
Annotate proteins, or DNA with --translate:
  profilehmm db add pfam.db Pfam-A.hmm.gz Pfam-A.hmm.dat.gz
  profilehmm scan pfam.db proteins.fa -o domains.gff3

\b
Grow a family from one sequence, and store it with a cutoff:
  profilehmm search query.fa proteins.fa --iterations 5 -A mine.sto
  profilehmm cutoff mine.sto --name mine --save-profile own.db

\b
Train and use an HMM of your own:
  profilehmm train model.json sequences.fa -o trained.json
  profilehmm decode trained.json sequences.fa
"""

app = typer.Typer(
    cls=_Commands,
    help="Profile and general hidden Markov models for biological sequences.",
    epilog=_JOBS,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts faster, and brackets in it stay text
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (build, search, score, align, cutoff, train, sample, decode):
    app.add_typer(module.app)
app.add_typer(db.app, name="db")
app.add_typer(plot.app, name="plot")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"profilehmm {version('profilehmm')}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def run() -> None:
    """Exit with 0 if done, 1 for bad input or a failed write, and 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    stop_on_signals()
    gc.set_threshold(100_000)  # importing numba makes many objects, and no garbage
    try:
        app(prog_name="profilehmm")
    finally:
        gc.freeze()  # or Python spends 0.1 s on collecting numba's objects as it exits
        try:
            sys.stdout.flush()
        except OSError:  # reported already; keep Python from trying again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
