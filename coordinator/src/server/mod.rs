//! One port that serves gRPC, the dashboard, health and metrics.

mod connections;
mod cross_site;
mod dashboard;
mod grpc;
mod guard;
mod metrics;
mod peer;
mod streaming;

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    sync::Arc,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware,
    response::IntoResponse,
    routing::get,
};
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use latentsweep_proto::{DESCRIPTORS, Identity, Token, v1};
use tokio::task::JoinSet;
use tonic_health::{ServingStatus, server::HealthReporter};

pub use self::guard::Admission;
use self::{
    connections::Tls,
    dashboard::Sessions,
    guard::{Guard, refuse},
};
use crate::Coordinator;

/// A bound port, and who may use it.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    admission: Admission,
    sessions: Sessions,
    tls: Tls,
}

/// Serves until it is dropped.
pub struct Server {
    _tasks: JoinSet<()>,
}

impl Listener {
    /// The port takes both plain HTTP and TLS, whose key is derived from the token.
    pub async fn bind(address: SocketAddr, token: Token, admission: Admission) -> io::Result<Self> {
        let socket = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        let Identity { certificate, key } = token.identity();
        let tls = Tls { acceptor: acceptor(certificate.into(), key.into()).await?, is_required: false };
        Ok(Self { address: socket.local_addr()?, socket, admission, sessions: Sessions::new(token), tls })
    }

    /// Takes only TLS, with this certificate. Both are PEM.
    pub async fn with_tls(mut self, chain: Vec<u8>, key: Vec<u8>) -> io::Result<Self> {
        self.sessions.has_tls = true;
        Ok(Self { tls: Tls { acceptor: acceptor(chain, key).await?, is_required: true }, ..self })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme(), self.address)
    }

    /// Where a browser finds the dashboard, unless none would be let in. With `signs_in`, whoever follows the link
    /// while this process lasts needs no token.
    pub fn dashboard_url(&self, signs_in: bool) -> Option<String> {
        let (ip, port) = (self.address.ip(), self.address.port());
        let is_local_only = self.admission == Admission::Private && !self.tls.is_required;
        let host = match (ip.is_unspecified(), is_local_only) {
            (true, true) if ip.is_ipv4() => SocketAddr::from((Ipv4Addr::LOCALHOST, port)).to_string(),
            (true, true) => SocketAddr::from((Ipv6Addr::LOCALHOST, port)).to_string(),
            (true, false) => format!("{}:{port}", gethostname::gethostname().to_string_lossy()),
            (false, true) if !ip.to_canonical().is_loopback() => return None,
            (false, _) => self.address.to_string(),
        };
        let path = if signs_in { self.sessions.link() } else { "/".into() };
        Some(format!("{}://{host}{path}", self.scheme()))
    }

    fn scheme(&self) -> &'static str {
        if self.tls.is_required { "https" } else { "http" }
    }

    pub fn serve(self, coordinator: &Arc<Coordinator>) -> io::Result<Server> {
        let health = HealthReporter::new();
        let guard = Guard {
            admission: self.admission,
            metrics_token: self.sessions.token().for_metrics(),
            sessions: Arc::new(self.sessions),
            is_loopback: self.address.ip().to_canonical().is_loopback(),
        };
        let router = router(coordinator, &health, guard)?;
        let socket = tokio::net::TcpListener::from_std(self.socket)?;
        let mut tasks = JoinSet::new();
        tasks.spawn(report_health(Arc::clone(coordinator), health));
        tasks.spawn(connections::accept(socket, self.tls, router));
        Ok(Server { _tasks: tasks })
    }
}

async fn acceptor(chain: Vec<u8>, key: Vec<u8>) -> io::Result<RustlsAcceptor> {
    Ok(RustlsAcceptor::new(RustlsConfig::from_pem(chain, key).await?))
}

fn router(coordinator: &Arc<Coordinator>, health: &HealthReporter, guard: Guard) -> io::Result<Router> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let health = tonic_health::server::HealthService::from_health_reporter(health.clone());
    let sessions = (guard.admission != Admission::Anyone).then(|| Arc::clone(&guard.sessions));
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
        .route_layer(middleware::from_fn(guard::only_grpc))
        .merge(http)
        .merge(dashboard::routes(coordinator, sessions))
        .fallback(async |request: Request| {
            refuse(&request, StatusCode::NOT_FOUND, tonic::Code::Unimplemented, "no such route")
        });
    Ok(router
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit))
        .layer(middleware::map_response(cross_site::confine)))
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
