//! Signing in, and what the pages of other sites cannot do.

use nix::sys::signal::Signal;

use crate::support::{
    Lab, Process, TOKEN, TRIVIAL,
    http::{Response, send},
};

const FORM: &str = "token=correct%2Bhorse%26battery%2Bstaple%260123456789";
const PAUSE: &str = "POST /dashboard/pause?name=a";
const CONTROL: &str = "POST /latentsweep.v1.Campaigns/Control";
/// A gRPC frame that pauses the campaign `a`.
const PAUSE_FRAME: &[u8] = b"\0\0\0\0\x05\x0a\x01a\x10\x01";

fn sign_in(url: &str, form: &str) -> Response {
    send(url, "POST /dashboard/sign-in", &[], form.as_bytes())
}

fn cookie(url: &str) -> String {
    format!("Cookie: {}", sign_in(url, FORM).header("set-cookie").unwrap().split(';').next().unwrap())
}

#[test]
fn every_route_needs_the_token_or_a_session() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL}"));
    let (url, bearer) = (&coordinator.url, format!("Authorization: Bearer {TOKEN}"));
    let session = cookie(url);
    let forgeries =
        [session.replacen("=1", "=2", 1), format!("{session}0"), format!("Cookie: token={TOKEN}")];
    for (request, status) in [
        ("GET /", 200),
        ("GET /dashboard/campaign?name=a", 200),
        ("GET /dashboard/rows?name=a&of=cells&format=csv", 200),
        ("GET /dashboard/figure?name=a&figure=none&format=svg", 404),
        (PAUSE, 303),
        ("POST /dashboard/resume?name=a", 303),
        ("POST /dashboard/retry?name=a", 303),
        ("POST /dashboard/cancel?name=a", 303),
    ] {
        for wrong in
            forgeries.iter().map(String::as_str).chain(["Accept: text/html", "Authorization: Bearer x"])
        {
            assert_eq!(send(url, request, &[wrong], b"").status, 401, "{request} with {wrong}");
        }
        for right in [&bearer, &session] {
            assert_eq!(send(url, request, &[right], b"").status, status, "{request} with {right}");
        }
    }
    for request in ["GET /metrics", "GET /dashboard", CONTROL] {
        assert_eq!(send(url, request, &[&session], b"").status, 401, "{request}");
    }
    assert_eq!(send(url, "GET /dashboard/../metrics", &[&session], b"").status, 404);
}

#[test]
fn signing_in_keeps_the_token_out_of_cookies_and_logs_and_stays_on_this_site() {
    let lab = Lab::new();
    let mut coordinator =
        Process::spawn(lab.command("coordinator --listen 127.0.0.1:0").env("RUST_LOG", "trace"));
    let url = &coordinator.wait_for("listening on ");
    for (form, status) in [("", 401), ("token=", 401), ("token=correct", 401), (&"x".repeat(16_385), 400)] {
        let refusal = sign_in(url, form);
        assert_eq!((refusal.status, refusal.header("set-cookie")), (status, None));
    }
    for (next, destination) in [
        ("/dashboard/campaign?name%3Da", "/dashboard/campaign?name=a"),
        ("//localhost:1/", "/"),
        ("/dashboard/campaign?%0D%0AX:+1", "/"),
    ] {
        assert_eq!(sign_in(url, &format!("{FORM}&next={next}")).header("location"), Some(destination));
    }
    let cookie = sign_in(url, FORM).header("set-cookie").unwrap().to_owned();
    assert!(cookie.contains("; HttpOnly; SameSite=Strict; Path=/;"), "{cookie}");
    assert!(!(cookie + &coordinator.log()).contains("horse"));
}

#[test]
fn a_session_outlasts_a_restart_but_not_signing_out_or_a_new_token() {
    let lab = Lab::new();
    let first = lab.coordinator("");
    let (kept, ended) = (cookie(&first.url), cookie(&first.url));
    first.process.stop(Signal::SIGTERM);

    let second = lab.coordinator("");
    let farewell = send(&second.url, "POST /dashboard/sign-out", &[&ended], b"");
    assert!(
        farewell.header("set-cookie").unwrap().ends_with("=; HttpOnly; SameSite=Strict; Path=/; Max-Age=0")
    );
    assert_eq!([&kept, &ended].map(|cookie| send(&second.url, "GET /", &[cookie], b"").status), [200, 401]);
    second.process.stop(Signal::SIGTERM);

    lab.write("other", TOKEN.to_uppercase());
    let third = lab.coordinator("--token-file other");
    assert_eq!(send(&third.url, "GET /", &[&kept], b"").status, 401);
}

#[test]
fn other_origins_change_nothing_with_a_token_or_without() {
    for is_open in [true, false] {
        let lab = Lab::new();
        let coordinator = if is_open { lab.open_coordinator("") } else { lab.coordinator("") };
        coordinator.ok(&format!("submit name=a {TRIVIAL}"));
        let url = &coordinator.url;
        let session = if is_open { "Cookie: a=b".into() } else { cookie(url) };
        let status =
            |request, headers: &[&str]| send(url, request, &[headers, &[&session]].concat(), b"").status;
        for foreign in [
            &["Sec-Fetch-Site: cross-site"][..],
            &["Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: document"],
            &["Origin: http://127.0.0.1:1"],
            &["Origin: http://127.0.0.1"],
            &["Origin: null"],
        ] {
            for request in [PAUSE, CONTROL, "POST /dashboard/sign-in", "POST /dashboard/sign-out"] {
                assert_eq!(status(request, foreign), 403, "{request} with {foreign:?}");
            }
        }
        assert_eq!(status("GET /dashboard/pause?name=a", &[]), 405);
        for (destination, expected) in [("document", 200), ("iframe", 403), ("image", 403), ("empty", 403)] {
            let destination = format!("Sec-Fetch-Dest: {destination}");
            assert_eq!(status("GET /", &["Sec-Fetch-Site: same-site", &destination]), expected);
        }
        assert_eq!(coordinator.status("a")["state"], "active");

        // Through a tunnel, the browser knows us by another port.
        assert_eq!(status(PAUSE, &["Host: localhost:9", "Origin: http://localhost:9"]), 303);
        assert_eq!(coordinator.status("a")["state"], "paused");
        let page = send(url, "GET /", &["Accept: text/html"], b"");
        let policy = page.header("content-security-policy").unwrap();
        assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("unsafe"), "{policy}");
    }
}

#[test]
fn without_a_token_only_names_that_cannot_be_rebound_are_answered() {
    let lab = Lab::new();
    let coordinator = lab.open_coordinator("");
    let status = |request, host| send(&coordinator.url, request, &[&format!("Host: {host}")], b"").status;
    for host in ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:7411"] {
        assert_eq!(status("GET /", host), 200, "{host}");
    }
    for host in ["rebound.test", "localhost.rebound.test:7411", "127.0.0.1.rebound.test", "a b"] {
        for request in ["GET /", "GET /metrics", PAUSE, CONTROL] {
            assert_eq!(status(request, host), 403, "{request} to {host}");
        }
        assert_eq!(status("GET /healthz", host), 200);
    }
}

#[test]
fn a_form_cannot_pass_for_a_grpc_call() {
    let lab = Lab::new();
    let coordinator = lab.open_coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL}"));
    for content_type in ["Content-Type: text/plain", "Content-Type: application/grpc", "X-None: 1"] {
        assert_eq!(send(&coordinator.url, CONTROL, &[content_type], PAUSE_FRAME).status, 415);
    }
    assert_eq!(coordinator.status("a")["state"], "active");
}
