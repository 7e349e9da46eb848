//! What an operator sees of requests: ids, log lines and metrics.
//!
//! Only a route's pattern is ever recorded. A URL can hold a one-time link, and a query someone's words.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::get;
use countersign_qualification::Uuid;
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::net::TcpListener;
use tracing::Instrument;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// A proxy's id is kept if it is plain enough for a log.
fn request_id(request: &Request) -> String {
    let is_plain =
        |id: &&str| (1..=64).contains(&id.len()) && id.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    given.map_or_else(|| Uuid::random().to_string(), Into::into)
}

pub async fn observe(request: Request, next: Next) -> Response {
    let (id, began, method) = (request_id(&request), Instant::now(), request.method().clone());
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("page", MatchedPath::as_str);
    let mut response = next.run(request).instrument(tracing::error_span!("request", id)).await;

    let (status, milliseconds) = (response.status().as_u16(), began.elapsed().as_millis() as u64);
    if response.status().is_server_error() {
        tracing::warn!(id, %method, route, status, milliseconds, "failed");
    } else {
        tracing::info!(id, %method, route, status, milliseconds, "answered");
    }
    metrics::counter!("countersign_requests_total", "route" => route.to_owned(), "status" => status.to_string())
        .increment(1);
    metrics::histogram!("countersign_request_seconds", "route" => route.to_owned()).record(began.elapsed());
    response.headers_mut().extend(HeaderValue::try_from(id).map(|id| (REQUEST_ID, id)));
    response
}

/// On an address of its own, so that it is never public by accident. Gives its URL.
pub async fn serve_metrics(address: SocketAddr) -> Result<String> {
    let listener = TcpListener::bind(address).await.with_context(|| format!("can't serve metrics on {address}"))?;
    let url = format!("http://{}/metrics", listener.local_addr()?);
    let seconds = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 60.0];
    let recorder = PrometheusBuilder::new().set_buckets(&seconds)?.install_recorder()?;
    let rendering = recorder.clone();
    let router = Router::new().route("/metrics", get(async move || rendering.render()));
    tokio::spawn(axum::serve(listener, router).into_future());
    tokio::spawn(async move {
        // Samples pile up until they are sorted into their buckets.
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            recorder.run_upkeep();
        }
    });
    Ok(url)
}
