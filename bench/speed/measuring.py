"""What the speed benchmarks share: taking turns on one core, and reporting."""

import argparse
import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median


class Report:
    def __init__(self) -> None:
        self.missed = 0

    def table(self, title: str, *columns: str) -> None:
        print(f"\n{title}\n")
        self.row(*columns)
        print("|---" * len(columns) + "|")

    def row(self, *cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    def judged(self, figure: str, is_met: bool, target: str) -> str:
        self.missed += not is_met
        return figure if is_met else f"**{figure}** (target {target})"

    def ratio(self, value: float, least: float) -> str:
        return self.judged(f"{value:.2f}", value >= least, f"{least:.3g}")


def median_ratio(ours: list[float], theirs: list[float]) -> float:
    return median(a / b for a, b in zip(ours, theirs, strict=True))


def take_turns(sides: list[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Return each side's figure in each round."""
    by_round = [[side() for side in sides] for _ in range(rounds)]
    return [list(figures) for figures in zip(*by_round, strict=True)]


@contextmanager
def on_one_core() -> Iterator[None]:
    """Child processes inherit this, and JAX sizes its thread pools by it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def tune_for_the_peers() -> None:
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    # Or glibc returns large temporaries to the kernel, and each step faults their pages in again.
    m_trim_threshold, m_mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(m_trim_threshold, 1 << 30)
    libc.mallopt(m_mmap_max, 0)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
