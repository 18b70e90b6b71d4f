"""Measure latentsweep's training speed beside PyTorch, JAX and the dense limit.

Run `python bench/speed/compare.py` on Linux, with PyTorch, JAX, cargo and a C++ compiler.
The sides take turns on one core and are timed in CPU seconds, sampling included, so a busy
machine slows all alike. It prints Markdown tables. The exit status is 1 if a target is missed.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import jax_peer
import torch_peers
from case import BATCH, Shape, Train
from engine import Engine, build, campaign_seconds, settings
from measuring import Report, median_ratio, on_one_core, positive, take_turns, tune_for_the_peers

PARTS = ("steps", "trials", "growth", "threads")
MODELS = ("bsc", "gaussian")
DELTAS = (0.05, 0.2, 0.3)
# The least ratios to the usual loop and to the fastest peer, at width 1000 and d = 300 and 1200.
BSC_TARGETS = {0.05: (10.0, 6.0), 0.2: (6.0, 4.0), 0.3: (5.0, 3.0)}
GAUSSIAN_TARGETS = (3.5, 2.0)

# A peer with several set-ups is credited with its fastest in each case.
PEERS: dict[str, list[Callable[[Shape], Train]]] = {
    "usual loop": [torch_peers.usual],
    "by hand": [partial(torch_peers.by_hand, by_unit=b, compiled=False) for b in (False, True)],
    "compiled": [partial(torch_peers.by_hand, by_unit=b, compiled=True) for b in (False, True)],
    "JAX": [jax_peer.scanned],
}


def targets(shape: Shape, delta: float) -> tuple[float, float]:
    if shape.width != 1000 or shape.d not in (300, 1200):
        return (1.0, 1.0)
    return BSC_TARGETS[delta] if shape.model == "bsc" else GAUSSIAN_TARGETS


def peer_speed(train: Train, shape: Shape, delta: float) -> float:
    started = time.process_time()
    if not math.isfinite(train(delta)):
        sys.exit(f"a peer diverged on {shape}")
    return shape.steps * BATCH / (time.process_time() - started)


def steps(report: Report, engine: Engine, shapes: list[Shape], rounds: int) -> None:
    def our_speed(shape: Shape, delta: float, simd: str | None) -> float:
        return engine.turn(shape, delta, simd).speed

    peak = max(engine.peak_operations() for _ in range(10))
    sets = [engine.turn(shapes[0], DELTAS[0]).simd]
    sets += ["avx2"] if sets == ["avx512"] else []
    report.table(
        f"Thousands of samples a second. The dense limit is at {peak / 1e9:.0f} GFLOP/s.",
        *("model", "width", "d", "δ", *sets, *PEERS, "dense limit", "× usual", "× fastest"),
    )
    for shape in shapes:
        peers = [(name, make(shape)) for name, makers in PEERS.items() for make in makers]
        for _, train in peers:
            train(DELTAS[0])  # Compiles and warms up.
        for delta in DELTAS:
            sides: list[Callable[[], float]] = [partial(our_speed, shape, delta, s) for s in sets]
            sides += [partial(peer_speed, train, shape, delta) for _, train in peers]
            names = sets + [name for name, _ in peers]
            turns = zip(names, take_turns(sides, rounds), strict=True)
            # A name's fastest set-up comes last, and so is the one that is kept.
            speeds = dict(sorted(turns, key=lambda turn: median(turn[1])))
            ratios = {name: median_ratio(speeds[sets[0]], speeds[name]) for name in PEERS}
            figures = [median(speeds[name]) for name in (*sets, *PEERS)]
            figures.append(peak / shape.dense_operations)
            over_usual, over_fastest = targets(shape, delta)
            report.row(
                *(shape.model, shape.width, shape.d, delta),
                *(f"{figure / 1000:.{0 if figure >= 1e5 else 1}f}" for figure in figures),
                report.ratio(ratios["usual loop"], over_usual),
                report.ratio(min(ratios.values()), over_fastest),
            )


def trials(report: Report, engine: Engine) -> None:
    report.table(
        "Whole trials of Figure 2, with seed 0. The usual loop draws other samples.",
        *("model", "d", "δ", "samples", "seconds", "in checks", "usual loop's samples", "seconds"),
    )
    for model, (d, delta) in product(MODELS, [(300, 0.05), (300, 0.2), (300, 0.3), (1200, 0.2)]):
        shape = Shape(model, d, 1000)
        run = engine.trial(settings(shape, delta))
        share = run.checking / run.seconds
        checks = report.judged(f"{share:.0%}", share < 0.25, "25%")
        theirs = ["", ""]
        if (d, delta) == (300, 0.2):
            started = time.process_time()
            samples = torch_peers.usual_trial(shape, delta)
            theirs = [f"{samples:,}", f"{time.process_time() - started:.1f}"]
        report.row(model, d, delta, f"{run.samples:,}", f"{run.seconds:.1f}", checks, *theirs)


def growth(report: Report, engine: Engine) -> None:
    report.table(
        "Nanoseconds for each sample and feature, at width 1000 and δ = 0.2.",
        *("model", "d = 300", "1,200", "10,000", "100,000", "growth", "MB at 100,000"),
    )
    for model in MODELS:
        shapes = [Shape(model, d, 1000) for d in (300, 1200, 10_000, 100_000)]
        rounds = [[engine.turn(shape, 0.2) for shape in shapes] for _ in range(3)]
        times = [median(1e9 / runs[i].speed / s.d for runs in rounds) for i, s in enumerate(shapes)]
        factor, megabytes = max(times) / times[0], rounds[0][-1].peak_bytes / 1e6
        report.row(
            model,
            *(f"{nanoseconds:.1f}" for nanoseconds in times),
            report.judged(f"{factor:.2f}", factor <= 1, "1"),
            report.judged(f"{megabytes:.0f}", megabytes <= 1000, "1000"),
        )


def threads(report: Report, binary: Path, rounds: int) -> None:
    report.table("`latentsweep run`, against one thread.", "two threads", "two processes")
    sides: list[Callable[[], float]] = [
        partial(campaign_seconds, binary, counts) for counts in ([1], [2], [1, 1])
    ]
    one, two_threads, two_processes = take_turns(sides, rounds)
    apart = median_ratio(one, two_processes)
    report.row(report.ratio(median_ratio(one, two_threads), min(1.9, apart)), f"{apart:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--d", nargs="+", type=positive, default=[100, 300, 1200, 10_000])
    parser.add_argument("--width", nargs="+", type=positive, default=[1000, 128])
    parser.add_argument("--rounds", type=positive, default=5, help="turns a side")
    parser.add_argument("--binary", type=Path, help="for `threads`, instead of building one")
    parser.add_argument("--examples", type=Path, help="the engine's examples, if they are built")
    options = parser.parse_args()
    tune_for_the_peers()
    report, engine = Report(), Engine(options.examples)

    with on_one_core():
        if "steps" in options.only:
            sizes = product(options.width, MODELS, options.d)
            steps(report, engine, [Shape(m, d, width) for width, m, d in sizes], options.rounds)
        if "trials" in options.only:
            trials(report, engine)
        if "growth" in options.only:
            growth(report, engine)
    if "threads" in options.only:
        threads(report, options.binary or build("--bin=latentsweep"), options.rounds)
    print(f"\nTargets missed: {report.missed}")
    return int(report.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
