"""`KeptTrial`: what a finished trial has left."""

import json
import tempfile
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any


class KeptTrial:
    """One trial of a campaign. `Campaign.trial` makes one.

        one = campaign.trial(d=60, seed=0)
        one.row["samples"], one.log, one.files["weights.pt"]

    Attributes:
        row: Its row of `Campaign.trials`, as a dict.
    """

    def __init__(self, row: Mapping[str, Any], copy_out: Callable[[Path], object]) -> None:
        self.row = row
        self._copy_out = copy_out

    def __repr__(self) -> str:
        shown = (f"{key}={value}" for key, value in self.row.items() if value is not None)
        return f"<latentsweep.KeptTrial {' '.join(shown)}>"

    @property
    def log(self) -> str:
        """The end of what it printed."""
        folder, _ = self._copy
        log = folder.with_name(f"{folder.name}.log")
        return log.read_text(encoding="utf-8") if log.is_file() else ""

    @property
    def files(self) -> dict[str, Path]:
        """A copy of each file that it left in its working folder. The copies last until Python exits."""
        folder, entry = self._copy
        return {name: folder / name for name in entry.get("files", [])}

    @property
    def dropped(self) -> list[str]:
        """The names of the files that were past a limit, and so were not kept."""
        return list(self._copy[1].get("dropped", []))

    @property
    def environment(self) -> dict[str, str]:
        """The versions of Python and of the packages that it imported."""
        return dict(self._copy[1].get("environment", {}))

    @cached_property
    def _copy(self) -> tuple[Path, dict[str, Any]]:
        out = Path(tempfile.mkdtemp(dir=_copies().name))
        self._copy_out(out)
        entry = next(iter(json.loads((out / "trials.json").read_bytes())), {"folder": "none"})
        return out / entry["folder"], entry


@cache
def _copies() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="latentsweep-files-")
