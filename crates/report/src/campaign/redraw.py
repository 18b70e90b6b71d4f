"""Redraws this report's figures from their CSV files: `python redraw.py` writes them to redrawn/.

It needs matplotlib 3.7 or later, and is meant to be edited. figures.json has each figure's labels and scales.
"""

import csv
import json
import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.transforms import offset_copy

FOLDER = Path(__file__).resolve().parent
COLOURS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
]  # Okabe and Ito
MARKERS = "os^Dv"
ESTIMATES = ("mean", "median")

Row = dict[str, str]
Recipe = dict[str, Any]


def as_typed(text: str) -> str:
    """Drops the quote that guards a spreadsheet, and keeps a dollar sign from starting a formula."""
    return text.removeprefix("'").replace("$", r"\$")


def numbers(rows: list[Row], column: str) -> list[float]:
    return [float(row[column] or "nan") for row in rows]


def distinct(rows: list[Row], column: str) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows))


def of_kind(rows: list[Row], *kinds: str) -> list[Row]:
    return [row for row in rows if row["kind"] in kinds]


def trend(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    x, y = recipe["x"]["column"], recipe["y"]["column"]
    has_names = recipe["x"]["scale"] is None
    names, labels = distinct(rows, x), distinct(rows, "series")
    top = max(
        (value for value in numbers(rows, y) + numbers(rows, "hi") if math.isfinite(value)),
        default=1.0,
    )

    def across(some: list[Row]) -> list[float]:
        if not has_names:
            return numbers(some, x)
        return [
            names.index(row[x]) + (labels.index(row["series"]) + 0.5) / len(labels) / 2 - 0.25
            for row in some
        ]

    for index, label in enumerate(labels):
        own, colour = [row for row in rows if row["series"] == label], COLOURS[index]
        cells = [row for row in own if not row["seed"]]
        values = [float(row[y]) if row["kind"] in ESTIMATES else math.nan for row in cells]
        low, high = numbers(cells, "lo"), [min(end, 1.2 * top) for end in numbers(cells, "hi")]
        if has_names:
            axes.vlines(across(cells), low, high, color=colour)
        else:
            axes.fill_between(across(cells), low, high, color=colour, alpha=0.18, linewidth=0)
        line = "none" if has_names else "--" if index % 2 else "-"
        axes.plot(
            across(cells),
            values,
            color=colour,
            marker=MARKERS[index % 5],
            ms=4,
            ls=line,
            label=label,
        )
        seeds = of_kind(own, "seed")
        axes.scatter(across(seeds), numbers(seeds, y), s=5, color=colour, alpha=0.5, linewidths=0)
        partial = [row for row in of_kind(own, *ESTIMATES) if row["n"] != row["planned"]]
        axes.plot(across(partial), numbers(partial, y), "o", color=colour, mfc="white", ms=5)
        # Triangles all stand at the budget, so each colour steps aside.
        aside = offset_copy(
            axes.transData, plt.gcf(), 7 * (index - (len(labels) - 1) / 2), units="points"
        )
        for some, size in [
            (of_kind(own, "seed_not_reached"), 4),
            (of_kind(own, "beyond_budget"), 7),
        ]:
            axes.plot(
                across(some),
                numbers(some, y),
                "^",
                color=colour,
                mfc="white",
                ms=size,
                transform=aside,
            )
            axes.update_datalim(list(zip(across(some), numbers(some, y), strict=True)))
    if recipe["target"] is not None:
        axes.axhline(recipe["target"], color="grey", ls=":", label="target")
    if has_names:
        axes.set_xticks(range(len(names)), names)
    elif len(names) <= 8:
        axes.set_xticks([float(name) for name in names], names)
        axes.set_xticks([], minor=True)
    if y == "samples" and recipe["y"]["scale"] == "linear":
        axes.set_ylim(0, 1.1 * top)


def heat_map(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    x, y, colour = recipe["x"]["column"], recipe["y"]["column"], recipe["colour"]
    columns, lines = distinct(rows, x), distinct(rows, y)
    values = [
        float(row[colour["column"]]) if row["kind"] in ESTIMATES else math.nan for row in rows
    ]
    grid = [values[start : start + len(columns)] for start in range(0, len(values), len(columns))]
    norm = LogNorm() if colour["scale"] == "log" and of_kind(rows, *ESTIMATES) else Normalize()
    axes.set_facecolor("#e6e6e6")
    plt.colorbar(axes.imshow(grid, norm=norm, origin="lower", aspect="auto"), label=colour["label"])
    for row in of_kind(rows, "beyond_budget"):
        axes.plot(columns.index(row[x]), lines.index(row[y]), "k^", markerfacecolor="none")
    for axis, names in [(axes.xaxis, columns), (axes.yaxis, lines)]:
        step = math.ceil(len(names) / 10)
        axis.set_ticks(range(0, len(names), step), names[::step])


def curves(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    for colour, label in zip(COLOURS, distinct(rows, "series"), strict=False):
        own = [row for row in rows if row["series"] == label]
        axes.plot(numbers(own, "samples"), numbers(own, "loss"), color=colour, label=label)
        if own[0]["bayes_loss"]:
            axes.axhline(float(own[0]["bayes_loss"]), color=colour, ls=":", lw=0.8)
    for threshold in filter(None, distinct(rows, "threshold")):
        axes.axhline(float(threshold), color="black", ls="--", label="threshold")


def redraw(name: str, recipe: Recipe) -> None:
    with open(FOLDER / f"{name}.csv", newline="", encoding="utf-8") as file:
        rows = [{key: as_typed(text) for key, text in row.items()} for row in csv.DictReader(file)]
    figure, axes = plt.subplots(layout="constrained")
    for side in "xy":
        given = recipe[side]
        axes.set(**{side + key: given[key] for key in ("label", "scale", "lim") if given.get(key)})
    axes.set_title(as_typed(recipe["title"] or ""), loc="left")
    {"trend": trend, "heat_map": heat_map, "curves": curves}[recipe["kind"]](axes, rows, recipe)
    if axes.get_legend_handles_labels()[1]:
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    for extension in ("pdf", "png"):
        figure.savefig(FOLDER / "redrawn" / f"{name}.{extension}", dpi=300)
    plt.close(figure)


if __name__ == "__main__":
    report = json.loads((FOLDER / "figures.json").read_text(encoding="utf-8"))
    plt.rc("figure", figsize=report["inches"])
    plt.rc("font", size=report["font_size"])
    plt.rc("pdf", fonttype=42)
    (FOLDER / "redrawn").mkdir(exist_ok=True)
    for name, recipe in report["figures"].items():
        redraw(name, recipe)
