"""Check that the time of `report` grows linearly with the number of sweeps.

Run `python3 bench/report_sweeps.py target/release/latentsweep`. The exit status is 1 if four
times the sweeps take more than five times the processor time.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SWEEP_COUNTS = (2_500, 10_000)
ROUNDS = 3
MOST_GROWTH = 5.0
SETTINGS = "d = 3\nwidth = 1\nbatch = 1\ntest_size = 1\nmax_samples = 1\nseeds = 1\n"
# Drawing costs the same at any number of sweeps, so small figures keep it from hiding the rest.
SMALL_FIGURES = ["--width", "1.5", "--height", "1.5"]


def processor_seconds(command: list[str | Path], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--store", "store.db"], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()

    seconds: dict[int, list[float]] = {count: [] for count in SWEEP_COUNTS}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for count in SWEEP_COUNTS:
            (folder / f"{count}.toml").write_text(SETTINGS + "[[sweep]]\n" * count)
            processor_seconds([binary, "run", f"{count}.toml"], folder)
        for count in SWEEP_COUNTS * ROUNDS:
            report = ["report", str(count), "--out", "report", *SMALL_FIGURES]
            seconds[count].append(processor_seconds([binary, *report], folder))

    for count, times in seconds.items():
        print(f"{count:>6,} sweeps: {min(times):.2f} s")
    few, many = (min(seconds[count]) for count in SWEEP_COUNTS)
    return 0 if many <= MOST_GROWTH * few else 1


if __name__ == "__main__":
    sys.exit(main())
