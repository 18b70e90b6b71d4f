//! Findings and curves on the wire.

use latentsweep_common::{CurvePoint, Key, Source, TrialStatus};
use latentsweep_proto::v1::{self, TrialState};
use tokio::sync::mpsc;
use tonic::Status;

use super::wire;
use crate::{
    Error, Result,
    walk::{Visit, Walk},
};

/// Sends the source, each page of trials and the numerics, unless the caller leaves first.
pub(super) async fn send(
    mut walk: Walk,
    sender: mpsc::Sender<Result<v1::FindingsPage, Status>>,
) -> Option<()> {
    let Source { file_name, default_name, text, overrides, datasets } = walk.source().clone();
    let source =
        v1::Source { text, overrides, file_name, default_name, datasets: wire::from_catalog(datasets) };
    sender.send(Ok(v1::FindingsPage { source: Some(source), ..Default::default() })).await.ok()?;
    loop {
        let trials = match walk.next_page().await {
            Ok(Some(page)) => page.iter().map(to_standing).collect(),
            Ok(None) => break,
            Err(error) => return sender.send(Err(error.into())).await.ok(),
        };
        sender.send(Ok(v1::FindingsPage { trials, ..Default::default() })).await.ok()?;
    }
    let numerics = walk.numerics.into_iter().collect();
    sender.send(Ok(v1::FindingsPage { numerics, ..Default::default() })).await.ok()
}

pub(super) fn source(source: v1::Source) -> Result<Source> {
    let v1::Source { text, overrides, file_name, default_name, datasets } = source;
    Ok(Source { file_name, default_name, text, overrides, datasets: wire::catalog(datasets)? })
}

fn to_standing(visit: &Visit) -> v1::TrialStanding {
    let mut standing = v1::TrialStanding {
        sweep: visit.sweep as u32,
        cell: visit.position,
        samples: visit.status.samples().unwrap_or_default(),
        ..Default::default()
    };
    let state = match visit.status {
        TrialStatus::Reached { loss, .. } => {
            standing.loss = loss;
            TrialState::Reached
        }
        TrialStatus::Completed { accuracy, balanced_accuracy, .. } => {
            (standing.accuracy, standing.balanced_accuracy) = (accuracy, balanced_accuracy);
            TrialState::Completed
        }
        TrialStatus::Exhausted { .. } => TrialState::Exhausted,
        TrialStatus::Diverged { .. } => TrialState::Diverged,
        TrialStatus::Pending => TrialState::Pending,
        TrialStatus::Running => TrialState::Running,
        TrialStatus::Failed => TrialState::Failed,
    };
    standing.set_state(state);
    standing
}

pub(super) fn trial_status(standing: v1::TrialStanding) -> Result<TrialStatus> {
    let v1::TrialStanding { samples, loss, accuracy, balanced_accuracy, .. } = standing;
    Ok(match standing.state() {
        TrialState::Reached => TrialStatus::Reached { samples, loss },
        TrialState::Completed => TrialStatus::Completed { samples, accuracy, balanced_accuracy },
        TrialState::Exhausted => TrialStatus::Exhausted { samples },
        TrialState::Diverged => TrialStatus::Diverged { samples },
        TrialState::Pending => TrialStatus::Pending,
        TrialState::Running => TrialStatus::Running,
        TrialState::Failed => TrialStatus::Failed,
        TrialState::Unspecified => {
            return Err(Error::Invalid(format!("{} is not a known state of a trial", standing.state)));
        }
    })
}

pub(super) fn to_curve((key, points): (Key, Vec<CurvePoint>)) -> v1::Curve {
    let (samples, losses) = points.into_iter().map(|point| (point.samples, point.loss)).unzip();
    v1::Curve { key: key.0.to_vec(), samples, losses }
}

pub(super) fn curve(curve: v1::Curve) -> Result<(Key, Vec<CurvePoint>)> {
    let points = curve.samples.into_iter().zip(curve.losses);
    Ok((wire::key(&curve.key)?, points.map(|(samples, loss)| CurvePoint { samples, loss }).collect()))
}
