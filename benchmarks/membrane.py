"""Time `decode membrane` on the yeast proteome, through the command and on one core."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from common import process, use_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds proteomes/")
    proteome = parser.parse_args().data / "proteomes/yeast_UP000002311.faa.xz"
    use_cores(1)
    process("profilehmm", "decode", "membrane", "--sequence", "MKL" + "D" * 5000)  # compiles
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "topologies.tsv")
        seconds, megabytes = process("profilehmm", "decode", "membrane", proteome, "-o", out)
        table = pd.read_csv(out, sep="\t")
    print(f"{len(table):,} proteins, {table.length.sum():,} residues")
    print(f"{seconds:.1f} s, {megabytes:.0f} MB at the peak")
    print(table.kind.value_counts().to_string())


if __name__ == "__main__":
    main()
