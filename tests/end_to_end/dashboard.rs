//! The dashboard: its guards and its pages over plain HTTP, and all of it in a browser.

mod answers;
mod browser;
mod clicks;
mod guards;
mod pages;

use latentsweep_proto::v1;

use crate::support::{Coordinator, Lab, Puppet, TRIVIAL};

/// Text that would act in HTML, SVG, a URL, a header or a path.
const HOSTILE: &str = r#"../<img src=x onerror=alert(1)>"'&name=b#%0a;δ\"#;
const HOSTILE_IN_URL: &str =
    "..%2F%3Cimg+src%3Dx+onerror%3Dalert%281%29%3E%22%27%26name%3Db%23%250a%3B%CE%B4%5C";

/// A campaign of ten trials, whose name and whose sweep's name are hostile.
fn submit_hostile(lab: &Lab, coordinator: &Coordinator) {
    let name = serde_json::to_string(HOSTILE).unwrap();
    lab.write("hostile.toml", format!("name = {name}\n[[sweep]]\nname = {name}\ndelta = [0.1, 0.2]\n"));
    coordinator.ok(&format!("submit hostile.toml {TRIVIAL} seeds=5"));
}

/// Crashes trials twice on a hostile worker with 1 GiB of memory. Under `--max-attempts 2` they fail.
fn crash(coordinator: &Coordinator, trials: u32) {
    let mut puppet = Puppet::connect(&coordinator.url);
    let worker = Puppet::worker(1, HOSTILE, 1, 1 << 30);
    for _ in 0..2 {
        let reply = puppet.exchange(|request| (request.worker, request.wanted) = (worker.clone(), trials));
        let leases = reply.unwrap().leases.into_iter();
        let crashes = leases
            .map(|lease| v1::Crash { key: lease.key, reason: HOSTILE.into(), ..Default::default() })
            .collect();
        puppet.exchange(|request| (request.worker, request.crashes) = (worker.clone(), crashes)).unwrap();
    }
}
