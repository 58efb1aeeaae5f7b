"""Running the command in this process."""

import os
import tempfile

from typer.testing import CliRunner

from profilehmm.cli.main import app


def run(*arguments, stdin=""):
    """The command reads descriptor 0, which `CliRunner` leaves alone."""
    original = os.dup(0)
    with tempfile.TemporaryFile() as file:
        file.write(stdin.encode())
        file.seek(0)
        os.dup2(file.fileno(), 0)
        try:
            return CliRunner().invoke(app, list(map(str, arguments)))
        finally:
            os.dup2(original, 0)
            os.close(original)
