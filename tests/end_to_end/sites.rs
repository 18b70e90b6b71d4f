//! What real sites put around a cluster: slow links, proxies, certificates, poolers and Slurm.

mod certificates;
mod databases;
mod links;
mod slurm;

use std::{
    net::{SocketAddr, TcpStream},
    process::Command,
};

use crate::support::{Process, until};

/// Starts a server in the foreground, and waits until it listens.
fn serve(command: &mut Command, address: SocketAddr) -> Process {
    let mut server = Process::spawn(command.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin"));
    until("a server to listen", || {
        assert!(server.is_alive(), "{command:?} ended");
        TcpStream::connect(address).is_ok()
    });
    server
}
