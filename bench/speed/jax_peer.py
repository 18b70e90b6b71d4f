"""Training in JAX: a whole turn, sampling included, is one compiled scan."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from case import BATCH, LATENTS, Shape, Train

Parameters = tuple[Array, ...]


def draw(shape: Shape, key: Array, delta: Array) -> tuple[Array, Array]:
    """Return a batch's features and their parity labels."""
    bits_key, noise_key = jax.random.split(key)
    bits = jax.random.rademacher(bits_key, (BATCH, LATENTS), jnp.float32)
    size = (BATCH, shape.d)
    if shape.model == "bsc":
        noise = jnp.where(jax.random.bernoulli(noise_key, delta, size), -1.0, 1.0)
    else:
        deviation = jnp.sqrt(4 * delta * (1 - delta))
        noise = 1 - 2 * delta + deviation * jax.random.normal(noise_key, size)
    return noise * bits[:, jnp.arange(shape.d) * LATENTS // shape.d], bits.prod(axis=1)


def loss(parameters: Parameters, features: Array, labels: Array) -> Array:
    weights, biases, output_weights, output_bias = parameters
    outputs = jax.nn.relu(features @ weights + biases) @ output_weights + output_bias
    return jnp.mean((outputs - labels) ** 2)


def initial(shape: Shape, key: Array) -> Parameters:
    sizes = [(shape.d, shape.width), (shape.width,), (shape.width,), ()]
    fan_ins = [shape.d, shape.d, shape.width, shape.width]
    return tuple(
        jax.random.uniform(part, size, minval=-1, maxval=1) / math.sqrt(fan_in)
        for part, size, fan_in in zip(jax.random.split(key, 4), sizes, fan_ins, strict=True)
    )


def scanned(shape: Shape) -> Train:
    def turn(parameters: Parameters, key: Array, delta: Array) -> tuple[Parameters, Array, Array]:
        def step(parameters: Parameters, key: Array) -> tuple[Parameters, Array]:
            value, gradient = jax.value_and_grad(loss)(parameters, *draw(shape, key, delta))
            return jax.tree.map(lambda p, g: p - shape.lr * g, parameters, gradient), value

        keys = jax.random.split(key, shape.steps + 1)
        parameters, losses = jax.lax.scan(step, parameters, keys[1:])
        return parameters, keys[0], losses[-1]

    compiled = jax.jit(turn, donate_argnums=0)
    parameters, key = initial(shape, jax.random.key(0)), jax.random.key(1)

    def train(delta: float) -> float:
        nonlocal parameters, key
        parameters, key, last_loss = compiled(parameters, key, delta)
        return float(last_loss)

    return train
