//! A sweep's cells as a table for people, and that table in LaTeX.

use std::collections::BTreeSet;

use latentsweep_common::{printable, with_separators};
use latentsweep_statistics::{CellFindings, Shortfall, Tuned, four_digits, percent};

use super::axes::symbol;
use super::reading::{Reading, Statistic};
use super::thinning::spread;
use super::view::View;

const MAX_ROWS: usize = 200;
const NONE: &str = "–";

#[derive(Clone, Debug)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Says so if rows were left out.
    pub note: Option<String>,
}

impl Table {
    pub(super) fn of(view: &View) -> Self {
        let cells: Vec<&CellFindings> = spread(view.found.cells.iter().collect(), MAX_ROWS);
        let mut columns: Vec<(String, Vec<String>)> = Vec::new();
        let sweep = &view.found.sweep;
        let mut keys: Vec<_> =
            view.directions.iter().flat_map(|direction| direction.axis.parameters.clone()).collect();
        keys.extend(sweep.derived_keys().filter(|key| !keys.contains(key)).collect::<Vec<_>>());
        for parameter in keys {
            let is_derived = sweep.derived_keys().any(|key| key == parameter);
            let setting = |found: &&CellFindings| {
                let value = parameter
                    .shown(&view.cell(found))
                    .filter(|_| !is_derived || found.tuned != Some(Tuned::Open));
                value.map_or(NONE.to_owned(), |value| value.readable())
            };
            columns.push((symbol(parameter).to_owned(), cells.iter().map(setting).collect()));
        }
        if sweep.tuning().is_some() {
            let tuned =
                cells.iter().map(|found| found.tuned.and_then(Tuned::name).unwrap_or(NONE).replace('_', " "));
            columns.push(("tuned".to_owned(), tuned.collect()));
        }
        let read =
            |statistic| -> Vec<Reading> { cells.iter().map(|found| view.read(found, statistic)).collect() };
        let medians = read(Statistic::MedianSamples);
        let mut add = |title: &str, readings: &[Reading], entry: &dyn Fn(&Reading) -> String| {
            columns.push((title.to_owned(), readings.iter().map(entry).collect()));
        };
        add("seeds", &medians, &|reading| match reading.is_partial() {
            true => format!("{} of {}", reading.seeds.len(), reading.planned),
            false => reading.planned.to_string(),
        });
        let has_threshold = view.statistics.first().is_some_and(|statistic| !statistic.is_metric());
        if has_threshold {
            add("reached", &medians, &|reading| {
                reading.seeds.iter().filter(|(_, value)| value.is_ok()).count().to_string()
            });
        }
        let diverged = |reading: &Reading| {
            reading.seeds.iter().filter(|(_, value)| *value == Err(Shortfall::Diverged)).count()
        };
        if medians.iter().any(|reading| diverged(reading) > 0) {
            add("diverged", &medians, &|reading| diverged(reading).to_string());
        }
        let means = if has_threshold { &[Statistic::MeanSamples][..] } else { &view.statistics };
        for &mean in means {
            add(&format!("mean {} (95% interval)", mean.quantity()), &read(mean), &estimate);
        }
        if has_threshold {
            // Under six seeds, no interval for a median covers 95%.
            let coverages: BTreeSet<_> =
                medians.iter().filter_map(|reading| reading.coverage).map(percent).collect();
            let shared =
                coverages.first().filter(|_| coverages.len() == 1).map(|coverage| format!("{coverage} "));
            add(&format!("median samples ({}interval)", shared.unwrap_or_default()), &medians, &estimate);
            if coverages.len() > 1 {
                add("its coverage", &medians, &|reading| reading.coverage.map_or(NONE.to_owned(), percent));
            }
        }

        let all = view.found.cells.len();
        Self {
            header: columns.iter().map(|(title, _)| title.clone()).collect(),
            rows: (0..cells.len())
                .map(|row| columns.iter().map(|(_, entries)| entries[row].clone()).collect())
                .collect(),
            note: (all > MAX_ROWS).then(|| {
                format!(
                    "These are {MAX_ROWS} of {} cells; `latentsweep results` prints all.",
                    with_separators(all as u64)
                )
            }),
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

fn estimate(reading: &Reading) -> String {
    let spell = |value: f64, part: usize| match value {
        _ if reading.statistic.is_metric() => four_digits(value),
        f64::INFINITY => reading.shortfalls[part].label().to_owned(),
        ..=-0.5 => format!("-{}", with_separators(-value.round() as u64)),
        _ => with_separators(value.round() as u64),
    };
    match reading.estimate.map(|estimate| (estimate.value, estimate.interval)) {
        None => NONE.to_owned(),
        Some((value, Some([low, high]))) if low.is_finite() => {
            format!("{} ({} to {})", spell(value, 0), spell(low, 1), spell(high, 2))
        }
        Some((value, _)) => spell(value, 0),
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
