//! Accepting connections, and closing those that would use up the process's files.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::{Router, http::Request};
use axum_server::{accept::Accept, tls_rustls::RustlsAcceptor};
use hyper::service::{Service, service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto::Builder,
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    task::{AbortHandle, Id, JoinSet},
};
use tokio_io_timeout::TimeoutWriter;

use super::{peer::Peer, streaming::UNREAD_LIMIT};

/// How long a peer may take over its first request, over any HTTP/1 request's headers, and between HTTP/2 pings.
const SILENCE_LIMIT: Duration = Duration::from_secs(20);
const STREAMS_PER_CONNECTION: u32 = 64;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// How a port speaks TLS.
#[derive(Clone)]
pub(super) struct Tls {
    pub(super) acceptor: RustlsAcceptor,
    /// Whether it refuses plain HTTP.
    pub(super) is_required: bool,
}

/// The open connections of one port, each served by a task. Dropping this closes them.
struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, Connection>,
}

struct Connection {
    task: AbortHandle,
    opened_at: Instant,
    last_request: LastRequest,
}

#[derive(Clone, Default)]
struct LastRequest(Arc<Mutex<Option<Instant>>>);

/// Serves `router` until it is dropped.
pub(super) async fn accept(listener: TcpListener, tls: Tls, router: Router) {
    let (limit, mut has_warned) = (connection_limit(), false);
    let mut connections = Connections { tasks: JoinSet::new(), open: HashMap::new() };
    loop {
        let stream = tokio::select! {
            biased;
            Some(()) = connections.forget_next_closed() => continue,
            accepted = listener.accept() => accepted,
        };
        let Ok((stream, _)) = stream else {
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        if connections.open.len() >= limit {
            if !std::mem::replace(&mut has_warned, true) {
                tracing::warn!(
                    "closing the quietest of {limit} connections; raise `ulimit -n` to allow more"
                );
            }
            connections.close_quietest().await;
        }
        let last_request = LastRequest::default();
        let serving = serve(stream, tls.clone(), router.clone(), last_request.clone());
        let task = connections.tasks.spawn(async {
            serving.await.unwrap_or_else(|error| tracing::debug!("a connection failed: {error}"));
        });
        connections.open.insert(task.id(), Connection { task, opened_at: Instant::now(), last_request });
    }
}

impl Connections {
    async fn forget_next_closed(&mut self) -> Option<()> {
        let id = self.tasks.join_next_with_id().await?.map_or_else(|error| error.id(), |(id, ())| id);
        self.open.remove(&id).map(drop)
    }

    /// Connections that have never sent a request go first, so silent ones cannot push out a worker.
    async fn close_quietest(&mut self) {
        let quietest = self.open.values().min_by_key(|open| (open.last_request.get(), open.opened_at));
        quietest.inspect(|quietest| quietest.task.abort());
        self.forget_next_closed().await;
    }
}

impl LastRequest {
    fn get(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_to_now(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }
}

async fn serve(stream: TcpStream, tls: Tls, router: Router, last_request: LastRequest) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 22;
    stream.set_nodelay(true)?;
    let mut first = [0];
    tokio::time::timeout(SILENCE_LIMIT, stream.peek(&mut first)).await??;
    let peer = Peer::of(&stream, tls.is_required || first == [TLS_HANDSHAKE])?;
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(UNREAD_LIMIT));
    let stream = Box::pin(stream);
    match peer.is_encrypted {
        true => serve_http(tls.acceptor.accept(stream, ()).await?.0, peer, router, last_request).await,
        false => serve_http(stream, peer, router, last_request).await,
    }
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    peer: Peer,
    router: Router,
    last_request: LastRequest,
) -> io::Result<()> {
    let mut http = Builder::new(TokioExecutor::new());
    http.http1().timer(TokioTimer::new()).header_read_timeout(SILENCE_LIMIT);
    http.http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(SILENCE_LIMIT)
        // On a slow link the ping waits behind a whole chunk.
        .keep_alive_timeout(latentsweep_proto::CALL_DEADLINE)
        .max_concurrent_streams(STREAMS_PER_CONNECTION);
    let (router, noted) = (TowerToHyperService::new(router), last_request.clone());
    let service = service_fn(move |mut request: Request<_>| {
        noted.set_to_now();
        request.extensions_mut().insert(peer.clone());
        router.call(request)
    });
    let mut serving = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
    // hyper's own timers start only once it knows which version of HTTP the peer speaks.
    match tokio::time::timeout(SILENCE_LIMIT, &mut serving).await {
        Ok(served) => served,
        Err(silent) if last_request.get().is_none() => return Err(silent.into()),
        Err(_) => serving.await,
    }
    .map_err(io::Error::other)
}

/// Leaves the store, the logs and an embedded worker enough of the files that the process may open.
#[cfg(unix)]
fn connection_limit() -> usize {
    use nix::sys::resource::{Resource, getrlimit};
    const RESERVED_FILES: usize = 128;
    let files = getrlimit(Resource::RLIMIT_NOFILE).ok().and_then(|(soft, _)| usize::try_from(soft).ok());
    files.map_or(usize::MAX, |files| files - RESERVED_FILES.min(files / 2))
}

#[cfg(not(unix))]
fn connection_limit() -> usize {
    usize::MAX
}
