"""`serve`: turns a Python function into a trainer that workers can run."""

import io
import os
import sys
import traceback
from collections.abc import Mapping
from functools import partial
from typing import Any

from ._channel import Channel
from ._isolation import Forks, can_fork, preload
from ._seeding import Seeding, vary
from ._trial import Trainer, Trial

_UNDER_TORCHRUN = (
    "NotImplementedError: under torchrun every rank would speak to the worker; run the script with "
    "plain `python` and `gpus = N`, and start the other ranks inside the function, with "
    "torch.multiprocessing.spawn"
)
_IN_A_DEBUGGER = (
    "a worker has no terminal for breakpoint(); run one trial with `python train.py KEY=VALUE …` "
    "or latentsweep.debug(train, …)"
)


def serve(train: Trainer) -> None:
    """Calls `train(trial, **params)` for each trial that a worker sends, and then exits.

        def train(trial, d, lr): ...

        latentsweep.serve(train)

    Each trial runs in a process of its own, so none sees another's state. If `train` raises an
    exception, the trial fails with it. The script needs no `__main__` guard.

    Started by hand, as in `python train.py d=60 lr=0.01 seed=0`, it runs one trial as `debug` does.
    """
    # A process that multiprocessing starts runs the script again, only to get its definitions.
    process = sys.modules.get("multiprocessing.process")
    if process and getattr(process.current_process(), "_inheriting", False):
        return
    if "LATENTSWEEP_PROCESS" not in os.environ:
        from ._debug import debug_from_arguments

        debug_from_arguments(train, sys.argv[1:])
        sys.exit(0)
    serve_trials(train, train)


def globals_of(train: object) -> Mapping[str, object]:
    return getattr(getattr(train, "func", train), "__globals__", {})


def serve_trials(train: Trainer, users: object) -> None:
    """`users` is the user's own function, which `train` is or calls."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # If the trial is killed for taking too long, its log should still have its last lines.
        sys.stdout.reconfigure(line_buffering=True)
    channel = Channel()
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        channel.send({"error": _UNDER_TORCHRUN})
        sys.exit(1)
    _tell_watcher("end_startup")
    is_reused = os.environ["LATENTSWEEP_PROCESS"] == "reused"
    # Importing early would come before a setting that the function puts in the environment.
    may_preload = "environ" not in getattr(getattr(users, "__code__", None), "co_names", ())
    trial = partial(_run_trial, train, channel, globals_of(users))
    channel.describe_environment()
    while is_reused:
        if not trial():
            sys.exit(1)
        channel.send_ready()
    while can_fork():
        forks, imported = Forks(), list[str]()
        while not (imported and may_preload):
            imported = forks.run(trial)
            channel.send_ready()
        channel.wait()
        preload(imported)
        channel.describe_environment()
    # The worker starts another process for the next trial.
    sys.exit(0 if trial() else 1)


def _run_trial(train: Trainer, channel: Channel, namespace: Mapping[str, object]) -> bool:
    """Waits for a trial and runs it. Returns whether it went without an exception."""
    folder, order = os.getcwd(), channel.receive()
    try:
        _tell_watcher("begin_trial")
        vary(list(namespace.values()), order["seed"])
        with Seeding(order["seed"]):
            Trial(channel, order)._run(train)
    except Exception as error:  # noqa: BLE001, since any of the user's fails the trial
        trace = error.__traceback__
        while trace and trace.tb_next and _is_ours(trace.tb_frame.f_code.co_filename):
            trace = trace.tb_next
        print(file=sys.stderr)
        traceback.print_exception(type(error), error, trace)
        lines = (line for line in str(error).splitlines() if line.strip())
        cause = _IN_A_DEBUGGER if type(error).__name__ == "BdbQuit" else next(lines, "")
        channel.send({"error": f"{type(error).__name__}: {cause}"[:1000]})
        return False
    finally:
        os.chdir(folder)
    return True


def _is_ours(file: str) -> bool:
    return os.path.dirname(file) == os.path.dirname(__file__)


def _tell_watcher(event: str) -> None:
    """The worker has Python load a watcher of imports and files, before the program."""
    finders: list[Any] = sys.meta_path
    for finder in finders:
        if type(finder).__name__ == "Watcher" and hasattr(finder, event):
            getattr(finder, event)()
