"""`Trial`: what a trainer sees of one trial."""

from __future__ import annotations

import contextlib
import math
import operator
import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex, TypeVar

from ._channel import Channel, Message
from ._errors import Error

if TYPE_CHECKING:
    from ._samples import Batch

State = TypeVar("State")


class Stopped(BaseException):
    """Unwinds a trainer whose trial is over. `except Exception` does not catch it."""


class Trial:
    """One cell with one seed. `serve` passes it to your function.

    Attributes:
        seed: Seed all of your randomness with this.
        params: The cell's params, which your function also gets as keyword arguments.
        samples: The samples used so far. `batches` adds to it. With data of your own, add to it
            yourself.
    """

    def __init__(self, channel: Channel, order: Message) -> None:
        self.seed: int = order["seed"]
        self.params: Mapping[str, Any] = order["params"]
        self.samples = 0
        self._channel = channel
        self._next: int = order["next"]
        self._batches_drawn = 0
        self._getters: list[Callable[[], object]] = []
        self._saved: list[Any] = []
        self._is_over = False
        self._streams = contextlib.ExitStack()
        if order["checkpoint"] is not None:
            with open(order["checkpoint"], "rb") as file:
                self.samples, self._batches_drawn, self._saved = pickle.load(file)

    @property
    def due(self) -> bool:
        """Whether it is time to measure the test loss and `report` it."""
        return self.samples >= self._next

    def report(
        self,
        loss: SupportsFloat,
        *,
        samples: SupportsIndex | None = None,
        **metrics: SupportsFloat,
    ) -> None:
        """Reports the test loss, and any other metrics. It does nothing unless a report is `due`.

        If the trial is over, this does not return: your function is unwound as by an exception.
        A loss that is not finite means that the trial has diverged. `samples` sets `self.samples`.
        """
        if self._is_over:
            raise Stopped
        if samples is not None:
            self.samples = operator.index(samples)
        if not self.due:
            return
        if len(self._getters) < len(self._saved):
            raise Error("this trial resumes from a checkpoint, so call trial.keep before reporting")
        report = {"samples": operator.index(self.samples), "loss": _number("loss", loss)}
        self._channel.send(report | _metrics(metrics))
        order = self._next_order()
        if order.get("stop"):
            self._is_over = True
            raise Stopped
        self._next = order["next"]

    def keep(self, get: Callable[[], State]) -> State:
        """Makes the value of `get()` a part of this trial's checkpoints, by pickling it.

        In a trial that resumes, it returns the saved value. Otherwise it returns `get()`:

            net.load_state_dict(trial.keep(net.state_dict))
            weights, rng = trial.keep(lambda: (weights, rng))

        Checkpoints are taken inside `report`, so report at the end of your loop's body.
        `samples` and the place of `batches` are kept for you.
        """
        place = len(self._getters)
        self._getters.append(get)
        return self._saved[place] if place < len(self._saved) else get()

    def batches(self, **settings: object) -> Iterator[Batch]:
        """Yields without end the batches that the built-in `sgd` trains on with this seed.

        `settings` are campaign keys that describe the data, such as `d`, `delta` and `batch`. A
        batch is a pair of float32 arrays: features (batch × d) and labels (batch).
        """
        from ._samples import stream

        batches = stream(self.seed, settings, f"--skip={self._batches_drawn}")
        for features, labels in self._streams.enter_context(contextlib.closing(batches)):
            self._batches_drawn += 1
            self.samples += len(labels)
            yield features, labels

    def test_set(self, **settings: object) -> Batch:
        """The `test_size` samples that the built-in trainers are tested on with this seed.

        They come as one batch, and do not count as samples used.
        """
        from ._samples import stream

        [test_set] = stream(self.seed, settings, "--test")
        return test_set

    def _run(self, train: Callable[..., object]) -> None:
        """Trains until the worker stops the trial, or until `train` returns."""
        with self._streams, contextlib.suppress(Stopped):
            metrics = train(self, **self.params)
            if self._is_over:  # the trainer caught `Stopped`
                return
            if not isinstance(metrics, Mapping | None):
                raise Error(f"a trainer must return a dict of metrics or None, not {metrics!r}")
            done = {"done": True, "samples": operator.index(self.samples)}
            self._channel.send(done | _metrics(metrics or {}))
            self._getters.clear()
            self._next_order()

    def _next_order(self) -> Message:
        """Waits for the worker's answer, and saves a checkpoint if it asks for one."""
        order = self._channel.receive()
        if order.get("save") is not None:
            if self._getters:
                state = [get() for get in self._getters]
                with open(order["save"], "wb") as file:
                    pickle.dump((self.samples, self._batches_drawn, state), file)
            self._channel.send({"saved": bool(self._getters)})
        return order


def _metrics(metrics: Mapping[str, Any]) -> Message:
    numbers = {name: _number(name, value) for name, value in metrics.items()}
    return {"metrics": numbers} if numbers else {}


def _number(name: str, value: Any) -> float | None:
    """JSON has no NaN or infinity, so the protocol uses null for them."""
    # Unlike float(), item() does not warn about a tensor that requires a gradient.
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, SupportsFloat):
        raise Error(f"{name} must be a number, not {value!r}")
    return float(number) if math.isfinite(number) else None
