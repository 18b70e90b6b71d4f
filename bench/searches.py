"""Measure what an axis of thresholds and `tune` save.

Run `python3 bench/searches.py target/release/latentsweep`. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import resource
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

CELL = ["d=120", "delta=0.1", "width=128"]
RATES = "lr={from=0.00125,to=0.32,factor=2}"
ROUNDS = 5
MOST_FOR_THRESHOLDS = 1.3
MOST_FOR_TUNING = 1 / 3


def run(binary: Path, *settings: str) -> tuple[float, int, list[dict[str, str]]]:
    """Trains in a new store. Returns the processor seconds, the samples trained, and the rows."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command: list[str | Path] = [binary, "run", *CELL, *settings, "--store", store]
        rows = subprocess.run([*command, "--format=csv"], check=True, capture_output=True).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        with closing(sqlite3.connect(store)) as database:
            [(samples,)] = database.execute("SELECT SUM(samples) FROM outcomes")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, samples, list(csv.DictReader(rows.decode().splitlines()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()

    ratio = median(
        run(binary, "threshold=0.5,0.1,0.05")[0] / run(binary, "threshold=0.05")[0]
        for _ in range(ROUNDS)
    )
    print(f"three thresholds take {ratio:.2f} times the processor time of the lowest alone")

    grid_seconds, grid, cells = run(binary, RATES, "seed={from=1000000000,to=1000000002,step=1}")
    seconds, tuned, [winner] = run(binary, RATES, "tune=lr", "seeds=3")
    best = min(cells, key=lambda cell: float(cell["median"]))
    print(f"tune chooses lr={winner['lr']} and the full grid lr={best['lr']}")
    print(f"tune's outcomes hold {tuned:,} samples and the full grid's {grid:,}")
    print(f"tune takes {seconds / grid_seconds:.2f} times the full grid's processor time")
    is_met = ratio < MOST_FOR_THRESHOLDS and tuned < MOST_FOR_TUNING * grid
    return 0 if is_met and winner["lr"] == best["lr"] else 1


if __name__ == "__main__":
    sys.exit(main())
