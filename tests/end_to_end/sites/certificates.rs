//! Certificates as people make them.

use std::process::Command;

use crate::support::{Lab, Process};

/// Runs the manual's command, changed by `edit`, and returns the flags that serve its certificate.
pub(super) fn make_certificate(lab: &Lab, name: &str, edit: impl Fn(&str) -> String) -> String {
    let manual = include_str!("../../../docs/guide/networks.md");
    let command = &manual[manual.find("openssl req").unwrap()..];
    let command = edit(command.split_once("\n\n").unwrap().0).replace("head.", &format!("{name}."));
    Process::spawn(Command::new("sh").args(["-c", &command]).current_dir(lab.path(""))).finish().exited(0);
    format!("--tls-cert {name}.crt --tls-key {name}.key")
}

pub(super) fn for_loopback(command: &str) -> String {
    command.replace("DNS:head", "IP:127.0.0.1")
}

#[test]
#[ignore = "needs openssl"]
fn the_manuals_certificate_works_and_a_bad_one_is_a_final_error_that_says_why() {
    let lab = Lab::new();
    let good = make_certificate(&lab, "good", for_loopback);
    let plain =
        make_certificate(&lab, "plain", |command| command.split_once("-addext").unwrap().0.to_owned());
    let misnamed = make_certificate(&lab, "misnamed", str::to_owned);
    lab.write("empty.crt", "");
    lab.coordinator(&good).ok("status --tls-ca good.crt");

    for (served, trusted, fault) in [
        (&plain, "plain", "basicConstraints=CA:FALSE"),
        (&misnamed, "misnamed", "does not have this host"),
        (&good, "misnamed", "not signed by an authority that is trusted"),
        (&good, "empty", "trust"),
    ] {
        let coordinator = lab.coordinator(served);
        // Both would wait for ever for a coordinator that is only out of reach.
        for command in ["worker", "submit name=a --wait --give-up-after 1000000"] {
            coordinator.spawn(&format!("{command} --tls-ca {trusted}.crt")).finish().exited(1).says(fault);
        }
    }
}
