"""`debug`: one trial in this process, where a debugger works."""

import ast
import inspect
import math
import sys
import time
from collections.abc import Sequence
from typing import Any

from ._errors import InputError
from ._seeding import Seeding
from ._trial import Message, Trainer, Trial

_SETTINGS = {"threshold": -math.inf, "max_samples": math.inf, "resolution": 0.01}
_SECONDS_BETWEEN_LINES = 1


def debug(train: Trainer, /, *, seed: int = 0, **params: Any) -> dict[str, Any]:
    """Runs one trial here, stores nothing, and returns its `status`, `samples` and last metrics.

        latentsweep.debug(train, d=60, lr=3e-3, seed=0, threshold=0.05)
        # {'status': 'reached', 'samples': 41216, 'loss': 0.049}

    `breakpoint()` works, and an exception comes through as it is. `threshold`, `max_samples` and
    `resolution` mean what they do in a campaign, unless `train` has arguments of those names.
    """
    own = inspect.signature(train).parameters
    judge = _Judge(
        **{key: usual if key in own else params.pop(key, usual) for key, usual in _SETTINGS.items()}
    )
    with Seeding(seed):
        Trial(judge, {"params": params, "seed": seed, "next": 1, "checkpoint": None})._run(train)
    judge.show()
    return judge.result


def debug_from_arguments(train: Trainer, arguments: Sequence[str]) -> None:
    """Each argument is `key=value`. A string stays one if the function declares it so."""
    signature, params = inspect.signature(train), dict[str, Any]()
    usage = f"python {sys.argv[0]} " + " ".join(f"{key}=…" for key in [*signature.parameters][1:])
    usage = f"This is a latentsweep trainer. To run one trial here, type: {usage} seed=0"
    for key, equals, text in (argument.partition("=") for argument in arguments):
        if not equals:
            sys.exit(usage)
        own = signature.parameters.get(key)
        is_text = own and (own.annotation in (str, "str") or isinstance(own.default, str))
        params[key] = text if is_text else _literal(text)
    needed = [key for key, own in signature.parameters.items() if _is_needed(own)][1:]
    if not params.keys() >= set(needed):
        sys.exit(usage)
    debug(train, **params)


def _is_needed(argument: inspect.Parameter) -> bool:
    is_named = argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    return is_named and argument.default is argument.empty


def _literal(text: str) -> object:
    words = {"true": True, "yes": True, "false": False, "no": False, "none": None}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text


class _Judge:
    """Answers a trial's reports as a worker would, and prints some of them."""

    def __init__(self, threshold: float, max_samples: float, resolution: float) -> None:
        if not all(
            isinstance(value, int | float) for value in (threshold, max_samples, resolution)
        ):
            raise InputError("threshold, max_samples and resolution must each be one number")
        self._threshold, self._budget, self._resolution = threshold, max_samples, resolution
        self._shown_at = -math.inf
        self.result: dict[str, Any] = {"status": "running", "samples": 0}

    def send(self, message: Message) -> None:
        if "samples" not in message:
            return
        loss = message.get("loss", math.inf)
        if self.result["status"] == "running":
            self.result["samples"] = samples = message["samples"]
            self.result |= {"loss": loss} if "loss" in message else {}
            if loss is None or (samples > 0 and loss < self._threshold):
                self.result["status"] = "diverged" if loss is None else "reached"
            elif samples >= self._budget or (message.get("done") and self._threshold > -math.inf):
                self.result["status"] = "exhausted"
            elif message.get("done"):
                self.result["status"] = "completed"
            elif time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES:
                self.result |= message["metrics"]
                self.show()
        self.result |= message["metrics"]

    def receive(self) -> Message:
        samples = self.result["samples"]
        step = max(1, math.ceil(samples * self._resolution * (1 - 4 * sys.float_info.epsilon)))
        return {"next": samples + step} if self.result["status"] == "running" else {"stop": True}

    def show(self) -> None:
        self._shown_at = time.monotonic()
        shown = (
            f"{key}={value:.6g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.result.items()
        )
        print(*shown, file=sys.stderr)
