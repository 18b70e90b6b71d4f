"""Compare `tune` by a loss with Optuna's default sampler and its median pruner.

Run `python3 bench/tuning.py target/release/latentsweep`, with NumPy, Optuna and the latentsweep
package installed. The exit status is 1 if our winners are clearly worse. Optuna gets as
many epochs as we spent.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
import optuna
from tuning_problems import EPOCHS, PROBLEMS, Network, dataset

# Each hyperparameter's law and ends.
SPACE: dict[str, tuple[str, float, float]] = {
    "rate": ("log_uniform", 1e-4, 1.0),
    "beta": ("uniform", 0.0, 0.99),
    "decay": ("log_uniform", 1e-6, 0.1),
    "units": ("log_uniform", 8, 128),
    "batch_size": ("log_uniform", 16, 256),
}
CANDIDATES = 128
FRESH_SEEDS = 5
TUNING_SEED = 1_000_000_000
TRAINER = Path(__file__).with_name("tuning_problems.py").resolve()

Settings = dict[str, Any]


def order(repeat: int) -> list[str]:
    """Our candidates follow from the order of the keys, so each repeat gets another."""
    return [str(key) for key in np.random.default_rng(repeat).permutation(list(SPACE))]


def fresh_loss(problem: str, repeat: int, settings: Settings) -> float:
    """The mean final loss on seeds that no tuner saw. A run that diverges predicts nothing: 1."""
    losses = []
    for seed in range(FRESH_SEEDS):
        network = Network.new(settings["units"], seed)
        last = [network.epoch(dataset(problem, repeat), settings) for _ in range(EPOCHS)][-1]
        losses.append(min(last, 1.0) if math.isfinite(last) else 1.0)
    return mean(losses)


def by_optuna(problem: str, repeat: int, budget: int) -> tuple[Settings, int]:
    """The winner once at least `budget` epochs are spent, and their number."""
    epochs = 0

    def objective(trial: optuna.Trial) -> float:
        nonlocal epochs
        settings: Settings = {
            key: trial.suggest_int(key, low, int(high), log=law == "log_uniform")
            if isinstance(low, int)
            else trial.suggest_float(key, low, high, log=law == "log_uniform")
            for key, (law, low, high) in SPACE.items()
        }
        network = Network.new(settings["units"], TUNING_SEED)
        for epoch in range(EPOCHS):
            loss = network.epoch(dataset(problem, repeat), settings)
            epochs += 1
            trial.report(loss, epoch)
            if not math.isfinite(loss) or trial.should_prune():
                raise optuna.TrialPruned
        return loss

    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=repeat), pruner=optuna.pruners.MedianPruner()
    )
    while epochs < budget:
        study.optimize(objective, 1)
    return study.best_params, epochs


def by_latentsweep(binary: Path, problem: str, repeat: int) -> tuple[Settings, int]:
    """The winner, and the epochs spent on choosing it."""
    with tempfile.TemporaryDirectory() as name:
        folder, tally = Path(name), Path(name, "epochs")
        (folder / TRAINER.name).write_bytes(TRAINER.read_bytes())
        ranges = [
            f"{key} = {{ {SPACE[key][0]} = {list(SPACE[key][1:])} }}" for key in order(repeat)
        ]
        lines = [
            f"trainer = 'command'\nminimize = 'loss'\ncandidates = {CANDIDATES}\nseeds = 1",
            f"[command]\nrun = {[sys.executable, TRAINER.name, str(tally)]}",
            f"[params]\nproblem = '{problem}'\nrepeat = {repeat}",
        ]
        (folder / "tune.toml").write_text("\n".join(lines + ranges))
        command = [str(binary), "run", "tune.toml", "--format=json", "--threads=1"]
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True)
        [row] = json.loads(done.stdout)
        # The winner's own seed measures it, as `fresh_loss` does for both tuners.
        return {key: row[key] for key in SPACE}, tally.stat().st_size - EPOCHS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("| problem | our loss | Optuna's | difference | our epochs | Optuna's |")
    has_missed = False
    for problem in PROBLEMS:
        losses, epochs = [], []
        for repeat in range(arguments.repeats):
            tuned = by_latentsweep(arguments.binary.resolve(), problem, repeat)
            both = [tuned, by_optuna(problem, repeat, budget=tuned[1])]
            losses.append([fresh_loss(problem, repeat, winner) for winner, _ in both])
            epochs.append([spent for _, spent in both])
        (ours, theirs), (our_epochs, their_epochs) = np.mean(losses, 0), np.mean(epochs, 0)
        error = stdev(one - other for one, other in losses) / math.sqrt(len(losses))
        print(
            f"| {problem} | {ours:.4f} | {theirs:.4f} | {ours - theirs:+.4f} ± {error:.4f} "
            f"| {our_epochs:.0f} | {their_epochs:.0f} |",
            flush=True,
        )
        has_missed |= ours - theirs > 2 * error
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
