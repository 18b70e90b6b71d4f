"""What a researcher with a GPU would write instead: many replicas in one JAX program.

    python bench/gpu/batched_jax.py MODEL D REPLICAS

Prints the samples a second in f32 and in TF32, each with the faster of two random generators.
It has a process of its own, because JAX keeps most of the card's memory.
"""

import json
import math
import sys
import time

import jax
import jax.numpy as jnp
from jax import Array

WIDTH, BATCH, LATENTS, DELTA, LR = 1000, 64, 3, 0.2, 0.001
STEPS, TIMED_TURNS = 100, 3
PRECISIONS = {"f32": "float32", "tf32": "tensorfloat32"}
GENERATORS = ["threefry2x32", "unsafe_rbg"]

Parameters = tuple[Array, ...]


def draw(model: str, d: int, replicas: int, key: Array) -> tuple[Array, Array]:
    """Return a batch of features and parity labels for each replica."""
    bits_key, noise_key = jax.random.split(key)
    bits = jax.random.rademacher(bits_key, (replicas, BATCH, LATENTS), jnp.float32)
    size = (replicas, BATCH, d)
    if model == "bsc":
        noise = 1 - 2 * jax.random.bernoulli(noise_key, DELTA, size).astype(jnp.float32)
    else:
        deviation = math.sqrt(4 * DELTA * (1 - DELTA))
        noise = 1 - 2 * DELTA + deviation * jax.random.normal(noise_key, size)
    return noise * bits[:, :, jnp.arange(d) * LATENTS // d], bits.prod(axis=2)


def loss(parameters: Parameters, features: Array, labels: Array) -> Array:
    """Return that of one replica."""
    weights, biases, output_weights, output_bias = parameters
    hidden = jax.nn.relu(features @ weights + biases)
    return jnp.mean((jnp.sum(hidden * output_weights, axis=1) + output_bias - labels) ** 2)


def initial(d: int, replicas: int, key: Array) -> Parameters:
    sizes = [(d, WIDTH), (WIDTH,), (WIDTH,), ()]
    return tuple(
        jax.random.uniform(part, (replicas, *size), minval=-1) / math.sqrt(fan_in)
        for part, size, fan_in in zip(
            jax.random.split(key, 4), sizes, [d, d, WIDTH, WIDTH], strict=True
        )
    )


def speed(model: str, d: int, replicas: int, generator: str) -> float:
    """Return the samples a second of the fastest turn, after one that compiles."""

    def step(parameters: Parameters, key: Array) -> tuple[Parameters, None]:
        gradients = jax.vmap(jax.grad(loss))(parameters, *draw(model, d, replicas, key))
        return tuple(p - LR * g for p, g in zip(parameters, gradients, strict=True)), None

    def turn(parameters: Parameters, key: Array) -> Parameters:
        stepped: Parameters = jax.lax.scan(step, parameters, jax.random.split(key, STEPS))[0]
        return stepped

    compiled = jax.jit(turn, donate_argnums=0)
    parameters = initial(d, replicas, jax.random.key(0))
    seconds = []
    for key in jax.random.split(jax.random.key(1, impl=generator), 1 + TIMED_TURNS):
        started = time.perf_counter()
        parameters = compiled(parameters, key)
        parameters[0].block_until_ready()
        seconds.append(time.perf_counter() - started)
    return replicas * BATCH * STEPS / min(seconds[1:])


def main() -> None:
    model, d, replicas = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    if jax.default_backend() != "gpu":
        sys.exit("JAX sees no GPU; install it with: pip install 'jax[cuda12]'")
    speeds = {}
    for name, precision in PRECISIONS.items():
        with jax.default_matmul_precision(precision):
            speeds[name] = max(speed(model, d, replicas, generator) for generator in GENERATORS)
    print(json.dumps(speeds))


if __name__ == "__main__":
    main()
