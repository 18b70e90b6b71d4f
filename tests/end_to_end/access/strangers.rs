//! What another user of the machine, or someone on the network, gets to see.

use std::{
    fs,
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use super::{METRICS_TOKEN, at_home, lab_with_tokens};
use crate::support::{Lab, Process, TOKEN, TRIVIAL, http};

const NAME: &str = "unpublished";
const HOST: &str = "private-node";

/// Passes connections on, as a tunnel does, and keeps every byte.
struct Relay {
    url: String,
    bytes: Arc<Mutex<Vec<u8>>>,
}

impl Relay {
    fn to(url: &str) -> Self {
        let upstream = url.trim_start_matches("http://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), bytes: Arc::default() };
        let bytes = Arc::clone(&relay.bytes);
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(&upstream).unwrap();
                for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)]
                {
                    let (bytes, mut packet) = (Arc::clone(&bytes), [0; 1 << 16]);
                    thread::spawn(move || {
                        while let Ok(size @ 1..) = from.read(&mut packet) {
                            bytes.lock().unwrap().extend(&packet[..size]);
                            to.write_all(&packet[..size])?;
                        }
                        to.shutdown(Shutdown::Write)
                    });
                }
            }
        });
        relay
    }

    /// HTTP/2 compresses the token's header, so its preface stands for that: what follows it can be read.
    fn has_seen(&self) -> [bool; 4] {
        let bytes = self.bytes.lock().unwrap();
        [NAME, HOST, "PRI * HTTP/2", TOKEN]
            .map(|text| bytes.windows(text.len()).any(|run| run == text.as_bytes()))
    }
}

fn worker(lab: &Lab, options: &str) -> Process {
    Process::spawn(lab.command(&format!("worker --exit-when-idle 0 {options}")).env("LATENTSWEEP_HOST", HOST))
}

#[test]
fn a_relay_can_read_nothing_unless_the_client_is_told_to_be_insecure() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    for (flag, seen) in [("", [false; 4]), ("--insecure", [true, true, true, false])] {
        let relay = Relay::to(&coordinator.url);
        let through = format!("--coordinator {} {flag}", relay.url);
        lab.ok(&format!("submit name={NAME} {TRIVIAL} {through}"));
        worker(&lab, &through).finish().exited(0);
        assert_eq!(lab.ok(&format!("results {NAME} --format csv {through}")).column("n"), ["10"]);
        assert_eq!(relay.has_seen(), seen);
    }
}

#[test]
fn a_listener_without_the_token_learns_nothing_and_gives_no_work() {
    let lab = lab_with_tokens();
    let impostor = lab.coordinator("--token-file wrong");
    impostor.ok(&format!("submit name=bait {TRIVIAL} --token-file wrong"));
    let relay = Relay::to(&impostor.url);
    worker(&lab, &format!("--coordinator {}", relay.url)).finish().exited(1).says("has another token");
    let status = impostor.status("bait --token-file wrong");
    assert_eq!((&status["workers"], &status["done"]), (&serde_json::json!([]), &0.into()));
    assert_eq!(relay.has_seen(), [false; 4]);

    // This one answers as a release without the derived key does.
    let plain = TcpListener::bind("127.0.0.1:0").unwrap();
    let refusing = worker(&lab, &format!("--coordinator {}", plain.local_addr().unwrap()));
    let (mut stream, _) = plain.accept().unwrap();
    stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
    refusing.finish().exited(1).says("the same release").says(env!("CARGO_PKG_VERSION"));
}

#[test]
#[ignore = "needs root and curl"]
fn another_user_can_read_and_change_nothing() {
    const NOBODY: u32 = 65534;
    let lab = Lab::new();
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let mut coordinator = Process::spawn(&mut at_home(&lab, "coordinator --listen 127.0.0.1:0"));
    let url = coordinator.wait_for("listening on ");
    let through = format!("--coordinator {url}");
    let as_owner = |line: &str| Process::spawn(&mut at_home(&lab, line)).finish().exited(0);
    as_owner(&format!("submit name={NAME} {TRIVIAL} {through}"));
    as_owner("backup backup.db");

    // The build's folder may be closed to others.
    fs::copy(env!("CARGO_BIN_EXE_latentsweep"), lab.path("latentsweep")).unwrap();
    fs::create_dir(lab.path("theirs")).unwrap();
    chown(lab.path("theirs"), Some(NOBODY), None).unwrap();
    let as_other = |script: &str| {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).current_dir(lab.path("")).env_clear().env("HOME", lab.path("theirs"));
        Process::spawn(command.uid(NOBODY).gid(NOBODY)).finish()
    };
    for command in ["status", &format!("delete {NAME}"), "gc", "worker"] {
        as_other(&format!("./latentsweep {command} {through}")).exited(1).says("has another token");
        as_other(&format!("./latentsweep {command} {through} --insecure")).exited(1).says("needs its token");
    }
    let stores = ["", "-wal", "-shm", ".lock"].map(|suffix| format!("latentsweep.db{suffix}"));
    for file in stores.iter().map(String::as_str).chain(["backup.db", "home/.config/latentsweep/token"]) {
        as_other(&format!("/bin/cat {file}")).exited(1).says("Permission denied");
    }
    assert!(as_owner(&format!("status {through}")).stdout.contains(NAME));

    // The owner's browser would send this to any port of the host.
    let link = coordinator.wait_for("the dashboard is at ");
    let signed_in = http::send(&url, &format!("GET {}", link.strip_prefix(&url).unwrap()), &[], b"");
    let cookie = format!("Cookie: {}", signed_in.header("set-cookie").unwrap().split(';').next().unwrap());
    assert_eq!(http::send(&url, "GET /", &[&cookie], b"").status, 200);
    as_other(&format!("/usr/bin/curl -sSf -H '{cookie}' {url}/")).exited(22).says("401");
}

#[test]
#[ignore = "needs root, iproute2 and curl"]
fn beyond_loopback_only_the_metrics_token_is_taken_in_the_clear() {
    let script = format!(
        r#"ip link set lo up && ip address add 10.0.0.1 dev lo || exit
        "$@" & trap "kill $!" EXIT
        "$1" status --coordinator 10.0.0.1 >&2 || exit
        ask() {{ curl -so /dev/null -w '%{{http_code}} ' -H "authorization: Bearer $1" "$2"; }}
        ask "$LATENTSWEEP_TOKEN" 127.0.0.1:7411/
        ask "$LATENTSWEEP_TOKEN" 10.0.0.1:7411/
        ask "$LATENTSWEEP_TOKEN" 10.0.0.1:7411/dashboard/sign-in
        ask {METRICS_TOKEN} 10.0.0.1:7411/metrics
        ask none 10.0.0.1:7411/readyz"#
    );
    let lab = Lab::new();
    for (flag, answers) in [("", "200 403 403 200 200 "), ("--insecure", "200 200 303 200 200 ")] {
        let line = format!("coordinator --listen 0.0.0.0:7411 {flag}");
        let asked =
            Process::spawn(&mut lab.command_within("unshare --net --pid --fork", &script, &line)).finish();
        assert_eq!(asked.exited(0).stdout, answers);
    }
}
