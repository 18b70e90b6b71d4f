"""Measure the dashboard on a large campaign, with real processes on loopback and a SQLite store.

Run `python3 bench/cluster/dashboard.py BINARY` on Linux. The campaign is that of `scale.py`. It is
paused once enough of it is done, and then the other workers join.
"""

import argparse
import http.client
import json
import re
import statistics
import time
from contextlib import ExitStack
from html import unescape
from pathlib import Path

from scale import ADDRESS, TOKEN, TRIVIAL, Cluster, peak_megabytes, running

CAMPAIGN = "/dashboard/campaign?name=scale"
CELLS = 1000
TRAINERS = 2


def fetch(path: str) -> tuple[float, str]:
    """Returns the milliseconds that it took, and the body."""
    started = time.monotonic()
    connection = http.client.HTTPConnection(ADDRESS)
    connection.request("GET", path, headers={"authorization": f"Bearer {TOKEN}"})
    response = connection.getresponse()
    body = response.read().decode()
    connection.close()
    if response.status != 200:
        raise RuntimeError(f"{path}: {body}")
    return 1000 * (time.monotonic() - started), body


def summarise(what: str, fetches: list[tuple[float, str]]) -> None:
    times = [milliseconds for milliseconds, _ in fetches]
    kilobytes = max(len(body) for _, body in fetches) / 1000
    spread = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    print(f"{what}: {spread}, of {len(times)}; up to {kilobytes:.0f} kB", flush=True)


def done(cluster: Cluster) -> int:
    return int(json.loads(cluster.call("status", "scale", "--format=json"))["done"])


def watch() -> None:
    started, waiting = time.monotonic(), []
    while "Reading the results" in (page := fetch(CAMPAIGN))[1]:
        waiting.append(page)
        time.sleep(1)
    print(f"first figures after {time.monotonic() - started:.0f} s")
    summarise("campaign's page meanwhile", waiting or [page])
    # In turns, so that a drifting machine treats them alike. Metrics wait for the scheduler too.
    paths = [CAMPAIGN, "/", "/metrics"]
    rounds = [{path: fetch(path) for path in paths} for _ in range(20)]
    for path in paths:
        summarise(path, [fetched[path] for fetched in rounds])
    figures = re.findall(r'src="(/dashboard/figure[^"]*)"', page[1])
    summarise("figures", [fetch(unescape(figure)) for figure in figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--trials", type=int, default=1_000_000)
    parser.add_argument("--done", type=int, default=1_000_000, help="how many of them to train")
    parser.add_argument("--workers", type=int, default=500)
    options = parser.parse_args()
    with (
        running(options.binary.resolve(), TRAINERS) as (cluster, coordinator),
        ExitStack() as stack,
    ):
        grid = [f"lr={{from=1,to={CELLS},step=1}}", f"seeds={options.trials // CELLS}"]
        cluster.call("submit", "name=scale", *TRIVIAL, *grid)
        while done(cluster) < min(options.done, options.trials):
            time.sleep(1)
        cluster.call("pause", "scale")
        for _ in range(options.workers - TRAINERS):
            stack.enter_context(cluster.process("worker", "--threads=1"))
        cluster.wait_for_workers(options.workers)
        print(f"{done(cluster):,} done; coordinator's peak {peak_megabytes(coordinator):.0f} MB")
        watch()
        print(f"{len(cluster.workers())} workers; peak {peak_megabytes(coordinator):.0f} MB")


if __name__ == "__main__":
    main()
