//! Keeps other sites' pages from using a browser to reach the coordinator, with a token or without.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{HeaderValue, Method, header, uri::Authority},
    response::Response,
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Whether a page of another origin made this request, other than by a link. Another port is another origin.
pub(super) fn is_foreign(request: &Request) -> bool {
    let header = |name| request.headers().get(name).map(HeaderValue::as_bytes);
    match header("sec-fetch-site") {
        Some(b"same-origin" | b"none") => false,
        Some(_) => request.method() != Method::GET || header("sec-fetch-dest") != Some(b"document"),
        // Browsers send the former only over TLS or to loopback.
        None => header("origin").is_some_and(|origin| {
            let from = origin.strip_prefix(b"http://").or_else(|| origin.strip_prefix(b"https://"));
            from.zip(host(request)).is_none_or(|(from, to)| !from.eq_ignore_ascii_case(to))
        }),
    }
}

/// Whether the request names us by something that a stranger's DNS could have pointed here.
///
/// The port is not checked, since a tunnel changes it.
pub(super) fn may_be_rebound(request: &Request) -> bool {
    let is_fixed = |authority: Authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    host(request).is_some_and(|host| !Authority::try_from(host).is_ok_and(is_fixed))
}

/// Tells browsers not to frame, embed, sniff or keep a response, and to run only our own script in it.
pub(super) async fn confine(mut response: Response) -> Response {
    let content_type = response.headers().get(header::CONTENT_TYPE);
    if content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
        return response;
    }
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        // Under `no-referrer`, our own forms would name their origin as `null`.
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn host(request: &Request) -> Option<&[u8]> {
    let authority = request.uri().authority().map(|authority| authority.as_str().as_bytes());
    authority.or_else(|| request.headers().get(header::HOST).map(HeaderValue::as_bytes))
}
