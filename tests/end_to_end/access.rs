//! Who may reach a coordinator, and what it tells monitors.

use std::process::Command;

use nix::sys::signal::Signal;

use crate::support::{Lab, Process, SMALL, TRIVIAL, http, undisturbed};

const TOKEN: &str = "correct-horse-battery";

fn lab_with_tokens() -> Lab {
    let lab = Lab::new();
    lab.write("token", format!("\u{feff}{TOKEN}\r\n"));
    lab.write("wrong", "incorrect-horse");
    lab
}

#[test]
fn an_address_beyond_loopback_needs_a_token() {
    let lab = Lab::new();
    lab.write("empty", "\n");
    for command in ["coordinator", "run d=30"] {
        for address in ["0.0.0.0:0", "[::]:0"] {
            lab.run(&format!("{command} --listen {address}"))
                .exited(2)
                .says("LATENTSWEEP_TOKEN")
                .says("--insecure");
        }
        lab.run(&format!("{command} --listen 0.0.0.0:0 --token-file empty")).exited(2).says("a token is");
    }
    assert_eq!(lab.files(), ["empty"]);
}

#[test]
#[ignore = "needs root"]
fn a_token_or_insecure_opens_any_address() {
    let lab = lab_with_tokens();
    for option in ["--token-file token", "--insecure"] {
        let mut command = lab.command_within(
            "unshare --net",
            "exec \"$@\"",
            &format!("coordinator --listen 0.0.0.0:0 {option}"),
        );
        assert!(Process::spawn(&mut command).wait_for("listening on ").starts_with("http://0.0.0.0:"));
    }
}

#[test]
fn the_token_guards_every_route_but_health_and_is_never_logged() {
    let lab = lab_with_tokens();
    let verbose = |line: &str| {
        Process::spawn(lab.command(line).env("RUST_LOG", "trace").env("LATENTSWEEP_TOKEN", TOKEN))
    };
    let mut coordinator = verbose("coordinator --listen 127.0.0.1:0");
    let url = coordinator.wait_for("listening on ");
    coordinator.wait_for("is active");
    for command in ["status", "results a", "submit name=a", "worker", "delete a", "gc"] {
        lab.run(&format!("{command} --coordinator {url}")).exited(1).says("needs its token");
        lab.run(&format!("{command} --coordinator {url} --token-file wrong"))
            .exited(1)
            .says("refused this token");
    }
    let paths = ["/healthz", "/readyz", "/metrics", "/", "/healthz/../metrics"];
    assert_eq!(paths.map(|path| http::get(&url, path, None).0), [200, 200, 401, 401, 401]);
    assert_eq!(paths.map(|path| http::get(&url, path, Some(TOKEN)).0), [200, 200, 200, 200, 404]);

    lab.ok(&format!("submit name=a {TRIVIAL} --coordinator {url} --token-file token"));
    let worker = verbose(&format!("worker --exit-when-idle 0 --coordinator {url}")).finish().exited(0);
    let help = verbose("worker --help").finish().stdout;
    assert_eq!(lab.status("a")["done"], 10);
    assert!(![coordinator.log(), worker.stderr, help].concat().contains(TOKEN));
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
    let coordinator = lab.coordinator("--tls-cert ours.crt --tls-key ours.key --token-file token");
    let distrustful = coordinator.spawn("status --token-file token --tls-ca theirs.crt");
    let plain = lab.spawn(&format!(
        "status --token-file token --coordinator {}",
        coordinator.url.replace("https", "http")
    ));

    let access = "--token-file token --tls-ca ours.crt";
    let _worker = coordinator.worker(access);
    coordinator.ok(&format!("submit name=a {SMALL} --wait {access}"));
    assert_eq!(
        coordinator.ok(&format!("results a --trials --format csv {access}")).stdout,
        undisturbed(SMALL)
    );
    distrustful.finish().exited(1).says("certificate");
    plain.finish().exited(1);
}

#[test]
fn names_stay_text_in_metrics_and_json_logs() {
    let lab = Lab::new();
    lab.write("odd.toml", r#"name = 'a"} 1 \n'"#);
    let mut coordinator = lab.spawn("coordinator --listen 127.0.0.1:0 --log-format json");
    let url = coordinator.wait_for("listening on ").split('"').next().unwrap().to_owned();
    let submitted = lab.ok(&format!("submit odd.toml --coordinator {url} --log-format json"));
    let (_, metrics) = http::get(&url, "/metrics", None);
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
