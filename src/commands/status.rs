//! `status`: campaigns, workers and failures.

use bytesize::ByteSize;
use latentsweep_common::{ExecutorKind, counted, printable, with_separators};
use latentsweep_coordinator::{CampaignStatus, Failure, Status, WorkerStatus, duration};
use serde_json::{Value, json};

use crate::{
    console::{self, SummaryFormat},
    exit::Result,
    failures,
    options::TargetArgs,
    progress::unfit_warning,
};

const FAILURES_SHOWN: usize = 10;
const LOG_LINES_SHOWN: usize = 10;
/// In seconds.
const NOTABLE_SILENCE: u64 = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign [default: all]
    name: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print the status")]
    format: SummaryFormat,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let name = args.name.as_deref();
    let status = args.target.target()?.status(name).await?;
    match args.format {
        SummaryFormat::Table => console::print_table(lines(&status)),
        SummaryFormat::Json => console::print_json(&json(&status, name.is_some())),
    }
}

fn lines(status: &Status) -> Vec<String> {
    let mut lines = vec![
        "campaign\tstate\tpriority\ttotal\tdone\trunning\tpending\tfailed\tthroughput\ttime left".into(),
    ];
    lines.extend(status.campaigns.iter().map(campaign_line));
    lines.extend(
        status.campaigns.iter().filter_map(unfit_warning).map(|warning| format!("\nwarning: {warning}")),
    );
    lines.extend(status.campaigns.iter().filter_map(cpu_only_note));
    lines.extend(status.campaigns.iter().filter_map(silence_note));
    lines.extend(status.unreadable.iter().map(|reason| format!("\nwarning: {}", printable(reason))));
    if !status.workers.is_empty() {
        lines.push("\nworker\thost\tthreads\tmemory\tsimd\tversion\trunning\tdone".into());
        lines.extend(status.workers.iter().map(worker_line));
        lines.extend(status.workers.iter().filter_map(silence_warning));
    }
    let gpus: Vec<_> = status.workers.iter().flat_map(gpu_lines).collect();
    if !gpus.is_empty() {
        lines.push("\nworker\tGPU\tmemory\trunning\tfault".into());
        lines.extend(gpus);
    }
    if !status.failures.is_empty() {
        lines.push("\nfailed trial\treason".into());
        let shown = status.failures.iter().take(FAILURES_SHOWN);
        lines.extend(shown.map(|Failure { trial, reason, .. }| format!("{trial}\t{}", printable(reason))));
    }
    if let Some(more @ 1..) = status.failures.len().checked_sub(FAILURES_SHOWN) {
        lines.push(format!("and {} more, which --format json lists", with_separators(more as u64)));
    }
    if let Some(Failure { trial, log, .. }) = status.failures.iter().find(|failure| !failure.log.is_empty()) {
        let end = failures::indented(log, LOG_LINES_SHOWN);
        lines.push(format!("\nThe log of {trial} ends as follows, and `logs NAME` prints more.{end}"));
    }
    lines
}

fn campaign_line(campaign: &CampaignStatus) -> String {
    let counts = [campaign.total, campaign.done, campaign.running, campaign.pending, campaign.failed]
        .map(with_separators);
    let [throughput, left] =
        [campaign.throughput(), campaign.time_left()].map(|text| text.unwrap_or("-".into()));
    format!(
        "{}\t{}\t{}\t{}\t{throughput}\t{left}",
        campaign.name,
        campaign.phase(),
        campaign.priority,
        counts.join("\t")
    )
}

fn worker_line(WorkerStatus { info, running, done, .. }: &WorkerStatus) -> String {
    let memory = if info.memory() == u64::MAX { "-".into() } else { ByteSize(info.memory()).to_string() };
    let (label, done) = (info.label(), with_separators(*done));
    format!(
        "{label}\t{}\t{}\t{memory}\t{}\t{}\t{running}\t{done}",
        info.host,
        info.threads(),
        info.simd(),
        info.version
    )
}

fn silence_warning(worker: &WorkerStatus) -> Option<String> {
    let silence = duration(worker.silent_seconds? as f64);
    Some(format!("\nwarning: worker {} has been silent for {silence}", worker.info.label()))
}

fn gpu_lines(worker: &WorkerStatus) -> impl Iterator<Item = String> {
    worker.gpus().map(|(gpu, running)| {
        let (memory, fault) = (ByteSize(gpu.size.memory), gpu.fault.as_deref().unwrap_or("-"));
        format!("{}\t{}\t{memory}\t{running}\t{fault}", worker.info.label(), gpu.model)
    })
}

fn silence_note(campaign: &CampaignStatus) -> Option<String> {
    let silence = duration(campaign.silent_seconds.filter(|&seconds| seconds >= NOTABLE_SILENCE)? as f64);
    Some(format!("\nnote: a running trial of {:?} has been silent for {silence}", campaign.name))
}

fn cpu_only_note(campaign: &CampaignStatus) -> Option<String> {
    let (trials, reason) = (counted(campaign.cpu_only, "pending trial"), campaign.cpu_only_reason.as_ref()?);
    Some(format!("\nnote: {trials} of {:?} will stay on CPUs: {}", campaign.name, printable(reason)))
}

/// The counts of a campaign that was asked for by name are at the top level.
fn json(status: &Status, by_name: bool) -> Value {
    let mut object = match &status.campaigns[..] {
        [campaign] if by_name => campaign_json(campaign),
        campaigns => {
            json!({ "campaigns": campaigns.iter().map(campaign_json).collect::<Value>(), "unreadable": status.unreadable })
        }
    };
    object["workers"] = status.workers.iter().map(worker_json).collect();
    object["failures"] = status
        .failures
        .iter()
        .map(|Failure { trial, reason, log }| json!({ "trial": trial, "reason": reason, "log": log }))
        .collect();
    object
}

fn campaign_json(campaign: &CampaignStatus) -> Value {
    json!({
        "name": campaign.name,
        "state": campaign.phase(),
        "priority": campaign.priority,
        "total": campaign.total,
        "done": campaign.done,
        "running": campaign.running,
        "pending": campaign.pending,
        "failed": campaign.failed,
        "unfit": campaign.unfit,
        "trials_per_second": campaign.trials_per_second,
        "may_follow": campaign.may_follow,
        "seconds_left": campaign.seconds_left,
        "unfit_need": campaign.unfit_need,
        "cpu_only": campaign.cpu_only,
        "silent_seconds": campaign.silent_seconds,
    })
}

fn worker_json(worker @ WorkerStatus { info, running, done, .. }: &WorkerStatus) -> Value {
    let gpus = worker.gpus().map(|(gpu, running)| {
        json!({ "model": gpu.model, "memory": gpu.size.memory, "running": running, "fault": gpu.fault })
    });
    json!({
        "id": info.label(),
        "host": info.host,
        "threads": info.threads(),
        "memory": info.memory(),
        "simd": info.simd(),
        "version": info.version,
        "running": running,
        "done": done,
        "silent_seconds": worker.silent_seconds,
        "gpus": gpus.collect::<Value>(),
        "allows_commands": info.capacity.cpu.runs(ExecutorKind::Command),
    })
}
