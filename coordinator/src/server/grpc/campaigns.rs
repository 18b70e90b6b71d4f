//! The service that users call.

use latentsweep_common::Verdict;
use latentsweep_proto::{
    CHUNK_BYTES, MAX_CURVES, MAX_REASON_BYTES, end_of_log, one_line, pages, v1,
    v1::campaigns_server::Campaigns,
};
use tokio::task::block_in_place;
use tonic::{Request, Response, Status};

use super::{Answer, Items, Service, items};
use crate::{
    Error, Garbage, Results, StoredProgress,
    queries::{progress, trials::TrialReader},
    read_curves, read_history, read_results,
    server::streaming::{Sender, stream, with_heartbeat},
    wire::{self, findings},
};

/// A message travels in a header, which clients limit to a few kilobytes, each byte escaped as up to three.
const MAX_MESSAGE_BYTES: usize = 2000;

#[tonic::async_trait]
impl Campaigns for Service {
    type GetStatusStream = Items<v1::StatusPage>;
    type GetResultsStream = Items<v1::ResultsChunk>;
    type GetFindingsStream = Items<v1::FindingsPage>;
    type GetOutcomesStream = Items<v1::Outcome>;
    type GetHistoryStream = Items<v1::PastSubmission>;

    async fn submit(&self, request: Request<v1::SubmitRequest>) -> Answer<v1::SubmitResponse> {
        let submission = request.into_inner().try_into()?;
        let answer = self.detach(async |coordinator| Ok(coordinator.submit(submission).await?.into())).await;
        answer.map_err(|status| {
            let message = status.message();
            Status::new(status.code(), &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)])
        })
    }

    async fn get_status(&self, request: Request<v1::GetStatusRequest>) -> Answer<Self::GetStatusStream> {
        let v1::GetStatusRequest { name, counts_only } = request.into_inner();
        let status = self.0.status(name.as_deref().map(wire::name).transpose()?, counts_only).await?;
        let empty = v1::StatusPage::default;
        let pages = pages(status.campaigns.into_iter().map(Into::into))
            .map(move |campaigns| v1::StatusPage { campaigns, ..empty() })
            .chain(
                pages(status.workers.into_iter().map(Into::into))
                    .map(move |workers| v1::StatusPage { workers, ..empty() }),
            )
            .chain(
                pages(status.failures.into_iter().map(Into::into))
                    .map(move |failures| v1::StatusPage { failures, ..empty() }),
            )
            .chain(pages(status.unreadable).map(move |unreadable| v1::StatusPage { unreadable, ..empty() }))
            .map(Ok);
        Ok(Response::new(Box::pin(tokio_stream::iter(pages))))
    }

    async fn get_results(&self, request: Request<v1::GetResultsRequest>) -> Answer<Self::GetResultsStream> {
        let request = request.into_inner();
        drop(self.0.scheduler().await?);
        let name = wire::name(&request.name)?.to_owned();
        let results = read_results(self.0.store(), &name, wire::rows::from_request(request)?);
        Ok(Response::new(items(with_heartbeat(stream(|sender| send_results(results, sender))))))
    }

    async fn get_findings(
        &self,
        request: Request<v1::GetFindingsRequest>,
    ) -> Answer<Self::GetFindingsStream> {
        drop(self.0.scheduler().await?);
        let reader = TrialReader::start(self.0.store(), wire::name(&request.get_ref().name)?).await?;
        Ok(Response::new(items(with_heartbeat(stream(|sender| send_findings(reader, sender))))))
    }

    async fn get_curves(&self, request: Request<v1::GetCurvesRequest>) -> Answer<v1::GetCurvesResponse> {
        let keys = at_most(MAX_CURVES, &request.get_ref().keys)?;
        drop(self.0.scheduler().await?);
        let curves = read_curves(self.0.store(), &keys, request.get_ref().metric.as_deref()).await?;
        Ok(Response::new(v1::GetCurvesResponse {
            curves: curves.into_iter().map(findings::to_curve).collect(),
        }))
    }

    async fn get_outcomes(&self, request: Request<v1::GetCurvesRequest>) -> Answer<Self::GetOutcomesStream> {
        let keys = at_most(MAX_CURVES, &request.get_ref().keys)?;
        drop(self.0.scheduler().await?);
        let records = self.0.store().records(&keys).await.map_err(Error::from)?;
        Ok(Response::new(Box::pin(tokio_stream::iter(records.into_iter().map(|record| Ok(record.into()))))))
    }

    async fn get_extents(&self, request: Request<v1::GetExtentsRequest>) -> Answer<v1::GetExtentsResponse> {
        let keys = at_most(progress::PAGE, &request.get_ref().keys)?;
        drop(self.0.scheduler().await?);
        let held = progress::read_extents(self.0.store(), &keys).await?.into_iter();
        let extents = held.map(|(key, StoredProgress { samples, is_final })| v1::Extent {
            key: key.0.to_vec(),
            samples,
            is_final,
        });
        Ok(Response::new(v1::GetExtentsResponse { extents: extents.collect() }))
    }

    async fn get_history(&self, request: Request<v1::GetHistoryRequest>) -> Answer<Self::GetHistoryStream> {
        drop(self.0.scheduler().await?);
        let name = request.get_ref().name.as_deref().map(wire::name).transpose()?;
        let history = read_history(self.0.store(), name).await?.into_iter().map(|past| {
            Ok(v1::PastSubmission {
                name: past.name,
                number: past.number,
                submitted_at: past.submitted_at,
                source: past.source.map(findings::to_source),
            })
        });
        Ok(Response::new(Box::pin(tokio_stream::iter(history))))
    }

    async fn control(&self, request: Request<v1::ControlRequest>) -> Answer<v1::ControlResponse> {
        let request = request.into_inner();
        let action = wire::from_wire(&wire::ACTIONS, "action", request.action)?;
        self.detach(async move |coordinator| {
            let status = coordinator.control(wire::name(&request.name)?, action).await?;
            Ok(v1::ControlResponse { campaign: Some(status.into()) })
        })
        .await
    }

    async fn import_outcomes(
        &self,
        request: Request<v1::ImportOutcomesRequest>,
    ) -> Answer<v1::ImportOutcomesResponse> {
        let (records, rejections) = block_in_place(|| wire::records(request.into_inner().outcomes))?;
        self.detach(async |coordinator| {
            let recorded = coordinator.record(records).await?;
            let count = |wanted| recorded.iter().filter(|recorded| recorded.verdict == wanted).count() as u64;
            let added = count(Verdict::Replaces);
            tracing::info!(offered = recorded.len(), added, "outcomes were imported");
            Ok(v1::ImportOutcomesResponse {
                added,
                known: count(Verdict::Redundant),
                contradicting: count(Verdict::Contradicts),
                rejections,
            })
        })
        .await
    }

    async fn import_failures(
        &self,
        request: Request<v1::ImportFailuresRequest>,
    ) -> Answer<v1::ImportFailuresResponse> {
        let checked = |v1::StoredFailure { key, text }| {
            let (reason, log) = text.split_once('\n').unwrap_or((&text, ""));
            let text = format!("{}\n{}", one_line(reason, MAX_REASON_BYTES), end_of_log(log));
            Ok((wire::key(&key)?, text.trim_end_matches('\n').to_owned()))
        };
        let failures =
            request.into_inner().failures.into_iter().map(checked).collect::<Result<_, Error>>()?;
        self.detach(async |coordinator| {
            coordinator.import_failures(failures).await.map(|()| v1::ImportFailuresResponse {})
        })
        .await
    }

    async fn collect_garbage(
        &self,
        request: Request<v1::CollectGarbageRequest>,
    ) -> Answer<v1::CollectGarbageResponse> {
        self.detach(async move |coordinator| {
            let v1::CollectGarbageRequest { dry_run, before } = request.into_inner();
            let Garbage { submissions, outcomes, checkpoints, datasets, files } =
                coordinator.collect_garbage(dry_run, before).await?;
            Ok::<_, Error>(v1::CollectGarbageResponse { submissions, outcomes, checkpoints, datasets, files })
        })
        .await
    }
}

