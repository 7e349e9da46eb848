//! The command line.

mod admin;
mod demo;
mod options;
mod serve;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// A board for people and coding agents, where work counts only once it is independently reviewed.
#[derive(Parser)]
#[command(name = "countersign", version)]
enum Command {
    /// Run the server
    Serve(options::ServerOptions),
    /// Play an example: two analyses, a summary and two independent reviews, by scripts
    Demo(demo::Options),
    /// Manage an installation, on its own machine
    #[command(subcommand)]
    Admin(admin::Command),
}

pub async fn run() -> anyhow::Result<()> {
    let command = Command::parse();
    let filter = EnvFilter::try_from_env("COUNTERSIGN_LOG").unwrap_or_else(|_| EnvFilter::new("warn,sqlx=error"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(false).init();
    match command {
        Command::Serve(options) => serve::run(options).await,
        Command::Demo(options) => demo::run(options).await,
        Command::Admin(command) => admin::run(command).await,
    }
}

/// Listens from the moment of the call, and is done at Ctrl-C or SIGTERM.
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
