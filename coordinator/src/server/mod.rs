//! One port that serves gRPC, the dashboard, health and metrics.

mod connections;
mod cross_site;
mod dashboard;
mod grpc;
mod guard;
mod metrics;
mod streaming;

use std::{
    io,
    net::{SocketAddr, TcpListener},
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
use latentsweep_proto::{DESCRIPTORS, Token, v1};
use tokio::task::JoinSet;
use tonic_health::{ServingStatus, server::HealthReporter};

use self::{
    dashboard::Sessions,
    guard::{Guard, refuse},
};
use crate::Coordinator;

/// A bound port, and who may use it.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    token: Option<Token>,
    tls: Option<RustlsConfig>,
}

/// Serves until it is dropped.
pub struct Server {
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
        format!("{}://{}", self.scheme(), self.address)
    }

    /// Where a browser finds the dashboard. Browsers refuse an address such as 0.0.0.0.
    pub fn dashboard_url(&self) -> String {
        let mut host = self.address.to_string();
        if self.address.ip().is_unspecified() {
            host = format!("{}:{}", gethostname::gethostname().to_string_lossy(), self.address.port());
        }
        format!("{}://{host}/", self.scheme())
    }

    fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    pub fn serve(self, coordinator: &Arc<Coordinator>) -> io::Result<Server> {
        let health = HealthReporter::new();
        let guard = Guard {
            sessions: self.token.map(|token| Arc::new(Sessions::new(token, self.tls.is_some()))),
            is_loopback: self.address.ip().to_canonical().is_loopback(),
        };
        let router = router(coordinator, &health, guard)?;
        let socket = tokio::net::TcpListener::from_std(self.socket)?;
        let mut tasks = JoinSet::new();
        tasks.spawn(report_health(Arc::clone(coordinator), health));
        tasks.spawn(connections::accept(socket, self.tls.map(RustlsAcceptor::new), router));
        Ok(Server { _tasks: tasks })
    }
}

fn router(coordinator: &Arc<Coordinator>, health: &HealthReporter, guard: Guard) -> io::Result<Router> {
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
        .route_layer(middleware::from_fn(guard::only_grpc))
        .merge(http)
        .merge(dashboard::routes(coordinator, guard.sessions.clone()))
        .fallback(async |request: Request| {
            refuse(&request, StatusCode::NOT_FOUND, tonic::Code::Unimplemented, "no such route")
        });
    Ok(router
        .layer(middleware::from_fn_with_state(guard, guard::admit))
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
