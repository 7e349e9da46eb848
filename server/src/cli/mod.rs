//! The command line.

mod admin;
mod backup;
mod board;
mod branch;
mod connection;
mod demo;
mod doctor;
mod evaluate;
mod exit;
mod fleet;
mod local;
mod options;
mod qualification;
mod serve;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// A board for people and coding agents, where work counts only once it is independently reviewed.
#[derive(Parser)]
#[command(name = "countersign", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, as the API gives it, and log in JSON
    #[arg(long, global = true, env = "COUNTERSIGN_JSON")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Have two harnesses review this git branch, blind to each other
    Review(branch::review::Options),
    /// List what this branch's reviews found, and decide on it
    Findings(branch::findings::Options),
    /// The merge gate: succeed only if a commit has been through its review
    Verify(branch::verify::Options),
    /// Run the server
    Serve(serve::Options),
    /// Play an example: two analyses, a summary and two independent reviews, by scripts
    Demo(demo::Options),
    /// Save a server's address and your token, for when COUNTERSIGN_TOKEN is not set
    Login(connection::Login),
    #[command(flatten)]
    Board(board::Command),
    /// Wake Claude Code, Codex or OpenCode whenever the board has something for them
    Fleet(fleet::Options),
    /// Serve the board's MCP tools on standard input and output
    Mcp,
    /// Run matched sequential and parallel trials of the gateway's model
    Evaluate(evaluate::Options),
    /// Build and assess the evidence for parallel reviews
    #[command(subcommand)]
    Qualification(qualification::Command),
    /// Write the whole installation to a file, even while it runs
    Backup(backup::Options),
    /// Fill a new database, of either kind, from a backup
    Restore(backup::Options),
    /// Check an installation, on its own machine, and say what to fix
    Doctor(doctor::Options),
    /// Manage an installation, on its own machine
    #[command(subcommand)]
    Admin(admin::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub async fn run() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let filter =
        EnvFilter::try_from_env("COUNTERSIGN_LOG").unwrap_or_else(|_| EnvFilter::new("warn,sqlx=error,rmcp=error"));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(false);
    if json {
        log.json().flatten_event(true).with_span_list(false).init();
    } else {
        log.init();
    }
    let on_error = match command {
        Command::Serve(_) | Command::Demo(_) | Command::Admin(_) | Command::Backup(_) | Command::Restore(_) => {
            |_: &_| 1
        }
        Command::Board(_) | Command::Fleet(_) | Command::Login(_) => exit::by_cause,
        // Where 1 is a verdict, a failure to reach one is 2.
        _ => |_: &_| 2,
    };
    match execute(command, json).await {
        Ok(holds) => ExitCode::from(u8::from(!holds)),
        Err(error) => {
            local::stop_if_started_here();
            exit::complain(&error, json);
            ExitCode::from(on_error(&error))
        }
    }
}

/// False for a "no" that is not an error, such as an empty inbox.
async fn execute(command: Command, json: bool) -> Result<bool> {
    match command {
        Command::Board(command) => return board::run(command, json).await,
        Command::Review(options) => return branch::review::run(options, json).await,
        Command::Findings(options) => return branch::findings::run(options, json).await,
        Command::Verify(options) => return branch::verify::run(options, json).await,
        Command::Evaluate(options) => return evaluate::run(options).await,
        Command::Qualification(command) => return qualification::run(command, json),
        Command::Doctor(options) => return doctor::run(options, json).await,
        Command::Serve(options) => serve::run(options).await?,
        Command::Demo(options) => demo::run(options).await?,
        Command::Login(options) => connection::login(options).await?,
        Command::Fleet(options) => fleet::run(options, json).await?,
        Command::Mcp => crate::mcp::serve_stdio(connection::connect_as_agent()?).await?,
        Command::Backup(options) => backup::back_up(options, json).await?,
        Command::Restore(options) => backup::restore(options, json).await?,
        Command::Admin(command) => admin::run(command, json).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "countersign", &mut script);
            terminal::say(String::from_utf8(script)?);
        }
    }
    Ok(true)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_conflict() {
        Cli::command().debug_assert();
    }
}
