//! Rows and figures, as files.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::State,
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use latentsweep_common::DatasetId;
use latentsweep_plot::Style;
use latentsweep_report::{Chart, Format, RowRequest};
use tokio::task::{block_in_place, spawn_blocking};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};

use super::{Dashboard, address::Query};
use crate::{Error, Result, read_dataset, read_results, wire};

const CSV: &str = "text/csv; charset=utf-8";

/// Each extension, with its content type and how to make it.
pub(super) const ROW_FORMATS: &[(&str, (&str, Format))] = &[
    ("csv", (CSV, Format::Csv)),
    ("json", ("application/json", Format::Json)),
    ("parquet", ("application/vnd.apache.parquet", Format::Parquet)),
];
pub(super) const FIGURE_FORMATS: &[(&str, (&str, Render))] = &[
    ("svg", ("image/svg+xml", |chart| chart.figure.draw(&Style::default()).svg().into_bytes())),
    ("png", ("image/png", |chart| chart.figure.draw(&Style::default()).png())),
    ("pdf", ("application/pdf", |chart| chart.figure.draw(&Style::default()).pdf())),
    ("csv", (CSV, |chart| chart.csv.clone().into_bytes())),
];
type Render = fn(&Chart) -> Vec<u8>;

/// An SVG carries its font and its heat map inside it.
const FIGURE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'none'";

/// Even at four bytes each, these leave room for the rest of a file's name.
const MAX_NAME_CHARS: usize = 40;

pub(super) async fn rows(State(dashboard): State<Dashboard>, query: Query) -> Result<Response> {
    let name = query.name()?;
    let (unit, trials) = query.choice("of", &[("cells", false), ("trials", true)])?;
    let (extension, (content_type, format)) = query.choice("format", ROW_FORMATS)?;
    let reference = dashboard.campaign(name).await?.revision.reference;
    let options = RowRequest { format, trials, ..RowRequest::default() };
    let mut results = read_results(dashboard.coordinator.store(), &reference, options);
    // An early error can still be a status. A later one breaks the connection, so no short file looks whole.
    let first = results.recv().await.transpose()?;
    let chunks = tokio_stream::iter(first.map(Ok)).chain(ReceiverStream::new(results));
    let body = Body::from_stream(chunks.map(|chunk| chunk.map(|chunk| chunk.data)));
    Ok((attachment(content_type, name, &format!("{unit}.{extension}")), body).into_response())
}

pub(super) async fn figure(State(dashboard): State<Dashboard>, query: Query) -> Result<Response> {
    let (name, wanted) = (query.name()?, query.required("figure")?.to_owned());
    let (extension, (content_type, render)) = query.choice("format", FIGURE_FORMATS)?;
    let revision = dashboard.campaign(name).await?.revision;
    // A page's images match its sentences. A download has what is true now, and may have to wait for it.
    let edition = match query.get("shown").and_then(|_| dashboard.reports.latest(&revision)) {
        Some(edition) => edition,
        None => dashboard.reports.current(&revision).await?,
    };
    let headers = attachment(content_type, name, &format!("{wanted}.{extension}"));
    let turn = Arc::clone(&dashboard.reports.drawing).lock_owned().await;
    let bytes = spawn_blocking(move || {
        let (_turn, report) = (turn, edition.report.as_ref().map_err(Error::clone)?);
        let charts = || report.sections.iter().flat_map(|section| &section.charts);
        charts().find(|chart| chart.name == wanted).map(render).ok_or_else(|| {
            let names: Vec<_> = charts().map(|chart| &chart.name).collect();
            Error::NotFound(format!("no figure is named {wanted:?}; the campaign has {names:?}"))
        })
    });
    Ok((headers, [(header::CONTENT_SECURITY_POLICY, FIGURE_POLICY)], bytes.await??).into_response())
}

/// A file that a trial kept. Its content is the user's program's, so a browser must never show it.
pub(super) async fn file(State(dashboard): State<Dashboard>, query: Query) -> Result<Response> {
    let (store, path) = (dashboard.coordinator.store(), query.required("path")?);
    let key = wire::key(&hex::decode(query.required("trial")?).unwrap_or_default())?;
    drop(dashboard.coordinator.scheduler().await?);
    let kept =
        store.records(&[key]).await?.pop().and_then(|record| record.attachments.files.get(path).copied());
    let content =
        match kept.ok_or_else(|| Error::NotFound(format!("that trial kept no file named {path:?}")))? {
            Some(id) => Some(read_dataset(store, id).await?)
                .filter(|content| block_in_place(|| DatasetId::of_archive(content)) == id)
                .ok_or_else(|| Error::BadStore(format!("the stored file {path:?} is damaged")))?,
            None => Vec::new(),
        };
    let name = path.rsplit('/').next().unwrap_or(path);
    Ok((attachment("application/octet-stream", "", name), content).into_response())
}

fn attachment(content_type: &str, campaign: &str, ending: &str) -> [(HeaderName, String); 2] {
    let words = campaign.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(MAX_NAME_CHARS).collect();
    let file = format!("{stem}{}{ending}", if stem.is_empty() || stem.ends_with('-') { "" } else { "-" });
    let plain = file.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
    let encoded: String = form_urlencoded::byte_serialize(file.as_bytes()).collect();
    let disposition = format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}");
    [(header::CONTENT_TYPE, content_type.to_owned()), (header::CONTENT_DISPOSITION, disposition)]
}
