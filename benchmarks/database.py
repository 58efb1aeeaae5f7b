"""Time the database on the Pfam subset: adding beside hmmpress, and opening 20,000 families."""

import argparse
import dataclasses
import itertools
import lzma
import shutil
import tempfile
import time
from pathlib import Path

from common import process, seconds

import profilehmm as ph

FAMILIES = 20_000
FETCHES = 2_000


def time_adding(text: Path, database: Path, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        database.unlink(missing_ok=True)
        ours.append(process("profilehmm", "db", "add", database, text)[0])
        theirs.append(process("hmmpress", "-f", text)[0])
    pressed = sum(path.stat().st_size for path in text.parent.glob("*.h3?"))
    print(f"db add     {min(ours):6.2f} s  {database.stat().st_size / 1e6:4.0f} MB")
    print(f"hmmpress   {min(theirs):6.2f} s  {pressed / 1e6:4.0f} MB")
    print(f"db list    {process('profilehmm', 'db', 'list', database)[0]:6.2f} s")
    print(f"db export  {process('profilehmm', 'db', 'export', database)[0]:6.2f} s")


def time_opening(database: Path, large: Path) -> None:
    profiles = itertools.islice(itertools.cycle(ph.load_all(database)), FAMILIES)
    ph.save((dataclasses.replace(p, name=f"{p.name}.{n}") for n, p in enumerate(profiles)), large)
    print(f"With {FAMILIES:,} families:")
    print(f"db list    {process('profilehmm', 'db', 'list', large)[0]:6.2f} s")
    start = time.perf_counter()
    with ph.Database(large) as db, db.store.snapshot():
        library = db.store.library(ph.PROTEIN)
        print(f"open       {time.perf_counter() - start:6.2f} s")
        fetching = seconds(lambda: sum(len(library.fetch(index)) for index in range(FETCHES)))
        print(f"fetch one  {fetching / FETCHES * 1e3:6.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with pfam/Pfam35_subset2766.hmm.xz")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run is reported")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        text, database = Path(folder, "pfam.hmm"), Path(folder, "pfam.db")
        packed = arguments.data / "pfam/Pfam35_subset2766.hmm.xz"
        with lzma.open(packed) as source, text.open("wb") as target:
            shutil.copyfileobj(source, target)
        time_adding(text, database, arguments.repeats)
        time_opening(database, Path(folder, "large.db"))


if __name__ == "__main__":
    main()
