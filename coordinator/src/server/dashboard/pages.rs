//! What each page needs to know. The scheduler's lock is held only to copy that out.

use axum::{
    extract::State,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use latentsweep_common::CampaignState;

use super::{
    Dashboard,
    address::Query,
    reports::Revision,
    view::{self, Page},
};
use crate::{CampaignStatus, Error, Failure, Result, shell::status_of};

const FAILURES_SHOWN: usize = 50;

pub(super) struct CampaignView {
    pub(super) status: CampaignStatus,
    pub(super) failures: Vec<Failure>,
    pub(super) has_workers: bool,
    pub(super) revision: Revision,
}

pub(super) async fn overview(State(dashboard): State<Dashboard>, query: Query) -> Response {
    let page = async {
        let pages = (query.page("campaigns")?, query.page("workers")?);
        let scheduler = dashboard.coordinator.scheduler().await?;
        let mut status = scheduler.status(None, true);
        status.workers = scheduler.worker_statuses().collect();
        drop(scheduler);
        status
            .campaigns
            .sort_by_key(|campaign| campaign.has_ended() || campaign.state == CampaignState::Cancelled);
        status.workers.sort_by(|a, b| a.info.host.cmp(&b.info.host));
        Ok(view::overview(&status, pages))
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

impl Dashboard {
    pub(super) async fn campaign(&self, name: &str) -> Result<CampaignView> {
        self.coordinator.must_serve(Some(name))?;
        let scheduler = self.coordinator.scheduler().await?;
        let status = status_of(&scheduler, name)?;
        let stored =
            scheduler.stored(name).ok_or_else(|| Error::unknown("campaign", name, scheduler.names()))?;
        Ok(CampaignView {
            revision: Revision::new(stored, &status),
            failures: scheduler.some_failures(name, FAILURES_SHOWN),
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
