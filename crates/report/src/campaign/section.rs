//! A report's sections, one for each sweep.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use latentsweep_common::{Cell, Key, counted};
use latentsweep_statistics::{
    Answer, BadChoice, BoundaryAnswer, CellFindings, Comparison, ComparisonChoice, Findings, Fit, FitChoice,
    Law, LawChoice, SweepFindings, boundaries, four_digits,
};

use super::axes::describe;
use super::chart::Chart;
use super::choices::Choices;
use super::curves::MetricCurves;
use super::reading::Statistic;
use super::table::Table;
use super::thinning::{best, spread};
use super::view::View;
use super::{boundary_map, candidates, curves, heat, law, size_needed, trend};

const MAX_SWEEPS: usize = 24;
/// The most of each kind in a section: fits, comparisons and sizes needed.
const MAX_SENTENCES: usize = 8;
/// How much of a sweep's name, and of what a chart shows, goes into a file's name.
const MAX_STEM_CHARS: usize = 40;
const MAX_CHART_CHARS: usize = 100;

#[derive(Clone, Debug)]
pub struct CampaignReport {
    pub sections: Vec<Section>,
    /// How many sweeps were too many to draw.
    pub sweeps_left_out: usize,
}

/// What is said and shown of one sweep, or of the campaign's law.
#[derive(Clone, Debug)]
pub struct Section {
    pub title: String,
    pub sentences: Vec<String>,
    pub charts: Vec<Chart>,
    /// The start of its files' names.
    pub(super) stem: String,
    pub table: Option<Table>,
}

impl CampaignReport {
    /// For the loss and for each metric, the trials whose curves [`CampaignReport::new`] would draw.
    pub fn curves_wanted(findings: &Findings, choices: &Choices) -> HashMap<Option<&'static str>, Vec<Key>> {
        let Ok(choices) = choices.checked(findings) else { return HashMap::new() };
        parts(findings)
            .flat_map(|(_, found)| curves::wanted(&View::new(findings, &found, &choices)))
            .into_group_map()
    }

    pub fn new(findings: &Findings, curves: &MetricCurves, choices: &Choices) -> Result<Self, BadChoice> {
        let choices = choices.checked(findings)?;
        let mut sections = Vec::from_iter(Section::of_law(findings, &choices)?);
        for (stem, found) in parts(findings) {
            sections.push(Section::new(&View::new(findings, &found, &choices), stem, curves));
        }
        Ok(Self { sections, sweeps_left_out: findings.sweeps.len().saturating_sub(MAX_SWEEPS) })
    }
}

impl Section {
    fn new(view: &View, stem: String, curves: &MetricCurves) -> Self {
        let mut charts = Vec::from_iter(boundary_map::chart(view));
        for &statistic in &view.statistics {
            charts.extend(trend::charts(view, statistic));
            charts.extend(heat::charts(view, statistic));
        }
        charts.extend(candidates::charts(view));
        charts.extend(curves::charts(view, curves));
        name_files(&mut charts, &stem);
        let title = view.found.sweep.name().to_owned();
        Self { title, sentences: sentences(view), charts, stem, table: Some(Table::of(view)) }
    }

    fn of_law(findings: &Findings, choices: &Choices) -> Result<Option<Self>, BadChoice> {
        let formula = choices.law.as_deref().or(findings.campaign.law());
        let Some((formula, metric)) = formula.zip(choices.metric_of(&findings.campaign)) else {
            return Ok(None);
        };
        let choice =
            LawChoice { formula: formula.to_owned(), metric: metric.to_owned(), ..LawChoice::default() };
        let (laws, mut sentences) = match choice.laws(findings) {
            Ok(laws) => (laws, Vec::new()),
            // The campaign's own law may only be waiting for trials.
            Err(reason) if choices.law.is_none() => {
                (Vec::new(), vec![format!("The law is not fitted: {reason}.")])
            }
            Err(reason) => return Err(reason),
        };
        let shown = &laws[..laws.len().min(MAX_SENTENCES)];
        sentences.extend(shown.iter().map(Law::sentence));
        sentences
            .extend((shown.len() < laws.len()).then(|| "`latentsweep law` prints the others.".to_owned()));
        let mut charts: Vec<_> = shown.iter().flat_map(|each| law::charts(each, choices)).collect();
        name_files(&mut charts, "law");
        Ok(Some(Self { title: "Law".to_owned(), sentences, charts, stem: "law".to_owned(), table: None }))
    }
}

