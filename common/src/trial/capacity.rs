//! What a trial needs, what a worker has, and what is left of it. None of this affects a result.

use std::collections::BTreeSet;

use crate::{Cell, Command, DatasetId, ExecutorKind, Footprint};

/// A CPU thread finishes a step of fewer products (d × width × batch) in the time that a GPU takes to launch one.
const LEAST_GPU_PRODUCTS: u64 = 1 << 21;

/// What one trial takes of a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Needs {
    /// A trial that suits `Cuda` can also run on `Cpu`.
    pub executor: ExecutorKind,
    pub threads: u32,
    /// The GPUs that it must have to itself.
    pub gpus: u32,
    /// Its own bytes, which leave out the dataset.
    pub memory: u64,
    /// A worker holds one copy of this for all the trials that use it.
    pub dataset: Option<DatasetId>,
}

/// Everything that one worker can run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Capacity {
    pub cpu: Device,
    pub gpus: Vec<Device>,
}

/// A worker's CPU, or one of its GPUs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Device {
    /// A CPU's instruction set, or a GPU's product name.
    pub model: String,
    pub executors: Vec<ExecutorKind>,
    pub size: Space,
    /// Why it has stopped running the built-in trainers.
    pub fault: Option<String>,
    /// The products of a weight and a feature that it has lately computed in a second: a CPU on each thread,
    /// and a GPU in all.
    pub speed: Option<u64>,
}

/// An amount of one device. A CPU's slot is a thread, and a GPU's is one of the trials that share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Space {
    pub slots: u32,
    pub memory: u64,
}

/// The part of a [`Capacity`] that is free. The worker and the scheduler count it down in the same way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Room {
    pub cpu: Space,
    pub gpus: Vec<Space>,
    /// The datasets whose memory has been taken already.
    pub datasets: BTreeSet<DatasetId>,
}

/// Why a built-in trial is not given to a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum CpuOnly {
    #[error("a GPU does not run this value of `{0}`")]
    Parameter(&'static str),
    #[error("d × width × batch is under {LEAST_GPU_PRODUCTS}, where a CPU is faster")]
    Small,
}

impl Cell {
    /// What one of its trials takes of a worker.
    pub fn needs(&self) -> Needs {
        if let Some(Command { threads, gpus, memory, .. }) = self.command.as_deref() {
            let memory = memory.unwrap_or(0);
            return Needs {
                executor: ExecutorKind::Command,
                threads: *threads,
                gpus: *gpus,
                memory,
                dataset: None,
            };
        }
        Needs {
            executor: if self.cpu_only().is_some() { ExecutorKind::Cpu } else { ExecutorKind::Cuda },
            threads: 1,
            gpus: 0,
            memory: Footprint::of(self).memory,
            dataset: self.dataset.as_ref().map(|dataset| dataset.id),
        }
    }

    /// What keeps this cell's trials off GPUs, if anything does.
    pub fn cpu_only(&self) -> Option<CpuOnly> {
        let is_small = self.d as u64 * self.width as u64 * (self.batch as u64) < LEAST_GPU_PRODUCTS;
        self.unknown_to_gpus().map(CpuOnly::Parameter).or(is_small.then_some(CpuOnly::Small))
    }
}

impl Needs {
    /// The executor that runs the trial when it is given `gpus`, which are positions in [`Capacity::gpus`].
    pub fn executor_on(&self, gpus: &[u32]) -> ExecutorKind {
        match self.executor {
            ExecutorKind::Cuda if gpus.is_empty() => ExecutorKind::Cpu,
            executor => executor,
        }
    }

    /// The CPU's slots that the trial takes when it is given `gpus`.
    pub fn threads_on(&self, gpus: &[u32]) -> u32 {
        if self.executor_on(gpus) == ExecutorKind::Cuda { 0 } else { self.threads }
    }

