//! The service that workers call.

use std::time::Duration;

use latentsweep_common::{Capacity, Key, NUMERICS, Room, Space, Trial, Verdict};
use latentsweep_proto::{
    MAX_HOLDINGS, MAX_LABEL_BYTES, MAX_REASON_BYTES, PROTOCOL, end_of_log, one_line, v1,
    v1::work_server::Work,
};
use tonic::{Request, Response, Streaming};

use super::{Answer, Items, Service, checkpoints};
use crate::{
    Coordinator, Error, Result, WorkerInfo,
    scheduler::{Crash, Holding, Instruction, Reply, WorkerReport},
    wire,
};

/// Workers call more slowly the more of them there are, so that together they make about 500 calls a second.
const POLL_PER_WORKER: Duration = Duration::from_millis(2);
const SHORTEST_POLL: Duration = Duration::from_millis(100);

#[tonic::async_trait]
impl Work for Service {
    type LoadCheckpointStream = Items<v1::CheckpointChunk>;

    async fn exchange(&self, request: Request<v1::ExchangeRequest>) -> Answer<v1::ExchangeResponse> {
        self.detach(async |coordinator| exchange(&coordinator, request.into_inner()).await).await
    }

    async fn save_checkpoint(
        &self,
        request: Request<Streaming<v1::CheckpointChunk>>,
    ) -> Answer<v1::SaveCheckpointResponse> {
        self.detach(async |coordinator| {
            Ok(v1::SaveCheckpointResponse {
                kept: checkpoints::save(&coordinator, request.into_inner()).await?,
            })
        })
        .await
    }

    async fn load_checkpoint(
        &self,
        request: Request<v1::LoadCheckpointRequest>,
    ) -> Answer<Self::LoadCheckpointStream> {
        Ok(Response::new(checkpoints::load(&self.0, wire::key(&request.get_ref().key)?).await?))
    }

    async fn discard_checkpoint(
        &self,
        request: Request<v1::DiscardCheckpointRequest>,
    ) -> Answer<v1::DiscardCheckpointResponse> {
        let (key, step) = (wire::key(&request.get_ref().key)?, request.get_ref().step);
        self.detach(async move |coordinator| {
            checkpoints::discard(&coordinator, key, step).await?;
            Ok(v1::DiscardCheckpointResponse {})
        })
        .await
    }
}

async fn exchange(coordinator: &Coordinator, request: v1::ExchangeRequest) -> Result<v1::ExchangeResponse> {
    let mut report = report(&request)?;
    let trials: Vec<_> = request.outcomes.iter().map(|outcome| outcome.trial.clone()).collect();
    let (records, rejections) = wire::records(request.outcomes)?;
    // An outcome that cannot be stored costs an attempt, or its trial would be computed for ever.
    for v1::Rejection { index, reason } in &rejections {
        coordinator.counters.rejected_outcomes.inc();
        tracing::warn!(worker = %report.worker.label(), "rejected an outcome: {reason}");
        if let Ok(trial) = trials[*index as usize].parse::<Trial>() {
            report.crashes.push(Crash::new(trial.key(), format!("its outcome was rejected: {reason}")));
        }
    }
    let recorded = coordinator.record_from(report.worker.id, records).await?;
    let contradicted = recorded.iter().filter(|recorded| recorded.verdict == Verdict::Contradicts);
    report
        .crashes
        .extend(contradicted.map(|it| Crash::new(it.key, "its outcome contradicts the stored one")));

    let mut scheduler = coordinator.scheduler().await?;
    let Reply { orders, grants, inquiries, idle } = scheduler.exchange(&report);
    coordinator.store_failures(&mut scheduler).await?;
    let policy = &coordinator.config.policy;
    let poll = (POLL_PER_WORKER * scheduler.worker_count() as u32).max(SHORTEST_POLL).min(policy.lease / 4);
    let spent = scheduler.take_spent_checkpoints();
    drop(scheduler);
    if !spent.is_empty() {
        coordinator.writer.delete_checkpoints(&spent).await?;
    }
    // No other device can have an abandoned trial until its worker has said that it let go.
    let has_abandoned = orders.iter().any(|(_, order)| *order == Instruction::Abandon);
    let poll = if has_abandoned { Duration::ZERO } else { poll };

    coordinator.counters.leases.inc_by(grants.len() as u64);
    let leases = grants.into_iter().map(|grant| v1::Lease {
        key: grant.key.0.to_vec(),
        trial: grant.trial,
        has_checkpoint: grant.has_checkpoint,
        may_continue: grant.may_continue,
        gpus: grant.gpus,
        later_thresholds: grant.later_thresholds,
    });
    Ok(v1::ExchangeResponse {
        rejections,
        orders: orders.into_iter().map(order).collect(),
        leases: leases.collect(),
        inquiries: inquiries
            .into_iter()
            .map(|(key, samples)| v1::Inquiry { key: key.0.to_vec(), samples })
            .collect(),
        idle,
        poll_millis: poll.as_millis() as u32,
        costly_millis: policy.checkpoint_interval.as_millis() as u64,
    })
}

