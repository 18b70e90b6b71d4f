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
from matplotlib.transforms import ScaledTranslation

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
# By the kind of a cell that has no value: the kind of such a seed, the marker and the legend.
SHORTFALLS = {
    "beyond_budget": ("seed_not_reached", "^", "out of budget"),
    "ended": ("seed_ended", "^", "ended"),
    "below_bayes": ("seed_below_bayes", "s", "unreachable"),
    "diverged": ("seed_diverged", "x", "diverged"),
    "unreported": ("seed_unreported", "s", "not reported"),
}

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
    top = recipe["y"]["lim"][1] if recipe["y"]["lim"] else math.inf
    # A shortfall with no height of its own lies on the edge that is worst.
    edge = 1 if y == "samples" else 0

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
        low, high = numbers(cells, "lo"), [min(end, top) for end in numbers(cells, "hi")]
        if has_names:
            axes.vlines(across(cells), low, high, color=colour)
        else:
            axes.fill_between(across(cells), low, high, color=colour, alpha=0.18, linewidth=0)
        line = "none" if has_names or recipe["scatter"] else "--" if index % 2 else "-"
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
        for kind, (seed_kind, marker, _) in SHORTFALLS.items():
            for some, size in [(of_kind(own, seed_kind), 4), (of_kind(own, kind), 7)]:
                has_height = kind in ("beyond_budget", "ended") and y == "samples"
                heights = numbers(some, y) if has_height else [edge] * len(some)
                place = axes.transData if has_height else axes.get_xaxis_transform()
                # Shortfalls of one kind all stand at one height, so each colour steps aside.
                step = (index - (len(labels) - 1) / 2) / 10
                aside = place + ScaledTranslation(step, 0, axes.figure.dpi_scale_trans)
                style: Recipe = {"color": colour, "mfc": "white", "ms": size, "clip_on": False}
                axes.plot(across(some), heights, marker, transform=aside, **style)
        if recipe["sizes_needed"][index] is not None:
            axes.axvline(recipe["sizes_needed"][index], color=colour, ls=":")
    for kind, (seed_kind, marker, legend) in SHORTFALLS.items():
        if of_kind(rows, kind, seed_kind):
            axes.plot([], [], marker, color="grey", mfc="white", label=legend)
    if recipe["target"] is not None:
        axes.axhline(recipe["target"], color="grey", ls=":", label="target")
    if recipe["baseline"] is not None:
        axes.axhline(recipe["baseline"], color="black", ls=":", label="commonest class")


def heat_map(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    colour, width = recipe["colour"], len(recipe["x"]["ticks"])
    values = [
        float(row[colour["column"]]) if row["kind"] in ESTIMATES else math.nan for row in rows
    ]
    grid = [values[start : start + width] for start in range(0, len(values), width)]
    has_values = bool(of_kind(rows, *ESTIMATES))
    norm = (LogNorm if colour["scale"] == "log" and has_values else Normalize)(*colour["lim"] or [])
    axes.set_facecolor("#e6e6e6")
    image = axes.imshow(grid, norm=norm, origin="lower", aspect="auto")
    if has_values:
        axes.figure.colorbar(image, ax=axes, label=as_typed(colour["label"]))
    for kind, (_, marker, legend) in SHORTFALLS.items():
        tiles = [index for index, row in enumerate(rows) if row["kind"] == kind]
        if tiles:
            columns, lines = [tile % width for tile in tiles], [tile // width for tile in tiles]
            axes.plot(columns, lines, marker, color="black", mfc="none", label=legend)
    for line, crossing in enumerate(recipe.get("crossings", [])):
        if crossing:
            axes.plot(crossing[1:], [line, line], color=COLOURS[1])
            axes.plot(crossing[0], line, "D", color=COLOURS[1], ms=4)


def curves(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    for colour, label in zip(COLOURS, distinct(rows, "series"), strict=False):
        own = [row for row in rows if row["series"] == label]
        values = numbers(own, recipe["y"]["column"])
        axes.plot(numbers(own, "samples"), values, color=colour, label=label)
        if own[0]["bayes_loss"]:
            axes.axhline(float(own[0]["bayes_loss"]), color=colour, ls=":", lw=0.8)
    for threshold in filter(None, distinct(rows, "threshold")):
        axes.axhline(float(threshold), color="black", ls="--", label="threshold")


def law(axes: Axes, rows: list[Row], recipe: Recipe) -> None:
    x, y = recipe["x"]["column"], recipe["y"]["column"]
    cells, line = of_kind(rows, "cell"), of_kind(rows, "law")
    across, low, high = (numbers(line, column) for column in (x, "lo", "hi"))
    axes.fill_between(across, low, high, color=COLOURS[1], alpha=0.18, linewidth=0)
    axes.plot(numbers(cells, x), numbers(cells, y), "o", color=COLOURS[0], ms=3, label="cells")
    axes.plot(across, numbers(line, y), color=COLOURS[1], label=as_typed(recipe["formula"]))


DRAWERS = {
    "trend": trend,
    "candidates": trend,
    "heat_map": heat_map,
    "boundary": heat_map,
    "curves": curves,
    "law": law,
}


def draw(axes: Axes, name: str, recipe: Recipe) -> None:
    """Draws one figure of the report on `axes`, with its labels and title."""
    with open(FOLDER / f"{name}.csv", newline="", encoding="utf-8") as file:
        rows = [{key: as_typed(text) for key, text in row.items()} for row in csv.DictReader(file)]
    for side in "xy":
        given = recipe[side]
        axes.set(**{side + key: given[key] for key in ("label", "scale", "lim") if given.get(key)})
    axes.set_title(as_typed(recipe["title"] or ""), loc="left")
    DRAWERS[recipe["kind"]](axes, rows, recipe)
    for side, axis in [("x", axes.xaxis), ("y", axes.yaxis)]:
        if ticks := recipe[side].get("ticks"):
            ticks = ticks[:: math.ceil(len(ticks) / 10)]
            axis.set_ticks([at for at, _ in ticks], [as_typed(label) for _, label in ticks])
            axis.set_ticks([], minor=True)
    if DRAWERS[recipe["kind"]] is trend and not any(row[recipe["y"]["column"]] for row in rows):
        axes.set_yticks([])


def redraw(name: str, recipe: Recipe) -> None:
    figure, axes = plt.subplots(layout="constrained")
    draw(axes, name, recipe)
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
