//! The user's side of the protocol.

mod datasets;
mod findings;
mod imports;
mod merge;

use std::time::{Duration, Instant};

use latentsweep_proto::{
    Backoff, CALL_DEADLINE, Connection, Connector, is_transient, v1, v1::campaigns_client::CampaignsClient,
    within,
};
use latentsweep_report::RowRequest;
use latentsweep_store::PastSubmission;
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tonic::{Response, Streaming};

pub use self::{
    imports::Imported,
    merge::{Merged, merge},
};
use crate::{Action, CampaignStatus, Garbage, Result, Results, Status, Submission, Submitted, wire};

/// Long enough for a coordinator that was started a moment ago, or for one standby to be passed over.
const PATIENCE: Duration = Duration::from_secs(3);
/// For calls that work through a whole campaign or store.
const LONG_DEADLINE: Duration = Duration::from_secs(3600);

type Stub = CampaignsClient<Connection>;

/// Calls a coordinator, reconnecting as needed.
pub struct Client {
    connector: Connector,
    connection: Option<Connection>,
    patience: Duration,
}

impl Client {
    pub fn new(connector: Connector) -> Self {
        Self { connector, connection: None, patience: PATIENCE }
    }

    /// Sets how long a call keeps trying a coordinator that is out of reach.
    pub fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    pub async fn submit(&mut self, submission: Submission) -> Result<Submitted> {
        let request = v1::SubmitRequest::from(submission);
        let response =
            self.call(LONG_DEADLINE, request, async |mut stub, request| stub.submit(request).await).await?;
        response.into_inner().try_into()
    }

    /// The status of one campaign or of all. `counts_only` leaves out workers and failures.
    pub async fn status(&mut self, name: Option<&str>, counts_only: bool) -> Result<Status> {
        let request = v1::GetStatusRequest { name: name.map(str::to_owned), counts_only };
        let gather = async |mut stub: Stub, request| gathered(stub.get_status(request).await?).await;
        let mut status = Status::default();
        for page in self.call(CALL_DEADLINE, request, gather).await? {
            for campaign in page.campaigns {
                status.campaigns.push(wire::campaign_status(Some(campaign))?);
            }
            status.workers.extend(page.workers.into_iter().map(Into::into));
            status.unreadable.extend(page.unreadable);
            status.failures.extend(page.failures.into_iter().map(Into::into));
        }
        Ok(status)
    }

    /// The submissions of one campaign or of all, oldest first.
    pub async fn history(&mut self, name: Option<&str>) -> Result<Vec<PastSubmission>> {
        let request = v1::GetHistoryRequest { name: name.map(str::to_owned) };
        let gather = async |mut stub: Stub, request| gathered(stub.get_history(request).await?).await;
        let read = |v1::PastSubmission { name, number, submitted_at, source }| {
            Ok(PastSubmission {
                name,
                number,
                submitted_at,
                source: source.map(wire::findings::source).transpose()?,
            })
        };
        self.call(CALL_DEADLINE, request, gather).await?.into_iter().map(read).collect()
    }

    pub async fn results(&mut self, name: &str, options: RowRequest) -> Result<Results> {
        let request = wire::rows::to_request(name, options);
        let response = self
            .call(CALL_DEADLINE, request, async |mut stub, request| stub.get_results(request).await)
            .await?;
        let mut stream = response.into_inner();
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(chunk) = within(CALL_DEADLINE, stream.message()).await.transpose() {
                let failed = chunk.is_err();
                if sender.send(chunk.map_err(Into::into)).await.is_err() || failed {
                    break;
                }
            }
        });
        Ok(receiver)
    }

    /// Returns the status after the action, or for a deletion before it.
    pub async fn control(&mut self, name: &str, action: Action) -> Result<CampaignStatus> {
        let request =
            v1::ControlRequest { name: name.to_owned(), action: wire::to_wire(&wire::ACTIONS, action) };
        let response =
            self.call(CALL_DEADLINE, request, async |mut stub, request| stub.control(request).await).await?;
        wire::campaign_status(response.into_inner().campaign)
    }

    /// `before` is in seconds since 1970. The submissions that are older go too, but for each campaign's latest.
    pub async fn collect_garbage(&mut self, dry_run: bool, before: Option<u64>) -> Result<Garbage> {
        let request = v1::CollectGarbageRequest { dry_run, before };
        let collect = async |mut stub: Stub, request| stub.collect_garbage(request).await;
        let v1::CollectGarbageResponse { submissions, outcomes, checkpoints, datasets, files } =
            self.call(LONG_DEADLINE, request, collect).await?.into_inner();
        Ok(Garbage { submissions, outcomes, checkpoints, datasets, files })
    }

    fn for_uploads(&self) -> Self {
        Self { connector: self.connector.for_uploads(), connection: None, ..*self }
    }

    async fn call<R: Clone, T>(
        &mut self,
        deadline: Duration,
        request: R,
        call: impl AsyncFn(Stub, R) -> Result<T, tonic::Status>,
    ) -> Result<T> {
        self.retry(deadline, async |connection| call(Stub::new(connection), request.clone()).await).await
    }

    /// Repeats a call on a new connection while it fails in a way that may pass.
    async fn retry<T>(
        &mut self,
        deadline: Duration,
        mut call: impl AsyncFnMut(Connection) -> Result<T, tonic::Status>,
    ) -> Result<T> {
        let (mut backoff, mut failing_since) = (Backoff::default(), None);
        loop {
            let attempt = async {
                let connection = match self.connection.take() {
                    Some(connection) => connection,
                    None => self.connector.connect().await?,
                };
                within(deadline, call(connection.clone()))
                    .await
                    .inspect(|_| self.connection = Some(connection))
            };
            match attempt.await {
                Err(status)
                    if is_transient(&status)
                        && failing_since.get_or_insert_with(Instant::now).elapsed() < self.patience =>
                {
                    self.connector.try_another();
                    tokio::time::sleep(backoff.next_pause()).await;
                }
                result => return Ok(result?),
            }
        }
    }
}

async fn gathered<T>(response: Response<Streaming<T>>) -> Result<Vec<T>, tonic::Status> {
    response.into_inner().collect().await
}
