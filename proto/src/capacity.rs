//! A worker's capacity to and from the wire.

use latentsweep_common::{Capacity, Device, ExecutorKind, Space};

use crate::{MAX_LABEL_BYTES, MAX_REASON_BYTES, one_line, v1};

/// The most GPUs that one worker may offer. Any more are ignored.
pub const MAX_GPUS: usize = 16;

const EXECUTORS: [(ExecutorKind, v1::Executor); 3] = [
    (ExecutorKind::Cpu, v1::Executor::Cpu),
    (ExecutorKind::Cuda, v1::Executor::Cuda),
    (ExecutorKind::Command, v1::Executor::Command),
];

impl From<v1::Capacity> for Capacity {
    fn from(v1::Capacity { cpu, gpus }: v1::Capacity) -> Self {
        Self {
            cpu: cpu.unwrap_or_default().into(),
            gpus: gpus.into_iter().take(MAX_GPUS).map(Device::from).collect(),
        }
    }
}

impl From<Capacity> for v1::Capacity {
    fn from(Capacity { cpu, gpus }: Capacity) -> Self {
        Self { cpu: Some(cpu.into()), gpus: gpus.into_iter().map(v1::Device::from).collect() }
    }
}

impl From<Device> for v1::Device {
    fn from(device: Device) -> Self {
        let executors = EXECUTORS.iter().filter(|(kind, _)| device.runs(*kind));
        Self {
            executors: executors.map(|&(_, wire)| wire.into()).collect(),
            size: Some(device.size.into()),
            model: device.model,
            fault: device.fault,
            speed: device.speed,
        }
    }
}

impl From<v1::Device> for Device {
    fn from(device: v1::Device) -> Self {
        let executors = EXECUTORS.iter().filter(|(_, wire)| device.executors().any(|sent| sent == *wire));
        Self {
            model: one_line(&device.model, MAX_LABEL_BYTES),
            executors: executors.map(|&(kind, _)| kind).collect(),
            size: device.size.unwrap_or_default().into(),
            fault: device.fault.as_deref().map(|fault| one_line(fault, MAX_REASON_BYTES)),
            speed: device.speed,
        }
    }
}

impl From<Space> for v1::Space {
    fn from(Space { slots, memory }: Space) -> Self {
        Self { slots, memory }
    }
}

impl From<v1::Space> for Space {
    fn from(v1::Space { slots, memory }: v1::Space) -> Self {
        Self { slots, memory }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_executor_of_a_later_release_is_ignored() {
        let device = v1::Device { executors: vec![99, v1::Executor::Cuda.into()], ..v1::Device::default() };
        assert_eq!(Device::from(device).executors, [ExecutorKind::Cuda]);
    }
}
