//! Headless Chromium, driven over WebDriver.

use std::{env, fs, os::unix::process::CommandExt, process::Command};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::{Pid, geteuid},
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Process, eventually, http, until};

/// What WebDriver calls the id of an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,900";
/// Makes `elsewhere.test` another name of loopback, and looks up no other.
const RESOLVER: &str = "--host-resolver-rules=MAP elsewhere.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

pub(crate) struct Browser {
    driver: Process,
    url: String,
    session: String,
    folder: TempDir,
}

impl Browser {
    pub(crate) fn start() -> Self {
        let path = env::var_os("PATH").unwrap();
        let chromium =
            env::split_paths(&path).map(|folder| folder.join("chromium")).find(|file| file.exists());
        let chromium = chromium.expect("chromium is not on the PATH");
        let folder = tempfile::tempdir().unwrap();
        // The driver names its port on standard output.
        let mut command = Command::new("sh");
        command.args(["-c", "exec chromedriver --port=0 >&2"]).env("TMPDIR", folder.path()).process_group(0);
        let mut driver = Process::spawn(&mut command);
        let port = driver.wait_for("started successfully on port ");
        let url = format!("http://127.0.0.1:{}", port.trim_end_matches('.'));
        let mut browser = Self { driver, url, session: String::new(), folder };

        let flags: Vec<_> =
            FLAGS.split(' ').chain([RESOLVER]).chain(geteuid().is_root().then_some("--no-sandbox")).collect();
        let preferences = json!({ "download.default_directory": browser.folder.path() });
        let capabilities = json!({
            "goog:chromeOptions": { "binary": chromium, "args": flags, "prefs": preferences },
            "acceptInsecureCerts": true,
            "goog:loggingPrefs": { "browser": "WARNING" },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": capabilities } })).unwrap();
        browser.session = format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub(crate) fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url })).unwrap();
    }

    /// The value of a JavaScript expression, once it has settled.
    #[track_caller]
    pub(crate) fn evaluate(&self, expression: &str) -> Value {
        self.try_evaluate(expression).unwrap()
    }

    /// Waits for a JavaScript expression to be true.
    #[track_caller]
    pub(crate) fn until(&self, condition: &str) {
        until(condition, || self.try_evaluate(condition).is_ok_and(|value| value == true));
    }

    /// Waits for the first element that `selector` finds to show `text`.
    #[track_caller]
    pub(crate) fn sees(&self, selector: &str, text: &str) {
        let element = format!("document.querySelector({})", json!(selector));
        self.until(&format!(
            "{element}.checkVisibility() && {element}.textContent.includes({})",
            json!(text)
        ));
    }

    /// Takes the width of a phone, which is less than a window may have.
    pub(crate) fn become_a_phone(&self) {
        let params = json!({ "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": true });
        self.post(
            "/goog/cdp/execute",
            json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params }),
        )
        .unwrap();
    }

    /// Signs in at the dashboard of `url`, and stays on its front page.
    pub(crate) fn sign_in(&self, url: &str) {
        self.open(url);
        self.write("#token", &format!("{}\n", super::TOKEN));
        self.sees("header button", "Sign out");
    }

    /// Clicks as a mouse would, once there is something to click.
    #[track_caller]
    pub(crate) fn click(&self, selector: &str) {
        eventually(selector, || self.act(selector, "click", json!({})).ok());
    }

    /// The middle of the first element that `selector` finds.
    #[track_caller]
    pub(crate) fn position(&self, selector: &str) -> [i64; 2] {
        let middle = "(box => [box.x + box.width / 2, box.y + box.height / 2].map(Math.round))";
        let point = self.evaluate(&format!(
            "{middle}(document.querySelector({}).getBoundingClientRect())",
            json!(selector)
        ));
        serde_json::from_value(point).unwrap()
    }

    /// Clicks on whatever is at a point, once or more in quick succession.
    pub(crate) fn click_at(&self, [x, y]: [i64; 2], times: usize) {
        let mut actions = vec![json!({ "type": "pointerMove", "x": x, "y": y, "duration": 0 })];
        for _ in 0..times {
            actions.extend(["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 })));
            actions.push(json!({ "type": "pause", "duration": 150 }));
        }
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        )
        .unwrap();
    }

    #[track_caller]
    pub(crate) fn write(&self, selector: &str, text: &str) {
        eventually(selector, || self.act(selector, "value", json!({ "text": text })).ok());
    }

    #[track_caller]
    pub(crate) fn downloaded(&self, name: &str) -> Vec<u8> {
        eventually(name, || fs::read(self.folder.path().join(name)).ok().filter(|bytes| !bytes.is_empty()))
    }

    /// The console's errors and warnings since the last call.
    pub(crate) fn complaints(&self) -> Vec<String> {
        let entries = self.post("/se/log", json!({ "type": "browser" })).unwrap();
        entries
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry["message"].as_str().unwrap().to_owned())
            .collect()
    }

    fn try_evaluate(&self, expression: &str) -> Result<Value, Value> {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    fn act(&self, selector: &str, action: &str, body: Value) -> Result<Value, Value> {
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }))?;
        self.post(&format!("/element/{}/{action}", element[ELEMENT].as_str().unwrap()), body)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, Value> {
        let request = format!("POST /session{}{path}", self.session);
        let response = http::send(&self.url, &request, &[], body.to_string().as_bytes());
        let value = serde_json::from_slice::<Value>(&response.body).unwrap()["value"].take();
        if response.status == 200 { Ok(value) } else { Err(value) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the page\n{:?}", self.try_evaluate("document.body.innerText"));
        }
        killpg(Pid::from_raw(self.driver.id() as i32), Signal::SIGKILL).ok();
    }
}
