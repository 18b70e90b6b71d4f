//! Conversions between the coordinator's types and the protocol's.

pub(crate) mod findings;
pub(crate) mod rows;

use std::collections::HashMap;

use latentsweep_common::{CampaignState, Catalog, DatasetId, Key, Record, Source};
use latentsweep_proto::{MAX_HOLDINGS, v1};
use latentsweep_store::Place;

use crate::{
    Action, CampaignStatus, Error, Failure, GridChange, Redo, Restoration, Result, Submission, Submitted,
    WorkerInfo, WorkerStatus,
};

/// Each pairs the two spellings of one enum, for `to_wire` and `from_wire`.
const STATES: [(CampaignState, v1::CampaignState); 3] = [
    (CampaignState::Active, v1::CampaignState::Active),
    (CampaignState::Paused, v1::CampaignState::Paused),
    (CampaignState::Cancelled, v1::CampaignState::Cancelled),
];
pub(crate) const ACTIONS: [(Action, v1::Action); 5] = [
    (Action::Pause, v1::Action::Pause),
    (Action::Resume, v1::Action::Resume),
    (Action::Cancel, v1::Action::Cancel),
    (Action::Retry, v1::Action::Retry),
    (Action::Delete, v1::Action::Delete),
];

pub(crate) fn to_wire<T: PartialEq, W: Copy + Into<i32>>(pairs: &[(T, W)], value: T) -> i32 {
    pairs.iter().find(|(ours, _)| *ours == value).map_or(0, |&(_, wire)| wire.into())
}

pub(crate) fn from_wire<T: Copy, W: Copy + Into<i32>>(
    pairs: &[(T, W)],
    field: &str,
    value: i32,
) -> Result<T> {
    let pair = pairs.iter().find(|&&(_, wire)| wire.into() == value);
    pair.map(|&(ours, _)| ours).ok_or_else(|| Error::Invalid(format!("{value} is not a known {field}")))
}

pub(crate) fn key(bytes: &[u8]) -> Result<Key> {
    Key::try_from(bytes).map_err(|_| Error::Invalid(format!("a key has 32 bytes, not {}", bytes.len())))
}

/// Refuses what no campaign or dataset is named, before it can reach a query or be echoed in a header.
pub(crate) fn name(name: &str) -> Result<&str> {
    if name.len() > 1024 || name.contains(char::is_control) {
        return Err(Error::Invalid("a name is short, and has no control characters".into()));
    }
    Ok(name)
}

pub(crate) fn dataset_id(text: &str) -> Result<DatasetId> {
    text.parse::<DatasetId>().map_err(|error| Error::Invalid(error.to_string()))
}

pub(crate) fn catalog(datasets: HashMap<String, String>) -> Result<Catalog> {
    datasets.iter().map(|(key, id)| Ok((name(key)?.to_owned(), dataset_id(id)?))).collect()
}

pub(crate) fn from_catalog(catalog: Catalog) -> HashMap<String, String> {
    catalog.into_iter().map(|(name, id)| (name, id.to_string())).collect()
}

pub(crate) fn at_most_holdings(count: usize, what: &str) -> Result<()> {
    if count > MAX_HOLDINGS {
        return Err(Error::Invalid(format!("a request has at most {MAX_HOLDINGS} {what}, not {count}")));
    }
    Ok(())
}

/// Sorts outcomes into those to store and those to reject, so that one bad item does not block the rest.
pub(crate) fn records(outcomes: Vec<v1::Outcome>) -> Result<(Vec<Record>, Vec<v1::Rejection>)> {
    at_most_holdings(outcomes.len(), "outcomes")?;
    let (mut records, mut rejections) = (Vec::new(), Vec::new());
    for (index, outcome) in (0..).zip(outcomes) {
        match Record::try_from(outcome) {
            Ok(record) => records.push(record),
            Err(reason) => rejections.push(v1::Rejection { index, reason }),
        }
    }
    Ok((records, rejections))
}

pub(crate) fn campaign_status(status: Option<v1::CampaignStatus>) -> Result<CampaignStatus> {
    let status = status.unwrap_or_default();
    Ok(CampaignStatus {
        state: from_wire(&STATES, "campaign state", status.state)?,
        name: status.name,
        priority: status.priority,
        total: status.total,
        done: status.done,
        running: status.running,
        pending: status.pending,
        failed: status.failed,
        unfit: status.unfit,
        unfit_memory: status.unfit_memory,
        unfit_need: status.unfit_need,
        cpu_only: status.cpu_only,
        cpu_only_reason: status.cpu_only_reason,
        found_stored: status.found_stored,
        may_follow: status.may_follow,
        silent_seconds: status.silent_seconds,
        trials_per_second: status.trials_per_second,
        seconds_left: status.seconds_left,
    })
}

