//! Who may reach a coordinator, and what it tells monitors.

mod strangers;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use nix::sys::signal::Signal;

use crate::support::{Lab, Process, SMALL, TOKEN, TRIVIAL, http, lasting_address, undisturbed};

/// From `printf 'latentsweep metrics %s' TOKEN | sha256sum`.
const METRICS_TOKEN: &str = "084a3cd9cdf43f983e159f0ad8205a5a94a5c8ae2f549efabdb7f0cf0fa33d2c";

fn lab_with_tokens() -> Lab {
    let lab = Lab::new();
    lab.write("token", format!("\u{feff}{TOKEN}\r\n"));
    lab.write("wrong", TOKEN.to_uppercase());
    lab
}

/// A command of a user who has set nothing up.
fn at_home(lab: &Lab, line: &str) -> Command {
    let mut command = lab.command(line);
    command.env_remove("LATENTSWEEP_TOKEN").env("HOME", lab.path("home"));
    command
}

#[test]
fn a_users_commands_find_a_token_of_their_own_in_any_order() {
    let (lab, address) = (Lab::new(), lasting_address());
    let [_worker, submit, mut coordinator] = [
        format!("worker --threads 1 --coordinator {address}"),
        format!("submit name=a {TRIVIAL} --wait --give-up-after 100 --coordinator {address}"),
        format!("coordinator --listen {address}"),
    ]
    .map(|line| Process::spawn(&mut at_home(&lab, &line)));
    assert_eq!(submit.finish().exited(0).tally(), (10, 0));
    let file = coordinator.wait_for("the token is in ");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!coordinator.log().contains(fs::read_to_string(file).unwrap().trim()));

    let (url, link) = (format!("http://{address}"), coordinator.wait_for("the dashboard is at "));
    let cookie = |link: &str| {
        let response = http::send(&url, &format!("GET {}", link.strip_prefix(&url).unwrap()), &[], b"");
        response.header("set-cookie").map(|cookie| format!("Cookie: {}", cookie.split(';').next().unwrap()))
    };
    assert_eq!(http::get(&url, "/", None).0, 401);
    assert_eq!(http::send(&url, "GET /", &[&cookie(&link).unwrap()], b"").status, 200);
    assert_eq!(cookie(&format!("{link}0")), None);
}

#[test]
fn the_link_stays_out_of_a_log_that_others_can_read() {
    let lab = Lab::new();
    let line = format!("run {TRIVIAL} --listen 127.0.0.1:0");
    for (umask, signs_in) in [("022", false), ("077", true)] {
        let mut command = lab.command_within("", &format!("umask {umask}; exec \"$@\" 2>{umask}.log"), &line);
        Process::spawn(command.env_remove("LATENTSWEEP_TOKEN").env("HOME", lab.path(""))).finish().exited(0);
        let log = fs::read_to_string(lab.path(&format!("{umask}.log"))).unwrap();
        assert_eq!((log.contains("the dashboard is at"), log.contains("key=")), (true, signs_in), "{log}");
    }
}

#[test]
fn a_token_that_could_be_guessed_is_refused() {
    let lab = Lab::new();
    lab.write("short", "correct-horse-battery");
    for command in [
        "coordinator --listen 127.0.0.1:0",
        "run d=30 --listen 127.0.0.1:0",
        "worker --coordinator 127.0.0.1:1",
    ] {
        lab.run(&format!("{command} --token-file short")).exited(2).says("openssl rand -hex 32");
    }
    assert_eq!(lab.files(), ["short"]);
}

#[test]
fn the_token_guards_every_route_but_health_and_is_never_logged() {
    let lab = lab_with_tokens();
    let verbose = |line: &str| Process::spawn(lab.command(line).env("RUST_LOG", "trace"));
    let mut coordinator = verbose("coordinator --listen 127.0.0.1:0");
    let url = coordinator.wait_for("listening on ");
    coordinator.wait_for("is active");
    for command in ["status", "results a", "submit name=a", "worker", "delete a", "gc"] {
        let line = format!("{command} --coordinator {url}");
        Process::spawn(&mut at_home(&lab, &line)).finish().exited(1).says("has another token");
        Process::spawn(at_home(&lab, &line).arg("--insecure")).finish().exited(1).says("needs its token");
        lab.run(&format!("{line} --insecure --token-file wrong")).exited(1).says("refused this token");
    }
    let paths = ["/healthz", "/readyz", "/metrics", "/", "/healthz/../metrics"];
    assert_eq!(paths.map(|path| http::get(&url, path, None).0), [200, 200, 401, 401, 401]);
    assert_eq!(paths.map(|path| http::get(&url, path, Some(TOKEN)).0), [200, 200, 200, 200, 404]);
    assert_eq!(paths.map(|path| http::get(&url, path, Some(METRICS_TOKEN)).0), [200, 200, 200, 401, 401]);

    lab.ok(&format!("submit name=a {TRIVIAL} --coordinator {url} --token-file token"));
    let worker = verbose(&format!("worker --exit-when-idle 0 --coordinator {url}")).finish().exited(0);
    let help = verbose("worker --help").finish().stdout;
    assert_eq!(lab.status("a")["done"], 10);
    assert!(![coordinator.log(), worker.stderr, help].concat().contains(TOKEN));
}

