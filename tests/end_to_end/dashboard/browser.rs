//! The dashboard in Chromium, as a person uses it.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use nix::sys::signal::Signal;

use super::{HOSTILE, crash, submit_hostile};
use crate::support::{Browser, Lab, Process, Proxy, STEADY, TOKEN, TRIVIAL, lasting_address, until};

const DONE: &str = "Number(document.querySelector('.count').textContent.replaceAll(',', ''))";
const FIGURE: &str = "document.querySelector('figure img')";
const NOTHING: [&str; 0] = [];

#[test]
#[ignore = "needs Chromium"]
fn a_live_campaign_is_watched_and_steered() {
    let (lab, browser, address) = (Lab::new(), Browser::start(), lasting_address());
    let coordinator = lab.coordinator_at(address, "");
    coordinator.ok(&format!("submit {} seeds=2000", STEADY.replace("d=60", "d=30,60")));
    let status = || coordinator.status("a");

    browser.open(&format!("{}/dashboard/campaign?name=a", coordinator.url));
    browser.write("#token", "wrong\n");
    browser.sees(".error", "not this coordinator’s token");
    browser.write("#token", &format!("{TOKEN}\n"));
    browser.sees(".warning", "No worker is connected");
    assert_eq!(browser.evaluate("[location.search, document.cookie]"), serde_json::json!(["?name=a", ""]));
    assert_only(&browser, "status of 401");

    // Progress and figures move, while the focus and the scroll stay where they were.
    let _worker = coordinator.worker("");
    browser.until(&format!("{DONE} > 3 && {FIGURE}.naturalWidth > 0"));
    browser.evaluate("[document.querySelector('.pause').focus(), scrollTo(0, 60)]");
    let (done, figure) = (browser.evaluate(DONE), browser.evaluate(&format!("{FIGURE}.currentSrc")));
    browser.until(&format!("{DONE} > {done} && {FIGURE}.complete && {FIGURE}.currentSrc != {figure}"));
    assert_eq!(
        browser.evaluate("[document.activeElement.textContent, scrollY]"),
        serde_json::json!(["Pause", 60])
    );
    browser.sees(".throughput", "/");
    browser.until("/^[0-9]/.test(document.querySelector('.left').textContent)");

    browser.click(".pause");
    browser.sees(".badge", "paused");
    assert_eq!(status()["state"], "paused");
    until("the worker to stop", || status()["running"] == 0);
    browser.click("#rows a[href*='of=trials&format=csv']");
    assert!(browser.downloaded("a-trials.csv").starts_with(b"sweep,model,d,delta,"));
    browser.click(".resume");
    browser.sees(".badge", "active");
    assert_eq!(status()["state"], "active");
    assert_eq!(browser.complaints(), NOTHING);

    attack(&browser, &coordinator.url);
    assert_eq!(status()["state"], "active");

    browser.open(&coordinator.url);
    browser.sees("#workers .hint", "1 worker, 1 thread");
    coordinator.process.stop(Signal::SIGKILL);
    browser.sees("#stale", "out of reach");
    let coordinator = lab.coordinator_at(address, "");
    browser.sees("#pulse", "Live");
    assert_only(&browser, "Failed to load resource");

    browser.click(".cancel");
    browser.click(".keep");
    browser.click(".cancel");
    // The question stays open while the page changes under it.
    browser.until(&format!("{DONE} > {}", browser.evaluate(DONE)));
    assert_eq!(coordinator.status("a")["state"], "active");
    browser.click(".danger");
    browser.sees(".badge", "cancelled");
    assert_eq!(coordinator.status("a")["state"], "cancelled");
    assert_eq!(browser.complaints(), NOTHING);

    browser.click("header button");
    browser.sees("label", "Token");
}

