//! In Chromium, a click does what the person saw under the pointer, and nothing else.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{Browser, ENDLESS, Lab, TRIVIAL};

const NAMES: &str = "[...document.querySelectorAll('article h2 a')].map(link => link.textContent).join('')";
/// From then on, `sent` lists the actions that the page has asked for.
const NOTE_ACTIONS: &str =
    "(sent = [], addEventListener('submit', event => sent.push(event.target.getAttribute('action'))))";

#[test]
#[ignore = "needs Chromium"]
fn a_double_click_acts_once_and_a_backdrop_hides_what_is_under_it() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL}"));
    browser.sign_in(&coordinator.url);
    browser.evaluate(NOTE_ACTIONS);
    let pause = browser.position(".pause");

    browser.click(".cancel");
    browser.sees("dialog", "Cancel “a”?");
    browser.click_at(pause, 1);
    browser.until("!document.querySelector('dialog').open");
    assert_eq!(browser.evaluate("sent"), json!([]));

    browser.open(&coordinator.url);
    browser.evaluate(NOTE_ACTIONS);
    browser.click_at(browser.position(".pause").map(|coordinate| coordinate + 8), 2);
    browser.sees(".badge", "paused");
    assert_eq!(browser.evaluate("sent"), json!(["/dashboard/pause?name=a"]));
}

#[test]
#[ignore = "needs Chromium"]
fn cards_keep_their_places_and_a_button_that_has_just_moved_takes_no_click() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let coordinator = lab.coordinator("");
    for name in ["b", "c"] {
        coordinator.ok(&format!("submit name={name} {TRIVIAL}"));
    }
    browser.sign_in(&coordinator.url);
    let [x, y] = browser.position(".pause");
    let first = browser.evaluate(NAMES).as_str().unwrap()[..1].to_owned();
    coordinator.ok(&format!("cancel {first}"));
    browser.sees(".badge", "cancelled");

    // The observer looks under the pointer at the very moment that the next card slides there.
    let under_pointer = format!("document.elementFromPoint({x}, {y})");
    browser.evaluate(&format!(
        "new MutationObserver(() => window.hit ??= {under_pointer}.nodeName).observe(cards, {{ childList: true }})"
    ));
    coordinator.ok(&format!("delete {first}"));
    browser.until(&format!("{under_pointer}.matches('.pause')"));
    assert_eq!(browser.evaluate("hit"), "FORM");
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_run_that_has_ended_offers_nothing_to_click() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let mut run = lab.spawn(&format!("run name=a {ENDLESS} --threads 1 --listen 127.0.0.1:0"));
    let url = run.wait_for("the dashboard is at ");
    browser.sign_in(&url);
    browser.open(&format!("{url}dashboard/campaign?name=a"));
    browser.sees("#rows", "Trial rows");
    run.stop(Signal::SIGKILL);
    browser.sees("#stale", "“results” and “report” give its rows and figures");
    assert_eq!(browser.evaluate("document.querySelectorAll(':is(a, button):not([inert])').length"), 0);
}
