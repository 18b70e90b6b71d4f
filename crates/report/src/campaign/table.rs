//! A sweep's cells as a table for people, and that table in LaTeX.

use itertools::Itertools;
use latentsweep_common::{printable, with_separators};
use latentsweep_statistics::{Estimate, Shortfall, Tuned, four_digits, percent};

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
        let (sweep, cells) = (&view.found.sweep, spread(&view.found.cells, MAX_ROWS));
        let (mut header, mut rows) = (Vec::new(), vec![Vec::new(); cells.len()]);
        // `entry` gives the column's entry in the row at each index.
        let mut add = |title: &str, entry: &dyn Fn(usize) -> Option<String>| {
            header.push(title.to_owned());
            rows.iter_mut()
                .enumerate()
                .for_each(|(index, row)| row.push(entry(index).unwrap_or(NONE.into())));
        };
        let varying = view.directions.iter().flat_map(|direction| direction.axis.parameters.iter().copied());
        for parameter in varying.chain(sweep.derived_keys()).unique() {
            add(symbol(parameter), &|index| {
                let (cell, is_open) = (view.cell(cells[index]), cells[index].tuned == Some(Tuned::Open));
                let is_unknown = is_open && sweep.derived_keys().any(|key| key == parameter.source(&cell));
                Some(parameter.shown(&cell).filter(|_| !is_unknown)?.readable())
            });
        }
        if sweep.tuning().is_some() {
            add("tuned", &|index| Some(cells[index].tuned?.name()?.replace('_', " ")));
        }
        let read = |statistic| cells.iter().map(|found| view.read(found, statistic)).collect_vec();
        let medians = read(Statistic::MedianSamples);
        add("seeds", &|index| {
            let Reading { seeds, planned, .. } = &medians[index];
            Some(if seeds.len() < *planned {
                format!("{} of {planned}", seeds.len())
            } else {
                planned.to_string()
            })
        });
        let has_threshold = view.statistics.first().is_some_and(|statistic| !statistic.is_metric());
        let count =
            |index: usize, wanted| medians[index].seeds.iter().filter(|(_, it)| it.err() == wanted).count();
        if has_threshold {
            add("reached", &|index| Some(count(index, None).to_string()));
        }
        let diverged = (0..cells.len()).map(|index| count(index, Some(Shortfall::Diverged))).collect_vec();
        for (title, counts) in
            [("diverged", diverged), ("failed", cells.iter().map(|it| it.failed()).collect())]
        {
            if counts.iter().any(|&count| count > 0) {
                add(title, &|index| Some(counts[index].to_string()));
            }
        }
        for &mean in if has_threshold { &[Statistic::MeanSamples][..] } else { &view.statistics } {
            let means = read(mean);
            add(&format!("mean {} (95% interval)", mean.quantity()), &|index| estimate(&means[index]));
        }
        if has_threshold {
            // Under six seeds, no interval for a median covers 95%.
            let coverages =
                medians.iter().filter_map(|reading| reading.coverage).map(percent).unique().collect_vec();
            let shared = if let [coverage] = &coverages[..] { format!("{coverage} ") } else { String::new() };
            add(&format!("median samples ({shared}interval)"), &|index| estimate(&medians[index]));
            if coverages.len() > 1 {
                add("its coverage", &|index| medians[index].coverage.map(percent));
            }
        }
        let all = with_separators(view.found.cells.len() as u64);
        let note = format!("These are {MAX_ROWS} of {all} cells; `latentsweep results` prints all.");
        Self { header, rows, note: (cells.len() < view.found.cells.len()).then_some(note) }
    }

    /// A `tabular` for the booktabs package.
    pub(super) fn latex(&self) -> String {
        // The braces keep a leading bracket or star from being read as part of the line before.
        let line = |entries: &Vec<String>| {
            entries.iter().map(|entry| format!("{{{}}}", latex_text(entry))).join(" & ") + " \\\\\n"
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

fn estimate(reading: &Reading) -> Option<String> {
    let spell = |value: f64, part: usize| match value {
        _ if reading.statistic.is_metric() => four_digits(value),
        f64::INFINITY => reading.shortfalls[part].label().to_owned(),
        ..=-0.5 => format!("-{}", with_separators(-value.round() as u64)),
        _ => with_separators(value.round() as u64),
    };
    let Estimate { value, interval } = reading.estimate?;
    let limits = interval.filter(|[low, _]| low.is_finite());
    let limits = limits.map(|[low, high]| format!(" ({} to {})", spell(low, 1), spell(high, 2)));
    Some(spell(value, 0) + &limits.unwrap_or_default())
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
