//! Who is let in, and to what.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, Version, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tonic::Code;

use super::{
    cross_site,
    dashboard::{self, Sessions},
};

#[derive(Clone)]
pub(super) struct Guard {
    /// `None` if there is no token.
    pub(super) sessions: Option<Arc<Sessions>>,
    pub(super) is_loopback: bool,
}

/// Wraps the whole router, so that a route added later is guarded unless it is named here.
pub(super) async fn admit(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if matches!(path, "/healthz" | "/readyz") || path.starts_with("/grpc.health.v1.Health/") {
        return next.run(request).await;
    }
    if cross_site::is_foreign(&request) {
        return forbid(&request, "the coordinator takes no requests from the pages of other sites");
    }
    let refusal = match &guard.sessions {
        Some(sessions) => demand_token(sessions, &request),
        // Workers may know this machine by any name, and `only_grpc` keeps pages from passing for them.
        None if is_grpc(&request) => None,
        None => (guard.is_loopback && cross_site::may_be_rebound(&request)).then(|| {
            forbid(&request, "without a token, the coordinator answers only to localhost or an IP address")
        }),
    };
    match refusal {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

/// tonic itself would take a form's `text/plain` over HTTP/1 for a call.
pub(super) async fn only_grpc(request: Request, next: Next) -> Response {
    // Browsers name an origin in every POST, and no gRPC client does.
    if is_grpc(&request) && !request.headers().contains_key(header::ORIGIN) {
        return next.run(request).await;
    }
    (StatusCode::UNSUPPORTED_MEDIA_TYPE, "this route takes only gRPC, over HTTP/2\n").into_response()
}

fn demand_token(sessions: &Sessions, request: &Request) -> Option<Response> {
    let (path, headers) = (request.uri().path(), request.headers());
    let offered = headers.get(header::AUTHORIZATION).map(HeaderValue::as_bytes);
    if offered.is_some_and(|offered| sessions.token().admits(offered))
        || dashboard::is_public(path)
        || (dashboard::owns(path) && sessions.admits(headers))
    {
        return None;
    }
    let message = match offered {
        Some(_) => "the coordinator refused this token",
        None => "the coordinator needs its token; set LATENTSWEEP_TOKEN or pass --token-file",
    };
    let mut response = dashboard::invitation(request)
        .unwrap_or_else(|| refuse(request, StatusCode::UNAUTHORIZED, Code::Unauthenticated, message));
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    Some(response)
}

fn forbid(request: &Request, message: &str) -> Response {
    refuse(request, StatusCode::FORBIDDEN, Code::PermissionDenied, message)
}

/// An error in the protocol of the request.
pub(super) fn refuse(request: &Request, http: StatusCode, grpc: Code, message: &str) -> Response {
    if is_grpc(request) {
        tonic::Status::new(grpc, message).into_http()
    } else {
        (http, format!("{message}\n")).into_response()
    }
}

fn is_grpc(request: &Request) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    request.version() == Version::HTTP_2
        && content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"))
}