/// Makes each chart's name a file stem that no other has.
fn name_files(charts: &mut [Chart], stem: &str) {
    let mut taken = HashSet::new();
    for chart in charts {
        let name = file_stem(stem, &chart.name.replace(" -", " minus "), MAX_CHART_CHARS);
        let mut names = [name.clone()].into_iter().chain((2..).map(|copy| format!("{name}-{copy}")));
        chart.name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
}

/// Each boundary, each fit, each comparison that pools its cells, and each training size needed.
fn sentences(view: &View) -> Vec<String> {
    let metric = view.fitted.map(str::to_owned);
    let choice = FitChoice { metric: metric.clone(), ..FitChoice::default() };
    let mut fits = match &view.formula {
        Some(formula) => choice.with_formula(view.found, formula),
        None => choice.along_each(view.found),
    };
    let mut comparisons = ComparisonChoice { metric, ..ComparisonChoice::default() }.across_each(view.found);
    let sizes = size_needed::sentences(view);
    // A boundary's cells were picked for lying near failure, which no law of growth describes.
    let boundaries = boundaries(view.found);
    fits.retain(|_| boundaries.is_empty());
    fits.retain(|fit| view.choices.x.as_deref().is_none_or(|x| x == fit.axis()));
    comparisons.retain(|comparison| comparison.is_pooled);
    let count = fits.len() + comparisons.len() + sizes.len() + boundaries.len();
    let commands = if !boundaries.is_empty() {
        "`latentsweep boundary` and `compare` print"
    } else if sizes.is_empty() {
        "`latentsweep fit` and `compare` print"
    } else {
        "`latentsweep results` prints"
    };

    let mut sentences = spread(sizes, MAX_SENTENCES);
    sentences.extend(spread(boundaries, MAX_SENTENCES).iter().map(BoundaryAnswer::sentence));
    sentences.extend(best(fits, MAX_SENTENCES, |fit| vagueness(fit.exponent)).iter().map(Fit::sentence));
    sentences.extend(
        best(comparisons, MAX_SENTENCES, |each| vagueness(each.ratio)).iter().map(Comparison::sentence),
    );
    if sentences.len() < count {
        let (shown, all) = (sentences.len(), counted(count, "result"));
        sentences.push(format!("Those are {shown} of {all}; {commands} them all."));
    }
    sentences.extend(size_needed::baselines(view));
    sentences.extend(view.statistics.iter().filter_map(|&statistic| extremes(view, statistic)));
    sentences.extend(candidates::winners(view));
    sentences.extend(candidates::warnings(view));
    if view.statistics.is_empty() {
        sentences.push("No trial has reported a metric yet.".to_owned());
    }
    if view.metrics_left_out > 0 {
        let rest = counted(view.metrics_left_out, "further metric");
        sentences.push(format!("Not drawn: {rest}. `latentsweep results` prints them all."));
    }
    sentences
}

/// Where a metric is greatest and least. Both are named, since only the user knows which is better.
fn extremes(view: &View, statistic: Statistic) -> Option<String> {
    let Statistic::Metric(name) = statistic else { return None };
    let mean =
        |found| Some((CellFindings::metric_summary(found, &view.cell(found), name)?.mean.value, found));
    let ends = view.found.cells.iter().filter_map(mean).minmax_by_key(|&(mean, _)| mean).into_option();
    let [least, most] =
        <[_; 2]>::from(ends.filter(|(least, most)| least.0 < most.0)?).map(|(mean, found)| {
            format!("{} ({})", describe(&view.written(found), &view.directions), four_digits(mean))
        });
    Some(format!("The mean {name} is greatest at {most}, and least at {least}."))
}

fn vagueness(answer: Answer) -> u8 {
    match answer {
        Answer::Within { .. } => 0,
        Answer::AtLeast(_) | Answer::AtMost(_) => 1,
        Answer::OneSeed(_) => 2,
        Answer::Withheld(_) => 3,
    }
}

/// The first sweeps, each with a stem for its files. Cells that cannot share a figure go into separate parts.
fn parts(findings: &Findings) -> impl Iterator<Item = (String, Cow<'_, SweepFindings>)> {
    findings.sweeps.iter().take(MAX_SWEEPS).filter(|found| !found.cells.is_empty()).flat_map(|found| {
        // The sweep's number keeps the stem unique, and keeps it from being a name that Windows reserves.
        let before = findings.campaign.sweeps().iter().take_while(|sweep| sweep.name() != found.sweep.name());
        let stem = file_stem(&(before.count() + 1).to_string(), found.sweep.name(), MAX_STEM_CHARS);
        if found.sweep.cell_of_each_trainer().len() == 1 {
            return vec![(stem, Cow::Borrowed(found))];
        }
        let kinds =
            found.cells.iter().cloned().into_group_map_by(|cell| suffix(&found.sweep.cell(cell.position)));
        let is_mixed = kinds.len() > 1;
        let part = |(suffix, cells)| {
            let stem = if is_mixed { format!("{stem}{suffix}") } else { stem.clone() };
            (stem, Cow::Owned(SweepFindings { cells, ..found.clone() }))
        };
        kinds.into_iter().sorted_by_key(|&(suffix, _)| suffix).map(part).collect()
    })
}

fn suffix(cell: &Cell) -> &'static str {
    match (cell.has_threshold(), cell.dataset.is_some()) {
        (true, _) => "",
        (false, true) => "-data",
        (false, false) => "-metrics",
    }
}

/// `start`, and then the words and numbers in the first `limit` characters of `text`, between hyphens.
fn file_stem(start: &str, text: &str, limit: usize) -> String {
    let text: String = text.chars().take(limit).collect();
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '.');
    let words = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty());
    words.fold(start.to_owned(), |stem, word| format!("{stem}-{}", word.to_ascii_lowercase()))
}
