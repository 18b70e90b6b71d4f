//! Failed trials, as a terminal shows them.

use latentsweep_common::printable;
use latentsweep_coordinator::Failure;

/// Enough for the usual traceback.
pub(crate) const TRACEBACK_LINES: usize = 40;

/// The trial, the reason and at most `lines` lines from the end of its log.
pub(crate) fn explained(Failure { trial, reason, log }: &Failure, lines: usize) -> String {
    format!("{} failed: {}{}", printable(trial), printable(reason), indented(log, lines))
}

/// At most `lines` lines from the end of `log`, each after a line break.
pub(crate) fn indented(log: &str, lines: usize) -> String {
    let earlier = log.lines().count().saturating_sub(lines);
    log.lines().skip(earlier).map(|line| format!("\n    {}", printable(line))).collect()
}
