"""What does a trial, a call of `run` and a large input cost, when the function does nothing?

It needs the Python package, and PyTorch for its second line. Each time is that of the whole call,
from packing the function to having the frame, with every outcome on disk.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from statistics import median
from typing import Any

import pandas  # noqa: F401, since a notebook has imported it already
import torch

import latentsweep

SEEDS = 100


def plain(trial: latentsweep.Trial, x: Any) -> dict[str, float]:
    return {"score": trial.seed}


def with_torch(trial: latentsweep.Trial, x: Any) -> dict[str, float]:
    return {"score": float(torch.rand(1))}


def seconds(train: Callable[..., dict[str, float]], x: object, seeds: int) -> float:
    start = time.perf_counter()
    cells = latentsweep.run(train, params={"x": x}, seeds=seeds, threads=2, quiet=True).cells
    assert (cells["n"] == seeds).all()
    return time.perf_counter() - start


def one_round(cells: int, gigabytes: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_CACHE_HOME"] = folder
        found = {
            "isolated trials a second": cells * SEEDS / seconds(plain, range(cells), SEEDS),
            "the same with PyTorch": cells
            * SEEDS
            / 5
            / seconds(with_torch, range(cells // 5), SEEDS),
            "seconds from `run` to its frame": seconds(plain, "first", 4),
            "seconds for a rerun": seconds(plain, "first", 4),
        }
        with open("large", "wb") as file:
            file.truncate(gigabytes * 10**9)
        time.sleep(0.1)
        found[f"seconds with a new input of {gigabytes} GB"] = seconds(plain, "large", 4)
        found["seconds for its rerun"] = seconds(plain, "large", 4)
        return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=50, help=f"each has {SEEDS} trials")
    parser.add_argument("--gigabytes", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rounds = [one_round(options.cells, options.gigabytes) for _ in range(options.rounds)]
    for name in rounds[0]:
        values = [found[name] for found in rounds]
        print(f"{name}: {median(values):.3g}, from {min(values):.3g} to {max(values):.3g}")
