"""`serve`: turns a Python function into a trainer that workers can run."""

import io
import os
import sys
from collections.abc import Callable, Mapping
from typing import Concatenate, NoReturn, SupportsFloat

from ._channel import Channel
from ._local_modules import LocalModules, explain_missing_modules
from ._trial import Trial

Trainer = Callable[Concatenate[Trial, ...], Mapping[str, SupportsFloat] | None]

# A worker sets this for its trainers, whose own imports come before their call of `serve`.
if "LATENTSWEEP_BINARY" in os.environ:
    explain_missing_modules()


def serve(train: Trainer) -> NoReturn:
    """Calls `train(trial, **params)` for one trial after another, until the worker has no more.

    `train` either calls `trial.report` until the worker stops it, or returns a dict of metrics.
    If it raises an exception, the trial fails with that traceback, and a new process takes over.
    """
    if os.isatty(0):
        sys.exit(
            "This is a latentsweep trainer, which a worker starts. Name it under [command] in a "
            "campaign file, and try it with `latentsweep check FILE`."
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        # If the trial is killed for taking too long, its log should still have its last lines.
        sys.stdout.reconfigure(line_buffering=True)
    channel, local_modules = Channel(), LocalModules()
    while True:
        Trial(channel, channel.receive())._run(train)
        for warning in local_modules.new_warnings():
            channel.send({"warning": warning})
        channel.send({"ready": True})
