"""Seeds the generators that a trial did not make itself."""

import importlib.util
import random
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from typing import Any


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed if seed < 1 << 32 else divmod(seed, 1 << 32))


_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "random": lambda module, seed: module.seed(seed),
    "numpy.random": _seed_numpy,
    "torch": lambda module, seed: module.manual_seed(seed),
}


class Seeding:
    """Seeds the global generators now, or when the trial imports their modules."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._is_finding = False

    def __enter__(self) -> None:
        for name, seeder in _SEEDERS.items():
            if name in sys.modules:
                seeder(sys.modules[name], self._seed)
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in _SEEDERS or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: Any) -> None:
                execute(module)
                _SEEDERS[name](module, self._seed)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


def vary(values: Iterable[object], seed: int) -> None:
    """Mixes `seed` into each generator among a module's values.

    Every trial starts from the same copy of those, so all seeds would otherwise draw alike.
    """
    numpy: Any = sys.modules.get("numpy.random")
    torch: Any = sys.modules.get("torch")
    for value in values:
        kind: Any = type(value)
        generator: Any = value
        if kind is random.Random:
            generator.seed(f"{generator.random()} {seed}")
        elif numpy and kind is numpy.Generator:
            bits = generator.bit_generator
            bits.state = type(bits)([int(generator.integers(1 << 62)), seed]).state
        elif numpy and kind is numpy.RandomState:
            generator.seed([generator.randint(1 << 31), *divmod(seed, 1 << 32)])
        elif torch and kind is torch.Generator:
            generator.manual_seed(hash((generator.initial_seed(), seed)) % (1 << 63))
