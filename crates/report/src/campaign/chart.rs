//! One figure of a report, with its words and its numbers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use latentsweep_plot::Figure;
use serde_json::json;

use super::caption::Caption;

#[derive(Clone, Debug)]
pub struct Chart {
    /// A file stem that is safe on any system, and unique in the report.
    pub name: String,
    pub caption: String,
    pub figure: Figure,
    /// The numbers that it shows.
    pub csv: String,
    /// A hash that changes with the caption or the numbers.
    pub version: u64,
    /// What `redraw.py` needs beside the CSV.
    pub(super) recipe: serde_json::Value,
}

impl Chart {
    /// `columns` names those of the CSV that give x, y and a heat map's colours.
    /// `recipe` has the `kind` of figure, and whatever `redraw.py` needs beside its title and axes.
    pub(super) fn new(
        name: String,
        caption: Caption,
        figure: Figure,
        (csv, columns): (String, &[String]),
        mut recipe: serde_json::Value,
    ) -> Self {
        let bar = figure.heat_map.as_ref().map(|map| ("colour", &map.bar));
        for ((side, axis), column) in [("x", &figure.x), ("y", &figure.y)].into_iter().chain(bar).zip(columns)
        {
            let (scale, limits) = (axis.scale.map(<&str>::from), axis.limits.filter(|[from, to]| from < to));
            recipe[side] = json!({ "column": column, "label": axis.label, "scale": scale, "lim": limits, "ticks": axis.ticks });
        }
        recipe["title"] = json!(figure.title);
        let caption = caption.0.join(" ");
        let version = BuildHasherDefault::<DefaultHasher>::new().hash_one((&csv, &caption));
        Self { name, caption, figure, csv, version, recipe }
    }
}

/// Names for the columns of a chart's CSV that come from keys and metrics, which users are free to name.
pub(super) fn columns<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut columns: Vec<String> = Vec::new();
    for name in names {
        let is_taken = |name: &str| {
            ["series", "kind", "lo", "hi"].contains(&name) || columns.iter().any(|column| column == name)
        };
        columns.push(crate::rows::unused_name(name, is_taken));
    }
    columns
}
