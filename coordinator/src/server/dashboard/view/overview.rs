//! The front page: campaigns and workers.

use std::{collections::HashMap, time::UNIX_EPOCH};

use bytesize::ByteSize;
use latentsweep_common::{counted, with_separators};
use maud::{Markup, html};

use super::{Page, progress, sentence};
use crate::{
    CampaignStatus, Result, Status, WorkerStatus, duration,
    server::dashboard::address::{self, Query},
};

const CAMPAIGNS_A_PAGE: usize = 20;
const WORKERS_A_PAGE: usize = 50;

/// One page of a list. A page beyond the end is the last, since lists shrink while they are read.
struct Slice<'a, T> {
    items: &'a [T],
    page: usize,
    pages: usize,
}

/// `status` has the campaigns that pass `filter`, in the order in which to show them, and all workers.
/// `dates` says when each campaign was last submitted, in seconds since 1970.
pub(in crate::server::dashboard) fn overview(
    status: &Status,
    dates: &HashMap<String, u64>,
    filter: &str,
    query: &Query,
) -> Result<Page> {
    let campaigns = Slice::of(&status.campaigns, CAMPAIGNS_A_PAGE, query.page("campaigns")?);
    let workers = Slice::of(&status.workers, WORKERS_A_PAGE, query.page("workers")?);
    let link = |campaigns: usize, workers: usize| {
        address::link(
            "",
            &[("find", filter), ("campaigns", &campaigns.to_string()), ("workers", &workers.to_string())],
        )
    };
    let pager = campaigns.pager(|page| link(page, workers.page));
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let age = |campaign: &CampaignStatus| Some(now.saturating_sub(*dates.get(&campaign.name)?));
    let threads: u64 = status.workers.iter().map(|worker| u64::from(worker.info.threads())).sum();
    let silent = status.workers.iter().filter(|worker| worker.silent_seconds.is_some()).count();
    let content = html! {
        section #campaigns {
            div.heading {
                h1 { "Campaigns" }
                a.hint href="#workers" { "on " (counted(status.workers.len() - silent, "worker")) }
                form #find role="search" action=(address::OVERVIEW) {
                    input type="search" name="find" value=(filter) placeholder="Find by name" aria-label="Find by name";
                }
                (pager)
            }
            @for reason in &status.unreadable { p.warning.unreadable { (sentence(reason)) } }
            div #cards { @for campaign in campaigns.items { (card(campaign, age(campaign), silent < status.workers.len())) } }
            div.foot { (pager) }
            @if campaigns.items.is_empty() && !filter.is_empty() {
                p.card.empty { "No campaign has “" bdi { (filter) } "” in its name." }
            } @else if campaigns.items.is_empty() {
                p.card.empty { "No campaigns yet. Hand one in with " code { "latentsweep submit" } "." }
            }
        }
        section #workers {
            div.heading {
                h2 { "Workers" }
                @if threads > 0 {
                    span.hint { (counted(status.workers.len(), "worker")) ", " (counted(threads, "thread")) @if silent > 0 { "; " (counted(silent, "worker")) " silent" } }
                }
                (workers.pager(|page| link(campaigns.page, page) + "#workers"))
            }
            @if workers.items.is_empty() {
                p.card.empty { "None is connected. Start one with " code { "latentsweep worker" } "." }
            } @else {
                (worker_table(workers.items))
            }
        }
    };
    Ok(Page { title: "Campaigns".into(), content })
}

fn card(status: &CampaignStatus, age: Option<u64>, has_workers: bool) -> Markup {
    let link = address::link(address::CAMPAIGN, &[("name", &status.name)]);
    html! {
        article.card id=(progress::id("campaign", status)) {
            div.heading {
                h2 { a href=(link) { bdi { (status.name) } } }
                (progress::badge(status))
                @if let Some(age) = age { span.hint.age { "submitted " (duration(age as f64)) " ago" } }
                (progress::buttons(status))
            }
            (progress::progress(status))
            (progress::obstacles(status, has_workers))
            @if status.has_stopped_early() { p.warning { "It paused itself, since its first trials all failed." } }
            p.more {
                a href=(link) { "Results and settings" }
                @if status.failed > 0 { a href={ (link) "#failures" } { "Reasons for failures" } }
            }
        }
    }
}

fn worker_table(workers: &[WorkerStatus]) -> Markup {
    html! {
        div.card.table {
            table {
                thead { tr {
                    th { "Host" } th.wide { "Worker" } th.wide { "SIMD" } th.wide { "Version" }
                    th.number.wide { "Memory" } th.number { "Threads" } th.number { "Running" } th.number { "Done" }
                } }
                tbody {
                    @for worker @ WorkerStatus { info, running, done, .. } in workers {
                        tr.silent[worker.silent_seconds.is_some()] {
                            td.host {
                                (info.host)
                                @if let Some(seconds) = worker.silent_seconds {
                                    span.badge.silent { "silent for " (duration(seconds as f64)) }
                                }
                                (gpu_list(worker))
                            }
                            td.wide { code { (info.label()) } }
                            td.wide { (info.simd()) }
                            td.wide { (info.version) }
                            td.number.wide { @if info.memory() == u64::MAX { "–" } @else { (ByteSize(info.memory())) } }
                            td.number { (info.threads()) }
                            td.number { (with_separators(*running)) }
                            td.number { (with_separators(*done)) }
                        }
                    }
                }
            }
        }
    }
}

fn gpu_list(worker: &WorkerStatus) -> Markup {
    html! {
        @for (gpu, running) in worker.gpus() {
            div.hint.gpu {
                (gpu.model) ", " (ByteSize(gpu.size.memory)) ": "
                @if let Some(fault) = &gpu.fault { span.bad { (fault) } } @else { (counted(running, "trial")) }
            }
        }
    }
}

impl<'a, T> Slice<'a, T> {
    fn of(all: &'a [T], size: usize, page: usize) -> Self {
        let pages = all.len().div_ceil(size).max(1);
        let page = page.min(pages);
        Self { items: all.chunks(size).nth(page - 1).unwrap_or_default(), page, pages }
    }

    fn pager(&self, link: impl Fn(usize) -> String) -> Markup {
        super::pager(self.page, self.page < self.pages, &format!("{} of {}", self.page, self.pages), link)
    }
}
