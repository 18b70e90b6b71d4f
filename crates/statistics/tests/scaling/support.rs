//! Campaigns whose trials cost what a test says.

use std::sync::Arc;

use latentsweep_common::{Campaign, Cell, DatasetId, Metrics, Source, TrialStatus};
use latentsweep_statistics::{Answer, Comparison, ComparisonChoice, Findings, Fit, FitChoice, SweepFindings};
use rand::{RngExt, rngs::ChaCha8Rng};

/// The campaign of these command-line `settings`, with no trials yet.
pub(crate) fn campaign(settings: &str) -> Findings {
    let source = Source {
        default_name: Some("a".to_owned()),
        overrides: settings.split(' ').map(str::to_owned).collect(),
        datasets: [("cells".to_owned(), DatasetId::new(b"", 500, &[1000, 1000]))].into(),
        ..Source::default()
    };
    let campaign = Campaign::parse(&source).unwrap();
    Findings::new(source, Arc::new(campaign))
}

/// The same for a user's program, from the top of its file and its table of params.
pub(crate) fn program(settings: &str, params: &str) -> Findings {
    let source = Source {
        default_name: Some("a".to_owned()),
        text: format!("trainer = 'command'\n{settings}\n[command]\nrun = ['train']\n[params]\n{params}"),
        datasets: [("[command] 1".to_owned(), DatasetId::of_archive(b""))].into(),
        ..Source::default()
    };
    let campaign = Campaign::parse(&source).unwrap();
    Findings::new(source, Arc::new(campaign))
}

/// Each trial ends as `trial` says for its cell and seed.
pub(crate) fn reported(
    campaign: &Findings,
    mut trial: impl FnMut(&Cell, usize) -> (TrialStatus, Metrics),
) -> Findings {
    let mut findings = campaign.clone();
    for found in &mut findings.sweeps {
        for (position, cell) in found.sweep.cells() {
            for seed in 0..found.sweep.seed_count() as usize {
                let (status, metrics) = trial(&cell, seed);
                found.push(position, status, metrics);
            }
        }
    }
    findings
}

pub(crate) fn fits(findings: &SweepFindings) -> Vec<Fit> {
    FitChoice::default().along_each(findings)
}

pub(crate) fn comparisons(findings: &SweepFindings) -> Vec<Comparison> {
    ComparisonChoice::default().across_each(findings)
}

pub(crate) fn normal(random: &mut ChaCha8Rng) -> f64 {
    let [radius, angle]: [f64; 2] = random.random();
    (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos()
}

/// Each trial crosses its threshold at the `cost` of its cell and seed, or is pending where that is NaN.
pub(crate) fn run(campaign: &Findings, mut cost: impl FnMut(&Cell, usize) -> f64) -> Findings {
    reported(campaign, |cell, seed| (status(cell, cost(cell, seed)), Metrics::default()))
}

/// As the engine would report it: at the next check.
fn status(cell: &Cell, cost: f64) -> TrialStatus {
    if cost.is_nan() {
        return TrialStatus::Pending;
    }
    let (batch, budget) = (cell.batch as f64, cell.max_samples as f64);
    let mut check = if cell.resolution == 0.0 { (cost / batch).ceil() * batch } else { batch };
    while check < cost && check <= budget {
        check = (check * (1.0 + cell.resolution) / batch).ceil() * batch;
    }
    match check <= budget {
        true => TrialStatus::Reached { samples: check as u64, before: None, loss: 0.04 },
        false => TrialStatus::Exhausted { samples: cell.max_samples },
    }
}

pub(crate) fn covers(answer: Answer, truth: f64) -> bool {
    answer.limits().is_some_and(|[low, high]| low <= truth && truth <= high)
}
