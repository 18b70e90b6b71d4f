"""One PyTorch loop, for overhead.py. It runs alone if given a count of steps, or else is served."""

import math
import sys
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

import latentsweep

D, WIDTH, BATCH, DELTA, RESOLUTION, TEST_SIZE = 300, 1000, 64, 0.2, 0.01, 1024


def draw(samples: int) -> tuple[Tensor, Tensor]:
    bits = torch.randint(2, (samples, 3)) * 2.0 - 1
    flips = torch.where(torch.rand(samples, D) < DELTA, -1.0, 1.0)
    return bits.repeat_interleave(D // 3, dim=1) * flips, bits.prod(dim=1)


def steps(batches: Iterator[tuple[Tensor, Tensor]], count: int) -> Iterator[Callable[[], float]]:
    """Trains, and after each step yields a function that measures the test loss."""
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(D, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1), nn.Flatten(0))
    optimizer = torch.optim.SGD(net.parameters(), lr=0.001)
    test_x, test_y = draw(TEST_SIZE)

    def test_loss() -> float:
        with torch.no_grad():
            return float(mse_loss(net(test_x), test_y))

    for _, (x, y) in zip(range(count), batches, strict=False):
        optimizer.zero_grad()
        mse_loss(net(x), y).backward()
        optimizer.step()
        yield test_loss


def own_batches() -> Iterator[tuple[Tensor, Tensor]]:
    while True:
        yield draw(BATCH)


def alone(count: int) -> None:
    """Tests as often as a worker would ask it to."""
    samples, due = 0, 1
    for test_loss in steps(own_batches(), count):
        samples += BATCH
        if samples >= due:
            test_loss()
            due = math.ceil(samples * (1 + RESOLUTION))


def served(trial: latentsweep.Trial, count: int, uses_batches: bool) -> dict[str, float]:
    engine = trial.batches(d=D, delta=DELTA, batch=BATCH)
    tensors = ((torch.from_numpy(x), torch.from_numpy(y)) for x, y in engine)
    start, waited = time.perf_counter(), 0.0
    for test_loss in steps(tensors if uses_batches else own_batches(), count):
        if not uses_batches:
            trial.samples += BATCH
        if trial.due:
            loss, asked = test_loss(), time.perf_counter()
            trial.report(loss=loss)
            waited += time.perf_counter() - asked
    return {"share_in_report": waited / (time.perf_counter() - start)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    if sys.argv[1:]:
        alone(int(sys.argv[1]))
    else:
        latentsweep.serve(served)
