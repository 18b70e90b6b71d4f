//! The dashboard: pages rendered here, which a small script keeps fresh. `server` decides who gets in.

mod address;
mod downloads;
mod kept;
mod pages;
mod reports;
mod session;
mod sign_in;
mod view;

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use tracing::Instrument;

use self::{address::Query, reports::Reports};
pub(crate) use self::{session::Sessions, sign_in::invitation};
use crate::{Action, Coordinator, Error, Result};

/// The path, the type and the text of each.
const ASSETS: [(&str, &str, &str); 3] = [
    (address::STYLE, "text/css; charset=utf-8", include_str!("assets/style.css")),
    (address::SCRIPT, "text/javascript; charset=utf-8", include_str!("assets/live.js")),
    (address::ICON, "image/svg+xml", include_str!("assets/icon.svg")),
];

#[derive(Clone)]
struct Dashboard {
    coordinator: Arc<Coordinator>,
    reports: Arc<Reports>,
    /// `None` if anyone is let in.
    sessions: Option<Arc<Sessions>>,
}

pub(crate) fn routes(coordinator: &Arc<Coordinator>, sessions: Option<Arc<Sessions>>) -> Router {
    let mut router = Router::new()
        .route(address::OVERVIEW, get(pages::overview))
        .route(address::CAMPAIGN, get(pages::campaign))
        .route(address::TRIALS, get(pages::trials))
        .route(address::FILE, get(downloads::file))
        .route(address::ROWS, get(downloads::rows))
        .route(address::FIGURE, get(downloads::figure))
        .route(address::SIGN_IN, get(sign_in::follow_link).post(sign_in::sign_in))
        .route(address::SIGN_OUT, post(sign_in::sign_out));
    for action in [Action::Pause, Action::Resume, Action::Cancel, Action::Retry] {
        router = router.route(&address::action(action), post(move |state, query| act(state, query, action)));
    }
    for (path, content_type, text) in ASSETS {
        router = router.route(path, get(([(header::CONTENT_TYPE, content_type)], text)));
    }
    let reports = Arc::new(Reports::new(coordinator.store().clone()));
    router.with_state(Dashboard { coordinator: Arc::clone(coordinator), reports, sessions })
}

/// Whether a browser that has signed in may use `path`.
pub(crate) fn owns(path: &str) -> bool {
    path == address::OVERVIEW || path.starts_with("/dashboard/")
}

/// Whether signing in needs `path`. These say nothing of the store.
pub(crate) fn is_public(path: &str) -> bool {
    path == address::SIGN_IN || ASSETS.iter().any(|(asset, ..)| path == *asset)
}

async fn act(State(dashboard): State<Dashboard>, query: Query, action: Action) -> Result<Redirect> {
    let name = query.name()?.to_owned();
    // A task of its own, since a browser that hangs up would otherwise cut the write short.
    let control = async move { dashboard.coordinator.control(&name, action).await };
    let status = tokio::spawn(control.in_current_span()).await??;
    Ok(Redirect::to(&address::link(address::CAMPAIGN, &[("name", &status.name)])))
}

fn status_code(error: &Error) -> StatusCode {
    match error {
        Error::Invalid(_) => StatusCode::BAD_REQUEST,
        Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::Refused(_) => StatusCode::CONFLICT,
        Error::BadStore(_) | Error::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (status_code(&self), format!("{self}\n")).into_response()
    }
}
