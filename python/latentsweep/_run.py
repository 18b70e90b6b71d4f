"""`run`: trains a campaign, here or on a coordinator's workers."""

import hashlib
import os
from collections.abc import Mapping, Sequence

from ._binary import StrPath, Target
from ._campaign import FRAME_FLAGS, Campaign
from ._display import Display
from ._errors import InputError
from ._settings import as_arguments, as_toml


def run(
    file: StrPath | None = None,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
    threads: int | None = None,
    flags: Sequence[str] = (),
    quiet: bool = False,
    **settings: object,
) -> Campaign:
    """Trains the trials of a campaign that are not stored yet, and returns the campaign.

    An interrupt saves the running trials and raises KeyboardInterrupt, and the same call resumes.
    With a coordinator, an interrupt stops only the waiting.

    Args:
        file: A campaign file, or the name of a stored campaign. Without one, `settings` are the
            whole campaign.
        store: A SQLite file or a postgres:// URL. The default is LATENTSWEEP_STORE, or else
            latentsweep.db.
        coordinator: The URL of a coordinator whose workers are to train it, in place of `store`.
        token: That coordinator's token. The default is LATENTSWEEP_TOKEN.
        threads: How many cores to use here. The default is all of them.
        flags: Further flags of the `run` or `submit` command, such as `["--gpus=none"]`.
        quiet: Show only warnings.
        settings: Campaign keys, which override the file's. A list, a range or an array is an axis,
            and a dict is a table.

    Raises:
        InputError: The campaign or the store was refused.
        UnfinishedError: Trials failed, or the coordinator could not be reached.
    """
    if coordinator is None:
        store = store or os.environ.get("LATENTSWEEP_STORE") or "latentsweep.db"
    target = Target.of(store, coordinator, token)
    command = ["run"] if coordinator is None else ["submit", "--wait"]
    if threads is not None:
        command.append(f"--threads={threads}")
    if isinstance(flags, str):
        raise InputError(f"flags must be a list, such as {flags.split()}")

    arguments, text = _from_settings(settings) if file is None else _from_file(file, settings)
    display = Display(quiet=quiet)
    cells = target.call([*command, *FRAME_FLAGS, *flags, "--", *arguments], display, stdin=text)
    assert display.campaign is not None
    return Campaign._from_run(display.campaign, target, cells)


def _from_settings(settings: Mapping[str, object]) -> tuple[list[str], str]:
    text = as_toml(settings)
    if not text:
        raise InputError("give a campaign file, or settings such as d=[90, 300], delta=0.2")
    if settings.get("name") is None:
        # Campaigns with one name replace each other, so different settings get different names.
        text += as_toml({"name": f"adhoc-{hashlib.sha256(text.encode()).hexdigest()[:8]}"})
    return ["/dev/stdin"], text


def _from_file(file: StrPath, settings: Mapping[str, object]) -> tuple[list[str], str]:
    overrides = dict(settings)
    # On the command line, a trainer's own params are set like any other key.
    if isinstance(params := overrides.get("params"), Mapping):
        del overrides["params"]
        overrides |= params
    return [os.fspath(file), *as_arguments(overrides)], ""
