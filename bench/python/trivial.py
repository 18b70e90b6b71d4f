"""How many trials a second does `run` finish when each is a Python function that does nothing?

It needs the Python package. The time is that of the whole call, from starting the binary and the
trainers to having the rows, with every outcome on disk.
"""

import argparse
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

import latentsweep

TRAINER = """
import latentsweep

latentsweep.serve(lambda trial, x: {"score": x + trial.seed})
"""
SEEDS = 100


def trials_a_second(cells: int, threads: int) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("train.py").write_text(TRAINER)
        start = time.perf_counter()
        campaign = latentsweep.run(
            trainer="command",
            command={"run": ["python", "train.py"]},
            params={"x": range(cells)},
            seeds=SEEDS,
            store="bench.db",
            threads=threads,
            quiet=True,
        )
        seconds = time.perf_counter() - start
        assert list(campaign.trials["status"]) == ["completed"] * (cells * SEEDS)
    return cells * SEEDS / seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=200, help=f"each has {SEEDS} trials")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rates = [trials_a_second(options.cells, options.threads) for _ in range(options.rounds)]
    print(f"{median(rates):,.0f} trials a second, from {min(rates):,.0f} to {max(rates):,.0f}")
