//! The built-in trainers, one trial on each of the CPU's threads.

use std::sync::Arc;

use latentsweep_common::{Capacity, ExecutorKind, LabelledRows};
use latentsweep_dataset::Dataset;
use latentsweep_engine::{Replica, Simd};

use super::{Ended, Executor, Handover, Task};
use crate::{checkpoints::Snapshot, threads::Threads};

pub(crate) struct Cpu {
    pub(crate) simd: Simd,
    pub(crate) threads: Arc<Threads>,
}

#[tonic::async_trait]
impl Executor for Cpu {
    fn kind(&self) -> ExecutorKind {
        ExecutorKind::Cpu
    }

    fn offer(&self, capacity: &mut Capacity) {
        capacity.cpu.executors.push(self.kind());
    }

    async fn run(&self, task: Task) -> Ended {
        let data = match &task.trial.cell.dataset {
            None => None,
            Some(dataset) => match task.unless_stopped(task.downloads.dataset(dataset.id)).await {
                Some(Ok(data)) => Some(data),
                Some(Err(reason)) => return Ended::crashed(reason),
                None => return Ended::Stopped,
            },
        };
        let (simd, crew) = (self.simd, Arc::clone(&self.threads));
        self.threads
            .run(move || train(task, simd, &crew, data.as_deref()))
            .await
            .unwrap_or_else(Ended::crashed)
    }
}

fn train(mut task: Task, simd: Simd, crew: &Threads, data: Option<&Dataset>) -> Ended {
    if task.must_stop() {
        return Ended::Stopped;
    }
    task.begin();
    let data = data.map(|data| data as &dyn LabelledRows);
    let replica = match task.resume.take() {
        None => Ok(Replica::new(&task.trial, simd, data)),
        Some(snapshot) => Replica::restore(&task.trial, simd, data, &snapshot.state),
    };
    let Ok(mut replica) = replica else { return Ended::BadCheckpoint };
    loop {
        let fact = replica.run_with(crew, &mut || {
            task.count_progress();
            !task.has_order()
        });
        if let Some(fact) = fact {
            if task.wants_last_state(&fact, replica.step()) {
                task.save(replica.step(), replica.checkpoint());
            }
            let last_state =
                || Snapshot { step: replica.step(), time: task.time(), state: replica.checkpoint() };
            return Ended::Finished {
                handover: task.wants_handover(&fact).then(last_state).map(Box::new).map(Handover::Engine),
                fact,
                metrics: replica.metrics(),
                curve: replica.curve().to_vec(),
                time: task.time(),
            };
        }
        task.answer_inquiry(|| replica.curve().to_vec());
        let order = task.take_order(replica.step());
        if order.save {
            task.save(replica.step(), replica.checkpoint());
        }
        if order.stop {
            return Ended::Stopped;
        }
    }
}
