"""Every check and timing that needs a real NVIDIA card. It exits with 1 if any falls short.

    python bench/gpu/on_card.py [bits] [sanitizer] [figure] [speed]

It uses the first visible card. `sanitizer` needs compute-sanitizer, and `speed` needs JAX for CUDA.
The bounds on time are meant for an H100 or an H200.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
REPOSITORY = FOLDER.parents[1]
PARTS = ["bits", "sanitizer", "figure", "speed"]

SPREAD_TRIALS, SANITIZED_TRIALS = 1000, 40
SANITIZER_TOOLS = ["memcheck", "racecheck", "synccheck"]
MOST_FIGURE_SECONDS = 15
MOST_LONE_MICROSECONDS = 40
# For each model, the least ratios to JAX in f32 and in TF32.
LEAST_RATIOS = {"bsc": (1.5, 1.0), "gaussian": (1.3, 0.0)}
BATCH = 64

Row = dict[str, str]


@dataclass
class Checks:
    programs: Path
    missed: int = 0

    def say(self, is_met: bool, finding: str) -> None:
        self.missed += not is_met
        print("ok    " if is_met else "MISSED", finding, flush=True)

    def passes(self, name: str, command: list[str | Path]) -> None:
        """Run a program that fails if its check does, and show its last line or all its output."""
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        output = done.stdout.strip()
        is_met = done.returncode == 0
        self.say(is_met, f"{name}: {output.splitlines()[-1] if is_met else output}")

    def bits(self) -> None:
        program = self.programs / "examples/card_bits"
        self.passes("bits", [program, "spread", str(SPREAD_TRIALS)])
        self.passes("moves", [program, "moves"])

    def sanitizer(self) -> None:
        if not shutil.which("compute-sanitizer"):
            return self.say(False, "compute-sanitizer is not on the PATH")
        checked = [str(self.programs / "examples/card_bits"), "spread", str(SANITIZED_TRIALS)]
        for tool in SANITIZER_TOOLS:
            self.passes(tool, ["compute-sanitizer", "--tool", tool, "--error-exitcode=1", *checked])

    def figure(self, expected_file: Path | None) -> None:
        if expected_file:
            expected = read_rows(expected_file.read_text())
        else:
            expected = self.figure_rows("--gpus=none")
        started = time.perf_counter()
        found = self.figure_rows("--gpus=0", "--timing")
        seconds = time.perf_counter() - started
        equal = sum(want.items() <= row.items() for want, row in zip(expected, found, strict=False))
        is_equal = equal == len(expected) == len(found)
        self.say(is_equal, f"Figure 2: {equal} of {len(expected)} rows equal the CPU's")
        on_card = sum(row["device"] != "cpu" for row in found)
        self.say(on_card > 0, f"Figure 2: {on_card} of {len(found)} trials ended on the card")
        self.say(
            seconds < MOST_FIGURE_SECONDS,
            f"Figure 2: {seconds:.1f} s, wanted under {MOST_FIGURE_SECONDS}",
        )

    def figure_rows(self, *flags: str) -> list[Row]:
        with tempfile.TemporaryDirectory() as folder:
            command = [str(self.programs / "latentsweep"), "run", "examples/figure-2.toml"]
            command += ["--trials", "--format=csv", f"--store={folder}/store.db", *flags]
            return read_rows(subprocess.check_output(command, cwd=REPOSITORY, text=True))

    def speed(self, replicas: int) -> None:
        for model, least_ratios in LEAST_RATIOS.items():
            for d in (300, 1200):
                ours = self.samples_per_second(replicas, model, d)
                peer = [
                    sys.executable,
                    str(FOLDER / "batched_jax.py"),
                    model,
                    str(d),
                    str(replicas),
                ]
                theirs = json.loads(subprocess.check_output(peer))
                for precision, least in zip(("f32", "tf32"), least_ratios, strict=True):
                    ratio = ours / theirs[precision]
                    self.say(
                        ratio >= least,
                        f"{model}, d = {d}: {ours / 1e6:.1f} million samples/s, {ratio:.2f} times "
                        f"JAX in {precision}" + (f", wanted {least}" if least else ""),
                    )
            microseconds = 1e6 * BATCH / self.samples_per_second(1, model, 300)
            self.say(
                microseconds < MOST_LONE_MICROSECONDS,
                f"{model}, d = 300, one replica: {microseconds:.1f} µs a step, "
                f"wanted under {MOST_LONE_MICROSECONDS}",
            )

    def samples_per_second(self, replicas: int, model: str, d: int) -> float:
        program = self.programs / "examples/card_speed"
        return float(subprocess.check_output([program, str(replicas), f"model={model}", f"d={d}"]))


def read_rows(text: str) -> list[Row]:
    return list(csv.DictReader(text.splitlines()))


def build() -> Path:
    """Make a release build of the binary and the card's examples, and return its folder."""
    targets = ["--bin=latentsweep", "--example=card_bits", "--example=card_speed"]
    subprocess.run(["cargo", "build", "--release", *targets], cwd=REPOSITORY, check=True)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all four")
    parser.add_argument(
        "--built", type=Path, help="a folder like target/release, to skip the build"
    )
    parser.add_argument("--rows", type=Path, help="Figure 2's trials as CSV, to skip the CPU's run")
    parser.add_argument("--replicas", type=int, default=256, help="those that fill the card")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}; the parts are {', '.join(PARTS)}")

    checks = Checks((arguments.built or build()).resolve())
    if "bits" in parts:
        checks.bits()
    if "sanitizer" in parts:
        checks.sanitizer()
    if "figure" in parts:
        checks.figure(arguments.rows)
    if "speed" in parts:
        checks.speed(arguments.replicas)
    sys.exit(checks.missed > 0)


if __name__ == "__main__":
    main()
