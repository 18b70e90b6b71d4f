//! Findings and curves on the wire.

use latentsweep_common::{CurvePoint, Key, Metrics, Source, TrialStatus};
use latentsweep_proto::v1::{self, TrialState, conclusion::Found};
use latentsweep_statistics::{Boundary, BoundaryStatus, Conclusion, Probe, Tuned};

use crate::{Error, Result, queries::trials::ListedTrial};

const TUNED: [(Tuned, v1::Tuned); 5] = [
    (Tuned::Open, v1::Tuned::Open),
    (Tuned::Inside, v1::Tuned::Inside),
    (Tuned::AtEdge, v1::Tuned::AtEdge),
    (Tuned::NoneReached, v1::Tuned::NoneReached),
    (Tuned::NoValue, v1::Tuned::NoValue),
];

const BOUNDARY_STATUSES: [(BoundaryStatus, v1::BoundaryStatus); 4] = [
    (BoundaryStatus::Found, v1::BoundaryStatus::Found),
    (BoundaryStatus::NoCrossing, v1::BoundaryStatus::NoCrossing),
    (BoundaryStatus::NotMonotone, v1::BoundaryStatus::NotMonotone),
    (BoundaryStatus::Unfinished, v1::BoundaryStatus::Unfinished),
];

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

pub(crate) fn to_conclusion((sweep, cell, conclusion): (usize, u64, Conclusion)) -> v1::Conclusion {
    let probe = |(cell, value, probe): (u64, f64, Probe)| v1::Probe {
        cell,
        value,
        seeds_reached: probe.reached().filter(|_| probe != Probe::Assumed),
        is_unfinished: probe == Probe::Unfinished,
        is_assumed: probe == Probe::Assumed,
    };
    let found = match conclusion {
        Conclusion::Tuned(tuned) => Found::Tuned(super::to_wire(&TUNED, tuned)),
        Conclusion::Boundary(Boundary { line, seeds, status, value, interval }) => {
            Found::Boundary(v1::Boundary {
                line: line.into_iter().map(probe).collect(),
                seeds,
                status: super::to_wire(&BOUNDARY_STATUSES, status),
                value,
                interval: interval.into_iter().flatten().collect(),
            })
        }
    };
    v1::Conclusion { sweep: sweep as u32, cell, found: Some(found) }
}

pub(crate) fn conclusion(conclusion: v1::Conclusion) -> Result<Conclusion> {
    let probe = |probe: v1::Probe| {
        let found = match probe.seeds_reached {
            Some(seeds) => Probe::Reached(seeds),
            None if probe.is_assumed => Probe::Assumed,
            None if probe.is_unfinished => Probe::Unfinished,
            None => Probe::NotNeeded,
        };
        (probe.cell, probe.value, found)
    };
    match conclusion.found {
        Some(Found::Tuned(tuned)) => Ok(Conclusion::Tuned(super::from_wire(&TUNED, "end of a race", tuned)?)),
        Some(Found::Boundary(v1::Boundary { line, seeds, status, value, interval })) if !line.is_empty() => {
            Ok(Conclusion::Boundary(Boundary {
                line: line.into_iter().map(probe).collect(),
                seeds,
                status: super::from_wire(&BOUNDARY_STATUSES, "status of a boundary", status)?,
                value,
                interval: interval.try_into().ok(),
            }))
        }
        _ => Err(Error::Invalid("a search's conclusion is empty".into())),
    }
}

pub(crate) fn to_curve((key, points): (Key, Vec<CurvePoint>)) -> v1::Curve {
    let (samples, losses) = points.into_iter().map(|point| (point.samples, point.loss)).unzip();
    v1::Curve { key: key.0.to_vec(), samples, losses }
}

pub(crate) fn curve(curve: v1::Curve) -> Result<(Key, Vec<CurvePoint>)> {
    let points = curve.samples.into_iter().zip(curve.losses);
    Ok((super::key(&curve.key)?, points.map(|(samples, loss)| CurvePoint { samples, loss }).collect()))
}
