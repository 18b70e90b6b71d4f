//! A campaign's findings and curves, gathered in memory for fits and figures.

use latentsweep_common::{CurvePoint, Key, LOSS, Record};
use latentsweep_report::{CampaignReport, Choices, MetricCurves};
use latentsweep_statistics::{Curves, Findings};
use latentsweep_store::Store;
use tokio::task::spawn_blocking;

use super::trials::TrialReader;
use crate::{Error, Result};

pub async fn read_findings(store: &Store, name: &str) -> Result<Findings> {
    let mut reader = TrialReader::start(store, name).await?;
    let mut findings = Findings::new(reader.source().clone(), reader.campaign.clone());
    while let Some(page) = reader.next_page().await? {
        for listed in page {
            findings.sweeps[listed.sweep].push(listed.position, listed.status, listed.metrics);
        }
    }
    findings.numerics = reader.numerics;
    for (sweep, position, conclusion) in reader.conclusions {
        findings.sweeps[sweep].conclude(position, conclusion);
    }
    Ok(findings)
}

/// The curves of the loss, or of a reported `metric`, of those `keys` that have an outcome.
pub async fn read_curves(store: &Store, keys: &[Key], metric: Option<&str>) -> Result<Curves> {
    let mut curves = Curves::new();
    let read = |key, record: Record| {
        let of_metric = |metric| {
            let values = record.attachments.series.get(metric).into_iter().flatten();
            let point = |(at, value): (&CurvePoint, &Option<f64>)| {
                Some(CurvePoint { samples: at.samples, loss: (*value)? as f32 })
            };
            record.curve.iter().zip(values).filter_map(point).collect()
        };
        curves.insert(key, metric.map(of_metric).unwrap_or(record.curve));
    };
    store.visit_records(keys, read).await?;
    Ok(curves)
}

/// The report that `latentsweep report` makes when given no flags.
pub async fn read_report(store: &Store, name: &str) -> Result<CampaignReport> {
    let (mut findings, choices) = (read_findings(store, name).await?, Choices::default());
    if choices.metric_of(&findings.campaign) == Some(LOSS) {
        findings.add_losses(&read_curves(store, &findings.losses_wanted(), None).await?);
    }
    let mut curves = MetricCurves::new();
    for (metric, keys) in CampaignReport::curves_wanted(&findings, &choices) {
        curves.insert(metric, read_curves(store, &keys, metric).await?);
    }
    spawn_blocking(move || CampaignReport::new(&findings, &curves, &choices))
        .await?
        .map_err(|error| Error::Invalid(error.to_string()))
}
