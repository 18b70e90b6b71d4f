"""`run`: trains a campaign, here or on a coordinator's workers."""

from __future__ import annotations

import hashlib
import os
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._binary import StrPath, Target
from ._campaign import FRAME_FLAGS, Campaign
from ._display import Display
from ._errors import InputError, OutOfTimeError
from ._settings import as_arguments, as_flags, as_table, as_toml

if TYPE_CHECKING:
    from ._trial import Trainer


def run(
    what: Trainer | StrPath | None = None,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
    threads: int | None = None,
    max_time: float | str | None = None,
    force: bool = False,
    flags: Sequence[str] = (),
    quiet: bool = False,
    **settings: object,
) -> Campaign:
    """Trains the trials of a campaign that are not stored yet, and returns the `Campaign`.

        campaign = latentsweep.run(train, params={"d": [60, 120], "lr": 3e-3}, threshold=0.05)
        campaign = latentsweep.run(d=[60, 120], delta=0.1, width=128, lr=0.005, seeds=6)
        campaign = latentsweep.run("mine.toml", seeds=20)

    An interrupt saves the running trials and raises KeyboardInterrupt, and the same call resumes.
    With a coordinator, an interrupt stops only the waiting.

    Args:
        what: Your own function, a campaign file, or a stored campaign as `NAME` or `NAME@N`.
            Without one, `settings` are the whole campaign. A function is called as
            `train(trial, **params)`. If `params` is a dataclass, it may take one of those instead.
        store: A SQLite file or a postgres:// URL. The default is LATENTSWEEP_STORE, or else
            latentsweep.db.
        coordinator: The URL of a coordinator whose workers are to train it, in place of `store`.
        token: That coordinator's token. The default is LATENTSWEEP_TOKEN.
        threads: How many cores to use here. The default is all of them.
        max_time: Seconds, or a time such as "2h", after which it returns what is finished.
        force: Compute again whatever is stored.
        flags: Further flags of the `run` or `submit` command, such as `["--gpus=none"]`.
        quiet: Show only warnings.
        settings: Campaign keys, which override the file's. A list, a range or an array is an axis,
            and a dict is a table. Among `params`, a tuple and None are single values.

    Raises:
        InputError: The campaign or the store was refused.
        UnfinishedError: Trials failed, or the coordinator could not be reached.
    """
    if coordinator is None:
        store = store or os.environ.get("LATENTSWEEP_STORE") or "latentsweep.db"
    target = Target.of(store, coordinator, token)
    command = ["run"] if coordinator is None else ["submit", "--wait"]
    command += as_flags({"threads": threads, "max-time": max_time})
    if isinstance(flags, str):
        raise InputError(f"flags must be a list, such as {flags.split()}")
    command += [*["--force"] * force, *FRAME_FLAGS, *flags, "--"]

    display = Display(quiet=quiet)
    with tempfile.TemporaryDirectory() as folder:
        if callable(what):
            arguments, text = _from_function(what, settings, Path(folder))
        elif what is None:
            arguments, text = _from_settings(settings, "adhoc")
        else:
            arguments, text = _from_file(os.fspath(what), settings, target)
        try:
            function = {"LATENTSWEEP_FUNCTION": folder} if callable(what) else {}
            cells = target.call([*command, *arguments], display, stdin=text, variables=function)
        except OutOfTimeError:
            if not any(flag.startswith("--max-time") for flag in command) or not display.submission:
                raise KeyboardInterrupt from None
            cells = None
    assert display.submission is not None
    return Campaign(display.submission, target, cells)


def _from_function(
    train: Trainer, settings: Mapping[str, Any], folder: Path
) -> tuple[list[str], str]:
    from ._shipping import name_of, ship

    run = ship(train, settings.get("params"), folder)
    command = {**settings.get("command", {}), "run": run}
    return _from_settings({**settings, "trainer": "command", "command": command}, name_of(train))


def _from_settings(settings: Mapping[str, object], stem: str) -> tuple[list[str], str]:
    text = as_toml(settings)
    if not text:
        raise InputError("give a campaign file, or settings such as d=[90, 300], delta=0.2")
    if settings.get("name") is None:
        # Campaigns with one name replace each other, so different settings get different names.
        text += as_toml({"name": f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"})
    return ["/dev/stdin"], text


def _from_file(file: str, settings: Mapping[str, object], target: Target) -> tuple[list[str], str]:
    overrides = dict(settings)
    params = dict(as_table(overrides.pop("params", None)) or {})
    # Only for a param are a tuple and None values, so the campaign must say which keys are params.
    if any(value is None or isinstance(value, tuple) for value in overrides.values()):
        declared = _declared_params(file, target)
        params |= {key: overrides.pop(key) for key in declared & overrides.keys()}
    # On the command line, a trainer's own params are set like any other key.
    return [file, *as_arguments(overrides | params, params)], ""


def _declared_params(file: str, target: Target) -> set[str]:
    # The binary reads the file's encoding and finds its faults, so here a failure means none.
    is_file = os.path.isfile(file)
    text = (
        Path(file).read_bytes()
        if is_file
        else target.call(["show", "--", file], Display(quiet=True))
    )
    try:
        top = tomllib.loads(text.decode("utf-8-sig", errors="replace"))
        return {key for scope in [top, *top.get("sweep", [])] for key in scope.get("params", {})}
    except (tomllib.TOMLDecodeError, AttributeError, TypeError):
        return set()
