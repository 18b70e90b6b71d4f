//! One figure of a report, with its words and its numbers.

use latentsweep_plot::Figure;

#[derive(Clone, Debug)]
pub struct Chart {
    /// A file stem that is safe on any system, and unique in the report.
    pub name: String,
    pub caption: String,
    pub figure: Figure,
    /// The numbers that it shows.
    pub csv: String,
    /// What `redraw.py` needs beside those.
    pub(super) recipe: serde_json::Value,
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
