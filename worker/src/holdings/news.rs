//! Turning what jobs found into the outcomes and crashes that the next request reports.

use std::{sync::Arc, time::Duration};

use latentsweep_common::{ExecutorKind, Fact, Key, NUMERICS, Outcome, Provenance, Record};
use latentsweep_proto::{MAX_REASON_BYTES, end_of_log, one_line, v1};
use tokio::task::{self, JoinError};

use super::{Holdings, Lease};
use crate::{
    executors::{Crash, Ended, Signals, Survival},
    job::Job,
    meter::products,
};

impl Holdings {
    pub(super) fn conclude(&mut self, joined: Result<(task::Id, (Job, Ended)), JoinError>) {
        // Executors catch the panics of training, so this one is a fault in the worker itself.
        let (id, (job, ended)) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        let suits_gpus =
            self.usage.remove(&id).is_some_and(|(needs, _)| needs.executor == ExecutorKind::Cuda);
        if let Some((steps, time)) = job.signals.effort().filter(|_| suits_gpus && job.gpus.is_empty()) {
            self.worker.thread_meter.add(products(&job.trial.cell, steps), time);
        }
        // The trial may have been abandoned and leased again since this job began.
        let is_current =
            self.leases.get(&job.key).is_some_and(|lease| Arc::ptr_eq(&lease.signals, &job.signals));
        let lease = is_current.then(|| self.leases.remove(&job.key)).flatten();
        let mut followers = lease.map(|lease| lease.followers).unwrap_or_default();
        match ended {
            Ended::Finished { fact, metrics, curve, time, handover } => {
                let seconds = time.as_secs_f64();
                tracing::debug!(trial = %job.trial, seconds, "finished a trial: {fact:?}");
                if job.gpus.is_empty() {
                    self.prefetch.trial_took(seconds);
                }
                let (outcome, provenance) =
                    (Outcome { fact, metrics, numerics: NUMERICS }, self.provenance(&job.gpus, time));
                let attachments = job.signals.take_attachments();
                let record = Record { trial: job.trial.clone(), outcome, curve, provenance, attachments };
                // A run that did not reach this threshold reached no lower one either.
                if !matches!(fact, Fact::Reached { .. }) {
                    for (key, trial) in followers.drain(..) {
                        self.deliver(key, Record { trial, ..record.clone() }, &job.gpus);
                    }
                }
                self.deliver(job.key, record, &job.gpus);
                if !followers.is_empty() && !job.signals.must_stop() {
                    let (key, trial) = followers.remove(0);
                    let signals = Arc::new(Signals::new(job.signals.costly));
                    let needs = trial.cell.needs();
                    self.spawn(
                        Job { key, trial, signals, has_checkpoint: false, ..job },
                        needs,
                        followers,
                        None,
                        handover,
                    );
                }
            }
            Ended::Stopped | Ended::BadCheckpoint => {}
            Ended::Declined => self.declined.push(job.key.0.to_vec()),
            Ended::Crashed(crash) => self.crash(job.key.0.to_vec(), crash),
        }
    }

    fn deliver(&mut self, key: Key, record: Record, gpus: &[u32]) {
        let (key, budget) = (key.0.to_vec(), record.trial.cell.max_samples);
        self.waiting.push(Some(v1::Holding { key, budget, progress: None, gpus: gpus.to_vec() }));
        self.outcomes.push(record.into());
    }

    /// Collects the trial's answer to the last such inquiry, or else asks it.
    pub(super) fn inquire(&mut self, inquiry: &v1::Inquiry) {
        let key = Key::try_from(inquiry.key.as_slice()).ok();
        let Some(Lease { trial, gpus, signals, .. }) = key.and_then(|key| self.leases.get(&key)) else {
            return;
        };
        let answer = signals.take_answer().filter(|answer| answer.samples == inquiry.samples);
        let Some(Survival { samples, curve, time }) = answer else { return signals.inquire(inquiry.samples) };
        let (outcome, provenance) = (Outcome::new(Fact::Survived { samples }), self.provenance(gpus, time));
        let attachments = signals.take_attachments();
        self.outcomes.push(Record { trial: trial.clone(), outcome, curve, provenance, attachments }.into());
        self.waiting.push(None);
    }

    fn provenance(&self, gpus: &[u32], time: Duration) -> Provenance {
        let gpu = gpus.first().map(|&position| &self.worker.devices.gpus[position as usize]);
        let (info, device) = (&self.worker.info, gpu.map_or("cpu", |gpu| &gpu.model).to_owned());
        Provenance {
            seconds: time.as_secs_f64(),
            host: info.host.clone(),
            version: info.version.clone(),
            device,
        }
    }

    pub(super) fn crash(&mut self, key: Vec<u8>, Crash { reason, log, retry }: Crash) {
        let reason = one_line(&reason, MAX_REASON_BYTES);
        // The coordinator warns of it too, and under `run` both share one terminal.
        tracing::info!("a trial crashed: {reason}");
        self.crashes.push(v1::Crash {
            key,
            reason,
            log: end_of_log(&log),
            retry: v1::Retry::from(retry).into(),
        });
    }
}
