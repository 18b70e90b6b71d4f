//! One error type for the gRPC services, the client and reading a store.

use latentsweep_proto::{describe, is_transient};
use latentsweep_store::{Location, StoreError};
use tonic::Code;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is well formed, and not allowed as things are.
    #[error("{0}")]
    Refused(String),
    /// The store is missing, damaged, too new or not a store.
    #[error("{0}")]
    BadStore(String),
    /// Trying again may work.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    pub(crate) fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        const SHOWN: usize = 10;
        let mut names: Vec<_> =
            known.into_iter().take(SHOWN + 1).map(|name| format!("{:?}", name.as_ref())).collect();
        if let Some(surplus) = names.get_mut(SHOWN) {
            *surplus = "…".into();
        }
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        Self::NotFound(format!("no {kind} is named {name:?}; the store has {known}"))
    }

    pub fn from_store(location: &Location, error: StoreError) -> Self {
        let message = format!("{location}: {error}");
        match error {
            StoreError::Locked => Self::Refused(message),
            _ if error.is_permanent() => Self::BadStore(message),
            _ => Self::Unavailable(message),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let message = format!("the store failed: {error}");
        if error.is_permanent() { Self::BadStore(message) } else { Self::Unavailable(message) }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::invalid_argument(message),
            Error::NotFound(message) => Self::not_found(message),
            Error::Refused(message) => Self::failed_precondition(message),
            // A bad store is no fault of the caller's, and workers must hold their outcomes for a sound one.
            Error::BadStore(message) | Error::Unavailable(message) => Self::unavailable(message),
        }
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        let message = describe(&status);
        match status.code() {
            Code::InvalidArgument => Self::Invalid(message),
            Code::NotFound => Self::NotFound(message),
            _ if is_transient(&status) => Self::Unavailable(message),
            _ => Self::Refused(message),
        }
    }
}
