"""Running hmmbuild and hmmalign, both ours and HMMER's, in the current folder."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.builder.alignments import messy
from tests.cli.running import run

needs_hmmer = pytest.mark.skipif(not shutil.which("hmmbuild"), reason="HMMER is not installed")

_VOLATILE = re.compile(r"# (HMMER|Copyright|Freely|This is|It is|CPU time)|DATE|HMMER3/")


def both(command, *outputs):
    """HMMER's lines and ours: what each prints, and then the files that it writes."""

    def lines(printed):
        text = printed + "".join(Path(name).read_text() for name in outputs)
        for name in outputs:
            Path(name).unlink()
        return [line for line in text.splitlines() if not _VOLATILE.match(line)]

    theirs = lines(subprocess.check_output(command.split(), text=True))
    result = run("hmmer", *command.split())
    assert result.exit_code == 0, result.output
    return theirs, lines(result.stdout)


def write_family(seed, alphabet, lines=(), as_gaps=""):
    """Write a messy family.sto, with RF and the `lines` among WT and MM. Returns its rows."""
    rng = np.random.default_rng(seed)
    rows = [re.sub(f"[*{as_gaps}]", "-", row) for row in messy(rng, alphabet)]
    text = ["# STOCKHOLM 1.0", "#=GF DE a family", "#=GF NC 9.0 9.0", "#=GF GA 21.5 20.0"]
    text += [f"#=GS row{number} AC P{number}" for number in range(0, len(rows), 2)]
    if "WT" in lines:
        text += [f"#=GS row{number} WT {rng.uniform(0.1, 2):.2f}" for number in range(len(rows))]
    text += [f"row{number} {row}" for number, row in enumerate(rows)]
    text.append("#=GC RF x" + "".join(rng.choice(list("xxx."), len(rows[0]) - 1)))
    if "MM" in lines:
        text.append("#=GC MM " + "".join(rng.choice(list("m...."), len(rows[0]))))
    Path("family.sto").write_text("\n".join([*text, "//\n"]))
    return rows
