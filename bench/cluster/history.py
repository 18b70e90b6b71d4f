"""Measure what finished and cancelled campaigns cost the others, with a SQLite store.

Run `python3 bench/cluster/history.py target/release/latentsweep` on Linux. Each cost is the ratio
of a store with history to one without, as the median of interleaved rounds.
The exit status is 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from scale import ADDRESS, TRIVIAL, Cluster, Figure, Process, peak_megabytes, report

SETTLING_SECONDS = 6


def large(trials: int, first_rate: int) -> list[str]:
    rates = f"lr={{from={first_rate},to={first_rate + 999},step=1}}"
    return ["name=large", *TRIVIAL, rates, f"seeds={trials // 1000}"]


@contextmanager
def serving(cluster: Cluster) -> Iterator[Process]:
    with cluster.process("coordinator", "--listen", ADDRESS) as coordinator:
        cluster.call("submit", "name=first", *TRIVIAL, "seeds=1", "--give-up-after=600")
        yield coordinator
        coordinator.terminate()
        coordinator.wait()


def make_history(cluster: Cluster, campaigns: int, cancelled_trials: int, targets: int) -> None:
    def submit(number: int) -> None:
        cluster.call("submit", f"name=old-{number}", *TRIVIAL, f"seed={number}")

    with serving(cluster):
        cluster.call("submit", *large(cancelled_trials, first_rate=1))
        cluster.call("cancel", "large")
        with cluster.process("worker"), ThreadPoolExecutor(4) as pool:
            list(pool.map(submit, range(campaigns)))
            tables = ",".join(f"{{random={seed}}}" for seed in range(targets))
            settings = ["d=16", "latents=16", "seeds=1", f"target=[{tables}]", *TRIVIAL[1:]]
            cluster.call("submit", "name=targets", *settings, "--wait")


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def one_round(cluster: Cluster, number: int, trials: int) -> dict[str, float]:
    def small(name: str, rate: float) -> list[str]:
        return [f"name={name}", *TRIVIAL, f"lr={number + rate}", f"seeds={trials}"]

    store = "--store=latentsweep.db"
    costs = {"run, s": seconds(lambda: cluster.call("run", *small("local", 0.25), store))}
    costs["pause, s"] = seconds(lambda: cluster.call("pause", "local", store))
    started = time.monotonic()
    with serving(cluster) as coordinator, cluster.process("worker"):
        costs["start, s"] = time.monotonic() - started
        costs["memory at start, MB"] = peak_megabytes(coordinator)
        time.sleep(SETTLING_SECONDS)
        costs["submit --wait, s"] = seconds(
            lambda: cluster.call("submit", *small("served", 0.5), "--wait")
        )
    return costs


def costs_of_history(fresh: Cluster, aged: Cluster, rounds: int, trials: int) -> Iterator[Figure]:
    pairs = [
        [one_round(side, number, trials) for side in (fresh, aged)] for number in range(rounds)
    ]
    for what in pairs[0][0]:
        yield Figure(f"{what}, without history", statistics.median(a[what] for a, _ in pairs))
        yield Figure(f"{what}, with history", statistics.median(b[what] for _, b in pairs))
    for what in ("run, s", "submit --wait, s"):
        ratio = statistics.median(b[what] / a[what] for a, b in pairs)
        yield Figure(f"{what.removesuffix(', s')}, with over without", ratio, at_most=1.1)


def status_during_submissions(cluster: Cluster, trials: int) -> Iterator[Figure]:
    waits = []
    with serving(cluster):
        # The first revives the cancelled campaign, and the second replaces its grid.
        for first_rate in (1, 501):
            with cluster.process("submit", *large(trials, first_rate)) as submission:
                while submission.poll() is None:
                    waits.append(seconds(lambda: cluster.call("status", "first")))
                    time.sleep(0.05)
                if submission.returncode != 0:
                    raise RuntimeError("the submission failed")
    yield Figure("slowest status during a submission, s", max(waits), at_most=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--campaigns", type=int, default=5000, help="that have finished")
    parser.add_argument("--cancelled", type=int, default=10_000_000, help="trials")
    parser.add_argument("--targets", type=int, default=1000, help="random, at latents=16")
    parser.add_argument("--trials", type=int, default=50_000, help="in the campaign that is timed")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        fresh, aged = (Cluster(options.binary.resolve(), Path(path)) for path in (first, second))
        make_history(aged, options.campaigns, options.cancelled, options.targets)
        return report(
            costs_of_history(fresh, aged, options.rounds, options.trials),
            status_during_submissions(aged, options.cancelled),
        )


if __name__ == "__main__":
    sys.exit(main())
