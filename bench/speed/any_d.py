"""Measure the reduced simulation, the cost of checks, and the use of idle cores.

Run `python bench/speed/any_d.py` on Linux, with cargo. `--peers` needs PyTorch and JAX, and
`--binary` two idle cores. It prints Markdown tables. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from case import BATCH, Shape
from engine import UNCHECKED, Engine, Run
from measuring import Report, median_ratio, on_one_core, positive, take_turns, tune_for_the_peers

LARGE_D = 100_000
# Each width, the least ratio to the direct simulation, and the samples of a reduced turn.
WIDTHS = {128: (200, 32_768), 1000: (50, 8192)}
SHORT_TRIALS = [
    "d=150 width=128 lr=0.02",
    "d=300 width=500 lr=0.008 model=gaussian",
    "d=120 width=64 lr=0.03 loss=hinge",
]


def turn(engine: Engine, simulation: str, d: int, width: int, samples: int) -> Run:
    settings = f"model=gaussian simulation={simulation} d={d} width={width} lr={1 / d}"
    return engine.trial([*settings.split(), *UNCHECKED, f"max_samples={samples}"])


def speed(engine: Engine, simulation: str, d: int, width: int, samples: int) -> float:
    return turn(engine, simulation, d, width, samples).speed


def fastest_peer(width: int) -> float:
    """Return the samples a second of the faster of PyTorch and JAX."""
    import jax_peer
    import torch_peers
    from compare import peer_speed

    shape = Shape("gaussian", LARGE_D, width)
    peers = [jax_peer.scanned(shape), torch_peers.by_hand(shape, by_unit=True, compiled=False)]
    # The first turn compiles.
    return max(peer_speed(train, shape, 0.2) for train in peers for _ in range(2))


def reduced_against_direct(report: Report, engine: Engine, rounds: int, peers: bool) -> None:
    title = f"Samples a second at d = {LARGE_D:,}."
    report.table(title, "width", "reduced", "direct", "× direct", "× PyTorch or JAX")
    for width, (target, samples) in WIDTHS.items():
        turns = [("reduced", LARGE_D, width, samples), ("direct", LARGE_D, width, 3 * BATCH)]
        reduced, direct = take_turns([partial(speed, engine, *it) for it in turns], rounds)
        ratio = report.ratio(median_ratio(reduced, direct), target)
        of_peer = f"{median(reduced) / fastest_peer(width):.0f}" if peers else ""
        report.row(width, f"{median(reduced):,.0f}", f"{median(direct):,.0f}", ratio, of_peer)


def growth_with_d(report: Report, engine: Engine, rounds: int) -> None:
    report.table("A reduced trial of width 128.", "d", "time for a sample, of that at 10⁴", "MB")
    powers = (4, 8, 12)
    sides = [partial(speed, engine, "reduced", 10**power, 128, 32_768) for power in powers]
    speeds = take_turns(list(sides), rounds)
    for power, own in zip(powers, speeds, strict=True):
        ratio = median_ratio(speeds[0], own)
        # It passes its first check, and so draws the whole test set.
        whole = f"model=gaussian simulation=reduced d=1e{power} width=128 lr=1e-13 threshold=9"
        megabytes = engine.trial(whole.split()).peak_bytes / 1e6
        report.row(
            f"1e{power}",
            report.judged(f"{ratio:.2f}", abs(ratio - 1) <= 0.1, "within 10%"),
            report.judged(f"{megabytes:.0f}", megabytes < 100, "under 100"),
        )


def choice_of_auto(report: Report, engine: Engine, rounds: int) -> None:
    title = "The time of the way that `auto` takes, as a multiple of the faster way's."
    report.table(title, "width", "just below d = 8·(width + batch)", "there")
    for width, samples in ((32, 32_768), (128, 16_384), (1000, 2048)):
        d = 8 * (width + BATCH)
        sides = [partial(speed, engine, way, d, width, samples) for way in ("reduced", "direct")]
        reduced, direct = take_turns(list(sides), rounds)
        gain = median_ratio(reduced, direct)
        ratios = (max(gain, 1), max(1 / gain, 1))
        report.row(width, *(report.judged(f"{it:.2f}", it <= 1.2, "1.2") for it in ratios))


def cost_of_checks(report: Report, engine: Engine, rounds: int) -> None:
    title = "A whole trial, as a multiple of its steps."
    report.table(title, "settings", "threshold", "samples", "× its steps")
    for settings in SHORT_TRIALS:
        for threshold in (0.05, 0.2, 0.5):
            arguments = [*settings.split(), "delta=0.1", f"threshold={threshold}"]
            runs = [engine.trial(arguments) for _ in range(rounds)]
            ratio = median(run.seconds / run.stepping for run in runs)
            judged = report.judged(f"{ratio:.2f}", ratio <= 2.5, "2.5")
            report.row(settings, threshold, f"{runs[0].samples:,}", judged)


def trial_seconds(binary: Path, threads: int, seeds: int) -> float:
    """Return the wall time of the slowest trial, as its row gives it."""
    with tempfile.TemporaryDirectory() as folder:
        settings = [*UNCHECKED, "d=1200", "max_samples=200000", f"seeds={seeds}"]
        command = [str(binary), "run", *settings, f"--threads={threads}", f"--store={folder}/s.db"]
        command += ["--trials", "--timing", "--format=csv"]
        rows = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return max(float(row["seconds"]) for row in csv.DictReader(rows.splitlines()))


def apart_seconds(binary: Path) -> float:
    """Return the same for two processes of one thread, which share only the hardware."""
    with ThreadPoolExecutor() as pool:
        return max(pool.map(lambda _: trial_seconds(binary, 1, 1), range(2)))


def idle_cores(report: Report, binary: Path, rounds: int) -> None:
    report.table(
        "Trials at d = 1200, width 1000, on two threads.", "trials", "against", "× as fast"
    )
    sides = [partial(trial_seconds, binary, *it) for it in ((1, 1), (2, 1), (2, 2))]
    alone, helped, full, apart = take_turns([*sides, partial(apart_seconds, binary)], rounds)
    report.row(1, "one thread", report.ratio(median_ratio(alone, helped), 1.6))
    report.row(2, "two processes", report.ratio(median_ratio(apart, full), 0.98))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=5, help="turns a side")
    parser.add_argument("--examples", type=Path, help="the engine's examples, if they are built")
    parser.add_argument("--peers", action="store_true", help="time PyTorch and JAX too")
    parser.add_argument("--binary", type=Path, help="latentsweep, to time the use of idle cores")
    options = parser.parse_args()
    tune_for_the_peers()
    report, engine = Report(), Engine(options.examples)
    with on_one_core():
        reduced_against_direct(report, engine, options.rounds, options.peers)
        growth_with_d(report, engine, options.rounds)
        choice_of_auto(report, engine, options.rounds)
        cost_of_checks(report, engine, options.rounds)
    if options.binary:
        idle_cores(report, options.binary, options.rounds)
    print(f"\nTargets missed: {report.missed}")
    return int(report.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
