"""How much time does latentsweep add to a PyTorch loop?

It needs the Python package and PyTorch. One trial of Figure 2's default cell runs as a plain script,
under `run` with the script's own sampling, and under `run` with `trial.batches`. The three take
turns. Times are those of the whole command, from before Python starts until it has ended.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import latentsweep


def alone(steps: int) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "torch_loop.py", str(steps)], check=True)
    return time.perf_counter() - start


def served(steps: int, uses_batches: bool) -> tuple[float, float]:
    """The seconds, and the share of the loop's time that it spent in `trial.report`."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        campaign = latentsweep.run(
            trainer="command",
            command={"run": ["python", "torch_loop.py"]},
            params={"count": steps, "uses_batches": uses_batches},
            seeds=1,
            store=Path(folder, "bench.db"),
            quiet=True,
        )
        return time.perf_counter() - start, float(campaign.trials["share_in_report"].item())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=15_000, help="about what that cell needs")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.chdir(Path(__file__).parent)
    added: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    for _ in range(options.rounds):
        baseline = alone(options.steps)
        for uses_batches, rounds in added.items():
            seconds, share = served(options.steps, uses_batches)
            rounds.append((seconds / baseline - 1, share))
    for uses_batches, rounds in added.items():
        extra, shares = zip(*rounds, strict=True)
        print(
            f"{'with trial.batches' if uses_batches else 'with its own samples'}: "
            f"{median(extra):+.1%} in all (from {min(extra):+.1%} to {max(extra):+.1%}), "
            f"and {median(shares):.2%} of the loop in trial.report"
        )
