//! A worker that says whatever a test wants it to.

use latentsweep_common::NUMERICS;
use latentsweep_proto::{Connection, Connector, PROTOCOL, v1, v1::work_client::WorkClient};
use tokio::runtime::Runtime;
use tonic::Status;

use super::TOKEN;

pub(crate) struct Puppet {
    runtime: Runtime,
    client: WorkClient<Connection>,
    sequence: u64,
}

impl Puppet {
    pub(crate) fn connect(url: &str) -> Self {
        let runtime = Runtime::new().unwrap();
        let connection =
            runtime.block_on(Connector::new(url, TOKEN.parse().ok(), None).unwrap().connect()).unwrap();
        Self { runtime, client: WorkClient::new(connection), sequence: 0 }
    }

    /// How a worker of this release with only a CPU describes itself.
    pub(crate) fn worker(id: u64, host: &str, threads: u32, memory: u64) -> Option<v1::WorkerInfo> {
        let (executors, size) = (vec![v1::Executor::Cpu.into()], Some(v1::Space { slots: threads, memory }));
        let cpu = Some(v1::Device { model: host.into(), executors, size, ..v1::Device::default() });
        let capacity = Some(v1::Capacity { cpu, gpus: Vec::new() });
        Some(v1::WorkerInfo { id, host: host.into(), version: env!("CARGO_PKG_VERSION").into(), capacity })
    }

    /// Sends the report of a worker that holds and wants nothing, as changed by `edit`.
    pub(crate) fn exchange(
        &mut self,
        edit: impl FnOnce(&mut v1::ExchangeRequest),
    ) -> Result<v1::ExchangeResponse, Status> {
        self.sequence += 1;
        let mut request = v1::ExchangeRequest {
            protocol: PROTOCOL,
            numerics: NUMERICS,
            worker: Self::worker(1, "puppet", 1, u64::MAX),
            sequence: self.sequence,
            free_memory: u64::MAX,
            ..Default::default()
        };
        edit(&mut request);
        self.runtime.block_on(self.client.exchange(request)).map(tonic::Response::into_inner)
    }

    pub(crate) fn lease(&mut self, wanted: u32) -> Vec<v1::Lease> {
        self.exchange(|request| request.wanted = wanted).unwrap().leases
    }

    /// Returns whether the checkpoint was kept.
    pub(crate) fn save(&mut self, chunks: Vec<v1::CheckpointChunk>) -> Result<bool, Status> {
        Ok(self.runtime.block_on(self.client.save_checkpoint(tokio_stream::iter(chunks)))?.into_inner().kept)
    }
}
