"""Measure the coordinator at scale, with real processes on loopback and a SQLite store.

Run `python3 bench/cluster/scale.py` on Linux, with cargo on the path. Trials are over after one
step, so that what is measured is leasing, delivering and committing them.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TRIVIAL = ["d=3", "width=1", "batch=1", "test_size=1", "max_samples=1"]
ADDRESS = "127.0.0.1:17412"
TOKEN = secrets.token_hex(32)
MEGABYTE = 1e6

Process = subprocess.Popen[bytes]


@dataclass
class Figure:
    what: str
    value: float
    at_least: float = 0.0
    at_most: float = float("inf")

    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most


class Cluster:
    """The processes of one measurement, in a folder of their own."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.environment = {
            "LATENTSWEEP_COORDINATOR": ADDRESS,
            "LATENTSWEEP_TOKEN": TOKEN,
            "RUST_LOG": "error",
        }

    @contextmanager
    def process(self, *arguments: str) -> Iterator[Process]:
        command = [str(self.binary), *arguments]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def call(self, *arguments: str) -> bytes:
        command = [str(self.binary), *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, check=True
        ).stdout

    def submit(self, trials: int, cells: int) -> float:
        """Returns the seconds from submission until the last trial is durable."""
        started = time.monotonic()
        grid = [f"lr={{from=1,to={cells},step=1}}", f"seeds={trials // cells}"]
        self.call("submit", "name=scale", *TRIVIAL, *grid, "--wait")
        return time.monotonic() - started

    def workers(self) -> list[dict[str, int]]:
        workers: list[dict[str, int]] = json.loads(self.call("status", "--format=json"))["workers"]
        return workers

    def wait_for_workers(self, count: int) -> None:
        deadline = time.monotonic() + 120
        while len(self.workers()) < count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"fewer than {count} workers connected")
            time.sleep(0.2)


@contextmanager
def running(binary: Path, workers: int) -> Iterator[tuple[Cluster, Process]]:
    with ExitStack() as stack:
        cluster = Cluster(binary, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        coordinator = stack.enter_context(cluster.process("coordinator", "--listen", ADDRESS))
        for _ in range(workers):
            stack.enter_context(cluster.process("worker", "--threads=1"))
        cluster.wait_for_workers(workers)
        yield cluster, coordinator


def peak_megabytes(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / MEGABYTE


def seconds_per_trial(binary: Path, trials: int, cells: int) -> float:
    with running(binary, workers=2) as (cluster, _):
        return cluster.submit(trials, cells) / trials


def large_campaign(binary: Path, trials: int, cells: int) -> Iterator[Figure]:
    # The small campaign runs before and after the large one, so that a drifting machine cancels.
    small = seconds_per_trial(binary, trials // 10, cells // 10)
    with running(binary, workers=2) as (cluster, coordinator):
        large = cluster.submit(trials, cells) / trials
        yield Figure(f"trials a second, of {trials:,}", 1 / large, at_least=5000)
        yield Figure("coordinator's peak, MB", peak_megabytes(coordinator), at_most=300)
        coordinator.kill()
        coordinator.wait()
        yield from restart(cluster, trials)
        yield from export(cluster)
    small = (small + seconds_per_trial(binary, trials // 10, cells // 10)) / 2
    yield Figure(f"trials a second, of {trials // 10:,}", 1 / small, at_least=5000)
    yield Figure("time per trial, large over small", large / small, at_most=1.25)


def restart(cluster: Cluster, trials: int) -> Iterator[Figure]:
    started = time.monotonic()
    with cluster.process("coordinator", "--listen", ADDRESS) as coordinator:
        while True:
            try:
                status = json.loads(cluster.call("status", "scale", "--format=json"))
                break
            except subprocess.CalledProcessError:
                if coordinator.poll() is not None:
                    raise
        yield Figure("seconds to restart after SIGKILL", time.monotonic() - started, at_most=5)
        yield Figure("trials lost to the SIGKILL", trials - status["done"], at_most=0)
        yield Figure("restarted coordinator's peak, MB", peak_megabytes(coordinator), at_most=300)


def export(cluster: Cluster) -> Iterator[Figure]:
    started = time.monotonic()
    arguments = ["results", "scale", "--trials", "--format=csv", "--store=latentsweep.db"]
    with cluster.process(*arguments) as exporter:
        _, status, usage = os.wait4(exporter.pid, 0)
    if status != 0:
        raise RuntimeError("the export failed")
    yield Figure("seconds to export", time.monotonic() - started)
    yield Figure("export's peak, MB", usage.ru_maxrss * 1024 / MEGABYTE, at_most=50)


def many_workers(binary: Path, workers: int, trials: int) -> Iterator[Figure]:
    with running(binary, workers) as (cluster, coordinator):
        seconds = cluster.submit(trials, cells=100)
        connected = cluster.workers()
        yield Figure("workers connected at the end", len(connected), at_least=workers)
        yield Figure("of which finished trials", sum(worker["done"] > 0 for worker in connected))
        yield Figure(f"trials a second with them, of {trials:,}", trials / seconds)
        yield Figure("coordinator's peak with them, MB", peak_megabytes(coordinator), at_most=300)


def report(*measurements: Iterator[Figure]) -> int:
    """Prints each figure as it comes, and returns the exit status."""
    missed = 0
    for figure in chain(*measurements):
        verdict = "" if figure.is_met() else "  MISSED"
        print(f"{figure.what:<42}{figure.value:>12,.2f}{verdict}", flush=True)
        missed += not figure.is_met()
    return 1 if missed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000_000)
    parser.add_argument("--cells", type=int, default=1000, help="the rest are seeds")
    parser.add_argument("--workers", type=int, default=500)
    parser.add_argument("--binary", type=Path, help="instead of building one")
    options = parser.parse_args()
    if options.binary is None:
        subprocess.run(["cargo", "build", "--release"], cwd=REPOSITORY, check=True)
    binary = (options.binary or REPOSITORY / "target/release/latentsweep").resolve()

    return report(
        large_campaign(binary, options.trials, options.cells),
        many_workers(binary, options.workers, options.trials // 10),
    )


if __name__ == "__main__":
    sys.exit(main())
