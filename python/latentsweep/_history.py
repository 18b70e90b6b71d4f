"""`log` and `show`: what was submitted, and when."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from ._binary import StrPath, Target
from ._display import Display

if TYPE_CHECKING:
    from pandas import DataFrame


def log(
    name: str | None = None,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
) -> DataFrame:
    """Returns a frame with a row for each submission of one campaign or of all, oldest first.

        latentsweep.log("wide")[["number", "date", "given"]]

    `run`, `results` and `show` take a submission as `f"{name}@{number}"`.
    """
    import pandas

    arguments = ["log", "--format=json", "--", *([] if name is None else [name])]
    rows = json.loads(Target.of(store, coordinator, token).call(arguments, Display(quiet=False)))
    frame = pandas.DataFrame(rows, columns=["name", "number", "date", "file", "settings", "given"])
    return frame.assign(date=pandas.to_datetime(frame["date"], utc=True))


def show(
    name: str,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
) -> str:
    """Returns a stored campaign as the text of a campaign file.

    print(latentsweep.show("wide@2"))     # its second submission
    """
    target = Target.of(store, coordinator, token)
    return target.call(["show", "--", name], Display(quiet=False)).decode()
