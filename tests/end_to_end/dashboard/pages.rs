//! What the pages and downloads hold.

use super::{HOSTILE_IN_URL, crash, submit_hostile};
use crate::support::{
    ENDLESS, Lab, Puppet, SMALL, TOKEN, TRIVIAL, eventually,
    http::{self, Response},
    postgres::Postgres,
    until,
};

fn send(url: &str, request: &str, headers: &[&str], body: &[u8]) -> Response {
    http::send(url, request, &[headers, &[&format!("Authorization: Bearer {TOKEN}")]].concat(), body)
}

fn get(url: &str, path: &str) -> Response {
    send(url, &format!("GET {path}"), &[], b"")
}

/// The paths that a page links to under `prefix`.
fn links(page: &str, prefix: &str) -> Vec<String> {
    let targets = page.split("href=\"").filter_map(|rest| rest.split('"').next());
    targets.filter(|target| target.starts_with(prefix)).map(|target| target.replace("&amp;", "&")).collect()
}

/// The links to a campaign's figures, once they are drawn from all that has finished.
fn figure_links(url: &str, campaign: &str) -> Vec<String> {
    eventually("figures", || {
        let page = get(url, campaign).text();
        Some(links(&page, "/dashboard/figure"))
            .filter(|links| !links.is_empty() && !page.contains("catching up"))
    })
}

#[test]
fn downloads_are_the_rows_of_results_and_the_figures_of_the_moment() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let (url, _worker) = (&coordinator.url, coordinator.worker(""));
    coordinator.ok(&format!("submit name=a {SMALL} --wait"));
    for (unit, flag) in [("cells", ""), ("trials", "--trials")] {
        for format in ["csv", "json", "parquet"] {
            let rows = get(url, &format!("/dashboard/rows?name=a&of={unit}&format={format}"));
            let printed = lab.command(&format!("results a {flag} --format {format}")).output().unwrap();
            assert!(printed.status.success() && rows.body == printed.stdout, "{}", rows.text());
            assert!(rows.header("content-disposition").unwrap().contains(&format!("\"a-{unit}.{format}\"")));
        }
    }
    let figures = figure_links(url, "/dashboard/campaign?name=a");
    for (link, start) in figures.iter().zip([&b"<svg"[..], b"\x89PNG", b"%PDF"]) {
        assert!(get(url, link).body.starts_with(start), "{link}");
    }

    // A download has the latest results, while the image on a page stays as it was until that page is refreshed.
    let (download, shown) = (&figures[3], format!("{}&shown", figures[3]));
    let before = get(url, download).text();
    coordinator.ok(&format!("submit name=a {} --wait", SMALL.replace("seeds=2", "seeds=3")));
    assert_eq!(get(url, &shown).text(), before, "a report was made although no page was open");
    let now = get(url, download);
    assert!(now.status == 200 && now.text() != before, "{}", now.text());
}

#[test]
fn names_hosts_and_reasons_stay_text() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--max-attempts 2 --lease 600");
    let url = &coordinator.url;
    submit_hostile(&lab, &coordinator);
    crash(&coordinator, 1);
    coordinator.worker("--exit-when-idle 0").finish().exited(0);

    let campaign = format!("/dashboard/campaign?name={HOSTILE_IN_URL}");
    assert_eq!(links(&get(url, "/").text(), "/dashboard/campaign")[0], campaign);
    let figures = figure_links(url, &campaign);
    for path in ["/", &campaign, "/dashboard/campaign?name=absent"] {
        let page = get(url, path).text();
        assert!(
            page.contains("&lt;img src=x onerror=alert(1)&gt;") && !page.contains("<img src=x"),
            "{page}"
        );
    }
    for link in figures.iter().filter(|link| link.contains("format=svg")) {
        let figure = get(url, link);
        assert!(figure.status == 200 && !figure.text().contains("<img"), "{link}");
    }
    assert_eq!(
        get(url, &links(&get(url, &campaign).text(), "/dashboard/rows")[0])
            .header("content-disposition")
            .unwrap(),
        "attachment; filename=\"img-src-x-onerror-alert-1-name-b-0a-_-cells.csv\"; \
         filename*=UTF-8''img-src-x-onerror-alert-1-name-b-0a-%CE%B4-cells.csv"
    );
    let label = r#"campaign="../<img src=x onerror=alert(1)>\"'&name=b#%0a;δ\\",state="failed"} 1"#;
    assert!(get(url, "/metrics").text().contains(label));
}

