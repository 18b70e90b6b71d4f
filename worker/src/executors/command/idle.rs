//! The children that wait for another trial, which saves starting Python and importing its libraries again.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};

use latentsweep_command::Child;
use latentsweep_common::Command;

/// An idle child holds memory, on GPUs too, that no trial accounts for.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// What a child was started for. It can serve any trial that has the same.
#[derive(Clone, PartialEq)]
pub(super) struct Purpose {
    pub(super) command: Arc<Command>,
    /// Its `CUDA_VISIBLE_DEVICES`.
    pub(super) gpus: String,
}

#[derive(Default)]
pub(super) struct IdleChildren(Mutex<State>);

#[derive(Default)]
struct State {
    /// The one that has waited longest comes first.
    children: Vec<(Purpose, Child, Instant)>,
    is_watched: bool,
}

impl IdleChildren {
    /// If none has this purpose, it makes room for a new one.
    pub(super) async fn take(&self, purpose: &Purpose) -> Option<Child> {
        let in_the_way: Vec<_> = {
            let children = &mut self.lock().children;
            if let Some(index) = children.iter().rposition(|(known, ..)| known == purpose) {
                return Some(children.remove(index).1);
            }
            let mut is_oldest = true;
            let shares_a_gpu = |gpus: &str| {
                gpus.split_terminator(',').any(|gpu| purpose.gpus.split(',').any(|ours| ours == gpu))
            };
            children
                .extract_if(.., |(other, ..)| std::mem::take(&mut is_oldest) || shares_a_gpu(&other.gpus))
                .collect()
        };
        for (_, mut child, _) in in_the_way {
            child.end().await;
        }
        None
    }

    pub(super) fn keep(self: &Arc<Self>, purpose: Purpose, child: Child) {
        let mut state = self.lock();
        state.children.push((purpose, child, Instant::now()));
        if !std::mem::replace(&mut state.is_watched, true) {
            tokio::spawn(end_those_left_waiting(Arc::downgrade(self)));
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn end_those_left_waiting(idle: Weak<IdleChildren>) {
    loop {
        tokio::time::sleep(LONGEST_WAIT / 4).await;
        let Some(idle) = idle.upgrade() else { return };
        idle.lock().children.retain(|(.., since)| since.elapsed() < LONGEST_WAIT);
    }
}
