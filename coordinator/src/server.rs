//! One port that serves gRPC, health and metrics.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use axum_server::{
    Handle,
    accept::{TcpConfigAcceptor, TcpSocketConfig},
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use hyper_util::rt::TokioTimer;
use latentsweep_proto::{DESCRIPTORS, Token, v1};
use tokio::task::JoinSet;
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::{Coordinator, grpc, metrics};

const KEEP_ALIVE: Duration = Duration::from_secs(20);
const STREAMS_PER_CONNECTION: u32 = 64;

/// A bound port, and who may use it.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    token: Option<Token>,
    tls: Option<RustlsConfig>,
}

/// Serves until it is dropped.
pub struct Server {
    handle: Handle<SocketAddr>,
    _tasks: JoinSet<()>,
}

impl Listener {
    /// Without a token, anyone who can reach `address` is let in.
    pub fn bind(address: SocketAddr, token: Option<Token>) -> io::Result<Self> {
        let socket = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket, token, tls: None })
    }

    /// Both are PEM.
    pub async fn with_tls(self, chain: Vec<u8>, key: Vec<u8>) -> io::Result<Self> {
        Ok(Self { tls: Some(RustlsConfig::from_pem(chain, key).await?), ..self })
    }

    pub fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    pub fn serve(self, coordinator: &Arc<Coordinator>) -> io::Result<Server> {
        let health = HealthReporter::new();
        let service = router(coordinator, &health, self.token)?.into_make_service();
        let handle = Handle::new();
        let mut server =
            axum_server::from_tcp(self.socket)?.handle(handle.clone()).first_request_timeout(KEEP_ALIVE);
        server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(KEEP_ALIVE);
        server
            .http_builder()
            .http2()
            .timer(TokioTimer::new())
            .keep_alive_interval(KEEP_ALIVE)
            .max_concurrent_streams(STREAMS_PER_CONNECTION);
        let tcp = TcpConfigAcceptor::new(TcpSocketConfig::new().nodelay(true));

        let mut tasks = JoinSet::new();
        tasks.spawn(report_health(Arc::clone(coordinator), health));
        tasks.spawn(async move {
            let served = match self.tls {
                Some(tls) => server.acceptor(RustlsAcceptor::new(tls).acceptor(tcp)).serve(service).await,
                None => server.acceptor(tcp).serve(service).await,
            };
            served.unwrap_or_else(|error| tracing::error!("the server stopped: {error}"));
        });
        Ok(Server { handle, _tasks: tasks })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.handle.shutdown();
    }
}

fn router(
    coordinator: &Arc<Coordinator>,
    health: &HealthReporter,
    token: Option<Token>,
) -> io::Result<Router> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let health = tonic_health::server::HealthService::from_health_reporter(health.clone());
    let http = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .with_state(Arc::clone(coordinator));
    let router = grpc::routes(coordinator)
        .add_service(tonic_health::pb::health_server::HealthServer::new(health))
        .add_service(reflection().build_v1().map_err(io::Error::other)?)
        .add_service(reflection().build_v1alpha().map_err(io::Error::other)?)
        .into_axum_router()
        .merge(http)
        .fallback(async |request: Request| {
            refuse(&request, StatusCode::NOT_FOUND, tonic::Code::Unimplemented, "no such route")
        });
    Ok(router.layer(middleware::from_fn_with_state(token, guard)))
}

/// Wraps the whole router, so that a route added later is guarded unless it is named here.
async fn guard(State(token): State<Option<Token>>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let is_health = matches!(path, "/healthz" | "/readyz") || path.starts_with("/grpc.health.v1.Health/");
    let offered = request.headers().get(header::AUTHORIZATION).map(|value| value.as_bytes());
    if is_health || token.is_none_or(|token| offered.is_some_and(|offered| token.admits(offered))) {
        return next.run(request).await;
    }
    let message = match offered {
        Some(_) => "the coordinator refused this token",
        None => "the coordinator needs its token; set LATENTSWEEP_TOKEN or pass --token-file",
    };
    let mut response = refuse(&request, StatusCode::UNAUTHORIZED, tonic::Code::Unauthenticated, message);
    response.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
    response
}

/// An error in the protocol of the request.
fn refuse(request: &Request, http: StatusCode, grpc: tonic::Code, message: &str) -> Response {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    if content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc")) {
        tonic::Status::new(grpc, message).into_http()
    } else {
        (http, format!("{message}\n")).into_response()
    }
}

async fn readiness(State(coordinator): State<Arc<Coordinator>>) -> (StatusCode, &'static str) {
    if coordinator.is_active() {
        (StatusCode::OK, "active\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "not active\n")
    }
}

async fn scrape(State(coordinator): State<Arc<Coordinator>>) -> Result<impl IntoResponse, StatusCode> {
    let text = metrics::render(&coordinator).await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
}

async fn report_health(coordinator: Arc<Coordinator>, health: HealthReporter) {
    let mut active = coordinator.watch_active();
    loop {
        let status =
            if *active.borrow_and_update() { ServingStatus::Serving } else { ServingStatus::NotServing };
        for service in [
            "",
            v1::campaigns_server::SERVICE_NAME,
            v1::datasets_server::SERVICE_NAME,
            v1::work_server::SERVICE_NAME,
        ] {
            health.set_service_status(service, status).await;
        }
        if active.changed().await.is_err() {
            return;
        }
    }
}
