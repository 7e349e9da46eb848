//! Accepting connections, within bounds on their number, their buffers and their silence.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const MOST_CONNECTIONS: u64 = 4_096;
/// For the database, and everything else that is not a connection.
const OTHER_FILES: u64 = 128;
/// A request's line and headers must fit.
const BUFFER_BYTES: usize = 32 << 10;
/// For the next request to arrive. Longer than clients and proxies keep an idle connection, so they close it first.
const SILENCE: Duration = Duration::from_secs(130);

/// An answer that nobody reads holds its memory or its file.
const UNREAD: Duration = Duration::from_secs(60);

/// How many are open.
pub type Open = watch::Sender<usize>;

/// Runs until `stopping`, and then until the requests under way are answered.
pub async fn serve(mut listener: TcpListener, router: Router, open: Open, stopping: CancellationToken) {
    let (room, connections) = (Arc::new(Semaphore::new(room_for_connections())), TaskTracker::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(SILENCE).max_buf_size(BUFFER_BYTES);
    while let Some((place, (stream, _))) = stopping
        .run_until_cancelled(async { (room.clone().acquire_owned().await, Listener::accept(&mut listener).await) })
        .await
    {
        // Small answers and events must not wait for more to send with them.
        let _ = stream.set_nodelay(true);
        let mut stream = Box::pin(TimeoutWriter::new(stream));
        stream.as_mut().set_timeout_pinned(Some(UNREAD));
        let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        let (open, stopping) = (open.clone(), stopping.clone());
        open.send_modify(|open| *open += 1);
        metrics::gauge!("countersign_connections").increment(1);
        connections.spawn(async move {
            let mut connection = std::pin::pin!(connection);
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
            open.send_modify(|open| *open -= 1);
            metrics::gauge!("countersign_connections").decrement(1);
            drop(place);
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

/// Systems start a program with far fewer files than they allow it.
fn room_for_connections() -> usize {
    let (limit, wanted) = (getrlimit(Resource::Nofile), MOST_CONNECTIONS + OTHER_FILES);
    let raised = limit.maximum.map_or(wanted, |most| most.min(wanted)).max(limit.current.unwrap_or(wanted));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
    getrlimit(Resource::Nofile).current.unwrap_or(wanted).saturating_sub(OTHER_FILES).clamp(64, MOST_CONNECTIONS)
        as usize
}
