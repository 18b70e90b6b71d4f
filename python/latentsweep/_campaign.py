"""`Campaign`: the frames, fits and figures of a stored campaign."""

from __future__ import annotations

import html
import json
import re
import runpy
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ._binary import StrPath, Target
from ._display import Display
from ._errors import InputError
from ._kept import KeptTrial
from ._settings import as_flags, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FRAME_FLAGS = ("--format=parquet", "--all-parameters")

# These hold nothing for trials with no threshold.
_OF_THRESHOLDS = [
    "threshold",
    "reached",
    "mean",
    "mean_lo",
    "mean_hi",
    "median",
    "median_lo",
    "median_hi",
    "median_coverage",
    "ert",
    "bayes_loss",
    "samples_before",
    "last_loss",
    "loss",
]


def results(
    name: str,
    /,
    *,
    store: StrPath | None = None,
    coordinator: str | None = None,
    token: str | None = None,
) -> Campaign:
    """Opens a campaign, finished or not, without training anything, and returns the `Campaign`.

        latentsweep.results("wide").cells
        latentsweep.results("wide@1", store="runs.db")     # its first submission

    With neither `store` nor `coordinator`, it looks where the `results` command would.

    Raises:
        InputError: There is no such campaign or store.
    """
    target = Target.of(store, coordinator, token)
    if not re.search(r"@\d+$", name):
        history = target.call(["log", "--format=json", "--", name], Display(quiet=False))
        name += f"@{max(row['number'] for row in json.loads(history))}"
    return Campaign(
        name, target, target.call(["results", *FRAME_FLAGS, "--", name], Display(quiet=False))
    )


