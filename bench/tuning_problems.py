"""Three small problems for tuning.py, each a network with five hyperparameters, trained in NumPy.

Run as a script, it serves them to latentsweep.
"""

import functools
import os
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

EPOCHS = 32
TRAINING_ROWS = 400
PROBLEMS = ("teacher", "friedman", "parity")

Array = NDArray[np.float64]


@functools.cache
def dataset(problem: str, repeat: int) -> tuple[Array, Array]:
    """The first rows are for training, and the rest for validation."""
    random = np.random.default_rng([PROBLEMS.index(problem), repeat])
    x = random.normal(size=(2 * TRAINING_ROWS, 10))
    if problem == "teacher":
        y = np.tanh(x @ random.normal(size=(10, 4)) / 2) @ random.normal(size=4)
    elif problem == "friedman":
        u = random.uniform(size=x.shape)
        y = 10 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 20 * (u[:, 2] - 0.5) ** 2
        x, y = (u - 0.5) * 12**0.5, y + 10 * u[:, 3] + 5 * u[:, 4]
    else:
        x[:, :3] = np.sign(x[:, :3]) + 0.3 * random.normal(size=(len(x), 3))
        y = np.sign(x[:, :3]).prod(axis=1)
    return x, (y - y.mean()) / y.std() + 0.2 * random.normal(size=len(y))


@dataclass
class Network:
    weights: list[Array]
    velocities: list[Array]
    random: np.random.Generator
    epochs: int = 0

    @classmethod
    def new(cls, width: int, seed: int) -> "Network":
        random = np.random.default_rng(seed)
        first, last = random.normal(size=(10, width)) / 10**0.5, random.normal(size=width) / width
        weights = [first, np.zeros(width), last, np.zeros(1)]
        return cls(weights, [np.zeros_like(each) for each in weights], random)

    def epoch(self, data: tuple[Array, Array], settings: dict[str, Any]) -> float:
        """Trains for one more epoch, and returns the validation loss."""
        (x, y), (first, bias, last, offset) = data, self.weights
        order = self.random.permutation(TRAINING_ROWS)
        with np.errstate(all="ignore"):
            for rows in np.array_split(order, -(-TRAINING_ROWS // settings["batch_size"])):
                hidden = np.maximum(x[rows] @ first + bias, 0)
                error = (hidden @ last + offset - y[rows]) / len(rows)
                back = np.outer(error, last) * (hidden > 0)
                slopes = [x[rows].T @ back, back.sum(axis=0), error @ hidden, error.sum()]
                for weight, velocity, slope in zip(
                    self.weights, self.velocities, slopes, strict=True
                ):
                    velocity *= settings["beta"]
                    velocity += slope + settings["decay"] * weight
                    weight -= settings["rate"] * velocity
            self.epochs += 1
            guesses = np.maximum(x[TRAINING_ROWS:] @ first + bias, 0) @ last + offset
            return float(np.mean((guesses - y[TRAINING_ROWS:]) ** 2))


def train(trial: Any, problem: str, repeat: int, **settings: Any) -> None:
    network = Network.new(settings["units"], trial.seed)
    network = trial.keep(lambda: network)
    while network.epochs < EPOCHS:
        loss = network.epoch(dataset(problem, repeat), settings)
        # One byte for each epoch, in a file that the benchmark counts.
        os.write(TALLY, b".")
        trial.report(loss=loss, samples=network.epochs * TRAINING_ROWS)


if __name__ == "__main__":
    import latentsweep

    TALLY = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    latentsweep.serve(train)
