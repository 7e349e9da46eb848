//! Putting the routes together, and serving them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::middleware::{from_fn, from_fn_with_state};
use countersign_board::Board;
use countersign_gateway::{Gateway, Setup};
use countersign_store::{Location, Store};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::guard::{Guard, guard};
use crate::observe::observe;
use crate::{api, connections, mcp, web};

/// How long requests that are under way get to finish.
const GRACE: Duration = Duration::from_secs(10);

pub struct Server {
    pub board: Board,
    pub gateway: Gateway,
    /// Where people reach it, without a closing slash.
    pub url: String,
    /// Where its own machine reaches it.
    pub local_url: String,
    store: Store,
    stopping: CancellationToken,
    open: connections::Open,
    serving: JoinHandle<()>,
}

impl Server {
    pub async fn start(
        storage: &Location,
        listen: SocketAddr,
        public_url: Option<&Url>,
        mut gateway: Setup,
    ) -> Result<Self> {
        gateway.check().map_err(anyhow::Error::msg)?;
        if let Location::Sqlite(directory) = storage {
            gateway.data_directory = Some(directory.clone());
        }
        let listener = TcpListener::bind(listen)
            .await
            .with_context(|| format!("can't listen on {listen} (choose another with --listen)"))?;
        let store = Store::open(storage).await.with_context(|| format!("can't open {storage}"))?;
        let board = Board::start(store.clone()).await?;

        let local_url = local_url(listener.local_addr()?);
        let url = public_url.map_or(local_url.clone(), |url| url.origin().ascii_serialization());
        board.set_public_url(&url).await?;
        let gateway = Gateway::new(board.clone(), gateway);
        let router = api::router(board.clone(), gateway.clone(), &url)
            .merge(mcp::router(board.clone(), gateway.clone()))
            .merge(web::router(board.clone(), gateway.clone(), &url, local_url.clone()))
            // In one call, as each call boxes what is inside it, and every box is cloned for each request.
            .layer((from_fn(observe), from_fn_with_state(Arc::new(Guard::new(url.parse()?, listen.ip())), guard)));

        let stopping = CancellationToken::new();
        tokio::spawn(stopping.clone().run_until_cancelled_owned(crate::webhooks::deliver(board.clone(), url.clone())));
        let open = connections::Open::default();
        let serving = tokio::spawn(connections::serve(listener, router, open.clone(), stopping.clone()));
        Ok(Self { board, gateway, url, local_url, store, stopping, open, serving })
    }

    /// Done once there has been no connection for this long.
    pub async fn unused_for(&self, time: Duration) {
        let mut open = self.open.subscribe();
        while tokio::time::timeout(time, open.changed()).await.is_ok() || *open.borrow() > 0 {}
    }

    pub async fn stop(self) {
        self.stopping.cancel();
        self.board.stop();
        let _ = tokio::time::timeout(GRACE, async {
            self.gateway.stop().await;
            let _ = self.serving.await;
            self.store.close().await;
        })
        .await;
    }
}

/// How this machine reaches a server that listens on `address`.
pub(crate) fn local_url(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}")
}
