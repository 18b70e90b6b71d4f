//! One campaign: its progress, rows, failures and report.

use latentsweep_common::{CampaignState, Source, counted, shortened_to};
use latentsweep_plot::Style;
use latentsweep_report::{Chart, Table};
use latentsweep_store::PastSubmission;
use maud::{Markup, html};

use super::{Page, failures::failures, progress, sentence};
use crate::{
    CampaignStatus, Failure,
    server::dashboard::{
        address,
        downloads::{FIGURE_FORMATS, ROW_FORMATS},
        reports::{Edition, Revision},
    },
};

const SETTINGS_LINES: usize = 100;
const MAX_LINE_CHARS: usize = 300;
/// About as many as fit on a phone.
const NARROW_COLUMNS: usize = 3;

pub(crate) struct CampaignView {
    pub(crate) status: CampaignStatus,
    pub(crate) source: Source,
    /// The latest submissions, newest first.
    pub(crate) history: Vec<PastSubmission>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) has_search: bool,
    pub(crate) has_workers: bool,
    pub(crate) revision: Revision,
}

pub(crate) fn campaign(campaign: &CampaignView, edition: Option<&Edition>) -> Page {
    let status = &campaign.status;
    let content = html! {
        nav.back { a href=(address::OVERVIEW) { "← All campaigns" } }
        section.card #progress {
            div.heading { h1 { bdi { (status.name) } } (progress::badge(status)) (progress::buttons(status)) }
            (progress::progress(status))
            (progress::obstacles(status, campaign.has_workers))
            (row_links(&status.name, runs_programs(&campaign.source)))
        }
        @if status.failed > 0 { (failures(&campaign.failures, status.failed, &notes_on_retry(campaign))) }
        section #report {
            div.heading {
                h2 { "Results" }
                @if let Some(edition) = edition {
                    span.hint #basis {
                        "from " (counted(edition.revision.done, "trial"))
                        @if edition.revision != campaign.revision { ", catching up" }
                    }
                }
            }
            @match edition {
                Some(edition) => (report(&status.name, edition)),
                None => p.card.empty { "Reading the results…" },
            }
        }
        (settings(&campaign.source))
        (history(&campaign.history))
    };
    Page { title: format!("{}% {}", progress::percent(status), status.name), content }
}

fn runs_programs(source: &Source) -> bool {
    source.datasets.values().any(|id| id.is_archive())
}

fn row_links(name: &str, runs_programs: bool) -> Markup {
    html! {
        p.more #rows {
            @for (unit, label) in [("cells", "Cell rows"), ("trials", "Trial rows")] {
                span.files {
                    span { (label) }
                    @for (format, _) in ROW_FORMATS {
                        (file(&address::link(address::ROWS, &[("name", name), ("of", unit), ("format", format)]), format))
                    }
                }
            }
            @if runs_programs {
                span.files { a #kept href=(address::link(address::TRIALS, &[("name", name)])) { "Logs and files" } }
            }
        }
    }
}

fn notes_on_retry(CampaignView { status, source, has_search, .. }: &CampaignView) -> Vec<&'static str> {
    let notes = [
        (
            status.has_stopped_early(),
            "The campaign paused itself, since its first trials all failed. Retry resumes it.",
        ),
        (*has_search, "Its search waits for the failed trials, and goes on once Retry has run them."),
        (
            runs_programs(source),
            "Retry runs the code that was stored with the campaign. To run an edit, submit the campaign again.",
        ),
    ];
    let can_retry = status.state != CampaignState::Cancelled;
    notes.into_iter().filter(|&(applies, _)| applies && can_retry).map(|(_, note)| note).collect()
}

fn settings(source: &Source) -> Markup {
    let text = source.as_file().unwrap_or_else(|| source.overrides.join("\n"));
    html! {
        section #settings {
            div.heading { h2 { "Settings" } span.hint { "Any other key has its default" } }
            pre.card { code {
                @for line in text.trim().lines().take(SETTINGS_LINES) { (shortened_to(line, MAX_LINE_CHARS)) "\n" }
                @if text.trim().lines().count() > SETTINGS_LINES { "…" }
            } }
        }
    }
}

fn history(submissions: &[PastSubmission]) -> Markup {
    html! {
        section #history {
            div.heading { h2 { "History" } span.hint { code { "show NAME@N" } " prints a submission" } }
            ul.card.entries {
                @for past in submissions {
                    li {
                        p { bdi { (past.label()) } " · " (past.date().as_deref().unwrap_or("no date")) }
                        code { (past.arguments()) }
                    }
                }
            }
        }
    }
}

fn report(name: &str, edition: &Edition) -> Markup {
    html! {
        @match &edition.report {
            Err(error) => p.warning { (sentence(&error.to_string())) },
            Ok(report) if report.sections.is_empty() => p.card.empty { "There is nothing to draw yet." },
            Ok(report) => {
                @for section in &report.sections {
                    article.card.findings {
                        @if report.sections.len() > 1 { h3 { bdi { (section.title) } } }
                        div.sentences { @for sentence in &section.sentences { p { (sentence) } } }
                        div.figures { @for chart in &section.charts { (figure(name, chart)) } }
                        @if let Some(cells) = &section.table { (table(cells)) }
                    }
                }
                @if report.sweeps_left_out > 0 {
                    p.warning { "Not drawn: " (counted(report.sweeps_left_out, "more sweep")) ". The rows hold them all." }
                }
            }
        }
    }
}

fn table(Table { header, rows, note }: &Table) -> Markup {
    html! {
        div {
            @if header.len() > NARROW_COLUMNS {
                p.hint.narrow { (counted(header.len(), "column")) "; scroll sideways for the rest →" }
            }
            div.cell-table tabindex="0" {
                table {
                    thead { tr { @for title in header { th.number { (title) } } } }
                    tbody { @for row in rows { tr { @for entry in row { td.number { (entry) } } } } }
                }
            }
            @if let Some(note) = note { p.hint { (note) } }
        }
    }
}

/// The address of its image changes with its version, so that browsers fetch only the figures that have changed.
fn figure(name: &str, chart: &Chart) -> Markup {
    let link = |format| {
        address::link(address::FIGURE, &[("name", name), ("figure", &chart.name), ("format", format)])
    };
    let Style { width, height, .. } = Style::default();
    html! {
        figure id={ "figure-" (chart.name) } {
            img loading="lazy" src={ (link("svg")) "&shown=" (chart.version) } alt=(chart.caption) width=(width) height=(height);
            figcaption {
                p { (chart.caption) }
                span.files { @for (format, _) in FIGURE_FORMATS { (file(&link(format), format)) } }
            }
        }
    }
}

fn file(link: &str, format: &str) -> Markup {
    html! { a href=(link) download { (format) } }
}