#[test]
#[ignore = "needs Chromium"]
fn failures_stay_text_and_other_pages_are_powerless_without_a_token() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let coordinator = lab.open_coordinator("--max-attempts 2 --lease 600");
    submit_hostile(&lab, &coordinator);
    crash(&coordinator, 2);
    coordinator
        .ok(&format!("submit name=a {} seeds=3", TRIVIAL.replace("d=3 width=1", "d=16384 width=16384")));

    browser.open(&coordinator.url);
    browser.sees(".unfit", "No worker has the memory for 3 trials");
    browser.sees(".host", HOSTILE);
    browser.click("article h2 a");
    browser.sees("h1", HOSTILE);
    browser.sees(".reason", HOSTILE);
    assert_eq!(browser.evaluate("document.querySelectorAll('[onerror]').length"), 0);
    browser.click(".retry");
    browser.until("!document.querySelector('#failures')");
    assert_eq!(coordinator.status("")["failures"], serde_json::json!([]));
    assert_eq!(browser.complaints(), NOTHING);

    attack(&browser, &coordinator.url);
    assert_eq!(coordinator.status("a")["state"], "active");
    browser.open(&coordinator.url.replace("127.0.0.1", "elsewhere.test"));
    browser.sees("body", "answers only to localhost");
}

#[test]
#[ignore = "needs Chromium"]
fn the_printed_link_signs_in() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let mut command = lab.command("coordinator --listen 127.0.0.1:0");
    let mut coordinator = Process::spawn(command.env_remove("LATENTSWEEP_TOKEN").env("HOME", lab.path("")));
    browser.open(&coordinator.wait_for("the dashboard is at "));
    browser.sees("header button", "Sign out");
    assert_eq!(browser.evaluate("location.pathname + location.search"), "/");
}

/// Under TLS the browser speaks HTTP/2. Without it, and by another name, it sends no `Sec-Fetch-Site`.
#[test]
#[ignore = "needs Chromium"]
fn it_works_through_a_tunnel_under_another_name_with_tls_or_without() {
    for (scheme, serving, trusting) in
        [("http", "", ""), ("https", "--tls-cert crt --tls-key key", "--tls-ca crt")]
    {
        let (lab, browser) = (Lab::new(), Browser::start());
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        lab.write("crt", certified.cert.pem());
        lab.write("key", certified.signing_key.serialize_pem());
        let coordinator = lab.coordinator(serving);
        coordinator.ok(&format!("submit name=a {TRIVIAL} {trusting}"));
        let tunnel = Proxy::to(&coordinator.url.replace("https", "http"));
        browser.open(&tunnel.url.replace("http://127.0.0.1", &format!("{scheme}://elsewhere.test")));
        browser.write("#token", &format!("{TOKEN}\n"));
        browser.click(".pause");
        browser.sees(".badge", "paused");
        assert_only(&browser, "status of 401");
    }
}

#[track_caller]
fn assert_only(browser: &Browser, expected: &str) {
    let complaints = browser.complaints();
    assert!(complaints.iter().all(|complaint| complaint.contains(expected)), "{complaints:#?}");
}

/// Tries to pause the campaign `a` from another port of this host, to which the session's cookie is same-site.
fn attack(browser: &Browser, url: &str) {
    let pause = format!("{url}/dashboard/pause?name=a");
    browser.open(&serve(format!("<form method=post action='{pause}'><button>Win</button></form>")));
    for target in [&pause, &format!("{url}/latentsweep.v1.Campaigns/Control")] {
        let options = r"{ method: 'POST', mode: 'no-cors', credentials: 'include', body: '\0\0\0\0\x05\n\x01a\x10\x01' }";
        browser.evaluate(&format!("fetch('{target}', {options}).then(() => 0, () => 0)"));
    }
    browser.evaluate(&format!(
        "new Promise(onload => document.body.append(Object.assign(document.createElement('iframe'), \
         {{ src: '{url}', onload }}))).then(() => 0)"
    ));
    browser.click("button");
    browser.sees("body", "takes no requests from the pages of other sites");
    let complaints = browser.complaints();
    assert!(complaints.iter().any(|complaint| complaint.contains("frame-ancestors")), "{complaints:#?}");
}

/// Serves one page on a free port for the rest of the tests, and returns its URL.
fn serve(page: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let response = format!("HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{page}");
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let response = response.clone();
            // Chromium opens spare connections, and may never speak on them.
            thread::spawn(move || {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                stream.write_all(response.as_bytes()).ok();
            });
        }
    });
    url
}
