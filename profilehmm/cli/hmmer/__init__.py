"""`profilehmm hmmer`: HMMER's programs, with their command lines and their outputs.

Each is a module with a `PROGRAM`, which is its table of options, and a `run(given: Arguments)`.
That imports the engine only when called, so that `-h` answers at once.
"""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from profilehmm.cli.hmmer.advice import reworded
from profilehmm.cli.hmmer.parsing import UsageError
from profilehmm.cli.process import as_command, one_line_errors, plain_messages
from profilehmm.errors import InputError

PROGRAMS = (
    *("hmmsearch", "hmmscan", "phmmer", "jackhmmer", "nhmmer", "nhmmscan"),
    *("hmmalign", "hmmbuild", "hmmpress", "hmmfetch"),
)

_HELP = f"""\
Usage: profilehmm hmmer PROGRAM [ARGUMENTS]...
       profilehmm hmmer --link FOLDER

  Run as one of HMMER's programs. PROGRAM -h lists its options.

  With --link, write a launcher for each program into FOLDER. With that folder first
  on PATH, whatever calls HMMER calls profilehmm.

Programs:
  {" ".join(PROGRAMS)}"""


def run() -> None:
    """The process of `profilehmm hmmer`."""
    with as_command():
        dispatch(sys.argv[2:])
    sys.exit(0)


def dispatch(words: Sequence[str]) -> None:
    """Do what the words after `profilehmm hmmer` say."""
    with one_line_errors():
        match words:
            case [name, *rest] if name in PROGRAMS:
                _run_program(name, rest)
            case ["--link", folder] if not folder.startswith("-"):
                _link(folder)
            case [word] if word.startswith("--link="):
                _link(word.partition("=")[2])
            case ["-h" | "--help"]:
                print(_HELP)
            case _:
                print(_HELP, file=sys.stderr)
                if words and not words[0].startswith("-"):
                    print(f"\nerror: {words[0]!r} is not among the programs", file=sys.stderr)
                sys.exit(2)


def _run_program(name: str, words: Sequence[str]) -> None:
    module = import_module(f"{__name__}.{name}")
    program = module.PROGRAM
    # HMMER prints nothing on standard error when all is well, and some tools read that stream
    # along with a table. They skip comments.
    level = logging.INFO if sys.stderr and sys.stderr.isatty() else logging.WARNING
    try:
        given = program.parse(words)
        if given["-h"]:
            print(program.help())
            return
        with plain_messages(lambda text: f"# {reworded(text, program)}", level):
            module.run(given)
    except InputError as error:
        raise InputError(reworded(str(error), program)) from None
    except UsageError as error:
        # HMMER prints all this on standard output, which pipelines often discard.
        print(f"{error}\n{program.brief_help()}", flush=True)
        if not sys.stdout.isatty():
            print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def _link(folder: str) -> None:
    from profilehmm.cli.hmmer.launchers import link

    print(link(folder, PROGRAMS))
