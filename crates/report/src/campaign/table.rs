//! A sweep's cells as a table for people, and that table in LaTeX.

use latentsweep_common::{printable, with_separators};
use latentsweep_statistics::CellFindings;

use super::axes::{spread, symbol};
use super::reading::{Reading, Statistic};
use super::view::View;

const MAX_ROWS: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
    /// Says so if rows were left out.
    pub(super) note: Option<String>,
}

impl Table {
    pub(super) fn of(view: &View) -> Self {
        let parameters = || view.directions.iter().flat_map(|direction| &direction.axis.parameters);
        let (statistics, titles): (&[_], &[_]) = if view.is_real_data {
            (&[Statistic::Accuracy], &["seeds", "mean accuracy (interval)"])
        } else {
            (
                &[Statistic::Mean, Statistic::Median],
                &["seeds", "reached", "mean samples (interval)", "median samples (interval)"],
            )
        };
        let row = |found: &CellFindings| {
            let cell = view.cell(found);
            let setting = |parameter: &&latentsweep_common::Parameter| {
                parameter.shown(&cell).map_or("–".to_owned(), |value| value.readable())
            };
            let readings: Vec<_> = statistics
                .iter()
                .map(|&statistic| Reading::of(&view.found.sweep, found, statistic))
                .collect();
            let Reading { seeds, planned, .. } = &readings[0];
            let of_planned = if readings[0].is_partial() { format!(" of {planned}") } else { String::new() };
            let reached = seeds.iter().filter(|(_, value)| value.is_some()).count();
            let mut row: Vec<_> = parameters().map(setting).collect();
            row.push(format!("{}{of_planned}", seeds.len()));
            row.extend((!view.is_real_data).then(|| reached.to_string()));
            row.extend(readings.iter().map(|reading| estimate(reading, view.is_real_data)));
            row
        };
        let count = view.found.cells.len();
        let all = with_separators(count as u64);
        Self {
            header: parameters()
                .map(|parameter| symbol(parameter))
                .chain(titles.iter().copied())
                .map(str::to_owned)
                .collect(),
            rows: spread(view.found.cells.iter().collect(), MAX_ROWS).into_iter().map(row).collect(),
            note: (count > MAX_ROWS)
                .then(|| format!("These are {MAX_ROWS} of {all} cells; `latentsweep results` prints all.")),
        }
    }

    /// A `tabular` for the booktabs package.
    pub(super) fn latex(&self) -> String {
        // The braces keep a leading bracket or star from being read as part of the line before.
        let line = |entries: &Vec<String>| {
            entries.iter().map(|entry| format!("{{{}}}", latex_text(entry))).collect::<Vec<_>>().join(" & ")
                + " \\\\\n"
        };
        format!(
            "% Needs \\usepackage{{booktabs}}. {}\n\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
            self.note.as_deref().unwrap_or("Use it with \\input."),
            "r".repeat(self.header.len()),
            line(&self.header),
            self.rows.iter().map(line).collect::<String>(),
        )
    }
}

fn estimate(reading: &Reading, is_accuracy: bool) -> String {
    let spell = |value: f64| match value {
        _ if is_accuracy => format!("{value:.3}"),
        f64::INFINITY => "> budget".to_owned(),
        _ => with_separators(value.round() as u64),
    };
    match reading.estimate.map(|estimate| (estimate.value, estimate.interval)) {
        None => "–".to_owned(),
        Some((value, Some([low, high]))) if low.is_finite() => {
            format!("{} ({} to {})", spell(value), spell(low), spell(high))
        }
        Some((value, _)) => spell(value),
    }
}

fn latex_text(text: &str) -> String {
    let spell = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        'δ' => "$\\delta$".to_owned(),
        'τ' => "$\\tau$".to_owned(),
        'γ' => "$\\gamma$".to_owned(),
        '₁' => "$_1$".to_owned(),
        '₂' => "$_2$".to_owned(),
        '–' => "--".to_owned(),
        '\n' => " ".to_owned(),
        _ => character.to_string(),
    };
    printable(text).chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text_in_latex() {
        assert_eq!(
            super::latex_text("\\input{a_b} 5% & δ > ^^41"),
            "\\textbackslash{}input\\{a\\_b\\} 5\\% \\& $\\delta$ $>$ \\textasciicircum{}\\textasciicircum{}41"
        );
    }
}
