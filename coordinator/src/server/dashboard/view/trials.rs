//! What the finished trials of a user's program printed and kept.

use bytesize::ByteSize;
use latentsweep_common::{Record, counted, some_of};
use maud::{Markup, html};

use super::{Page, pager};
use crate::server::dashboard::address;

const LOG_LINES: usize = 200;
const FILES_SHOWN: usize = 50;

pub(crate) fn trials(name: &str, records: &[Record], page: usize, has_next: bool) -> Page {
    let link = |page: usize| address::link(address::TRIALS, &[("name", name), ("page", &page.to_string())]);
    let pager = pager(page, has_next, &format!("Page {page}"), link);
    let content = html! {
        nav.back { a href=(address::link(address::CAMPAIGN, &[("name", name)])) { "← " bdi { (name) } } }
        section #trials {
            div.heading { h1 { "Logs and files" } span.hint { code { "latentsweep files" } " copies them all" } (pager) }
            @for record in records { (trial(record)) }
            @if records.is_empty() { p.card.empty { "No finished trial is on this page." } }
            div.foot { (pager) }
        }
    };
    Page { title: format!("Logs and files of {name}"), content }
}

fn trial(Record { trial, attachments: kept, .. }: &Record) -> Markup {
    let (key, lines) = (trial.key().to_string(), kept.log.lines().count());
    html! {
        article.card.cause id={ "trial-" (key) } {
            code { (trial.label()) }
            @if !kept.files.is_empty() {
                p.files.kept {
                    @for (path, id) in kept.files.iter().take(FILES_SHOWN) {
                        a href=(address::link(address::FILE, &[("trial", &key), ("path", path)])) download {
                            (path) " · " (ByteSize(id.map_or(0, |id| id.bytes)))
                        }
                    }
                    @if kept.files.len() > FILES_SHOWN { "and " (counted(kept.files.len() - FILES_SHOWN, "more file")) }
                }
            }
            @if !kept.dropped.is_empty() { p.hint { "Past the limits, and so not kept: " (some_of(&kept.dropped)) } }
            @if lines == 0 {
                p.hint { "It printed nothing." }
            } @else {
                details {
                    summary { "Log, " @if lines > LOG_LINES { "the last " (LOG_LINES) " of " } (counted(lines, "line")) }
                    pre { code { @for line in kept.log.lines().skip(lines.saturating_sub(LOG_LINES)) { (line) "\n" } } }
                }
            }
        }
    }
}
