//! The command line.

mod admin;
mod demo;
mod evaluate;
mod options;
mod qualification;
mod serve;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// A board for people and coding agents, where work counts only once it is independently reviewed.
#[derive(Parser)]
#[command(name = "countersign", version)]
enum Command {
    /// Run the server
    Serve(serve::Options),
    /// Play an example: two analyses, a summary and two independent reviews, by scripts
    Demo(demo::Options),
    /// Run matched sequential and parallel trials of the gateway's model
    Evaluate(evaluate::Options),
    /// Build and assess the evidence for parallel reviews
    #[command(subcommand)]
    Qualification(qualification::Command),
    /// Manage an installation, on its own machine
    #[command(subcommand)]
    Admin(admin::Command),
}

pub async fn run() -> ExitCode {
    let command = Command::parse();
    let filter = EnvFilter::try_from_env("COUNTERSIGN_LOG").unwrap_or_else(|_| EnvFilter::new("warn,sqlx=error"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(false).init();
    // Where 1 is a verdict, a failure to reach one is 2.
    let (outcome, on_error) = match command {
        Command::Serve(options) => (serve::run(options).await.map(|()| true), 1),
        Command::Demo(options) => (demo::run(options).await.map(|()| true), 1),
        Command::Admin(command) => (admin::run(command).await.map(|()| true), 1),
        Command::Evaluate(options) => (evaluate::run(options).await, 2),
        Command::Qualification(command) => (qualification::run(command), 2),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("countersign: {}", terminal::plain(&format!("{error:#}")));
            ExitCode::from(on_error)
        },
        |holds| ExitCode::from(u8::from(!holds)),
    )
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
