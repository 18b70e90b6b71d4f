//! PostgreSQL by a socket, behind TLS and behind PgBouncer.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use super::{
    certificates::{for_loopback, make_certificate},
    serve,
};
use crate::support::{
    Lab, Process, SMALL, TRIVIAL, lasting_address,
    postgres::{PASSWORD, Postgres},
    undisturbed,
};

/// Writes a file that only the server's user can read, and returns its path.
fn give_file(postgres: &Postgres, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let (path, owner) = (postgres.folder().join(name), postgres.folder().metadata().unwrap());
    fs::write(&path, contents).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
    path
}

/// Starts a PgBouncer whose only settings are those that it cannot do without. Returns its URL too.
fn pgbouncer(postgres: &Postgres, mode: &str) -> (Process, String) {
    let address = lasting_address();
    let users = give_file(postgres, "users", format!("\"ada\" \"{PASSWORD}\"\n"));
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\n\
         unix_socket_dir =\nauth_type = md5\nauth_file = {}\npool_mode = {mode}\n",
        postgres.port,
        address.port(),
        users.display()
    );
    let owner = users.metadata().unwrap();
    let mut command = Command::new("pgbouncer");
    command.arg(give_file(postgres, "pgbouncer.ini", settings)).uid(owner.uid()).gid(owner.gid());
    (serve(&mut command, address), format!("postgres://ada:{PASSWORD}@{address}/postgres"))
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn pgbouncer_works_in_session_mode_and_is_refused_in_the_others() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let (_pooler, url) = pgbouncer(&postgres, "session");
    let rows = lab.ok(&format!("run {SMALL} --trials --format csv --store {url}")).stdout;
    assert_eq!(rows, undisturbed(SMALL));
    let coordinator = lab.coordinator(&format!("--store {url}"));
    lab.run(&format!("gc --store {url}")).exited(1).says("--coordinator");
    drop(coordinator);
    for mistaken in [url.replace(PASSWORD, "wrong"), format!("{url}-absent")] {
        lab.run(&format!("coordinator --listen 127.0.0.1:0 --store {mistaken}")).exited(2);
    }

    for mode in ["transaction", "statement"] {
        let (_pooler, url) = pgbouncer(&postgres, mode);
        for command in ["coordinator --listen 127.0.0.1:0", "results adhoc", &format!("run {TRIVIAL}")] {
            lab.run(&format!("{command} --store {url}")).exited(2).says("pool_mode to session");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn the_server_is_verified_whenever_libpq_would_verify_it() {
    let (mut postgres, lab) = (Postgres::new(), Lab::new());
    make_certificate(&lab, "server", for_loopback);
    make_certificate(&lab, "other", for_loopback);
    make_certificate(&lab, "client", for_loopback);
    for file in ["server.crt", "server.key", "client.crt"] {
        give_file(&postgres, &format!("data/{file}"), fs::read(lab.path(file)).unwrap());
    }
    postgres.sql("ALTER SYSTEM SET ssl = on");
    let url = postgres.url();
    let verified = format!("--store {url}?sslmode=verify-full&sslrootcert=server.crt&application_name=mine");
    lab.run(&format!("coordinator --listen 127.0.0.1:0 {verified}")).exited(2).says("does not offer TLS");
    postgres.sql("ALTER SYSTEM SET ssl_ca_file = 'client.crt'");
    postgres.crash();
    postgres.start();
    assert_eq!(lab.ok(&format!("run {SMALL} --trials --format csv {verified}")).stdout, undisturbed(SMALL));
    let coordinator = lab.coordinator(&format!("{verified}&sslcert=client.crt&sslkey=client.key"));
    let sessions = "SELECT DISTINCT client_dn FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'mine'";
    assert_eq!(postgres.sql(sessions), "/CN=head");
    drop(coordinator);
    fs::create_dir_all(lab.path("home/.postgresql")).unwrap();
    fs::copy(lab.path("other.crt"), lab.path("home/.postgresql/root.crt")).unwrap();

    let untrusted = Some("not signed by an authority that is trusted");
    for (parameters, variable, refusal) in [
        ("sslmode=require", "HOME=nowhere", None),
        ("sslmode=require&sslrootcert=server.crt", "HOME=home", None),
        ("sslmode=verify-full&sslrootcert=server.crt", "HOME=nowhere", None),
        ("sslrootcert=system", "SSL_CERT_FILE=server.crt", None),
        ("sslmode=require&sslrootcert=other.crt", "HOME=nowhere", untrusted),
        ("sslmode=require", "PGSSLROOTCERT=other.crt", untrusted),
        ("sslrootcert=other.crt", "PGSSLMODE=require", untrusted),
        ("sslmode=require", "HOME=home", untrusted),
        ("sslrootcert=system", "SSL_CERT_FILE=other.crt", untrusted),
        ("sslmode=require&sslrootcert=other.crt", "SSL_CERT_FILE=server.crt", untrusted),
        ("sslmode=verify-ca&sslrootcert=other.crt", "SSL_CERT_FILE=server.crt", untrusted),
        ("sslmode=verify-full&sslrootcert=other.crt", "SSL_CERT_FILE=server.crt", untrusted),
        ("sslmode=verify-ca", "SSL_CERT_FILE=server.crt", Some("needs sslrootcert")),
        ("sslmode=verify-ca&sslrootcert=server.crt&host=localhost", "HOME=nowhere", None),
        (
            "sslmode=verify-full&sslrootcert=server.crt&host=localhost",
            "HOME=nowhere",
            Some("does not have this host"),
        ),
        ("sslrootcert=system&sslmode=require", "HOME=nowhere", Some("needs sslmode=verify-full")),
        ("sslmode=require&sslrootcert=absent.crt", "HOME=nowhere", Some("cannot read absent.crt")),
        ("keepalives=1", "HOME=nowhere", Some("not \"keepalives\"")),
    ] {
        // A coordinator would wait for ever for a server that is only out of reach.
        let command = if refusal.is_some() { "coordinator --listen 127.0.0.1:0" } else { "status" };
        let mut command = lab.command(&format!("{command} --store {url}?{parameters}"));
        let output = Process::spawn(command.envs(variable.split_once('='))).finish();
        output.exited(if refusal.is_some() { 2 } else { 0 }).says(refusal.unwrap_or_default());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_socket_is_reached_by_the_host_parameter() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let (folder, port) = (postgres.folder().display(), postgres.port);
    lab.ok(&format!("run {TRIVIAL} --store postgresql://ada:{PASSWORD}@/postgres?host={folder}&port={port}"));
    assert_eq!(postgres.sql("SELECT COUNT(*) FROM outcomes"), "10");
}

#[test]
fn connect_timeout_ends_the_wait_for_a_silent_server() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ada@{}/sweeps?connect_timeout=1", silent.local_addr().unwrap());
    Lab::new().run(&format!("status --store {url}")).exited(1).says("no answer within 1s");
}
