"""What every side of the benchmark trains."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

LATENTS = 3
BATCH = 64

# Does a shape's `steps` at the given δ, and returns the last batch's loss.
Train = Callable[[float], float]


@dataclass(frozen=True)
class Shape:
    """All of a case but δ. A peer is compiled once for each."""

    model: str
    d: int
    width: int
    depth: int = 1
    optimizer: str = "sgd"
    # Equally likely values of a latent, or 0 for normal ones.
    levels: int = 2
    reassign: float = 0.0

    @property
    def lr(self) -> float:
        """The paper's, lowered where training would diverge. It does not affect the speed."""
        return min(0.001, 1.2 / self.d)

    @property
    def half_gap(self) -> float:
        """Half of the distance between neighbouring levels."""
        return math.sqrt(3 / (self.levels**2 - 1))

    def spike_gain(self, delta: float) -> float:
        """What the spiked model adds to a cluster's projection, as a multiple of it."""
        return math.sqrt(1 + self.d * (1 - 2 * delta) ** 2 / LATENTS) - 1

    @property
    def sizes(self) -> list[tuple[int, int]]:
        """Each layer's inputs and outputs."""
        return list(pairwise([self.d, *[self.width] * self.depth, 1]))

    @property
    def steps(self) -> int:
        """Those of one turn, which is about a tenth of a second of PyTorch."""
        return max(3, min(300, 24_000_000 // sum(a * b for a, b in self.sizes)))

    @property
    def dense_operations(self) -> int:
        """The floating-point operations of one sample's two matrix products."""
        return 4 * self.d * self.width
