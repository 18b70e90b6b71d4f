"""Measure deeper networks, Adam, other data models and a dense table beside PyTorch and JAX.

Run `python bench/speed/learners.py` on Linux, with PyTorch, JAX and cargo. The sides take turns on
one core and are timed in CPU seconds. Each uses the best instructions of the CPU, unless --avx2 is
given. It prints a Markdown table. The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import jax.numpy as jnp
import torch

import adam
import jax_peer
import torch_peers
from case import BATCH, Shape, Train
from compare import peer_speed
from engine import Engine
from measuring import Report, median_ratio, on_one_core, positive, take_turns, tune_for_the_peers

# Each library reads its variable when it first computes. Some of JAX's products may ignore theirs.
AVX2_ONLY = {
    "LATENTSWEEP_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false --xla_cpu_max_isa=AVX2",
}
DELTA = 0.2
# Each case, and the least ratio to the faster peer.
SYNTHETIC = {
    "depth 2, d = 300, width 256": (Shape("bsc", 300, 256, depth=2), 1.5),
    "Adam, d = 300, width 256": (Shape("bsc", 300, 256, optimizer="adam"), 1.5),
    "gaussian, d = 300, width 1000": (Shape("gaussian", 300, 1000), 1.8),
    "gaussian, d = 1200, width 1000": (Shape("gaussian", 1200, 1000), 1.8),
    "5 levels, d = 300, width 1000": (Shape("bsc", 300, 1000, levels=5), 1.5),
    "normal latents, d = 300, width 1000": (Shape("gaussian", 300, 1000, levels=0), 1.5),
    "reassign 0.3, d = 300, width 1000": (Shape("bsc", 300, 1000, reassign=0.3), 1.5),
    "spiked, d = 300, width 1000": (Shape("spiked", 300, 1000), 1.5),
}
TABLE_TARGET = 1.5
# Whole batches, so that JAX can scan over them, and a fifth of the rows for the test.
TABLE_ROWS, TABLE_TRAIN_SIZE, TABLE_D = 1280, 1024, 1000

# Gives the microseconds of a step.
Side = Callable[[], float]


def compare(report: Report, name: str, sides: list[Side], target: float, rounds: int) -> None:
    """Print a row. The `sides` are ours, JAX, and then each set-up of PyTorch."""
    for side in sides[1:]:
        side()  # Compiles and warms up.
    ours, jax, *torches = take_turns(sides, rounds)
    fastest_torch = min(torches, key=median)
    ratio = min(median_ratio(theirs, ours) for theirs in (jax, fastest_torch))
    figures = (f"{median(side):.0f}" for side in (ours, fastest_torch, jax))
    report.row(name, *figures, report.ratio(ratio, target))


def synthetic_sides(engine: Engine, shape: Shape) -> list[Side]:
    def theirs(train: Train) -> float:
        return 1e6 * BATCH / peer_speed(train, shape, DELTA)

    peers = [jax_peer.scanned(shape), torch_peers.usual(shape, fused=True)]
    if (shape.depth, shape.optimizer) == (1, "sgd"):
        peers += [torch_peers.by_hand(shape, by_unit=b, compiled=False) for b in (False, True)]
    return [
        lambda: 1e6 * BATCH / engine.turn(shape, DELTA).speed,
        *(partial(theirs, train) for train in peers),
    ]


def table_sides(engine: Engine, table: Path) -> list[Side]:
    values = torch.randn(TABLE_ROWS, TABLE_D)
    case = adam.Case(values, adam.learnable_labels(values), TABLE_TRAIN_SIZE)
    case.write(table)
    orders = torch.cat([torch.randperm(case.train_size) for _ in range(case.epochs)])
    batches, test = orders.view(-1, adam.BATCH), torch.arange(case.train_size, TABLE_ROWS)
    arrays = [jnp.asarray(tensor.numpy()) for tensor in (values, case.labels, batches, test)]
    sizes = [(TABLE_D, adam.WIDTH), (adam.WIDTH, adam.CLASSES)]
    compiled = jax_peer.classifier(sizes, adam.LR, adam.CLIP)

    def jax_trial() -> float:
        started = time.process_time()
        compiled(*arrays).block_until_ready()
        return time.process_time() - started

    def per_step(trial: Callable[[], float]) -> float:
        return 1e6 * trial() / len(batches)

    ours = partial(adam.our_trial, engine.classify, table, case, None)
    trials: list[Callable[[], float]] = [ours, jax_trial, partial(adam.usual_trial, case, True)]
    return [partial(per_step, trial) for trial in trials]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=7, help="turns a side")
    parser.add_argument("--examples", type=Path, help="the engine's examples, if they are built")
    parser.add_argument("--avx2", action="store_true", help="hold every side to AVX2")
    options = parser.parse_args()
    if options.avx2:
        os.environ.update(AVX2_ONLY)
    tune_for_the_peers()
    report, engine = Report(), Engine(options.examples)
    report.table("Microseconds a step.", "case", "latentsweep", "PyTorch", "JAX", "× faster")
    with on_one_core(), tempfile.NamedTemporaryFile() as table:
        for name, (shape, target) in SYNTHETIC.items():
            compare(report, name, synthetic_sides(engine, shape), target, options.rounds)
        sides = table_sides(engine, Path(table.name))
        compare(report, f"dense table, d = {TABLE_D}", sides, TABLE_TARGET, options.rounds)
    print(f"\nTargets missed: {report.missed}")
    return int(report.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
