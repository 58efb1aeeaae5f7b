"""Peak memory of the command, for 500,000 and for 5 million generated proteins.

    python benchmarks/memory.py [COMMAND [OPTION ...]]

With no arguments, `scan` writes its default table, and `search` that, or else GFF3, with HMMER's
two tables. Proteins of 60 residues come on standard input. One in five holds a member of one of
four families of 20 nodes. COUNTS=a,b in the environment sets other numbers of proteins.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import process

import profilehmm as ph

COUNTS = [int(count) for count in os.environ.get("COUNTS", "500000,5000000").split(",")]
LENGTH, NODES, FAMILIES, SHARE, AT_ONCE = 60, 20, 4, 0.2, 10_000
LETTERS = np.frombuffer(ph.PROTEIN.letters.encode(), np.uint8)
TABLES = ["--tblout", os.devnull, "--domtblout", os.devnull]


def write_proteins(path, motifs, count):
    rng = np.random.default_rng(1)
    with path.open("wb") as file:
        for first in range(0, count, AT_ONCE):
            rows = rng.choice(LETTERS, (AT_ONCE, LENGTH))
            members = motifs[rng.integers(FAMILIES, size=AT_ONCE)]
            kept = (rng.random((AT_ONCE, 1)) < SHARE) & (rng.random(members.shape) < 0.9)
            np.copyto(rows[:, NODES : 2 * NODES], members, where=kept)
            records = enumerate(rows.view(f"S{LENGTH}").ravel().tolist(), first)
            file.write(b"".join(b">protein%d a generated protein\n%s\n" % r for r in records))


def main(runs):
    motifs = np.random.default_rng(0).choice(LETTERS, (FAMILIES, NODES))
    with tempfile.TemporaryDirectory() as folder:
        families, *inputs = (Path(folder) / str(name) for name in ("families.db", *COUNTS))
        # In another process, since a child's peak is never below what its parent held.
        for number, motif in enumerate(motifs):
            (alignment := Path(folder) / f"family{number}.fa").write_bytes(
                b">a\n" + motif.tobytes()
            )
            process("profilehmm", "build", alignment, "-o", families, "--alphabet", "protein")
        for path, count in zip(inputs, COUNTS, strict=True):
            write_proteins(path, motifs, count)
        for command, *options in runs:
            print(command, *options, flush=True)
            for path, count in zip(inputs, COUNTS, strict=True):
                with path.open() as file:
                    os.dup2(file.fileno(), 0)
                seconds, peak = process("profilehmm", command, families, "-", "--cpu", 1, *options)
                print(f"{count:12,} proteins {peak:6.0f} MB {seconds:6.1f} s", flush=True)


if __name__ == "__main__":
    usual = [["scan"], ["search", *TABLES], ["search", "--format", "gff3", *TABLES]]
    main([sys.argv[1:]] if sys.argv[1:] else usual)
