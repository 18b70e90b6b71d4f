"""Three ways to train in PyTorch. Each draws its own samples."""

import math
from collections.abc import Callable

import torch
import torch._inductor.config
from torch import Tensor

from case import BATCH, LATENTS, Shape, Train

torch.set_num_threads(1)
torch.set_flush_denormal(True)
torch.manual_seed(0)
# Each shape is compiled on its own.
torch._dynamo.config.recompile_limit = 64
# The probe for vector instructions fails in some builds, and the compiled code is then scalar.
torch._inductor.config.cpp.vec_isa_ok = True

# latentsweep's defaults.
THRESHOLD = 0.05
TEST_SIZE = 8192
RESOLUTION = 0.01


class Source:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.clusters = torch.arange(shape.d) * LATENTS // shape.d

    def draw(self, delta: float, samples: int = BATCH) -> tuple[Tensor, Tensor]:
        """Return features and their parity labels."""
        shape, size = self.shape, (samples, self.shape.d)
        if shape.model == "spiked":
            noise = torch.randn(samples, LATENTS, shape.d // LATENTS)
            means = noise.mean(dim=2, keepdim=True)
            labels = (means * math.sqrt(noise.shape[2])).prod(dim=1).squeeze(1)
            return noise.add_(means, alpha=shape.spike_gain(delta)).view(size), labels
        if shape.levels:
            levels = torch.randint(0, shape.levels, (samples, LATENTS), dtype=torch.float32)
            latents = levels.mul_(2 * shape.half_gap).sub_((shape.levels - 1) * shape.half_gap)
        else:
            latents = torch.randn(samples, LATENTS)
        if shape.reassign:
            drawn = torch.rand(size).mul_(LATENTS / shape.reassign).long()
            followed = latents.gather(1, torch.where(drawn < LATENTS, drawn, self.clusters))
        else:
            followed = latents.index_select(1, self.clusters)
        if shape.model == "bsc":
            noise = torch.rand(size).ge_(delta).mul_(2).sub_(1)
        else:
            noise = torch.randn(size).mul_((4 * delta * (1 - delta)) ** 0.5).add_(1 - 2 * delta)
        return noise.mul_(followed), latents.prod(dim=1)


class UsualLoop:
    """Modules, autograd and an optimiser."""

    def __init__(self, shape: Shape, fused: bool = False) -> None:
        self.source = Source(shape)
        layers = [(torch.nn.Linear(*size), torch.nn.ReLU()) for size in shape.sizes]
        self.network = torch.nn.Sequential(*[module for pair in layers for module in pair][:-1])
        kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[shape.optimizer]
        self.optimizer = kind(self.network.parameters(), lr=shape.lr, fused=fused)

    def loss(self, features: Tensor, labels: Tensor) -> Tensor:
        return torch.nn.functional.mse_loss(self.network(features).squeeze(1), labels)

    def step(self, delta: float) -> Tensor:
        self.optimizer.zero_grad()
        loss = self.loss(*self.source.draw(delta))
        torch.autograd.backward(loss)
        self.optimizer.step()
        return loss.detach()


class ByHand:
    """Plain SGD on one hidden layer, with no autograd. The large update is one product in place."""

    def __init__(self, shape: Shape, by_unit: bool) -> None:
        def uniform(fan_in: int, *size: int) -> Tensor:
            return (torch.rand(size) * 2 - 1) / math.sqrt(fan_in)

        self.lr = shape.lr
        self.weights = uniform(shape.d, shape.d, shape.width)
        if by_unit:
            self.weights = self.weights.T.contiguous().T
        self.biases = uniform(shape.d, shape.width)
        self.output_weights = uniform(shape.width, shape.width)
        self.output_bias = uniform(shape.width, 1)

    def backpropagate(self, products: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Step all but the input weights. Return the errors, and the pulls on the `products`."""
        hidden = (products + self.biases).relu_()
        errors = torch.addmv(self.output_bias, hidden, self.output_weights).sub_(labels)
        pulls = errors * (-2 * self.lr / BATCH)
        ungated = torch.outer(pulls, self.output_weights)
        hidden_pulls = torch.ops.aten.threshold_backward(ungated, hidden, 0)
        self.biases.add_(hidden_pulls.sum(dim=0))
        self.output_weights.addmv_(hidden.T, pulls)
        self.output_bias.add_(pulls.sum())
        return errors, hidden_pulls


def usual(shape: Shape, *, fused: bool = False) -> Train:
    loop = UsualLoop(shape, fused)
    return lambda delta: float([loop.step(delta) for _ in range(shape.steps)][-1])


def by_hand(shape: Shape, *, by_unit: bool, compiled: bool) -> Train:
    """`by_unit` lays the weights out as `nn.Linear` does; which is faster depends on the shape.

    The sampling and the large products are never compiled, since that slows them.
    """
    source, network = Source(shape), ByHand(shape, by_unit)
    backpropagate: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] = network.backpropagate
    if compiled:
        backpropagate = torch.compile(backpropagate, fullgraph=True, dynamic=False)

    def train(delta: float) -> float:
        with torch.inference_mode():
            for _ in range(shape.steps):
                features, labels = source.draw(delta)
                errors, hidden_pulls = backpropagate(features @ network.weights, labels)
                network.weights.addmm_(features.T, hidden_pulls)
            return float(errors.square().mean())

    return train


def usual_trial(shape: Shape, delta: float) -> int:
    """Return the samples that the usual loop needs, with latentsweep's rule for checks."""
    loop = UsualLoop(shape)
    slices = [loop.source.draw(delta, 256) for _ in range(TEST_SIZE // 256)]

    def passes() -> bool:
        loss = 0.0
        with torch.inference_mode():
            for features, labels in slices:
                loss += float(loop.loss(features, labels)) / len(slices)
                if not math.isfinite(loss):
                    raise RuntimeError(f"PyTorch diverged on {shape}")
                if loss >= THRESHOLD:
                    return False
        return True

    steps = checked = 0
    while True:
        loop.step(delta)
        steps += 1
        if steps >= checked * (1 + RESOLUTION):
            if passes():
                return steps * BATCH
            checked = steps
