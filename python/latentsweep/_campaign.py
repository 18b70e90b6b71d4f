"""`Campaign`: the frames, fits and figures of a stored campaign."""

from __future__ import annotations

import io
import json
import runpy
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ._binary import StrPath, Target
from ._display import Display
from ._errors import Error, InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FRAME_FLAGS = ("--format=parquet", "--all-parameters")

# The cell rows of the latest `run` under each name, as a hash. See `Campaign._call`.
_latest_runs: dict[tuple[object, ...], int] = {}


def results(
    name: str,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
) -> Campaign:
    """Opens a campaign, finished or not, without training anything.

    With neither `store` nor `coordinator`, it looks where the `results` command would.

    Raises:
        InputError: There is no such campaign or store.
    """
    target = Target.of(store, coordinator, token)
    cells = target.call(["results", *FRAME_FLAGS, "--", name], Display(quiet=False))
    return Campaign(name, target, cells)


class Campaign:
    """A campaign in a store or on a coordinator. `run` and `results` make one.

    Frames have a column for every parameter, so those of different campaigns can be concatenated.
    Each frame is read once. To see an unfinished campaign's later rows, call `results` again.
    """

    def __init__(self, name: str, target: Target, cells: bytes) -> None:
        self.name = name
        self._target = target
        self._cells = cells
        self._place = (name, target.folder, *target.variables.items())
        self._run = _latest_runs.get(self._place)

    @classmethod
    def _from_run(cls, name: str, target: Target, cells: bytes) -> Campaign:
        campaign = cls(name, target, cells)
        campaign._run = _latest_runs[campaign._place] = hash(cells)
        return campaign

    def __repr__(self) -> str:
        return f"<latentsweep.Campaign {self.name!r}>"

    @cached_property
    def cells(self) -> DataFrame:
        """A row for each cell, with the mean and median samples and their 95% intervals."""
        return _frame(self._cells)

    @cached_property
    def trials(self) -> DataFrame:
        """A row for each trial."""
        return _frame(self._call("results", [*FRAME_FLAGS, "--trials"]))

    @cached_property
    def curves(self) -> DataFrame:
        """A row for each point of each trial's learning curve."""
        return _frame(self._call("results", [*FRAME_FLAGS, "--curves"]))

    def fit(
        self,
        along: str | None = None,
        *,
        start: float | None = None,
        end: float | None = None,
        sweep: str | None = None,
    ) -> DataFrame:
        """The exponent of the samples along one key or formula, or along every numeric axis.

        `start` and `end` limit the range of that key, and are both included.
        """
        flags = _flags({"along": along, "from": start, "to": end, "sweep": sweep})
        return _frame(self._call("fit", ["--format=parquet", *flags]))

    def compare(
        self, key: str | None = None, *values: object, sweep: str | None = None
    ) -> DataFrame:
        """The ratio of the samples that two settings need.

        The first of `values` is the baseline, as in `compare("model", "gaussian", "bsc")`. With no
        `key`, every axis that is not numeric is compared against its first value.
        """
        setting = [] if key is None else [f"{key}={_listed(values)}" if values else key]
        flags = _flags({"sweep": sweep})
        return _frame(self._call("compare", ["--format=parquet", *flags], setting))

    def boundary(self, *, sweep: str | None = None) -> DataFrame:
        """Where half the seeds reach, with a row for each line of cells. It needs `boundary=`."""
        return _frame(self._call("boundary", ["--format=parquet", *_flags({"sweep": sweep})]))

    def plot(
        self,
        x: str | None = None,
        *,
        by: str | None = None,
        where: Mapping[str, object] | None = None,
        sweep: str | None = None,
        metric: str | None = None,
        median: bool = False,
        kind: Literal["trend", "heat_map", "curves", "candidates", "boundary"] = "trend",
        ax: Axes | None = None,
    ) -> Axes:
        """Draws the first figure of this kind that `report` would, and returns its axes.

        Args:
            x: The key or formula on the horizontal axis.
            by: The key whose values get a colour each, or a row of the heat map. "seed" works too.
            where: For some keys, the value or the list of values to keep.
            sweep: The sweep to draw. The default is the first.
            metric: The metric to draw, if the trials have no threshold. The default is the first.
            median: Draw medians even where there are means.
            kind: The result against `x`, a heat map of two keys, learning curves, the candidates
                of `tune`, or the map of a `boundary`.
            ax: The matplotlib axes to draw on. The default is those of a new figure.
        """
        from matplotlib import pyplot

        flags = _flags({"x": x, "by": by, "sweep": sweep}) + ["--median"] * median
        flags += [f"--where={key}={_listed(values)}" for key, values in (where or {}).items()]
        with tempfile.TemporaryDirectory() as folder:
            self._call("report", [f"--out={folder}", *flags], quiet=True)
            figures = json.loads(Path(folder, "figures.json").read_bytes())["figures"]
            of_kind = {name: figure for name, figure in figures.items() if figure["kind"] == kind}
            if not of_kind:
                kinds = sorted({figure["kind"] for figure in figures.values()})
                raise InputError(f"{self.name!r} has no figure of kind {kind!r}; it has {kinds}")
            drawn = {
                name: figure.get("colour", figure["y"])["column"]
                for name, figure in of_kind.items()
            }
            name = next((name for name in drawn if metric in (None, drawn[name])), None)
            if name is None:
                known = sorted(set(drawn.values()))
                raise InputError(f"{self.name!r} has no figure of {metric!r}; it has {known}")
            axes = ax or pyplot.subplots(layout="constrained")[1]
            # Every report comes with this script, which draws its figures with matplotlib.
            runpy.run_path(str(Path(folder, "redraw.py")))["draw"](axes, name, figures[name])
        if axes.get_legend_handles_labels()[1]:
            axes.legend(frameon=False)
        return axes

    def _call(
        self, command: str, flags: list[str], arguments: Iterable[str] = (), *, quiet: bool = False
    ) -> bytes:
        # The store knows a campaign only by its name, so after a later run under that name it
        # would answer for other cells than those of `self.cells`.
        if self._run not in (None, _latest_runs.get(self._place)):
            raise Error(
                f"a later run has replaced the campaign {self.name!r}; run this one again, which "
                "reuses its trials, or give each run its own name="
            )
        return self._target.call(
            [command, *flags, "--", self.name, *arguments], Display(quiet=quiet)
        )


def _frame(parquet: bytes) -> DataFrame:
    import pandas

    return pandas.read_parquet(io.BytesIO(parquet))


def _flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{flag}={value}" for flag, value in values.items() if value is not None]


def _listed(values: object) -> str:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return ",".join(
        str(value).lower() if isinstance(value, bool) else str(value) for value in several
    )
