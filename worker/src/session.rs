//! The conversation with the coordinator, which outlives any one connection or coordinator.

use std::time::{Duration, Instant};

use latentsweep_common::NUMERICS;
use latentsweep_proto::{
    Backoff, CALL_DEADLINE, Connection, Connector, PROTOCOL, describe, is_transient, v1,
    v1::work_client::WorkClient, within,
};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::{Commands, Config, Ending, Error, Worker, guard::GuardProbe, holdings::Holdings};

/// For the last request, without which the coordinator would wait out the lease and charge an attempt.
const FAREWELL: Duration = Duration::from_millis(700);

pub(crate) struct Session {
    config: Config,
    connector: Connector,
    stop: CancellationToken,
    holdings: Holdings,
    /// Only for a worker that runs any command.
    guard: Option<GuardProbe>,
    client: Option<WorkClient<Connection>>,
    sequence: u64,
    backoff: Backoff,
    idle_since: Option<Instant>,
    unreachable_since: Option<Instant>,
}

impl Session {
    pub(crate) fn new(worker: Worker, connector: Connector, stop: CancellationToken) -> Self {
        Self {
            config: worker.config.clone(),
            guard: matches!(worker.config.commands, Commands::Any).then(|| GuardProbe::new(&connector)),
            holdings: Holdings::new(worker, connector.clone()),
            connector,
            stop,
            client: None,
            sequence: 0,
            backoff: Backoff::default(),
            idle_since: None,
            unreachable_since: None,
        }
    }

    pub(crate) async fn run(mut self) -> Result<Ending, Error> {
        let stop = self.stop.clone();
        let ending = match stop.run_until_cancelled(self.work()).await {
            Some(Err(error @ Error::Coordinator(_))) => return Err(error),
            Some(ended) => ended.map(|()| Ending::Idle),
            None => Ok(Ending::Stopped),
        };
        let time = self.config.drain.saturating_sub(FAREWELL);
        tokio::time::timeout(time, self.drain()).await.unwrap_or(Ok(()))?;
        if let Err(status) = within(FAREWELL, self.exchange(true)).await {
            tracing::warn!("left without the coordinator knowing: {}", describe(&status));
        }
        ending
    }

    /// Returns when it has been idle for long enough.
    async fn work(&mut self) -> Result<(), Error> {
        let has_lasted = |since: Option<Instant>, limit: Option<Duration>| {
            since.zip(limit).is_some_and(|(since, limit)| since.elapsed() >= limit)
        };
        loop {
            let trouble = self.converse().await?;
            if self.holdings.has_hung_thread() {
                return Err(Error::Hung);
            }
            if !self.holdings.is_empty() {
                continue;
            }
            if has_lasted(self.idle_since, self.config.exit_when_idle) {
                tracing::info!("no work is left");
                return Ok(());
            }
            if let Some(trouble) =
                trouble.filter(|_| has_lasted(self.unreachable_since, self.config.give_up_after))
            {
                return Err(Error::Coordinator(trouble));
            }
        }
    }

    async fn drain(&mut self) -> Result<(), Error> {
        tracing::info!("handing back any trials, and stopping");
        self.holdings.suspend_all();
        while !self.holdings.is_empty() {
            self.converse().await?;
        }
        Ok(())
    }

    /// One exchange and the pause after it. Returns what kept it from the coordinator, if anything did.
    async fn converse(&mut self) -> Result<Option<String>, Error> {
        match within(CALL_DEADLINE, self.exchange(false)).await {
            Ok(poll) => {
                if self.unreachable_since.take().is_some() {
                    tracing::info!("reached the coordinator");
                }
                self.backoff = Backoff::default();
                if !self.holdings.has_news() {
                    tokio::time::timeout(poll, self.holdings.next_ending()).await.ok();
                }
                self.holdings.gather().await;
                Ok(None)
            }
            Err(status) if is_transient(&status) => {
                if self.unreachable_since.is_none() {
                    tracing::warn!("{}; training goes on, and outcomes are held", describe(&status));
                    self.unreachable_since = Some(Instant::now());
                }
                self.connector.try_another();
                tokio::time::sleep(self.backoff.next_pause()).await;
                Ok(Some(describe(&status)))
            }
            Err(status) => Err(Error::Coordinator(describe(&status))),
        }
    }

    /// Returns when to call again at the latest. It may be dropped at any point without losing an outcome.
    async fn exchange(&mut self, leaving: bool) -> Result<Duration, Status> {
        self.sequence += 1;
        let report = self.holdings.report(!leaving && !self.stop.is_cancelled());
        let sent = report.outcomes.len();
        let request = v1::ExchangeRequest {
            protocol: PROTOCOL,
            numerics: NUMERICS,
            sequence: self.sequence,
            leaving,
            ..report
        };
        let is_new_connection = self.client.is_none();
        let mut client = match self.client.take() {
            Some(client) => client,
            None => WorkClient::new(self.connector.connect().await?),
        };
        let reply = client.exchange(request).await?.into_inner();
        if let Some(guard) = self.guard.as_mut().filter(|_| is_new_connection || !reply.leases.is_empty()) {
            guard.insist_on_refusal().await?;
        }
        self.client = Some(client);
        self.idle_since = reply.idle.then(|| self.idle_since.unwrap_or_else(Instant::now));
        let poll = Duration::from_millis(reply.poll_millis.into());
        self.holdings.acknowledge(sent, reply);
        Ok(poll)
    }
}
