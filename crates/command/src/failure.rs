//! Why a trial of a program has no outcome.

use latentsweep_common::shortened_to;

use crate::{bundle::Strays, message::SHOWN_CHARS};

/// After a failure, the child cannot serve another trial.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub cause: Cause,
    pub reason: String,
    /// The end of what the program printed.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The program exited, or this machine failed it. Another attempt may go better.
    Accident,
    /// The program raised an exception, and would do so again here.
    Exception,
    /// The program broke a rule, and would do so again anywhere.
    Misconduct,
    /// The trial rests on more than its key says.
    Strays(Box<Strays>),
}

impl From<Strays> for Failure {
    fn from(strays: Strays) -> Self {
        let reason = match strays.is_other_data() {
            true => strays.summary(),
            false => format!("{}, which the campaign does not list; {}", strays.summary(), strays.remedy()),
        };
        Self::new(Cause::Strays(strays.into()), reason)
    }
}

impl Failure {
    /// One that has no log.
    pub fn new(cause: Cause, reason: String) -> Self {
        Self { cause, reason, log: String::new() }
    }

    pub(crate) fn raised(exception: &str, log: String) -> Self {
        let reason = format!("the program raised {}", shortened_to(exception, 2 * SHOWN_CHARS));
        Self { cause: Cause::Exception, reason, log }
    }

    /// The failure of a program which exited in the middle of a trial.
    pub(crate) fn exited(status: Option<i32>, log: String) -> Self {
        let is_unindented = |line: &&str| !line.is_empty() && !line.starts_with([' ', '-']);
        let traceback = log.rsplit_once("Traceback (most recent call last):\n").map(|(_, rest)| rest);
        let exception = traceback.and_then(|rest| rest.lines().find(is_unindented));
        // Python prints no heading for a script that does not compile.
        let last = log.lines().rfind(is_unindented);
        let syntax =
            last.filter(|line| line.starts_with("SyntaxError") || line.starts_with("IndentationError"));
        if let Some(exception) = exception.or(syntax).filter(|_| status == Some(1)) {
            return Self::raised(exception, log.clone());
        }
        let mut reason = format!("the program {}", exit_reason(status));
        if let Some(last) = last.filter(|_| matches!(status, Some(1..=127))) {
            reason += &format!(": {}", shortened_to(last, SHOWN_CHARS));
        }
        Self { cause: Cause::Accident, reason, log }
    }
}

fn exit_reason(status: Option<i32>) -> String {
    match status {
        Some(0) => {
            "exited in the middle of a trial, with status 0; one that has finished must say `done`".into()
        }
        Some(127) => "could not be started, or exited with status 127".into(),
        Some(137) => "was killed by SIGKILL in the middle of a trial, as happens when memory runs out".into(),
        Some(status @ 129..=192) => format!("was killed by signal {} in the middle of a trial", status - 128),
        Some(status) => format!("exited in the middle of a trial, with status {status}"),
        None => "was killed in the middle of a trial".into(),
    }
}
