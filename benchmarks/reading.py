"""How the time and memory of reading grow: python benchmarks/reading.py"""

import sys
import tempfile
from pathlib import Path

from common import process, seconds

import profilehmm as ph

READ = "import sys, profilehmm as ph; ph.read_sequences(sys.argv[1])"


def chromosomes(path):
    for megabases, line_end in ((25, "\n"), (250, "\n"), (250, "")):
        with path.open("w") as file:
            file.write(">chr\n")
            file.writelines(("GATTACAcgt" * 5 + line_end) * 20_000 for _ in range(megabases))
        taken, peak = process(sys.executable, "-c", READ, path)
        print(f"{megabases} Mb{'' if line_end else ' on one line'}: {taken:.2f} s, {peak:.0f} MB")


def alignments(path):
    for rows in (100_000, 1_000_000):
        path.write_text("".join(f">s{row}\n{'MKV-LEEQWA' * 10}\n" for row in range(rows)))
        taken = seconds(lambda: [*ph.read_alignments(path)], 2)  # the first call loads the kernels
        print(f"{rows:,} rows of 100 columns: {taken:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in (chromosomes, alignments):
            part(Path(folder, "input.fa"))