impl From<CampaignStatus> for v1::CampaignStatus {
    fn from(status: CampaignStatus) -> Self {
        Self {
            state: to_wire(&STATES, status.state),
            name: status.name,
            priority: status.priority,
            total: status.total,
            done: status.done,
            running: status.running,
            pending: status.pending,
            failed: status.failed,
            unfit: status.unfit,
            unfit_memory: status.unfit_memory,
            unfit_need: status.unfit_need,
            cpu_only: status.cpu_only,
            cpu_only_reason: status.cpu_only_reason,
            found_stored: status.found_stored,
            may_follow: status.may_follow,
            silent_seconds: status.silent_seconds,
            trials_per_second: status.trials_per_second,
            seconds_left: status.seconds_left,
        }
    }
}

impl From<Submission> for v1::SubmitRequest {
    fn from(submission: Submission) -> Self {
        let Source { file_name, default_name, text, overrides, datasets } = submission.source;
        let datasets = from_catalog(datasets);
        let restoration = submission.restoration.map(|Restoration { place, state }| v1::Restoration {
            number: place.number,
            submitted_at: place.submitted_at,
            state: to_wire(&STATES, state),
        });
        Self {
            text,
            overrides,
            file_name,
            default_name,
            recompute: submission.recompute,
            force: submission.redo == Redo::All,
            environment: match submission.redo {
                Redo::OtherThan(environment) => environment.into_iter().collect(),
                _ => Default::default(),
            },
            amends: submission.amends,
            restoration,
            datasets,
        }
    }
}

impl TryFrom<v1::SubmitRequest> for Submission {
    type Error = Error;

    fn try_from(request: v1::SubmitRequest) -> Result<Self> {
        Ok(Self {
            source: Source {
                datasets: catalog(request.datasets)?,
                file_name: latentsweep_proto::one_line(&request.file_name, 4096),
                default_name: request.default_name,
                text: request.text,
                overrides: request.overrides,
            },
            restoration: request.restoration.map(TryInto::try_into).transpose()?,
            recompute: request.recompute,
            redo: match (request.force, request.environment) {
                (true, _) => Redo::All,
                (_, environment) if environment.is_empty() => Redo::None,
                (_, environment) => Redo::OtherThan(environment.into_iter().collect()),
            },
            amends: request.amends,
        })
    }
}

impl TryFrom<v1::Restoration> for Restoration {
    type Error = Error;

    fn try_from(v1::Restoration { number, submitted_at, state }: v1::Restoration) -> Result<Self> {
        if !(1..=u32::MAX.into()).contains(&number) || submitted_at > Some(i64::MAX as u64) {
            return Err(Error::Invalid("a submission's number or date is out of range".into()));
        }
        Ok(Self {
            place: Place { number, submitted_at },
            state: from_wire(&STATES, "campaign state", state)?,
        })
    }
}

impl From<Submitted> for v1::SubmitResponse {
    fn from(submitted: Submitted) -> Self {
        let change =
            |GridChange { added, removed, rebudgeted }| v1::GridChange { added, removed, rebudgeted };
        Self {
            campaign: Some(submitted.campaign.into()),
            change: submitted.change.map(change),
            number: submitted.number,
        }
    }
}

impl TryFrom<v1::SubmitResponse> for Submitted {
    type Error = Error;

    fn try_from(response: v1::SubmitResponse) -> Result<Self> {
        let change =
            |v1::GridChange { added, removed, rebudgeted }| GridChange { added, removed, rebudgeted };
        Ok(Self {
            campaign: campaign_status(response.campaign)?,
            change: response.change.map(change),
            number: response.number,
        })
    }
}

impl From<WorkerStatus> for v1::WorkerStatus {
    fn from(WorkerStatus { info, running, running_on_gpus, done, silent_seconds }: WorkerStatus) -> Self {
        let (threads, memory, simd) = (info.threads(), info.memory(), info.simd().to_owned());
        let WorkerInfo { id, host, version, capacity } = info;
        let capacity = Some(capacity.into());
        Self {
            id,
            host,
            threads,
            memory,
            simd,
            version,
            running,
            done,
            capacity,
            running_on_gpus,
            silent_seconds,
        }
    }
}

impl From<v1::WorkerStatus> for WorkerStatus {
    fn from(status: v1::WorkerStatus) -> Self {
        let v1::WorkerStatus { id, host, version, running, done, running_on_gpus, silent_seconds, .. } =
            status;
        let capacity = status.capacity.unwrap_or_default().into();
        Self {
            info: WorkerInfo { id, host, version, capacity },
            running,
            running_on_gpus,
            done,
            silent_seconds,
        }
    }
}

impl From<Failure> for v1::Failure {
    fn from(Failure { trial, reason, log }: Failure) -> Self {
        Self { trial, reason, log }
    }
}

impl From<v1::Failure> for Failure {
    fn from(v1::Failure { trial, reason, log }: v1::Failure) -> Self {
        Self { trial, reason, log }
    }
}
