//! A campaign's figures, and the sentences that go with them.
//!
//! `choices` leaves some cells of some sweeps, and a `view` of each decides which go into one figure.
//! `trend`, `heat` and `curves` make a kind of chart each, and `folder` puts them on a page.

mod axes;
mod caption;
mod choices;
mod curves;
mod folder;
mod heat;
mod methods;
mod reading;
mod table;
mod trend;
mod trend_marks;
mod view;

use std::borrow::Cow;
use std::collections::HashMap;

use latentsweep_common::{Key, counted};
use latentsweep_plot::Figure;
use latentsweep_statistics::{Comparison, Curves, Findings, Fit, SweepFindings, comparisons, fits};

use self::axes::{Direction, spread};
pub use self::choices::{BadChoice, Choices, Scale};
pub use self::folder::report_files;
use self::table::Table;
use self::view::View;

const MAX_SECTIONS: usize = 24;
const MAX_CHARTS: usize = 24;
const MAX_SENTENCES: usize = 8;

#[derive(Clone, Debug)]
pub struct CampaignReport {
    pub sections: Vec<Section>,
    /// How many sweeps were too many to draw.
    pub sweeps_left_out: usize,
}

/// What is said and shown of one sweep.
#[derive(Clone, Debug)]
pub struct Section {
    pub title: String,
    pub sentences: Vec<String>,
    pub charts: Vec<Chart>,
    /// The start of its files' names.
    stem: String,
    table: Table,
}

#[derive(Clone, Debug)]
pub struct Chart {
    /// A file stem that is safe on any system, and unique in the report.
    pub name: String,
    pub caption: String,
    pub figure: Figure,
    /// The numbers that it shows.
    pub csv: String,
    /// What `redraw.py` needs beside those.
    recipe: serde_json::Value,
}

impl CampaignReport {
    /// The trials whose learning curves [`CampaignReport::new`] would draw.
    pub fn curves_wanted(findings: &Findings, choices: &Choices) -> Vec<Key> {
        let parts = parts(findings, choices).unwrap_or_default();
        let wanted = |(_, found): &(String, Cow<SweepFindings>)| -> Vec<Key> {
            let view = View::new(findings, found, choices);
            curves::wanted(&view, horizontals(&view)[0])
        };
        parts.iter().take(MAX_SECTIONS).flat_map(wanted).collect()
    }

    pub fn new(findings: &Findings, curves: &Curves, choices: &Choices) -> Result<Self, BadChoice> {
        let parts = parts(findings, choices)?;
        let section = |(stem, found): &(String, Cow<SweepFindings>)| {
            Section::new(&View::new(findings, found, choices), stem, curves)
        };
        Ok(Self {
            sections: parts.iter().take(MAX_SECTIONS).map(section).collect(),
            sweeps_left_out: parts.len().saturating_sub(MAX_SECTIONS),
        })
    }
}

impl Section {
    fn new(view: &View, stem: &str, curves: &Curves) -> Self {
        let horizontals = horizontals(view);
        let mut charts: Vec<_> =
            horizontals.iter().flat_map(|&x| trend::charts(view, x)).take(MAX_CHARTS).collect();
        charts.extend(heat::charts(view));
        charts.extend(curves::chart(view, horizontals[0], curves));
        let mut uses: HashMap<String, usize> = HashMap::new();
        for chart in &mut charts {
            let count = uses.entry(chart.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let suffix = if *count > 1 { format!("-{count}") } else { String::new() };
            chart.name = format!("{stem}-{}{suffix}", chart.name);
        }
        let title = view.found.sweep.name().to_owned();
        Self { title, sentences: sentences(view), charts, stem: stem.to_owned(), table: Table::of(view) }
    }
}

/// At least one, which is `None` for a single cell.
fn horizontals<'a>(view: &'a View) -> Vec<Option<&'a Direction>> {
    let directions = view.horizontals();
    if directions.is_empty() { vec![None] } else { directions.into_iter().map(Some).collect() }
}

/// Each fit, and each comparison that pools its cells.
fn sentences(view: &View) -> Vec<String> {
    let (mut fits, mut comparisons) = (fits(view.found), comparisons(view.found));
    fits.retain(|fit| view.choices.x.as_deref().is_none_or(|x| x == fit.axis()));
    comparisons.retain(Comparison::is_pooled);
    let count = fits.len() + comparisons.len();
    let mut sentences: Vec<_> = spread(fits, MAX_SENTENCES).iter().map(Fit::sentence).collect();
    sentences.extend(spread(comparisons, MAX_SENTENCES).iter().map(Comparison::sentence));
    if sentences.len() < count {
        let (shown, all) = (sentences.len(), counted(count, "result"));
        sentences
            .push(format!("Those are {shown} of {all}; `latentsweep fit` and `compare` print them all."));
    }
    sentences
}

/// The chosen cells of each sweep with a stem for their files, those on real data apart from the others.
fn parts<'a>(
    findings: &'a Findings,
    choices: &Choices,
) -> Result<Vec<(String, Cow<'a, SweepFindings>)>, BadChoice> {
    let mut parts = Vec::new();
    for (number, found) in choices.select(findings)? {
        let stem = stem(number, found.sweep.name());
        if !findings.campaign.uses_datasets() {
            parts.push((stem, found));
            continue;
        }
        let (real, synthetic): (Vec<_>, Vec<_>) =
            found.cells.iter().cloned().partition(|cell| !found.sweep.cell(cell.position).has_threshold());
        let real_stem = if synthetic.is_empty() { stem.clone() } else { format!("{stem}-data") };
        for (stem, cells) in [(stem, synthetic), (real_stem, real)] {
            parts.push((stem, Cow::Owned(SweepFindings { sweep: found.sweep.clone(), cells })));
        }
    }
    parts.retain(|(_, found)| !found.cells.is_empty());
    Ok(parts)
}

/// The sweep's number keeps it unique, and keeps it from being a name that Windows reserves.
fn stem(number: usize, name: &str) -> String {
    let start: String = name.chars().take(40).collect();
    let words =
        start.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(number.to_string(), |stem, word| format!("{stem}-{}", word.to_ascii_lowercase()))
}

fn csv(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    String::from_utf8_lossy(&crate::spreadsheet::csv(header, rows)).into_owned()
}
