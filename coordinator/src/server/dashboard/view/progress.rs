//! How far a campaign has come, and the buttons that steer it.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytesize::ByteSize;
use latentsweep_common::{CampaignState, counted, with_separators};
use maud::{Markup, html};

use crate::{Action, CampaignStatus, server::dashboard::address};

/// An element's id for a campaign, whose name could be anything.
pub(super) fn id(prefix: &str, status: &CampaignStatus) -> String {
    let mut hasher = DefaultHasher::new();
    status.name.hash(&mut hasher);
    format!("{prefix}-{:x}", hasher.finish())
}

pub(super) fn badge(status: &CampaignStatus) -> Markup {
    html! { span class={ "badge " (status.phase()) } { (status.phase()) } }
}

/// Rounded down, so that 100% means all.
pub(super) fn percent(status: &CampaignStatus) -> u64 {
    (status.done * 100).checked_div(status.most()).unwrap_or(100)
}

pub(super) fn progress(status: &CampaignStatus) -> Markup {
    let share = |count: u64| format!("{:.2}%", 100.0 * count as f64 / status.most().max(1) as f64);
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "–".into());
    html! {
        div.tally {
            span { b.count { (with_separators(status.done)) } " of " (counted(status.total, "trial")) " done" @if status.has_more_rounds() { ", and more rounds follow" } }
            span { (percent(status)) "%" }
        }
        svg class={ "meter " (status.phase()) } aria-hidden="true" {
            rect.running width=(share(status.done + status.failed + status.running)) height="100%" {}
            rect.lost width=(share(status.done + status.failed)) height="100%" {}
            rect.done width=(share(status.done)) height="100%" {}
        }
        dl.facts {
            div { dt { "Running" } dd { (with_separators(status.running)) } }
            div { dt { "Pending" } dd { (with_separators(status.pending)) } }
            div { dt { "Failed" } dd.bad[status.failed > 0] { (with_separators(status.failed)) } }
            div { dt { "Priority" } dd { (status.priority) } }
            div { dt { "Throughput" } dd.throughput { (or_dash(status.throughput())) } }
            div { dt { "Time left" } dd.left { (or_dash(status.time_left())) } }
        }
    }
}

/// Why pending trials are not being trained.
pub(super) fn obstacles(status: &CampaignStatus, has_workers: bool) -> Markup {
    html! {
        @if status.unfit > 0 && status.state != CampaignState::Cancelled {
            p.warning.unfit {
                @if let Some(need) = &status.unfit_need {
                    "No worker can run " (counted(status.unfit, "trial")) ". They need " (need) "."
                } @else {
                    "No worker has the memory for " (counted(status.unfit, "trial")) ". The largest needs "
                    (ByteSize(status.unfit_memory)) "."
                }
            }
        } @else if !has_workers && status.is_active() && !status.has_ended() {
            p.warning { "No worker is connected, so nothing is being trained." }
        }
    }
}

pub(super) fn buttons(status: &CampaignStatus) -> Markup {
    let button = |action: Action, class: &str, label: &str| {
        let target = address::link(&address::action(action), &[("name", &status.name)]);
        html! { form method="post" action=(target) data-live { button class=(class) { (label) } } }
    };
    let is_cancelled = status.state == CampaignState::Cancelled;
    let dialog = id("cancel", status);
    html! {
        div.buttons {
            @if status.failed > 0 && !is_cancelled {
                div id=(id("retry", status)) { (button(Action::Retry, "retry", "Retry failed")) }
            }
            @if !status.has_ended() && !is_cancelled {
                div id=(id("toggle", status)) {
                    @if status.is_active() {
                        (button(Action::Pause, "pause", "Pause"))
                    } @else {
                        (button(Action::Resume, "resume primary", "Resume"))
                    }
                }
                button.cancel id=(id("ask", status)) data-opens=(dialog) { "Cancel…" }
                dialog.dialog id=(dialog) role="alertdialog" aria-label="Cancel this campaign?" {
                    div.card {
                        h2 { "Cancel “" bdi { (status.name) } "”?" }
                        p { "Its trials stop, and its results so far are kept. To go on later, submit it again." }
                        div.buttons {
                            form method="dialog" { button.keep autofocus { "Keep it" } }
                            (button(Action::Cancel, "danger", "Cancel campaign"))
                        }
                    }
                }
            }
        }
    }
}