fn at_most(limit: usize, keys: &[Vec<u8>]) -> Result<Vec<latentsweep_common::Key>, Error> {
    if keys.len() > limit {
        return Err(Error::Invalid(format!("a request has at most {limit} keys")));
    }
    keys.iter().map(|key| wire::key(key)).collect()
}

/// Passes results on in messages of bounded size.
async fn send_results(mut results: Results, sender: Sender<v1::ResultsChunk>) -> Result<(), Error> {
    while let Some(chunk) = results.recv().await.transpose()? {
        for data in chunk.data.chunks(CHUNK_BYTES) {
            sender.send(v1::ResultsChunk { data: data.to_vec(), ..Default::default() }).await?;
        }
        if !chunk.numerics.is_empty() {
            sender.send(v1::ResultsChunk { data: Vec::new(), ..chunk }).await?;
        }
    }
    Ok(())
}

/// Sends the source, the trials, what the searches concluded and the numerics.
async fn send_findings(mut reader: TrialReader, sender: Sender<v1::FindingsPage>) -> Result<(), Error> {
    let source = findings::to_source(reader.source().clone());
    sender.send(v1::FindingsPage { source: Some(source), ..Default::default() }).await?;
    while let Some(page) = reader.next_page().await? {
        for trials in pages(page.iter().map(findings::to_standing).collect::<Vec<_>>()) {
            sender.send(v1::FindingsPage { trials, ..Default::default() }).await?;
        }
    }
    for conclusions in pages(reader.conclusions.into_iter().map(findings::to_conclusion)) {
        sender.send(v1::FindingsPage { conclusions, ..Default::default() }).await?;
    }
    let numerics = reader.numerics.into_iter().collect();
    sender.send(v1::FindingsPage { numerics, ..Default::default() }).await
}
