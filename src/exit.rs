//! The ways in which a command ends early, and their exit statuses.

use std::{fmt::Display, io, process::ExitCode};

use latentsweep_common::CampaignError;

pub(crate) type Result<T = ()> = std::result::Result<T, Exit>;

#[derive(Debug)]
pub(crate) enum Exit {
    /// Status 1.
    Unfinished(String),
    /// Status 2.
    BadInput(String),
    /// Status 2.
    BadCampaign(CampaignError),
    /// Status 130.
    Interrupted,
    /// Whoever read our output has seen enough, as `head` does. Status 0.
    OutputClosed,
}

impl Exit {
    pub(crate) fn unfinished(cause: impl Display) -> Self {
        Self::Unfinished(cause.to_string())
    }

    pub(crate) fn bad_input(cause: impl Display) -> Self {
        Self::BadInput(cause.to_string())
    }

    /// For an error in writing to standard output.
    pub(crate) fn from_output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Unfinished(format!("cannot write the output: {error}")),
        }
    }

    pub(crate) fn status(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::OutputClosed => 0,
            Self::Unfinished(_) => 1,
            Self::BadInput(_) | Self::BadCampaign(_) => 2,
            Self::Interrupted => 130,
        })
    }
}

impl From<latentsweep_coordinator::Error> for Exit {
    fn from(error: latentsweep_coordinator::Error) -> Self {
        use latentsweep_coordinator::Error::*;
        match error {
            Invalid(message) | NotFound(message) | BadStore(message) => Self::BadInput(message),
            Refused(message) | Unavailable(message) => Self::Unfinished(message),
        }
    }
}

impl From<latentsweep_worker::Error> for Exit {
    fn from(error: latentsweep_worker::Error) -> Self {
        match error {
            latentsweep_worker::Error::Simd(_) => Self::BadInput(format!("LATENTSWEEP_SIMD: {error}")),
            latentsweep_worker::Error::Gpus(_) => Self::BadInput(format!("--gpus: {error}")),
            _ => Self::unfinished(error),
        }
    }
}