fn report(request: &v1::ExchangeRequest) -> Result<WorkerReport> {
    let info = request.worker.as_ref().ok_or_else(|| Error::Invalid("the request names no worker".into()))?;
    let label = |text| one_line(text, MAX_LABEL_BYTES);
    if (&*info.version, request.protocol, request.numerics) != (env!("CARGO_PKG_VERSION"), PROTOCOL, NUMERICS)
    {
        return Err(Error::Refused(format!(
            "version mismatch: the worker is latentsweep {} (protocol {}, numerics {}) and the coordinator is {} \
             (protocol {PROTOCOL}, numerics {NUMERICS}); run the same release on both",
            label(&info.version),
            request.protocol,
            request.numerics,
            env!("CARGO_PKG_VERSION"),
        )));
    }
    wire::at_most_holdings(request.holdings.len(), "holdings")?;
    wire::at_most_holdings(request.crashes.len(), "crashes")?;
    wire::at_most_holdings(request.declined.len(), "declined trials")?;
    let capacity = Capacity::from(info.capacity.clone().unwrap_or_default());
    let holding = |holding: &v1::Holding| {
        let gpus = holding.gpus.iter().copied().take(capacity.gpus.len()).collect();
        Ok(Holding {
            key: wire::key(&holding.key)?,
            budget: holding.budget,
            progress: holding.progress,
            gpus,
        })
    };
    let crash = |crash: &v1::Crash| {
        let (reason, log) = (one_line(&crash.reason, MAX_REASON_BYTES), end_of_log(&crash.log));
        Ok(Crash { key: wire::key(&crash.key)?, reason, log, retry: crash.retry().into() })
    };
    let room = room(request, capacity.room());
    let asked_slots = room.cpu.slots + room.gpus.iter().map(|gpu| gpu.slots).sum::<u32>();
    Ok(WorkerReport {
        sequence: request.sequence,
        holdings: request.holdings.iter().map(holding).collect::<Result<_>>()?,
        crashes: request.crashes.iter().map(crash).collect::<Result<_>>()?,
        declined: request.declined.iter().map(|key| wire::key(key)).collect::<Result<_>>()?,
        spare_holdings: MAX_HOLDINGS - request.holdings.len() - asked_slots as usize,
        room,
        leaving: request.leaving,
        worker: WorkerInfo { id: info.id, host: label(&info.host), version: label(&info.version), capacity },
    })
}

/// The room that a worker asks to have filled, within the `whole` of it and the most that one worker may hold.
fn room(request: &v1::ExchangeRequest, whole: Room) -> Room {
    let mut slots_left = (MAX_HOLDINGS - request.holdings.len()) as u32;
    let mut limited = |asked: Space, whole: Space| {
        let slots = asked.slots.min(slots_left);
        slots_left -= slots;
        Space { slots, memory: asked.memory.min(whole.memory) }
    };
    let cpu = limited(Space { slots: request.wanted, memory: request.free_memory }, whole.cpu);
    let gpus = request.gpu_room.iter().zip(whole.gpus).map(|(&asked, whole)| limited(asked.into(), whole));
    Room { cpu, gpus: gpus.collect(), ..Room::default() }
}

fn order((key, instruction): (Key, Instruction)) -> v1::Order {
    let instruction = match instruction {
        Instruction::Checkpoint => v1::Instruction::Checkpoint,
        Instruction::Suspend => v1::Instruction::Suspend,
        Instruction::Abandon => v1::Instruction::Abandon,
    };
    v1::Order { key: key.0.to_vec(), instruction: instruction.into() }
}
