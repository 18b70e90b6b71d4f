"""Compare latentsweep's training speed with the usual PyTorch loop, on one thread.

Run `python bench/speed/compare.py` with PyTorch installed and cargo on the path.
The two take turns, so a busy machine slows both. Each side's time includes drawing
its samples. The exit status is 1 if either model's median ratio misses the target.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch

REPOSITORY = Path(__file__).resolve().parents[2]
MODELS = ("bsc", "gaussian")
D = 300
DELTA = 0.2
LATENTS = 3
WIDTH = 1000
BATCH = 64
LR = 0.001
TARGET_RATIO = 2.5
WARM_UP_STEPS = 20


def build_engine() -> str:
    """Build the engine's `throughput` example and return its path."""
    command = ["cargo", "build", "--release", "--package", "latentsweep-engine"]
    command += ["--example", "throughput", "--message-format=json-render-diagnostics"]
    output = subprocess.check_output(command, cwd=REPOSITORY, text=True)
    messages = map(json.loads, output.splitlines())
    return next(str(m["executable"]) for m in messages if m.get("executable"))


def engine_speed(executable: str, model: str, steps: int) -> float:
    """Return latentsweep's samples a second, counting its set-up against it."""
    trial = {
        "seed": 0,
        "model": model,
        "d": D,
        "delta": DELTA,
        "latents": LATENTS,
        "width": WIDTH,
        "batch": BATCH,
        "lr": LR,
        "max_samples": steps * BATCH,
        # The PyTorch loop has no test set, so checks are as few and small as can be.
        "resolution": 1,
        "test_size": 1,
        "threshold": 1e-30,
    }
    arguments = [f"{name}={value}" for name, value in trial.items()]
    output = subprocess.check_output([executable, *arguments], text=True)
    samples, seconds, *_ = output.split()
    return int(samples) / float(seconds)


def draw(model: str, clusters: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a batch's features and its parity labels."""
    bits = torch.randint(0, 2, (BATCH, LATENTS)) * 2.0 - 1.0
    if model == "bsc":
        noise = torch.where(torch.rand(BATCH, D) < DELTA, -1.0, 1.0)
    else:
        deviation = math.sqrt(4 * DELTA * (1 - DELTA))
        noise = torch.normal(1 - 2 * DELTA, deviation, (BATCH, D))
    return bits[:, clusters] * noise, bits.prod(dim=1, keepdim=True)


def pytorch_speed(model: str, steps: int) -> float:
    """Return the usual loop's samples a second, once it has warmed up."""
    clusters = torch.arange(D) * LATENTS // D
    network = torch.nn.Sequential(
        torch.nn.Linear(D, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, 1)
    )
    optimizer = torch.optim.SGD(network.parameters(), lr=LR)
    loss = torch.nn.MSELoss()

    def train(count: int) -> None:
        for _ in range(count):
            features, labels = draw(model, clusters)
            optimizer.zero_grad()
            loss(network(features), labels).backward()
            optimizer.step()

    train(WARM_UP_STEPS)
    start = time.perf_counter()
    train(steps)
    return steps * BATCH / (time.perf_counter() - start)


def positive(text: str) -> int:
    """Read a count from the command line."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> int:
    """Print a row for each model and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=9, help="turns a side")
    parser.add_argument("--steps", type=positive, default=500, help="steps a turn")
    options = parser.parse_args()
    executable = build_engine()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    print(f"d={D} delta={DELTA} width={WIDTH} batch={BATCH}, torch {torch.__version__}")
    print(f"Samples a second on one thread; medians of {options.rounds} rounds")
    print(f"{'model':<10}{'latentsweep':>12}{'PyTorch':>10}{'ratio':>8}  range")
    missed = False
    for model in MODELS:
        ours, theirs = [], []
        for _ in range(options.rounds):
            ours.append(engine_speed(executable, model, options.steps))
            theirs.append(pytorch_speed(model, options.steps))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        ratio = statistics.median(ratios)
        missed |= ratio < TARGET_RATIO
        print(
            f"{model:<10}{statistics.median(ours):>12,.0f}"
            f"{statistics.median(theirs):>10,.0f}{ratio:>8.2f}"
            f"  {min(ratios):.2f} to {max(ratios):.2f}"
        )
    if missed:
        print(f"A ratio is below the target of {TARGET_RATIO}.", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
