"""Training in JAX: a whole turn, sampling included, is one compiled scan."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from case import BATCH, LATENTS, Shape, Train

# Each layer's weights and biases.
Parameters = list[tuple[Array, Array]]
# The parameters, Adam's two moments if it is used, and the steps done.
State = tuple[Parameters, list[Parameters], Array]


def draw(shape: Shape, key: Array, delta: Array) -> tuple[Array, Array]:
    """Return a batch's features and their parity labels."""
    latents_key, noise_key, cluster_key = jax.random.split(key, 3)
    size, clusters = (BATCH, shape.d), jnp.arange(shape.d) * LATENTS // shape.d
    if shape.model == "spiked":
        noise = jax.random.normal(noise_key, (BATCH, LATENTS, shape.d // LATENTS))
        means = noise.mean(axis=2, keepdims=True)
        gain = jnp.sqrt(1 + shape.d * (1 - 2 * delta) ** 2 / LATENTS) - 1
        labels = (means * math.sqrt(noise.shape[2])).prod(axis=1).squeeze(1)
        return (noise + gain * means).reshape(size), labels
    if shape.levels:
        levels = jax.random.randint(latents_key, (BATCH, LATENTS), 0, shape.levels)
        latents = (2 * levels - (shape.levels - 1)) * shape.half_gap
    else:
        latents = jax.random.normal(latents_key, (BATCH, LATENTS))
    if shape.reassign:
        drawn = (jax.random.uniform(cluster_key, size) * (LATENTS / shape.reassign)).astype(int)
        followed = jnp.take_along_axis(latents, jnp.where(drawn < LATENTS, drawn, clusters), axis=1)
    else:
        followed = latents[:, clusters]
    if shape.model == "bsc":
        noise = jnp.where(jax.random.bernoulli(noise_key, delta, size), -1.0, 1.0)
    else:
        deviation = jnp.sqrt(4 * delta * (1 - delta))
        noise = 1 - 2 * delta + deviation * jax.random.normal(noise_key, size)
    return noise * followed, latents.prod(axis=1)


def outputs(parameters: Parameters, features: Array) -> Array:
    *hidden, (output_weights, output_biases) = parameters
    for weights, biases in hidden:
        features = jax.nn.relu(features @ weights + biases)
    # One output is faster as a product with a vector.
    return features @ output_weights.squeeze() + output_biases


def loss(parameters: Parameters, features: Array, labels: Array) -> Array:
    return jnp.mean((outputs(parameters, features) - labels) ** 2)


def initial(sizes: list[tuple[int, int]], optimizer: str) -> State:
    def uniform(fan_in: int, *size: int) -> Array:
        return jax.random.uniform(next(keys), size, minval=-1, maxval=1) / math.sqrt(fan_in)

    keys = iter(jax.random.split(jax.random.key(0), 2 * len(sizes)))
    parameters = [(uniform(a, a, b), uniform(a, b)) for a, b in sizes]
    count = {"sgd": 0, "adam": 2}[optimizer]
    moments = [jax.tree.map(jnp.zeros_like, parameters) for _ in range(count)]
    return parameters, moments, jnp.zeros(())


def stepped(state: State, gradient: Parameters, lr: float) -> State:
    parameters, moments, steps = state
    steps += 1
    if not moments:
        return jax.tree.map(lambda p, g: p - lr * g, parameters, gradient), moments, steps
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], gradient)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, moments[1], gradient)
    of_mean, of_root = lr / (1 - 0.9**steps), (1 - 0.999**steps) ** -0.5
    parameters = jax.tree.map(
        lambda p, m, v: p - of_mean * m / (jnp.sqrt(v) * of_root + 1e-8), parameters, means, squares
    )
    return parameters, [means, squares], steps


def scanned(shape: Shape) -> Train:
    def turn(state: State, key: Array, delta: Array) -> tuple[State, Array, Array]:
        def step(state: State, key: Array) -> tuple[State, Array]:
            value, gradient = jax.value_and_grad(loss)(state[0], *draw(shape, key, delta))
            return stepped(state, gradient, shape.lr), value

        keys = jax.random.split(key, shape.steps + 1)
        state, losses = jax.lax.scan(step, state, keys[1:])
        return state, keys[0], losses[-1]

    compiled = jax.jit(turn, donate_argnums=0)
    state, key = initial(shape.sizes, shape.optimizer), jax.random.key(1)

    def train(delta: float) -> float:
        nonlocal state, key
        state, key, last_loss = compiled(state, key, delta)
        return float(last_loss)

    return train


def classifier(
    sizes: list[tuple[int, int]], lr: float, clip: float
) -> Callable[[Array, Array, Array, Array], Array]:
    """Return a whole trial of Adam on a table, which counts the test rows that it gets right."""

    def cross_entropy(parameters: Parameters, values: Array, labels: Array) -> Array:
        logs = jax.nn.log_softmax(outputs(parameters, values))
        return -jnp.take_along_axis(logs, labels[:, None], axis=1).mean()

    def trial(values: Array, labels: Array, batches: Array, test: Array) -> Array:
        def step(state: State, batch: Array) -> tuple[State, None]:
            gradient = jax.grad(cross_entropy)(state[0], values[batch], labels[batch])
            return stepped(state, jax.tree.map(lambda g: g.clip(-clip, clip), gradient), lr), None

        (parameters, _, _), _ = jax.lax.scan(step, initial(sizes, "adam"), batches)
        return (outputs(parameters, values[test]).argmax(axis=1) == labels[test]).sum()

    compiled: Callable[[Array, Array, Array, Array], Array] = jax.jit(trial)
    return compiled