#[test]
fn long_lists_are_paged_or_cut() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--max-attempts 2 --lease 600");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=70"));
    crash(&coordinator, 60);
    let mut puppet = Puppet::connect(&coordinator.url);
    for id in 2..=120 {
        let worker = Puppet::worker(id, &format!("node{id}"), 1, 0);
        puppet.exchange(|request| request.worker = worker).unwrap();
    }
    let count = |path, text| get(&coordinator.url, path).text().matches(text).count();
    assert_eq!(["/", "/?workers=3", "/?workers=99"].map(|path| count(path, "class=\"host\"")), [50, 20, 20]);
    assert_eq!(
        ["class=\"reason\"", "60 trials in 1 cell"].map(|text| count("/dashboard/campaign?name=a", text)),
        [1, 1]
    );
}

#[test]
fn a_bad_request_is_told_its_mistake() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL}"));
    coordinator.ok("cancel a");
    for (request, status, message) in [
        ("GET /?workers=0", 400, "must be a page number"),
        ("GET /dashboard/campaign", 400, "needs `name`"),
        ("GET /dashboard/campaign?name=%00%ff", 404, "campaign is named"),
        (&format!("GET /dashboard/campaign?name={}", "x".repeat(5000)), 400, "at most 4096 bytes"),
        ("GET /dashboard/rows?name=b&of=cells&format=csv", 404, "no campaign is named \"b\""),
        ("GET /dashboard/rows?name=a&of=cells&format=xls", 400, "one of csv, json"),
        ("GET /dashboard/figure?name=a&figure=%0d%0a&format=svg", 404, "no figure is named"),
        ("POST /dashboard/resume?name=a", 409, "is cancelled"),
    ] {
        let response = send(&coordinator.url, request, &[], b"");
        assert!(
            response.status == status && response.text().contains(message),
            "{request}: {}",
            response.text()
        );
    }
}

#[test]
fn run_serves_its_own_campaign_and_no_other() {
    let lab = Lab::new();
    lab.ok(&format!("run name=other {TRIVIAL}"));
    let mut run = lab.spawn(&format!("run name=a {ENDLESS} --threads 1 --listen 127.0.0.1:0"));
    let url = run.wait_for("the dashboard is at ");
    let url = url.trim_end_matches('/');
    until("the campaign", || get(url, "/").text().contains("name=a"));
    assert!(!get(url, "/").text().contains("name=other"));
    for path in ["campaign?", "rows?of=cells&format=csv&", "figure?figure=x&format=svg&"] {
        assert_eq!(get(url, &format!("/dashboard/{path}name=other")).status, 409, "{path}");
    }
    assert_eq!(send(url, "POST /dashboard/cancel?name=a", &[], b"").status, 303);
    run.finish().exited(1).says("was cancelled");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_says_so_until_it_takes_over() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let first = lab.coordinator(&format!("--store {}", postgres.url()));
    first.ok(&format!("submit name=a {TRIVIAL}"));
    let mut second = lab.spawn(&format!("coordinator --listen 127.0.0.1:0 --store {}", postgres.url()));
    let url = &second.wait_for("listening on ");
    until("the standby's page", || get(url, "/").text().contains("standing by"));
    for request in ["GET /", "GET /dashboard/rows?name=a&of=cells&format=csv", "POST /dashboard/pause?name=a"]
    {
        assert_eq!(send(url, request, &[], b"").status, 503, "{request}");
    }
    drop(first);
    until("the takeover", || get(url, "/dashboard/campaign?name=a").status == 200);
}
