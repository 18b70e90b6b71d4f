//! Findings and curves on the wire.

use latentsweep_common::{CurvePoint, Key, Metrics, Source, TrialStatus};
use latentsweep_proto::v1::{self, TrialState};

use crate::{Error, Result, queries::trials::ListedTrial};

pub(crate) fn source(source: v1::Source) -> Result<Source> {
    let v1::Source { text, overrides, file_name, default_name, datasets } = source;
    Ok(Source { file_name, default_name, text, overrides, datasets: super::catalog(datasets)? })
}

pub(crate) fn to_source(source: Source) -> v1::Source {
    let Source { file_name, default_name, text, overrides, datasets } = source;
    v1::Source { text, overrides, file_name, default_name, datasets: super::from_catalog(datasets) }
}

pub(crate) fn to_standing(listed: &ListedTrial) -> v1::TrialStanding {
    let mut standing = v1::TrialStanding {
        metrics: Some((&listed.metrics).into()),
        sweep: listed.sweep as u32,
        cell: listed.position,
        samples: listed.status.samples().unwrap_or_default(),
        ..Default::default()
    };
    let state = match listed.status {
        TrialStatus::Reached { loss, before, .. } => {
            (standing.loss, standing.samples_before) = (loss, before);
            TrialState::Reached
        }
        TrialStatus::Completed { .. } => TrialState::Completed,
        TrialStatus::Exhausted { .. } => TrialState::Exhausted,
        TrialStatus::Diverged { .. } => TrialState::Diverged,
        TrialStatus::Pending => TrialState::Pending,
        TrialStatus::Running => TrialState::Running,
        TrialStatus::Failed => TrialState::Failed,
    };
    standing.set_state(state);
    standing
}

pub(crate) fn trial_status(standing: &v1::TrialStanding) -> Result<TrialStatus> {
    let v1::TrialStanding { samples, loss, .. } = *standing;
    Ok(match standing.state() {
        TrialState::Reached => TrialStatus::Reached { samples, before: standing.samples_before, loss },
        TrialState::Completed => TrialStatus::Completed { samples },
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

pub(crate) fn metrics(standing: &v1::TrialStanding) -> Result<Metrics> {
    v1::Metrics::read(standing.metrics.as_ref()).map_err(Error::Invalid)
}

pub(crate) fn to_curve((key, points): (Key, Vec<CurvePoint>)) -> v1::Curve {
    let (samples, losses) = points.into_iter().map(|point| (point.samples, point.loss)).unzip();
    v1::Curve { key: key.0.to_vec(), samples, losses }
}

pub(crate) fn curve(curve: v1::Curve) -> Result<(Key, Vec<CurvePoint>)> {
    let points = curve.samples.into_iter().zip(curve.losses);
    Ok((super::key(&curve.key)?, points.map(|(samples, loss)| CurvePoint { samples, loss }).collect()))
}
