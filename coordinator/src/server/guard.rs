//! Who is let in, and to what.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, Version, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use latentsweep_proto::{CHALLENGE_HEADER, PROOF_HEADER, Token};
use tonic::Code;
use tracing::Instrument;

use super::{
    cross_site,
    dashboard::{self, Sessions},
    peer::Peer,
};

const NOT_IN_THE_CLEAR: &str = concat!(
    "this coordinator takes its token in the clear only from its own machine. For a browser or curl, open a tunnel, \
     as with `ssh -L 7411:localhost:7411 HOST`. Workers and commands encrypt by themselves, if they are of its \
     release, latentsweep ",
    env!("CARGO_PKG_VERSION"),
);

/// Whom a coordinator lets in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// Whoever sends the token over TLS, or from loopback.
    Private,
    /// Whoever sends the token, even in the clear from another machine.
    Unencrypted,
    Anyone,
}

pub(super) struct Guard {
    pub(super) admission: Admission,
    pub(super) sessions: Arc<Sessions>,
    pub(super) metrics_token: Token,
    pub(super) is_loopback: bool,
}

/// Wraps the whole router, so that a route added later is guarded unless it is named here.
pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let path = request.uri().path();
    if matches!(path, "/healthz" | "/readyz") || path.starts_with("/grpc.health.v1.Health/") {
        return next.run(request).await;
    }
    match guard.refusal(&request, &peer) {
        Some(refusal) => refusal,
        // The log of each change then says where it came from.
        None => next.run(request).instrument(tracing::info_span!("request", from = %peer.address)).await,
    }
}

impl Guard {
    fn refusal(&self, request: &Request, peer: &Peer) -> Option<Response> {
        if cross_site::is_foreign(request) {
            return Some(forbid(request, "the coordinator takes no requests from the pages of other sites"));
        }
        if let Some(challenge) = request.headers().get(CHALLENGE_HEADER) {
            let proof = self.sessions.token().proof(challenge.to_str().unwrap_or_default());
            return Some(
                ([(PROOF_HEADER, proof)], forbid(request, "this only proves the token")).into_response(),
            );
        }
        let offered = request.headers().get(header::AUTHORIZATION).map(HeaderValue::as_bytes);
        let is_scraper = |offered| request.uri().path() == "/metrics" && self.metrics_token.admits(offered);
        match self.admission {
            // Workers may know this machine by any name, and `only_grpc` keeps pages from passing for them.
            Admission::Anyone if is_grpc(request) => None,
            Admission::Anyone => (self.is_loopback && cross_site::may_be_rebound(request)).then(|| {
                forbid(request, "without a token, the coordinator answers only to localhost or an IP address")
            }),
            _ if offered.is_some_and(is_scraper) => None,
            Admission::Private if !peer.is_encrypted && !peer.address.ip().is_loopback() => {
                Some(forbid(request, NOT_IN_THE_CLEAR))
            }
            _ => demand_token(&self.sessions, request, peer),
        }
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

fn demand_token(sessions: &Sessions, request: &Request, peer: &Peer) -> Option<Response> {
    let (path, headers) = (request.uri().path(), request.headers());
    let offered = headers.get(header::AUTHORIZATION).map(HeaderValue::as_bytes);
    if offered.is_some_and(|offered| sessions.token().admits(offered))
        || dashboard::is_public(path)
        || (dashboard::owns(path) && sessions.admits(headers, peer))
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
