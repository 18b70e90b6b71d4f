"""`Trial`: what a trainer sees of one trial."""

from __future__ import annotations

import contextlib
import math
import operator
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import TracebackType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Protocol,
    Self,
    SupportsFloat,
    SupportsIndex,
    TypeVar,
)

from ._errors import Error

if TYPE_CHECKING:
    from ._samples import Batch

State = TypeVar("State")
Message = dict[str, Any]

# A loop that asks this often while its samples stand still would otherwise never end.
_MOST_IDLE_STEPS = 20_000
_NEVER_ROSE = (
    "trial.samples never rose, so the reports say nothing of the samples needed; count all that "
    "the loop has trained on so far, as in `trial.samples += len(x)`"
)


class Worker(Protocol):
    """Whoever judges the trial's reports."""

    def send(self, message: Message) -> None: ...

    def receive(self) -> Message: ...


class Stopped(BaseException):
    """Unwinds a trainer whose trial is over. `except Exception` does not catch it."""


class Trial:
    """One cell with one seed. Your function gets it as its first argument.

        def train(trial, d, lr):
            with trial:
                for x, y in loader:
                    ...
                    trial.samples += len(x)
                    trial.report(loss=test_loss(net))
            torch.save(net.state_dict(), "weights.pt")

    The `with` block ends when the trial does, and the code after it then runs.

    Attributes:
        seed: Seed your own generators with this. The global ones of `random`, NumPy and PyTorch
            are seeded for you.
        params: The cell's params, which your function also gets as keyword arguments.
        samples: The samples used so far. `batches` adds to it. With data of your own, add to it
            yourself.
        dir: The working folder. The files that the trial leaves there are kept.
    """

    def __init__(self, worker: Worker, order: Message) -> None:
        self.seed: int = order["seed"]
        self.params: Mapping[str, Any] = order["params"]
        self.samples = 0
        self.dir = Path.cwd()
        self._worker = worker
        self._next: int = order["next"]
        self._batches_drawn = 0
        self._getters: list[Callable[[], object]] = []
        self._saved: list[Any] = []
        # The worker's order to stop, once it has come.
        self._stop: Message | None = None
        self._has_left_block = False
        # What was reported when nothing was due, and the samples at the last such report.
        self._unsent: dict[str, Any] = {}
        self._reported_at = self._sent_at = 0
        self._reports = 0
        self._first_count: int | None = None
        self._idle_steps: int | None = 0
        self._streams = contextlib.ExitStack()
        if order["checkpoint"] is not None:
            with open(order["checkpoint"], "rb") as file:
                self.samples, self._batches_drawn, self._saved = pickle.load(file)
            self._idle_steps, self._sent_at = None, self.samples

    def __enter__(self) -> Self:
        self._worker.send({"finishes": True})
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> bool:
        # A trial that is only interrupted goes on later, so its work after the block must wait.
        self._has_left_block = not (self._stop or {}).get("unfinished")
        return kind is Stopped and self._has_left_block

    @property
    def due(self) -> bool:
        """Whether it is time to measure the test loss and `report` it.

        if trial.due:
            trial.report(loss=test_loss(net))
        """
        if self._idle_steps is not None:
            self._notice_idling(self._idle_steps)
        return self.samples >= self._next

    def report(
        self,
        loss: SupportsFloat,
        *,
        samples: SupportsIndex | None = None,
        **metrics: SupportsFloat,
    ) -> None:
        """Reports the test loss, and any other metrics.

            trial.report(loss=0.3, accuracy=0.9, samples=6400)

        A report counts if it is `due`, or if it is the last. If the trial is over, this does not
        return: the `with trial:` block ends, or without one your function does. A loss that is not
        finite means that the trial has diverged. `samples` sets `self.samples`.
        """
        if self._stop is not None and not self._has_left_block:
            raise Stopped
        if samples is not None:
            self.samples = _count(samples)
        self._unsent.update(metrics, loss=loss)
        self._reported_at = self.samples
        self._reports += 1
        if self._stop is not None or not self.due:
            return
        if len(self._getters) < len(self._saved):
            raise Error("this trial resumes from a checkpoint, so call trial.keep before reporting")
        self._sent_at = self.samples
        order = self._ask(self._take_unsent({}))
        if order.get("stop"):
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

            for x, y in trial.batches(d=60, delta=0.1, batch=64): ...

        `settings` are campaign keys that describe the data. A batch is a pair of float32 arrays:
        features (batch × d) and labels (batch).
        """
        from ._samples import stream

        batches = stream(self.seed, settings, f"--skip={self._batches_drawn}")
        for features, labels in self._streams.enter_context(contextlib.closing(batches)):
            self._batches_drawn += 1
            self.samples += len(labels)
            yield features, labels

    def test_set(self, **settings: object) -> Batch:
        """Returns the `test_size` samples that the built-in trainers are tested on with this seed.

            x, y = trial.test_set(d=60, delta=0.1, test_size=1024)

        They come as one batch, and do not count as samples used.
        """
        from ._samples import stream

        [test_set] = stream(self.seed, settings, "--test")
        return test_set

    def _run(self, train: Callable[..., object]) -> None:
        """Trains until the worker stops the trial, or until `train` returns."""
        with self._streams, contextlib.suppress(Stopped):
            returned = train(self, **self.params)
            if not isinstance(returned, Mapping | None):
                raise Error(f"a trainer must return a dict of metrics or None, not {returned!r}")
            self._getters.clear()
            if self._stop is None and self._idle_steps is not None and self._reports > 2:
                raise Error(_NEVER_ROSE)
            # The last report counts at the samples that it had, though more have followed.
            is_late = self._stop is None and self._sent_at < self._reported_at < self.samples
            if self._unsent and is_late:
                self._ask(self._take_unsent({}) | {"samples": _count(self._reported_at)})
            done = self._take_unsent(returned or {}) | {"done": True}
            if self._stop is None:
                self._ask(done)
            else:
                self._worker.send(done)

    def _notice_idling(self, steps: int) -> None:
        if self._first_count not in (None, self.samples):
            self._idle_steps = None
        elif steps > _MOST_IDLE_STEPS:
            raise Error(_NEVER_ROSE)
        else:
            self._first_count, self._idle_steps = self.samples, steps + 1

    def _take_unsent(self, returned: Mapping[str, Any]) -> Message:
        values, self._unsent = {**self._unsent, **returned}, {}
        metrics = {str(name): _number(name, value) for name, value in values.items()}
        loss = {"loss": metrics.pop("loss")} if "loss" in metrics else {}
        return {"samples": _count(self.samples), **loss, "metrics": metrics}

    def _ask(self, message: Message) -> Message:
        """Waits for the worker's answer, and saves a checkpoint if it asks for one."""
        self._worker.send(message)
        order = self._worker.receive()
        if order.get("stop"):
            self._stop = order
        if order.get("save") is not None:
            self._worker.send({"saved": self._save(order["save"])})
        return order

    def _save(self, path: str) -> bool:
        if self._getters:
            state = [get() for get in self._getters]
            with open(path, "wb") as file:
                pickle.dump((self.samples, self._batches_drawn, state), file)
        return bool(self._getters)


def _count(samples: Any) -> int:
    """A product such as `epoch * 0.8 * n` is a count too."""
    return round(samples) if isinstance(samples, float) else operator.index(samples)


def _number(name: str, value: Any) -> float | None:
    """JSON has no NaN or infinity, so the protocol uses null for them."""
    if math.prod(getattr(value, "shape", ())) != 1:
        raise Error(f"{name} must be one number, not an array of the shape {tuple(value.shape)}")
    # Unlike float(), item() does not warn about a tensor that requires a gradient.
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, SupportsFloat):
        raise Error(f"{name} must be a number, not {value!r}")
    return float(number) if math.isfinite(number) else None


Trainer = Callable[Concatenate[Trial, ...], Mapping[str, SupportsFloat] | None]
