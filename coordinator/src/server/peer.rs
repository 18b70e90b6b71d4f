//! The other end of a request's connection.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, OnceLock},
};

use tokio::net::TcpStream;

#[derive(Clone)]
pub(crate) struct Peer {
    pub(super) address: SocketAddr,
    pub(super) is_encrypted: bool,
    own_address: SocketAddr,
    user: Arc<OnceLock<Option<u32>>>,
}

impl Peer {
    pub(super) fn of(stream: &TcpStream, is_encrypted: bool) -> io::Result<Self> {
        let (address, own_address) = (canonical(stream.peer_addr()?), canonical(stream.local_addr()?));
        Ok(Self { address, is_encrypted, own_address, user: Arc::default() })
    }

    /// The user of this machine who opened the connection. `None` if it comes from another machine.
    pub(super) fn user(&self) -> Option<u32> {
        let is_local = self.address.ip().is_loopback() || self.address.ip() == self.own_address.ip();
        *self.user.get_or_init(|| is_local.then(|| owner_of_socket(self.address, self.own_address))?)
    }
}

/// IPv6 sockets show an IPv4 address in a form of their own.
fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

#[cfg(target_os = "linux")]
fn owner_of_socket(local: SocketAddr, remote: SocketAddr) -> Option<u32> {
    use procfs::net::{tcp, tcp6};
    let mut sockets = [tcp, tcp6].into_iter().flat_map(|list| list().unwrap_or_default());
    // A socket that has been closed has no inode, and is listed as root's.
    let found = sockets.find(|socket| {
        socket.inode != 0
            && canonical(socket.local_address) == local
            && canonical(socket.remote_address) == remote
    });
    found.map(|socket| socket.uid)
}

#[cfg(not(target_os = "linux"))]
fn owner_of_socket(_: SocketAddr, _: SocketAddr) -> Option<u32> {
    None
}
