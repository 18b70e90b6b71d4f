//! Following a campaign to its end: a bar on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};
use latentsweep_common::{CampaignState, counted, with_separators};
use latentsweep_coordinator::{CampaignStatus, Client, Error, Submitted};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    failures,
};

const FIRST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_millis(250);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Progress {
    /// As it stood when it was submitted.
    first: CampaignStatus,
    latest: CampaignStatus,
    bar: Option<ProgressBar>,
    last_line: (Instant, u64),
    last_warning: Option<String>,
}

/// Says what a submission changed.
pub(crate) fn announce(Submitted { campaign, change, number }: &Submitted) {
    tracing::debug!(target: "submission", campaign = campaign.name, number, "submitted");
    let has_dropped_trials = change.is_some_and(|change| change.removed > 0);
    let change = match change.filter(|change| *change != Default::default()) {
        Some(change) => format!(
            " (new grid: {} added, {} removed, {} with another budget)",
            with_separators(change.added),
            with_separators(change.removed),
            with_separators(change.rebudgeted)
        ),
        None => String::new(),
    };
    let (name, mut trials) = (&campaign.name, counted(campaign.total, "trial"));
    if campaign.has_more_rounds() {
        trials += &format!(" so far and at most {}", with_separators(campaign.most()));
    }
    notice(&format!("{name}: {trials}, {} already done{change}", with_separators(campaign.done)));
    if has_dropped_trials && *number > 1 {
        notice(&format!(
            "`run {name}@{0}` brings the earlier grid back, and `results {name}@{0}` prints its rows",
            number - 1
        ));
    }
}

impl Progress {
    pub(crate) fn new(campaign: CampaignStatus) -> Self {
        log_progress(&campaign, "");
        let last_line = (Instant::now(), campaign.done);
        Self { first: campaign.clone(), latest: campaign, bar: None, last_line, last_warning: None }
    }

    /// Returns when nothing is left to train. It outwaits an absent coordinator.
    pub(crate) async fn follow(&mut self, client: &mut Client, more_workers_may_join: bool) -> Result {
        self.bar = console::progress_bar().map(|bar| styled(bar, "{human_pos}/{human_len}"));
        let began = Instant::now();
        while !self.latest.has_ended() {
            if self.latest.state == CampaignState::Cancelled {
                return Err(Exit::Unfinished(format!("campaign {:?} was cancelled", self.latest.name)));
            }
            if self.latest.has_stopped_early() {
                self.show_a_failure(client).await;
                return Err(Exit::Unfinished(format!(
                    "the first {} of {:?} all failed, so it has been paused; `logs` shows more, a changed file \
                     starts afresh, and `retry` or the next `run` tries the failed trials again",
                    counted(self.latest.failed, "trial"),
                    self.latest.name
                )));
            }
            let is_stuck =
                !more_workers_may_join && self.latest.unfit == self.latest.pending + self.latest.running;
            if let Some(unfit) = unfit_warning(&self.latest).filter(|_| is_stuck) {
                return Err(Exit::Unfinished(unfit));
            }
            self.show();
            // The end of a short campaign is noticed within a twentieth of its time.
            tokio::time::sleep((began.elapsed() / 20).clamp(FIRST_POLL, SLOWEST_POLL)).await;
            match client.status(Some(&self.latest.name), true).await {
                Ok(mut status) => {
                    let latest = status.campaigns.pop();
                    self.latest = latest.ok_or_else(|| Exit::unfinished("the coordinator sent no status"))?;
                    self.warn(unfit_warning(&self.latest));
                }
                Err(Error::Unavailable(cause)) => self.warn(Some(format!("{cause}; still waiting"))),
                Err(error) => return Err(Exit::unfinished(error)),
            }
        }
        if self.latest.failed > 0 {
            self.show_a_failure(client).await;
        }
        Ok(())
    }

    /// Prints the traceback of the user's program, if a trial has left one.
    async fn show_a_failure(&self, client: &mut Client) {
        let failures = client.status(Some(&self.latest.name), false).await.map(|status| status.failures);
        if let Some(failure) = failures.unwrap_or_default().first() {
            notice(&failures::explained(failure, failures::TRACEBACK_LINES));
        }
    }

