"""Measure the `adam` trainer's speed beside PyTorch's, on a real matrix of counts.

Run `python bench/speed/adam.py MATRIX.mtx.gz` on Linux, with PyTorch, SciPy and cargo. The matrix
is genes by cells. The sides take turns on one core, and each turn is a whole trial in CPU seconds:
initial weights, training and the test. It prints a Markdown table. The exit status is 1 if
latentsweep is not twice as fast as the faster PyTorch in every case.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import scipy.io
import torch
from torch import Tensor

from engine import Engine
from measuring import Report, median_ratio, on_one_core, positive, take_turns, tune_for_the_peers

CLASSES = 3
WIDTH = 128
BATCH = 256
LR = 5e-4
CLIP = 5.0
TARGET = 2.0
# Larger training sets get fewer than 100 epochs, so that a turn stays short.
MOST_STEPS = 400


@dataclass(frozen=True)
class Case:
    values: Tensor
    labels: Tensor
    train_size: int

    @property
    def epochs(self) -> int:
        return max(1, min(100, MOST_STEPS // -(-self.train_size // BATCH)))

    def write(self, table: Path) -> None:
        """Write the table that the `classify` example reads."""
        torch.column_stack([self.labels, self.values]).numpy().astype("<f4").tofile(table)


def top_genes(matrix: Path, d: int) -> Tensor:
    """Return the log-normalised values of the `d` most dispersed genes, cells by genes."""
    values = scipy.io.mmread(matrix, spmatrix=False).T.tocsr().astype(np.float32)
    values = values.multiply(1e4 / np.maximum(values.sum(axis=1), 1).reshape(-1, 1)).log1p().tocsc()
    mean, square = (np.ravel(part.mean(axis=0)) for part in (values, values.multiply(values)))
    dispersion = (square - mean**2) / np.maximum(mean, 1e-12)
    dispersion[np.diff(values.indptr) < 25] = 0
    return torch.from_numpy(values[:, np.argsort(-dispersion)[:d]].toarray()).float().contiguous()


def learnable_labels(values: Tensor) -> Tensor:
    """Return each cell's third by the sum of its first genes, which a network can learn."""
    ranks = values[:, :10].sum(dim=1).argsort().argsort()
    return ranks * CLASSES // len(values)


def usual_trial(case: Case, fused: bool) -> float:
    """Return the CPU seconds of appendix G in PyTorch, sliced from memory with no DataLoader."""
    started = time.process_time()
    cells = torch.randperm(len(case.values))
    train, test = cells[: case.train_size], cells[-len(cells) // 5 :]
    values, labels = case.values[train], case.labels[train]
    layers = torch.nn.Linear(values.shape[1], WIDTH), torch.nn.Linear(WIDTH, CLASSES)
    for layer in layers:
        torch.nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
        torch.nn.init.zeros_(layer.bias)
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])
    parameters = list(network.parameters())
    optimiser = torch.optim.Adam(parameters, lr=LR, fused=fused)
    for _ in range(case.epochs):
        for batch in torch.split(torch.randperm(case.train_size), BATCH):
            optimiser.zero_grad()
            logits = network(values.index_select(0, batch))
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits, labels[batch]))
            torch.nn.utils.clip_grad_value_(parameters, CLIP)
            optimiser.step()
    with torch.no_grad():
        (network(case.values[test]).argmax(dim=1) == case.labels[test]).sum()
    return time.process_time() - started


def our_trial(program: Path, table: Path, case: Case, simd: str | None) -> float:
    sizes = case.values.shape[1], case.train_size, case.epochs
    environment = {**os.environ, **({"LATENTSWEEP_SIMD": simd} if simd else {})}
    run = json.loads(subprocess.check_output([program, table, *map(str, sizes)], env=environment))
    if not run["fact"].startswith("Completed"):
        sys.exit(f"a trial of {sizes} ended early: {run['fact']}")
    return float(run["seconds"])


def measure(report: Report, program: Path, case: Case, simd: str | None, rounds: int) -> None:
    with tempfile.NamedTemporaryFile() as table:
        case.write(Path(table.name))
        sides: list[Callable[[], float]] = [
            partial(our_trial, program, Path(table.name), case, simd),
            partial(usual_trial, case, fused=False),
            partial(usual_trial, case, fused=True),
        ]
        ours, *theirs = take_turns(sides, rounds)
    report.row(
        *(case.values.shape[1], f"{case.values.count_nonzero() / case.values.numel():.0%}"),
        *(case.train_size, case.epochs),
        *(f"{median(seconds) * 1000:.0f}" for seconds in (ours, *theirs)),
        report.ratio(min(median_ratio(seconds, ours) for seconds in theirs), TARGET),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", type=Path)
    parser.add_argument("--d", nargs="+", type=positive, default=[20, 200, 1000])
    parser.add_argument("--train-size", nargs="+", type=positive, default=[30, 300, 1000, 9000])
    parser.add_argument("--rounds", type=positive, default=5, help="turns a side")
    parser.add_argument("--simd", help="our instruction set, instead of the fastest")
    parser.add_argument("--examples", type=Path, help="the engine's examples, if they are built")
    options = parser.parse_args()
    program = Engine(options.examples).classify
    values = top_genes(options.matrix, max(options.d))
    labels = learnable_labels(values)

    tune_for_the_peers()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    report = Report()
    report.table(
        "Milliseconds a trial.",
        *("d", "not zero", "train_size", "epochs", "latentsweep", "PyTorch", "fused", "× faster"),
    )
    with on_one_core():
        for d, train_size in product(options.d, options.train_size):
            case = Case(values[:, :d].contiguous(), labels, train_size)
            measure(report, program, case, options.simd, options.rounds)
    print(f"\nTargets missed: {report.missed}")
    return int(report.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
