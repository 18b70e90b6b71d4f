//! What each page needs to know. The scheduler's lock is held only to copy that out.

use std::cmp::Reverse;

use axum::{
    extract::State,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};

use super::{
    Dashboard,
    address::Query,
    kept::records_of_programs,
    reports::Revision,
    view::{self, CampaignView, Page},
};
use crate::{Error, Result, shell::status_of};

const FAILURES_READ: usize = 2000;
const TRIALS_A_PAGE: usize = 20;
const SUBMISSIONS_SHOWN: usize = 10;

pub(super) async fn overview(State(dashboard): State<Dashboard>, query: Query) -> Response {
    let page = async {
        let scheduler = dashboard.coordinator.scheduler().await?;
        let mut status = scheduler.status(None, true);
        status.workers = scheduler.worker_statuses().collect();
        drop(scheduler);
        let dates = dashboard.coordinator.store().submission_dates().await?;
        let filter = query.get("find").unwrap_or_default().trim();
        status.campaigns.retain(|campaign| campaign.name.to_lowercase().contains(&filter.to_lowercase()));
        status.campaigns.sort_by_key(|campaign| Reverse(dates.get(&campaign.name)));
        status.workers.sort_by(|a, b| a.info.host.cmp(&b.info.host));
        view::overview(&status, &dates, filter, &query)
    };
    dashboard.respond(page.await)
}

pub(super) async fn campaign(State(dashboard): State<Dashboard>, query: Query) -> Response {
    let page = async {
        let campaign = dashboard.campaign(query.name()?).await?;
        let edition = dashboard.reports.glance(&campaign.revision).await;
        Ok(view::campaign(&campaign, edition.as_deref()))
    };
    dashboard.respond(page.await)
}

pub(super) async fn trials(State(dashboard): State<Dashboard>, query: Query) -> Response {
    let page = async {
        let (name, page) = (query.name()?, query.page("page")?);
        let reference = dashboard.campaign(name).await?.revision.reference;
        let skipped = (page - 1).saturating_mul(TRIALS_A_PAGE);
        // One more than is shown tells whether another page follows.
        let records =
            records_of_programs(dashboard.coordinator.store(), &reference, skipped, TRIALS_A_PAGE + 1)
                .await?;
        let shown = &records[..records.len().min(TRIALS_A_PAGE)];
        Ok(view::trials(name, shown, page, records.len() > shown.len()))
    };
    dashboard.respond(page.await)
}

impl Dashboard {
    pub(super) async fn campaign(&self, name: &str) -> Result<CampaignView> {
        self.coordinator.must_serve(Some(name))?;
        drop(self.coordinator.scheduler().await?);
        let history = self.coordinator.store().latest_submissions(name, SUBMISSIONS_SHOWN).await?;
        let scheduler = self.coordinator.scheduler().await?;
        let status = status_of(&scheduler, name)?;
        let stored =
            scheduler.stored(name).ok_or_else(|| Error::unknown("campaign", name, scheduler.names()))?;
        // Another `run` may have submitted its own grid under this name since.
        let own = history.iter().position(|past| past.source.as_ref() == Some(&stored.source));
        let reference =
            own.filter(|&index| index > 0).map_or(name.to_owned(), |index| history[index].label());
        Ok(CampaignView {
            revision: Revision::new(stored, reference, &status),
            source: stored.source.clone(),
            history,
            failures: scheduler.some_failures(name, FAILURES_READ),
            has_search: scheduler.demand(name).is_some_and(|demand| demand.grid.has_search()),
            has_workers: scheduler.answering_slots() > 0,
            status,
        })
    }

    fn respond(&self, page: Result<Page>) -> Response {
        let code = page.as_ref().err().map_or(StatusCode::OK, super::status_code);
        let page = page.unwrap_or_else(|error| view::problem(&error));
        let html = view::frame(&page, self.sessions.is_some(), self.coordinator.config.only.is_some());
        (code, Html(html.into_string())).into_response()
    }
}