    /// Counts the outcomes that were delivered while stopping, if the coordinator says so promptly.
    pub(crate) async fn refresh(&mut self, client: &mut Client) {
        let status = tokio::time::timeout(SLOWEST_POLL, client.status(Some(&self.latest.name), true)).await;
        if let Some(latest) = status.ok().and_then(|status| status.ok()?.campaigns.pop()) {
            self.latest = latest;
        }
    }

    pub(crate) fn hide(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }

    /// Says how the campaign ended and, on the last line, how much was computed and how much reused.
    pub(crate) fn conclude(mut self, result: Result) -> Result {
        self.hide();
        let CampaignStatus { name, done, failed, found_stored, .. } = &self.latest;
        let reused = self.first.done + found_stored.saturating_sub(self.first.found_stored);
        let tally = format!("{} computed, {reused} reused", done.saturating_sub(reused));
        match result {
            Ok(()) if *failed > 0 => Err(Exit::Unfinished(format!(
                "{} failed; `status` gives the reasons and `retry` or the next `run` tries them again\n{name}: {tally}",
                counted(*failed, "trial")
            ))),
            Err(Exit::Interrupted) => {
                notice(&format!("{name}: interrupted, and the same command resumes; {tally}"));
                result
            }
            _ => result.inspect(|()| notice(&format!("{name}: {tally}"))),
        }
    }

    fn show(&mut self) {
        let status = &self.latest;
        let mut detail = match status.state {
            CampaignState::Paused => "paused".to_owned(),
            _ if status.running == 0 => "waiting for workers".to_owned(),
            _ => format!("{} running", with_separators(status.running)),
        };
        if status.failed > 0 {
            detail += &format!(", {} failed", with_separators(status.failed));
        }
        if let Some(time) = status.time_left() {
            detail += &format!(", {}{time} left", if status.has_more_rounds() { "" } else { "about " });
        }
        if status.has_more_rounds() {
            detail += ", more rounds follow";
        }
        if let Some(bar) = &self.bar {
            bar.set_length(status.most());
            bar.set_position(status.done + status.failed);
            bar.set_message(detail);
        } else if tracing::enabled!(target: "progress", tracing::Level::DEBUG) {
            log_progress(status, &detail);
        } else if self.last_line.0.elapsed() >= LINE_INTERVAL && self.last_line.1 != status.done {
            let (done, total) = (with_separators(status.done), with_separators(status.total));
            notice(&format!("{}: {done} of {total} done, {detail}", status.name));
            self.last_line = (Instant::now(), status.done);
        }
    }

    /// Warns when trouble begins, and not again until it has passed.
    fn warn(&mut self, warning: Option<String>) {
        if let (Some(warning), None) = (&warning, &self.last_warning) {
            notice(&format!("warning: {warning}"));
        }
        self.last_warning = warning;
    }
}

/// For a program that draws its own bar. The Python package asks for these with `RUST_LOG=progress=debug`.
fn log_progress(status: &CampaignStatus, detail: &str) {
    let (campaign, ended) = (status.name.as_str(), status.done + status.failed);
    tracing::debug!(target: "progress", campaign, ended, total = status.most(), "{detail}");
}

/// `count` is the template of what follows the bar.
pub(crate) fn styled(bar: ProgressBar, count: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{elapsed_precise}} {{bar:24}} {count} {{wide_msg}}"));
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub(crate) fn unfit_warning(status: &CampaignStatus) -> Option<String> {
    (status.unfit > 0).then(|| {
        let (trials, memory) = (counted(status.unfit, "trial"), ByteSize(status.unfit_memory));
        let name = &status.name;
        match &status.unfit_need {
            Some(need) => format!("no worker can run {trials} of {name:?}; they need {need}"),
            None => format!("no worker has the memory for {trials} of {name:?}; the largest needs {memory}"),
        }
    })
}
