"""Running latentsweep's side of the benchmark."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from case import BATCH, LATENTS, Shape

REPOSITORY = Path(__file__).resolve().parents[2]
# The peers' turns have no test set, so ours have as few checks as can be.
UNCHECKED = ["resolution=1", "test_size=1", "threshold=1e-30"]


@dataclass
class Run:
    """One trial, and the CPU seconds of its parts."""

    simd: str
    samples: int
    setting_up: float
    stepping: float
    checking: float
    fact: str
    peak_bytes: int

    @property
    def speed(self) -> float:
        return self.samples / self.stepping

    @property
    def seconds(self) -> float:
        return self.setting_up + self.stepping + self.checking


def build(*targets: str) -> Path:
    """Make a release build of one program, and return its path."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *targets]
    messages = map(json.loads, subprocess.check_output(command, cwd=REPOSITORY).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def settings(shape: Shape, delta: float) -> list[str]:
    values = {"delta": delta, "latents": LATENTS, "batch": BATCH, "lr": shape.lr, **vars(shape)}
    levels = values.pop("levels")
    values["latent_law"] = f"{{levels={levels}}}" if levels else "gaussian"
    return [f"{name}={value}" for name, value in values.items()]


class Engine:
    def __init__(self, examples: Path | None = None) -> None:
        """`examples` is a folder with the engine's examples, if they are built."""
        folder = examples or build("--package=latentsweep-engine", "--examples").parent
        self.throughput = folder / "throughput"
        self.fma_peak = folder / "fma_peak"
        self.classify = folder / "classify"

    def peak_operations(self) -> float:
        """Return the core's floating-point operations a second, at its best."""
        return float(subprocess.check_output([self.fma_peak]))

    def trial(self, arguments: list[str], simd: str | None = None) -> Run:
        environment = {**os.environ, **({"LATENTSWEEP_SIMD": simd} if simd else {})}
        command = [str(self.throughput), "seed=0", *arguments]
        return Run(**json.loads(subprocess.check_output(command, env=environment)))

    def turn(self, shape: Shape, delta: float, simd: str | None = None) -> Run:
        budget = f"max_samples={shape.steps * BATCH}"
        run = self.trial([*settings(shape, delta), *UNCHECKED, budget], simd)
        if not run.fact.startswith("Survived"):
            sys.exit(f"{shape} ended early: {run.fact}")
        return run


def campaign_seconds(binary: Path, threads: list[int]) -> float:
    """Return the wall time of two equal trials, shared by a process for each count of `threads`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            str(binary),
            "run",
            *UNCHECKED,
            "max_samples=500000",
            f"seeds={2 // len(threads)}",
        ]
        started = time.monotonic()
        processes = [
            subprocess.Popen(
                [*command, f"--threads={count}", f"--store={folder}/{index}.db"],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for index, count in enumerate(threads)
        ]
        statuses = [process.wait() for process in processes]
        if any(statuses):
            sys.exit(f"{' '.join(command)} failed")
        return time.monotonic() - started