    /// The size above which a checkpoint of the trial cannot be sound.
    pub fn checkpoint_limit(&self) -> u64 {
        // A command's checkpoint is the program's file, after a line of ours.
        if self.executor == ExecutorKind::Command {
            Command::MAX_CHECKPOINT_BYTES + (1 << 20)
        } else {
            self.memory
        }
    }

    /// The bytes that it takes of an empty worker.
    pub fn memory_alone(&self) -> u64 {
        self.memory.saturating_add(self.dataset.map_or(0, dataset_memory))
    }
}

impl Capacity {
    /// Whether the worker could run such a trial if it had nothing else to do.
    pub fn can_run(&self, needs: &Needs) -> bool {
        self.cpu.runs(needs.executor_on(&[]))
            && needs.threads <= self.cpu.size.slots
            && needs.gpus as usize <= self.gpus.iter().filter(|gpu| gpu.runs(needs.executor)).count()
            && needs.memory_alone() <= self.cpu.size.memory
    }

    /// The room of an empty worker.
    pub fn room(&self) -> Room {
        Room { cpu: self.cpu.size, gpus: self.gpus.iter().map(|gpu| gpu.size).collect(), ..Room::default() }
    }
}

impl Device {
    pub fn runs(&self, executor: ExecutorKind) -> bool {
        self.executors.contains(&executor)
    }
}

impl Space {
    fn take(&mut self, slots: u32, memory: u64) {
        self.slots = self.slots.saturating_sub(slots);
        self.memory = self.memory.saturating_sub(memory);
    }
}

impl Room {
    pub fn has_memory_for(&self, needs: &Needs) -> bool {
        self.memory_for(needs) <= self.cpu.memory
    }

    /// Takes away what a trial uses when it is given `gpus`.
    pub fn take(&mut self, needs: &Needs, gpus: &[u32]) {
        let shares_a_gpu = needs.executor_on(gpus) == ExecutorKind::Cuda;
        // A trial on a GPU passes through the worker's own memory when it starts and when it is saved.
        self.cpu.take(needs.threads_on(gpus), self.memory_for(needs));
        self.datasets.extend(needs.dataset);
        for &position in gpus {
            match self.gpus.get_mut(position as usize) {
                Some(gpu) if shares_a_gpu => gpu.take(1, needs.memory),
                Some(gpu) => *gpu = Space::default(),
                None => {}
            }
        }
    }

    fn memory_for(&self, needs: &Needs) -> u64 {
        let is_held = needs.dataset.is_some_and(|dataset| self.datasets.contains(&dataset));
        if is_held { needs.memory } else { needs.memory_alone() }
    }
}

/// While a dataset is decoded, a worker holds it twice.
fn dataset_memory(dataset: DatasetId) -> u64 {
    2 * dataset.bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Trial;

    fn cell(settings: &str) -> Cell {
        format!("seed=0 {settings}").parse::<Trial>().unwrap().cell
    }

    #[test]
    fn a_gpu_gets_only_large_trials_whose_parameters_it_knows() {
        assert_eq!(cell("model=gaussian activation=tanh d=90").needs().executor, ExecutorKind::Cuda);
        assert_eq!(cell("trainer=layerwise").cpu_only(), Some(CpuOnly::Parameter("trainer")));
        assert_eq!(cell("d=30 width=64").cpu_only(), Some(CpuOnly::Small));
    }

    #[test]
    fn trials_that_share_a_dataset_pay_for_it_once() {
        let dataset = format!("{}.1000.50.40.10.2", "a".repeat(64)).parse().ok();
        let needs = Needs { executor: ExecutorKind::Cpu, threads: 1, gpus: 0, memory: 100, dataset };
        let mut room = Room { cpu: Space { slots: 4, memory: 2250 }, ..Room::default() };
        room.take(&needs, &[]);
        assert!(room.has_memory_for(&needs));
        room.take(&needs, &[]);
        assert_eq!(room.cpu, Space { slots: 2, memory: 50 });
        assert!(!room.has_memory_for(&needs));
    }
}
