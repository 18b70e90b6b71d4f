//! How long a call may take, and what its failure means.

use std::{error::Error, time::Duration};

use tonic::{Code, Status};

use crate::CHUNK_BYTES;

/// How long a call, or one message of a stream, may take. A dead connection is noticed sooner, by
/// keep-alive; this only bounds a coordinator that is alive and stuck.
pub const CALL_DEADLINE: Duration = Duration::from_secs(60);

/// Gives a call a deadline.
pub async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    tokio::time::timeout(deadline, call)
        .await
        .unwrap_or_else(|_| Err(Status::deadline_exceeded(format!("no answer within {deadline:.0?}"))))
}

/// How long an upload of `bytes` may take, which allows for a link of 140 kbit/s.
pub fn upload_deadline(bytes: usize) -> Duration {
    CALL_DEADLINE.saturating_mul(u32::try_from(1 + bytes.div_ceil(CHUNK_BYTES)).unwrap_or(u32::MAX))
}

/// Whether the same call may succeed later. A broken connection surfaces under several codes.
pub fn is_transient(status: &Status) -> bool {
    use Code::*;
    matches!(status.code(), Unavailable | DeadlineExceeded | Cancelled | Unknown | Internal | Aborted)
        && !proxy_answer(status).is_some_and(is_too_large)
}

/// The message of a failed call, with the cause that tonic's own "transport error" leaves out.
pub fn describe(status: &Status) -> String {
    if let Some(answer) = proxy_answer(status) {
        let advice = if is_too_large(answer) {
            "; lift its limit, in nginx with `client_max_body_size 0`"
        } else {
            ""
        };
        return format!("a proxy in front of the coordinator answered HTTP {answer}{advice}");
    }
    match status.source() {
        Some(source) => format!("the connection to the coordinator failed: {}", root_cause(source)),
        None if status.message().is_empty() => status.code().description().to_owned(),
        None => status.message().to_owned(),
    }
}

/// The HTTP status of an error page, which tonic tries to decode as a message and reports as a bad one.
fn proxy_answer(status: &Status) -> Option<&str> {
    let (_, answer) = status.message().rsplit_once("while receiving response with status: ")?;
    Some(answer).filter(|answer| !answer.starts_with("200"))
}

fn is_too_large(answer: &str) -> bool {
    answer.starts_with("413")
}

pub(crate) fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
