//! In Chromium, a person finds a campaign, what it found, and why it failed.

use std::{thread::sleep, time::Duration};

use serde_json::json;

use crate::support::{Browser, Lab, SMALL, TOKEN, TRIVIAL, http};

fn count(browser: &Browser, selector: &str) -> serde_json::Value {
    browser.evaluate(&format!("document.querySelectorAll('{selector}').length"))
}

/// Writes `own.toml`, of two cells, whose trainer runs `script` before each trial.
fn write_campaign(lab: &Lab, script: &str) {
    lab.write("trainer.sh", include_str!("../../fixtures/trainer.sh"));
    lab.write("hooks.sh", format!("begin() {{ {script}; }}"));
    let command = "[command]\nrun = ['/bin/sh', 'trainer.sh']\nfiles = ['*.sh']";
    lab.write("own.toml", format!("trainer = 'command'\nthreshold = 0.5\n{command}\n[params]\nd = [10, 20]"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_newest_campaign_is_first_and_stays_when_it_ends() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let coordinator = lab.coordinator("");
    for number in 1..=21 {
        coordinator.ok(&format!("submit name=old-{number} {TRIVIAL} seeds=2"));
    }
    browser.sign_in(&coordinator.url);
    assert_eq!(count(&browser, "#campaigns .pager"), 2);
    // Dates are in whole seconds.
    sleep(Duration::from_secs(1));
    coordinator.ok(&format!("submit name=zeta {TRIVIAL} seeds=1"));
    browser.sees("article h2", "zeta");
    browser.sees("article .age", " ago");
    coordinator.ok("cancel zeta");
    browser.sees("article .badge", "cancelled");

    browser.write("#find input", "OLD\n");
    browser.sees("article h2", "old-");
    browser.click(".foot a[href]");
    browser.sees(".pager", "2 of 2");
    assert_eq!(count(&browser, "article"), 1);
    browser.write("#find input", "<b>\n");
    browser.sees(".empty", "<b>");
}

#[test]
#[ignore = "needs Chromium"]
fn a_campaigns_page_has_its_settings_its_table_and_a_fresh_history() {
    let (lab, browser) = (Lab::new(), Browser::start());
    lab.ok(&format!("run name=a {SMALL}"));
    let coordinator = lab.coordinator("");
    browser.sign_in(&coordinator.url);
    browser.click("article h2 a");
    browser.sees("#settings", "width = 70\n");
    browser.sees(".cell-table", "gaussian");
    coordinator.ok(&format!("submit name=a {SMALL}"));
    browser.sees("#history li", "a@2");
    coordinator.ok("delete a");
    coordinator.ok(&format!("submit name=a {SMALL}"));
    browser.sees("#history li", "a@1");

    browser.become_a_phone();
    browser.sees(".narrow", "scroll sideways");
    let is_large = "link => Math.min(link.offsetWidth, link.offsetHeight) >= 44";
    let fits =
        format!("[[...document.querySelectorAll('.files a')].every({is_large}), document.body.scrollWidth]");
    assert_eq!(browser.evaluate(&fits), json!([true, 390]));
}

#[test]
#[ignore = "needs Chromium"]
fn failures_are_grouped_and_retry_resumes_a_campaign_that_paused_itself() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let mended = lab.path("mended");
    write_campaign(&lab, &format!("[ -e {} ] || {{ echo no GPU >&2; exit 3; }}", mended.display()));
    let coordinator = lab.coordinator("--max-attempts 2");
    let _worker = coordinator.worker("--allow-commands");
    coordinator.ok("submit own.toml");
    browser.sign_in(&coordinator.url);
    browser.sees("article", "paused itself");
    browser.click("article h2 a");
    for text in ["Retry resumes it", "code that was stored", "in 2 cells", "d=20 ×", "no GPU"] {
        browser.sees("#failures", text);
    }
    assert_eq!(count(&browser, ".cause"), 1);

    lab.write("mended", "");
    browser.click(".retry");
    browser.sees(".badge", "finished");
}

#[test]
#[ignore = "needs Chromium"]
fn good_seeds_answer_beside_a_failed_one_and_a_search_waits_for_retry() {
    let (lab, browser) = (Lab::new(), Browser::start());
    let mended = lab.path("mended");
    write_campaign(&lab, &format!("[ $seed$d != 010 ] || [ -e {} ] || exit 3", mended.display()));
    let coordinator = lab.coordinator("--max-attempts 2");
    let _worker = coordinator.worker("--allow-commands");
    coordinator.ok("submit own.toml");
    browser.sign_in(&coordinator.url);
    browser.click("article h2 a");
    // Seeds 1 to 9 need 30 samples four times, and then 40.
    browser.sees(".cell-table tbody tr", "9 of 10");
    browser.sees(".cell-table tbody tr", "40 (20 to 40)");
    browser.sees("figcaption", "Failed, and left out: 1 trial in 1 of 2 cells");
    browser.sees(".sentences", "1 seed with a failed trial");
    assert_eq!(browser.evaluate("failures.textContent.includes('search')"), false);

    coordinator.ok("submit own.toml seeds=6 max_seeds=12 precision=0.02");
    browser.sees("#failures", "Its search waits for the failed trials");
    lab.write("mended", "");
    browser.click(".retry");
    browser.sees(".badge", "finished");
    browser.sees(".cell-table tbody tr", "12");
}

#[test]
#[ignore = "needs Chromium"]
fn a_trials_log_is_text_and_its_files_are_only_downloads() {
    let (lab, browser) = (Lab::new(), Browser::start());
    write_campaign(&lab, r#"mkdir -p out; echo "<b>$d" >out/page.html; echo "<i>trained $d""#);
    lab.ok("run own.toml seeds=11");
    let coordinator = lab.coordinator("");
    browser.sign_in(&coordinator.url);
    browser.click("article h2 a");
    browser.click("#kept");
    browser.click(".foot a[href]");
    browser.sees(".pager", "Page 2");
    assert_eq!(count(&browser, "article"), 2);
    browser.click("summary");
    browser.sees("pre", "<i>trained 20");
    browser.click(".kept a");
    assert_eq!(browser.downloaded("page.html"), b"<b>20\n");

    let link = browser.evaluate("document.querySelector('.kept a').getAttribute('href')");
    let (link, bearer) = (link.as_str().unwrap(), format!("Authorization: Bearer {TOKEN}"));
    let file = http::send(&coordinator.url, &format!("GET {link}"), &[&bearer], b"");
    let headers = ["content-type", "x-content-type-options"].map(|name| file.header(name).unwrap());
    assert_eq!(headers, ["application/octet-stream", "nosniff"]);
    assert!(file.header("content-disposition").unwrap().starts_with("attachment"));
    assert_eq!(http::get(&coordinator.url, link, None).0, 401);
    assert_eq!(http::get(&coordinator.url, &format!("{link}x"), Some(TOKEN)).0, 404);
}