#[test]
fn every_change_is_logged_with_its_origin() {
    let lab = Lab::new();
    lab.ok(&format!("run name=b {TRIVIAL} --store other.db"));
    let coordinator = lab.coordinator("");
    for (line, logged) in [
        ("submit name=a d=30", "a campaign was submitted"),
        ("pause a", "action=\"pause\""),
        ("delete a", "action=\"delete\""),
        ("gc", "`gc` dropped 0 outcomes"),
        ("merge other.db", "outcomes were imported"),
    ] {
        coordinator.ok(line);
        let log = coordinator.process.log();
        assert!(log.lines().any(|line| line.contains(logged) && line.contains("from=127.0.0.1:")), "{log}");
    }
}

#[test]
fn tls_admits_only_clients_that_trust_the_certificate() {
    let lab = lab_with_tokens();
    for name in ["ours", "theirs"] {
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        lab.write(&format!("{name}.crt"), certified.cert.pem());
        lab.write(&format!("{name}.key"), certified.signing_key.serialize_pem());
    }
    lab.run("coordinator --listen 127.0.0.1:0 --tls-cert ours.crt --tls-key theirs.key")
        .exited(2)
        .says("its key");
    let coordinator = lab.coordinator("--tls-cert ours.crt --tls-key ours.key");
    let _worker = coordinator.worker("--tls-ca ours.crt");
    coordinator.ok(&format!("submit name=a {SMALL} --wait --tls-ca ours.crt"));
    assert_eq!(
        coordinator.ok("results a --trials --format csv --tls-ca ours.crt").stdout,
        undisturbed(SMALL)
    );

    coordinator.spawn("status --tls-ca theirs.crt").finish().exited(1).says("certificate");
    coordinator.spawn("status --tls-ca ours.crt --token-file wrong").finish().exited(1).says("another token");
    let plain = coordinator.url.replace("https", "http");
    lab.run(&format!("status --coordinator {plain}")).exited(1).says("its URL is https://");
}

#[test]
fn names_stay_text_in_metrics_and_json_logs() {
    let lab = Lab::new();
    lab.write("odd.toml", r#"name = 'a"} 1 \n'"#);
    let mut coordinator = lab.spawn("coordinator --listen 127.0.0.1:0 --log-format json");
    let url = coordinator.wait_for("listening on ").split('"').next().unwrap().to_owned();
    let submitted = lab.ok(&format!("submit odd.toml --coordinator {url} --log-format json"));
    let (_, metrics) = http::get(&url, "/metrics", Some(TOKEN));
    assert!(metrics.contains(r#"latentsweep_trials{campaign="a\"} 1 \\n",state="pending"} 10"#), "{metrics}");
    assert!(metrics.contains("latentsweep_outstanding_trials 10\n"), "{metrics}");

    let log = coordinator.stop(Signal::SIGTERM).exited(0).stderr + &submitted.stderr;
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["campaign"] == r#"a"} 1 \n"#), "{log}");
}

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_finds_health_and_campaigns_by_reflection() {
    let lab = lab_with_tokens();
    let coordinator = lab.coordinator("--token-file token");
    let grpcurl = |token: &str, options: &[&str], what: &str| {
        let mut command = Command::new("grpcurl");
        command.args(["-plaintext", "-H", &format!("authorization: Bearer {token}")]).args(options);
        Process::spawn(command.args([coordinator.url.trim_start_matches("http://"), what])).finish()
    };
    grpcurl("wrong", &[], "list").exited(1).says("Unauthenticated");
    assert!(grpcurl(TOKEN, &[], "list").exited(0).stdout.contains("latentsweep.v1.Work"));
    assert!(grpcurl(TOKEN, &[], "grpc.health.v1.Health/Check").exited(0).stdout.contains("\"SERVING\""));
    let request = ["-d", r#"{"text": "name = 'a'", "overrides": ["seeds=7"]}"#];
    assert!(
        grpcurl(TOKEN, &request, "latentsweep.v1.Campaigns/Submit")
            .exited(0)
            .stdout
            .contains(r#""pending": "7""#)
    );
}
