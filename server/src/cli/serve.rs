use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use countersign_board::ExposeSecret;
use countersign_gateway::Setup;
use countersign_store::Location;

use super::options::ServerOptions;
use crate::Server;

#[derive(clap::Args)]
#[command(
    after_help = "Evidence for parallel reviews is read only from the absolute path in COUNTERSIGN_REVIEW_QUALIFICATIONS."
)]
pub struct Options {
    #[command(flatten)]
    server: ServerOptions,
    /// The TOML file that names the model for advisory reviews
    #[arg(long, env = "COUNTERSIGN_GATEWAY", value_name = "FILE")]
    gateway: Option<PathBuf>,
    /// Serve Prometheus metrics at /metrics on this address, without sign-in
    #[arg(long, env = "COUNTERSIGN_METRICS", value_name = "ADDRESS", value_parser = super::options::address)]
    metrics: Option<std::net::SocketAddr>,
    /// Stop after this long without a connection
    #[arg(long, value_name = "SECONDS")]
    stop_when_unused: Option<u32>,
}

pub async fn run(Options { server: options, gateway, metrics, stop_when_unused }: Options) -> Result<()> {
    let interrupted = super::interruption()?;
    let storage = options.storage.location()?;
    let metrics = match metrics {
        Some(address) => format!("Its metrics are at {}\n", crate::observe::serve_metrics(address).await?),
        None => String::new(),
    };
    let server =
        Server::start(&storage, options.listen, options.public_url.as_ref(), Setup::from_environment(gateway)).await?;
    let _announced = match &storage {
        Location::Sqlite(directory) => Some(super::local::announce(directory, &server.local_url)?),
        Location::Postgres(_) => None,
    };
    // Printed in one piece, so that a script may stop reading after the first line.
    let mut greeting = format!("Countersign is running at {}, on {storage}.\n{metrics}", server.url);
    if !crate::web::BUNDLED {
        greeting += "This build has no browser bundle, so pages work as plain forms, without live updates. scripts/run builds one.\n";
    }
    if let Some(link) = server.board.first_operator_link().await? {
        greeting += &format!(
            "\nCreate the first operator with this one-time link:\n\n  {}{}\n\n",
            server.url,
            link.expose_secret()
        );
    }
    print!("{greeting}");
    tokio::select! {
        () = interrupted => {}
        () = server.unused_for(Duration::from_secs(stop_when_unused.unwrap_or_default().into())), if stop_when_unused.is_some() => {}
    }
    server.stop().await;
    Ok(())
}
