//! Uploads over a slow link, and through nginx.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    thread,
    time::Duration,
};

use nix::sys::signal::Signal;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::serve;
use crate::support::{Coordinator, Lab, Process, SMALL, lasting_address, undisturbed, until};

/// A trial that never ends, whose checkpoint has 1.4 MB.
const WIDE: &str = "name=wide d=600 width=600 delta=0.5 test_size=8 seeds=1 max_samples=1e15";

/// Writes `table.toml`, the recipe for a dataset of 1.4 MB.
fn write_table(lab: &Lab) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut table = format!("id,label{}\n", String::from_iter((0..300).map(|column| format!(",x{column}"))));
    for row in 0..600 {
        let values = String::from_iter((0..300).map(|_| format!(",{}", random.random_range(1..1000))));
        table += &format!("row{row},class{}{values}\n", row % 2);
    }
    lab.write("table.csv", table);
    lab.write("table.toml", "name = 'table'\nmatrix = 'table.csv'\nlabel = 'label'\n");
}

/// The URL of a link to `coordinator` that carries 1 Mbit/s towards it.
fn slow_link(coordinator: &Coordinator) -> String {
    let upstream = coordinator.url.trim_start_matches("http://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let carry = move |mut near: TcpStream| -> io::Result<()> {
        let mut far = TcpStream::connect(&upstream)?;
        let (mut from_far, mut to_near) = (far.try_clone()?, near.try_clone()?);
        thread::spawn(move || io::copy(&mut from_far, &mut to_near));
        thread::spawn(move || {
            let mut packet = [0; 4096];
            while let Ok(size @ 1..) = near.read(&mut packet) {
                thread::sleep(Duration::from_micros(8 * size as u64));
                far.write_all(&packet[..size])?;
            }
            far.shutdown(Shutdown::Both)
        });
        Ok(())
    };
    thread::spawn(move || listener.incoming().try_for_each(|near| carry(near?)));
    url
}

/// Stops workers until one was in mid-trial, which on a busy machine the first may not be. Returns its log.
fn stop_in_mid_trial(lab: &Lab, coordinator: &Coordinator, url: &str) -> String {
    coordinator.ok(&format!("submit {WIDE}"));
    let mut log = String::new();
    until("a worker to be stopped in mid-trial", || {
        let worker = lab.spawn(&format!("worker --threads 1 --drain 100 --coordinator {url}"));
        until("a lease", || coordinator.status("wide")["running"] == 1);
        thread::sleep(Duration::from_millis(300));
        log = worker.stop(Signal::SIGTERM).exited(0).stderr;
        log.contains("checkpoint") || coordinator.metric("checkpoints_total") > 0
    });
    log
}

#[test]
fn a_dataset_and_a_checkpoint_cross_a_link_of_one_megabit() {
    let lab = Lab::new();
    write_table(&lab);
    let coordinator = lab.coordinator("--lease 1000");
    let url = slow_link(&coordinator);
    let import = lab.spawn(&format!("dataset import table.toml --coordinator {url}"));
    let log = stop_in_mid_trial(&lab, &coordinator, &url);
    assert!(coordinator.metric("checkpoint_bytes_total") > 1 << 20 && !log.contains("checkpoint"), "{log}");
    import.finish().exited(0);
}

/// Starts nginx with `settings` in front of `coordinator`, and returns its URL too, with the flag that trusts it.
fn nginx(lab: &Lab, coordinator: &Coordinator, settings: &str) -> (Process, String) {
    let (address, upstream) = (lasting_address(), coordinator.url.replace("http", "grpc"));
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    lab.write("head.crt", certified.cert.pem());
    lab.write("head.key", certified.signing_key.serialize_pem());
    let folders =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path .;"));
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {}
            server {{
                listen {address} ssl http2; ssl_certificate head.crt; ssl_certificate_key head.key; {settings}
                location /latentsweep.v1. {{ grpc_pass {upstream}; }}
            }}
        }}",
        folders.concat()
    );
    lab.write("nginx.conf", configuration);
    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(lab.path(""));
    (serve(&mut command, address), format!("https://{address} --tls-ca head.crt"))
}

#[test]
#[ignore = "needs nginx"]
fn nginxs_limit_on_uploads_is_named() {
    let lab = Lab::new();
    write_table(&lab);
    let coordinator = lab.coordinator("--lease 1000");
    let (_nginx, url) = nginx(&lab, &coordinator, "");
    lab.run(&format!("dataset import table.toml --coordinator {url}")).exited(1).says("client_max_body_size");
    let log = stop_in_mid_trial(&lab, &coordinator, &url);
    assert!(log.contains("could not save a checkpoint") && log.contains("client_max_body_size"), "{log}");

    drop(coordinator);
    lab.run(&format!("status --coordinator {url}")).exited(1).says("a proxy").says("502");
}

#[test]
#[ignore = "needs nginx"]
fn everything_passes_through_nginx_as_the_manual_sets_it_up() {
    let manual = include_str!("../../../docs/guide/networks.md");
    let settings = manual.lines().filter(|line| line.contains("_size ") || line.contains("_timeout "));
    let lab = Lab::new();
    write_table(&lab);
    let coordinator = lab.coordinator("--lease 1000");
    let (_nginx, url) =
        nginx(&lab, &coordinator, &String::from_iter(settings.filter(|line| line.ends_with(';'))));
    for command in
        ["dataset import table.toml", &format!("submit name=a {SMALL}"), "worker --exit-when-idle 0"]
    {
        lab.ok(&format!("{command} --coordinator {url}"));
    }
    assert_eq!(
        lab.ok(&format!("results a --trials --format csv --coordinator {url}")).stdout,
        undisturbed(SMALL)
    );
    stop_in_mid_trial(&lab, &coordinator, &url);
    assert!(coordinator.metric("checkpoint_bytes_total") > 1 << 20);
}
