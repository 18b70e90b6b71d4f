"""Measure the peak memory of importing 100,000 cells with 60 million entries.

Run `python3 bench/import_memory.py` on Linux, with cargo on the path. It needs 2 GB of scratch
disk. The exit status is 1 if the import takes 2 GB of memory or more.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
CELLS = 100_000
GENES = 20_000
ENTRIES_PER_CELL = 600
LIMIT_BYTES = 2e9


def write_matrix(path: Path) -> None:
    """Lists the cells out of order, which costs the reader the most memory."""
    generator = random.Random(0)

    def profile() -> str:
        genes = sorted(generator.sample(range(1, GENES + 1), ENTRIES_PER_CELL))
        return "".join(f"{gene} CELL {generator.randint(1, 20)}\n" for gene in genes)

    profiles = [profile() for _ in range(500)]
    with path.open("w") as matrix:
        matrix.write("%%MatrixMarket matrix coordinate integer general\n")
        matrix.write(f"{GENES} {CELLS} {CELLS * ENTRIES_PER_CELL}\n")
        for cell in generator.sample(range(1, CELLS + 1), CELLS):
            matrix.write(generator.choice(profiles).replace("CELL", str(cell)))


def write_files(folder: Path) -> Path:
    write_matrix(folder / "matrix.mtx")
    (folder / "genes.tsv").write_text("".join(f"gene{gene}\n" for gene in range(GENES)))
    (folder / "barcodes.tsv").write_text("".join(f"cell{cell}\n" for cell in range(CELLS)))
    labels = "".join(f"cell{cell},type{cell % 3}\n" for cell in range(CELLS))
    (folder / "labels.csv").write_text(f"barcode,type\n{labels}")
    recipe = folder / "large.toml"
    recipe.write_text('matrix = "."\nannotations = "labels.csv"\nlabel = "type"\n')
    return recipe


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="default: a release build, made now")
    binary = parser.parse_args().binary
    if binary is None:
        subprocess.run(["cargo", "build", "--release"], cwd=REPOSITORY, check=True)
        binary = REPOSITORY / "target/release/latentsweep"

    with tempfile.TemporaryDirectory() as scratch:
        recipe = write_files(Path(scratch))
        store = Path(scratch) / "store.db"
        process = subprocess.Popen([binary, "dataset", "import", recipe, "--store", store])
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("the import failed")
    peak = usage.ru_maxrss * 1024
    seconds = usage.ru_utime + usage.ru_stime
    print(f"peak memory {peak / 1e9:.2f} GB, processor time {seconds:.0f} s")
    return 0 if peak < LIMIT_BYTES else 1


if __name__ == "__main__":
    sys.exit(main())
