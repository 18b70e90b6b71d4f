//! What Prometheus scrapes.

use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::{Coordinator, Status, WorkerStatus, shell::Counters};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) async fn render(coordinator: &Coordinator) -> Result<String, std::fmt::Error> {
    let mut registry = Registry::with_prefix("latentsweep");
    register_counters(&mut registry, &coordinator.counters);
    let scheduler = coordinator.scheduler().await.ok();
    register_gauge(
        &mut registry,
        "active",
        "Whether this coordinator holds its store",
        scheduler.is_some().into(),
    );
    if let Some(scheduler) = scheduler {
        register_gauge(&mut registry, "workers", "Connected workers", scheduler.worker_count() as u64);
        register_gauge(
            &mut registry,
            "worker_threads",
            "Threads of connected workers",
            scheduler.thread_count(),
        );
        register_gpus(&mut registry, &scheduler.worker_statuses().collect::<Vec<_>>());
        register_campaigns(&mut registry, &scheduler.status(None, true));
    }
    let mut text = String::new();
    encode(&mut text, &registry)?;
    Ok(text)
}

fn register_counters(registry: &mut Registry, counters: &Counters) {
    for (name, help, counter) in [
        ("leases", "Trials handed to workers", &counters.leases),
        ("outcomes", "Outcomes stored", &counters.outcomes),
        ("redundant_outcomes", "Outcomes that were known already", &counters.redundant_outcomes),
        ("rejected_outcomes", "Outcomes that were not valid", &counters.rejected_outcomes),
        ("contradictions", "Outcomes at odds with a stored one", &counters.contradictions),
        ("differing_reruns", "Reruns of a user's program that ended otherwise", &counters.differing_reruns),
        ("commit_errors", "Failed attempts to store outcomes", &counters.commit_errors),
        ("checkpoints", "Checkpoints stored", &counters.checkpoints),
        ("checkpoint_bytes", "Bytes in the checkpoints stored", &counters.checkpoint_bytes),
        ("damaged_checkpoints", "Checkpoints dropped as damaged", &counters.damaged_checkpoints),
    ] {
        registry.register(name, help, counter.clone());
    }
}

fn register_gpus(registry: &mut Registry, workers: &[WorkerStatus]) {
    let gpus = || workers.iter().flat_map(WorkerStatus::gpus);
    let faulty = gpus().filter(|(gpu, _)| gpu.fault.is_some());
    register_gauge(registry, "worker_gpus", "GPUs of connected workers", gpus().count() as u64);
    register_gauge(registry, "faulty_gpus", "GPUs that workers have stopped using", faulty.count() as u64);
    register_gauge(registry, "gpu_trials", "Trials on GPUs", gpus().map(|(_, running)| running).sum());
}

fn register_campaigns(registry: &mut Registry, status: &Status) {
    let trials = Family::<[(&str, String); 2], Gauge>::default();
    for campaign in &status.campaigns {
        let counts = [
            ("done", campaign.done),
            ("running", campaign.running),
            ("pending", campaign.pending),
            ("failed", campaign.failed),
        ];
        for (state, count) in counts {
            trials
                .get_or_create(&[("campaign", campaign.name.clone()), ("state", state.into())])
                .set(count as i64);
        }
    }
    registry.register("trials", "Trials of each campaign", trials);
    let active = status.campaigns.iter().filter(|campaign| campaign.is_active());
    let outstanding = active.map(|campaign| campaign.pending + campaign.running).sum();
    register_gauge(
        registry,
        "outstanding_trials",
        "Pending and running trials of active campaigns",
        outstanding,
    );
}

fn register_gauge(registry: &mut Registry, name: &str, help: &str, value: u64) {
    let gauge = Gauge::<i64>::default();
    gauge.set(value as i64);
    registry.register(name, help, gauge);
}