class Campaign:
    """One submission of a campaign, in a store or on a coordinator. `run` and `results` make one.

        campaign.cells, campaign.fit("d"), campaign.plot("d"), campaign.trial(d=60, seed=0)

    Frames have a column for every parameter, so those of different campaigns can be concatenated.
    Each frame is read once. To see an unfinished campaign's later rows, call `results` again.

    Attributes:
        name: The campaign's name.
        submission: `NAME@N`, which means this grid and this code whatever is submitted later.
    """

    def __init__(self, submission: str, target: Target, cells: bytes | None) -> None:
        self.submission = submission
        self.name = submission.rpartition("@")[0]
        self._target = target
        self._cells = cells or self._call("results", [*FRAME_FLAGS])

    def __repr__(self) -> str:
        # By itself, pandas would leave out the middle columns, which hold the answer.
        table = self._table.to_string(max_rows=60, line_width=shutil.get_terminal_size().columns)
        return f"{self.submission}\n{table}"

    def _repr_html_(self) -> str:
        return f"<p><b>{html.escape(self.submission)}</b></p>{self._table.to_html(max_rows=60)}"

    @cached_property
    def _table(self) -> DataFrame:
        """The columns that the campaign sets, and those results that some cell has."""
        rows = _frame(self._call("results", ["--format=parquet"], quiet=True, warns=False))
        is_dull = [
            name for name in ("sweep", "trainer") if name in rows and rows[name].nunique() == 1
        ]
        return rows.drop(columns=is_dull).dropna(axis="columns", how="all")

    @cached_property
    def cells(self) -> DataFrame:
        """A frame with a row for each cell: the mean and median samples, and their 95% intervals.

        campaign.cells[["d", "median", "median_lo", "median_hi"]]
        """
        return _rows(self._cells)

    @cached_property
    def trials(self) -> DataFrame:
        """A frame with a row for each trial.

        campaign.trials.groupby("d")["samples"].max()
        """
        return _rows(self._call("results", [*FRAME_FLAGS, "--trials"], warns=False))

    @cached_property
    def curves(self) -> DataFrame:
        """A frame with a row for each point of each trial's curve, and a column for each metric.

        campaign.curves.query("seed == 0").plot(x="samples", y="loss")
        """
        return _rows(self._call("results", [*FRAME_FLAGS, "--curves"], warns=False))

    def trial(self, *, sweep: str | None = None, **values: object) -> KeptTrial:
        """Returns the one trial that has these values, with its `row`, its `log` and its `files`.

        torch.load(campaign.trial(d=60, seed=0).files["weights.pt"])
        """
        flags = as_flags({"sweep": sweep})
        flags += [f"--where={key}={_one(value)}" for key, value in values.items()]
        rows = json.loads(self._call("results", ["--trials", "--format=json", *flags], warns=False))
        if len(rows) != 1:
            keys = list(rows[0])[: list(rows[0]).index("seed") + 1] if rows else []
            differing = [key for key in keys if any(row[key] != rows[0][key] for row in rows)]
            hint = f"; they differ in {', '.join(differing)}" if differing else ""
            raise InputError(f"{len(rows)} trials of {self.name!r} have {values}{hint}")
        return KeptTrial(
            rows[0], lambda out: self._call("files", [f"--out={out}", *flags], quiet=True)
        )

    def export(self, folder: StrPath) -> Path:
        """Writes the campaign, its code, its versions and its rows into a new folder, and returns it.

        campaign.export("for-the-paper")     # there, `latentsweep run campaign.toml` works
        """
        self._call("export", [f"--out={Path(folder).absolute()}"])
        return Path(folder)

    def fit(
        self,
        along: str | None = None,
        *,
        start: float | None = None,
        end: float | None = None,
        metric: str | None = None,
        sweep: str | None = None,
    ) -> DataFrame:
        """Returns a frame with the exponent of the samples along a key, a formula or each axis.

            campaign.fit("d", start=100)[["exponent", "exponent_lo", "exponent_hi"]]

        `start` and `end` limit the range of that key, and are both included. `metric` names a
        final metric, such as "loss", to use in place of the samples.
        """
        flags = as_flags(
            {"along": along, "from": start, "to": end, "metric": metric, "sweep": sweep}
        )
        return _frame(self._call("fit", ["--format=parquet", *flags]))

    def compare(
        self,
        key: str | None = None,
        *values: object,
        metric: str | None = None,
        sweep: str | None = None,
    ) -> DataFrame:
        """Returns a frame with the ratio of the samples that two settings need.

            campaign.compare("model", "gaussian", "bsc")

        The first of `values` is the baseline. With no `key`, every axis that is not numeric is
        compared against its first value. `metric` is as in `fit`.
        """
        setting = [] if key is None else [f"{key}={_listed(values)}" if values else key]
        flags = as_flags({"metric": metric, "sweep": sweep})
        return _frame(self._call("compare", ["--format=parquet", *flags], setting))

    def law(
        self,
        formula: str,
        *,
        metric: str = "loss",
        solve: str | None = None,
        at: Mapping[str, float] | None = None,
        sweep: str | None = None,
    ) -> DataFrame:
        """Fits a formula to a final metric. Its names that are no keys or metrics are the unknowns.

            campaign.law("E + A/N^a + B/D^b", solve="D", at={"N": 1e9, "loss": 2.4})

        Returns a frame with a row for each unknown: `name`, `estimate`, `lo`, `hi` and `status`.
        With `at`, a last row has the value of `solve` that gives the metric there, or else the
        metric that the law predicts.
        """
        flags = as_flags({"metric": metric, "solve": solve, "sweep": sweep})
        flags += [f"--at={key}={float(value)!r}" for key, value in (at or {}).items()]
        return _frame(self._call("law", ["--format=parquet", *flags], [formula]))

    def boundary(self, *, sweep: str | None = None) -> DataFrame:
        """Returns a frame that says where half the seeds reach, with a row for each line of cells.

        latentsweep.run("edge.toml", boundary="delta").boundary()
        """
        return _frame(self._call("boundary", ["--format=parquet", *as_flags({"sweep": sweep})]))

    def plot(
        self,
        x: str | None = None,
        *,
        by: str | None = None,
        where: Mapping[str, object] | None = None,
        sweep: str | None = None,
        metric: str | None = None,
        law: str | None = None,
        median: bool = False,
        kind: Literal["trend", "heat_map", "curves", "candidates", "boundary", "law"] | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draws a figure that `report` would, and returns its matplotlib axes.

            campaign.plot("d", by="lr").set_title("More features cost nothing")

        If several figures fit the arguments, it draws the first, and a warning names the others.

        Args:
            x: The key or formula on the horizontal axis.
            by: The key whose values get a colour each, or a row of the heat map. "seed" works too.
            where: For some keys, the value or the list of values to keep.
            sweep: The sweep to draw. The default is the first.
            metric: The final metric to draw, in place of the samples.
            law: A formula to fit to the loss or to `metric`, and to draw through the cells.
            median: Draw medians even where there are means.
            kind: The result against `x`, a heat map of two keys, learning curves, the candidates
                of `tune`, the map of a `boundary`, or the law. The default is the first, or the
                law if one is given.
            ax: The matplotlib axes to draw on. The default is those of a new figure.
        """
        from matplotlib import pyplot

        kind = kind or ("law" if law else "trend")
        flags = as_flags({"x": x, "by": by, "sweep": sweep, "metric": metric, "law": law})
        flags += ["--median"] * median
        flags += [f"--where={key}={_listed(values)}" for key, values in (where or {}).items()]
        with tempfile.TemporaryDirectory() as folder:
            self._call("report", [f"--out={folder}", *flags], quiet=True)
            figures = json.loads(Path(folder, "figures.json").read_bytes())["figures"]
            of_kind = {name: figure for name, figure in figures.items() if figure["kind"] == kind}
            if not of_kind:
                kinds = sorted({figure["kind"] for figure in figures.values()})
                raise InputError(f"{self.name!r} has no figure of kind {kind!r}; it has {kinds}")
            name, *others = of_kind
            if others:
                hint = "choose with x, by, where, sweep or metric"
                warnings.warn(f"drew {name}, and not {', '.join(others)}; {hint}", stacklevel=2)
            axes = ax or pyplot.subplots(layout="constrained")[1]
            # Every report comes with this script, which draws its figures with matplotlib.
            runpy.run_path(str(Path(folder, "redraw.py")))["draw"](axes, name, figures[name])
        if axes.get_legend_handles_labels()[1]:
            axes.legend(frameon=False)
        return axes

    def _call(
        self,
        command: str,
        flags: list[str],
        arguments: Iterable[str] = (),
        *,
        quiet: bool = False,
        warns: bool = True,
    ) -> bytes:
        """Without `warns`, it does not repeat what reading the cells has said."""
        display = Display(quiet=quiet, warns=warns)
        return self._target.call([command, *flags, "--", self.submission, *arguments], display)


def _rows(parquet: bytes) -> DataFrame:
    """Without the columns that cannot apply to any of these trials."""
    rows = _frame(parquet)
    has_threshold = "threshold" in rows and rows["threshold"].notna().any()
    is_built_in = "trainer" not in rows or (rows["trainer"] != "command").any()
    idle = _OF_THRESHOLDS if not has_threshold else [] if is_built_in else ["bayes_loss"]
    is_empty = [
        name for name in idle if name in rows and (name == "reached" or rows[name].isna().all())
    ]
    return rows.drop(columns=is_empty)


def _frame(parquet: bytes) -> DataFrame:
    """Converts a column at a time, so that no more than one is held twice."""
    import pandas
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(parquet))
    columns = {name: file.read([name]).to_pandas()[name] for name in file.schema_arrow.names}
    return pandas.DataFrame(columns, copy=False)


def _one(value: object) -> str:
    """A value as `--where` reads it."""
    if value is None:
        return "none"
    if isinstance(value, tuple | list | Mapping):
        return json.dumps(plain(value), ensure_ascii=False)
    return _listed(value)


def _listed(values: object) -> str:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return ",".join(
        str(value).lower() if isinstance(value, bool) else str(value) for value in several
    )
