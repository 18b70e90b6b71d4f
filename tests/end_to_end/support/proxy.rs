//! A TCP proxy that forgets connections the way a NAT or a load balancer does: without a word to either side.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Runtime,
    sync::watch,
};

pub(crate) struct Proxy {
    pub(crate) url: String,
    forget: watch::Sender<()>,
    accepted: Arc<AtomicU32>,
    _runtime: Runtime,
}

impl Proxy {
    pub(crate) fn to(url: &str) -> Self {
        let upstream: SocketAddr = url.trim_start_matches("http://").parse().unwrap();
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (forget, accepted) = (watch::Sender::new(()), Arc::new(AtomicU32::new(0)));
        let (forgetting, count) = (forget.clone(), Arc::clone(&accepted));
        runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let mut forgotten = forgetting.subscribe();
                count.fetch_add(1, Ordering::SeqCst);
                tokio::spawn(async move {
                    let mut server = TcpStream::connect(upstream).await.unwrap();
                    tokio::select! {
                        _ = tokio::io::copy_bidirectional(&mut client, &mut server) => return,
                        _ = forgotten.changed() => {}
                    }
                    std::future::pending::<()>().await;
                });
            }
        });
        Self { url, forget, accepted, _runtime: runtime }
    }

    pub(crate) fn connections_so_far(&self) -> u32 {
        self.accepted.load(Ordering::SeqCst)
    }

    /// Stops forwarding on every open connection, and leaves it open.
    pub(crate) fn forget_all(&self) {
        self.forget.send_replace(());
    }
}
