"""The entry point: gathers the commands, and turns errors into one line and an exit status."""

import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from profilehmm import __version__
from profilehmm.cli.signals import SIGNALLED, stop_on_signals
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.text import visible

_NAMES = "build scan search score align cutoff train sample decode db plot compile"
_MODULES = {name: name for name in _NAMES.split()} | {"scan": "search"}
_SIGPIPE = 13  # which Windows does not name
# How the system and its loader of libraries say that they have no memory to give.
_NO_MEMORY = re.compile(r"Cannot allocate memory|failed to map segment|cannot map zero-fill")


def _say(message: str) -> None:
    # sys.stderr is looked up each time, since a progress bar swaps it to keep its own line.
    with suppress(OSError):
        print(visible(message), file=sys.stderr, flush=True)


def _fail(message: str) -> NoReturn:
    _say(f"error: {message}")
    raise typer.Exit(1)


class _Notes(logging.Handler):
    """Prints each logged note once, since an input may be read twice."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            _say(note)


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
        raise typer.Exit(SIGNALLED + _SIGPIPE) from None
    except Exception as error:
        if shortage := _shortage(error):
            _fail(shortage)
        if isinstance(error, OSError):
            _fail(f"{error.filename or 'cannot finish writing'}: {error.strerror or error}")
        raise


def _shortage(error: BaseException | None) -> str | None:
    """The message for an error caused by a lack of memory or threads, however it is wrapped."""
    if error is None:
        return None
    if isinstance(error, MemoryError):
        return "out of memory: split the input, or use fewer threads (--cpu)"
    if isinstance(error, ImportError | OSError) and _NO_MEMORY.search(str(error)):
        return "out of memory while loading a library: allow at least 1 GB (ulimit -v)"
    if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
        return "cannot start a thread: use fewer (--cpu), or raise the limits (ulimit -u and -v)"
    return _shortage(error.__context__)


def _name_of(command: Any) -> str:
    return str(command.name or command.callback.__name__)


class _Commands(TyperGroup):
    """Only the command that is run is loaded: Typer takes 40 ms to read the options of all."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [*_MODULES, *(name for name in self.commands if name not in _MODULES)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _MODULES:
            if cmd_name not in self.commands:  # the nearest of them is suggested
                self.commands.update({name: self.get_command(ctx, name) for name in _MODULES})
            return self.commands.get(cmd_name)
        own = import_module(f"profilehmm.cli.{_MODULES[cmd_name]}").app
        plain = typer.Typer(add_completion=False, rich_markup_mode=None)
        plain.registered_commands = [c for c in own.registered_commands if _name_of(c) == cmd_name]
        if not plain.registered_commands:
            plain.add_typer(own, name=cmd_name)
        return typer.main.get_group(plain).commands[cmd_name]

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


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"profilehmm {__version__}", flush=True)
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
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    stop_on_signals()
    try:
        app(prog_name="profilehmm")
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # reported already; keep Python from trying again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
