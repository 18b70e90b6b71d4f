//! Signing in with the token, and out again.

use std::time::Duration;

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};

use super::{
    Dashboard,
    address::{self, Query},
    view,
};
use crate::{Error, Result, server::peer::Peer};

/// Anyone may send this form, so it must be small and prompt.
const MAX_FORM_BYTES: usize = 16 * 1024;
const FORM_PATIENCE: Duration = Duration::from_secs(20);

/// The form, if a browser asked for a page.
pub(crate) fn invitation(request: &Request) -> Option<Response> {
    let accepts_html = request.headers().get(header::ACCEPT)?.to_str().ok()?.contains("text/html");
    let wanted = request.uri().path_and_query().filter(|_| request.method() == Method::GET);
    (accepts_html && super::owns(request.uri().path()))
        .then(|| form(destination(wanted.map(|wanted| wanted.as_str())), false))
}

pub(super) async fn sign_in(
    State(dashboard): State<Dashboard>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let Ok(Ok(body)) = tokio::time::timeout(FORM_PATIENCE, to_bytes(body, MAX_FORM_BYTES)).await else {
        let seconds = FORM_PATIENCE.as_secs();
        return Err(Error::Invalid(format!(
            "the form must be at most {MAX_FORM_BYTES} bytes, sent in {seconds} s"
        )));
    };
    let fields = Query::parse(&body);
    let (offered, next) = (fields.get("token").unwrap_or_default().trim(), destination(fields.get("next")));
    Ok(match dashboard.sessions {
        Some(sessions) if sessions.token().is(offered.as_bytes()) => {
            ([(header::SET_COOKIE, sessions.begin(&headers, peer.user()))], Redirect::to(next))
                .into_response()
        }
        Some(_) => form(next, true),
        None => Redirect::to(next).into_response(),
    })
}

/// A link that no longer works leads to the form.
pub(super) async fn follow_link(
    State(dashboard): State<Dashboard>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    query: Query,
) -> impl IntoResponse {
    let sessions =
        dashboard.sessions.filter(|sessions| query.get("key").is_some_and(|key| sessions.is_link_key(key)));
    (
        sessions.map(|sessions| [(header::SET_COOKIE, sessions.begin(&headers, peer.user()))]),
        Redirect::to(address::OVERVIEW),
    )
}

pub(super) async fn sign_out(
    State(dashboard): State<Dashboard>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let cookie =
        dashboard.sessions.map(|sessions| [(header::SET_COOKIE, sessions.end(&headers, peer.user()))]);
    (cookie, Redirect::to(address::OVERVIEW))
}

fn form(next: &str, was_refused: bool) -> Response {
    let page = Html(view::sign_in(next, was_refused).into_string());
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], page).into_response()
}

/// Where to go after signing in, which is never another site.
fn destination(wanted: Option<&str>) -> &str {
    let is_campaign = |wanted: &&str| {
        wanted.split_once('?').is_some_and(|(path, _)| path == address::CAMPAIGN)
            && wanted.bytes().all(|byte| byte.is_ascii_graphic())
    };
    wanted.filter(is_campaign).unwrap_or(address::OVERVIEW)
}
