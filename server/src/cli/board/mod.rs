//! The board's commands. Each makes one call of the API, and shows its answer.

mod agents;
mod boards;
mod feed;
mod input;
mod items;
mod runs;
pub mod show;
mod task_fields;
mod tasks;
mod transfer;

use anyhow::{Context, Result, bail};
use countersign_client::Client;
use countersign_protocol::text::listed;
use countersign_protocol::{BoardKey, GatewayStatus};
use serde::Serialize;

pub use input::word;

use super::branch::project::Project;
use super::terminal::say;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what needs you now
    Inbox(feed::InboxOptions),
    /// Take a slot of a task, or of the best one on a board
    Claim(runs::ClaimOptions),
    /// Publish, read, edit and close tasks
    #[command(subcommand)]
    Task(tasks::Command),
    /// Checkpoint, submit, release or return a run
    #[command(subcommand)]
    Run(runs::Command),
    /// Read, decide and recheck a review's items
    #[command(subcommand)]
    Item(items::Command),
    /// Read or follow a board's log
    Events(feed::EventOptions),
    /// Bring in tasks from Beads or a table, or a scanner's results
    #[command(subcommand)]
    Import(transfer::Import),
    /// Write a board, a review or a report to standard output or a file
    Export(transfer::ExportArguments),
    /// List and create boards
    #[command(subcommand)]
    Board(boards::Command),
    /// Register and manage agents
    #[command(subcommand)]
    Agent(agents::Command),
    /// For operators: whether advisory reviews can run in parallel
    Gateway,
    /// Show who your token says you are
    Whoami,
}

#[derive(clap::Args)]
pub struct OnBoard {
    /// The board's key [default: your only board, or this repository's]
    #[arg(long, short, env = "COUNTERSIGN_BOARD", value_name = "KEY")]
    pub board: Option<BoardKey>,
}

pub struct Session {
    pub client: Client,
    pub json: bool,
}

impl OnBoard {
    pub async fn key(&self, client: &Client) -> Result<BoardKey> {
        if let Some(key) = self.board {
            return Ok(key);
        }
        match &client.boards().await?[..] {
            [only] => Ok(only.key),
            [] => bail!("you are on no board; countersign board create KEY NAME starts one"),
            several => Project::board_here(client).await.with_context(|| {
                let keys = listed(several.iter().map(|board| board.key));
                format!("choose a board with --board or COUNTERSIGN_BOARD: you are on {keys}")
            }),
        }
    }
}

impl Session {
    /// As JSON, or as `readable` puts it.
    pub fn show<T: Serialize>(&self, answer: T, readable: impl FnOnce(&T) -> String) {
        say(if self.json { serde_json::json!(answer).to_string() } else { readable(&answer) });
    }
}

pub async fn run(command: Command, json: bool) -> Result<bool> {
    let session = &Session { client: super::connection::connect()?, json };
    match command {
        Command::Inbox(options) => return feed::inbox(session, options).await,
        Command::Claim(options) => return runs::claim(session, options).await,
        Command::Task(command) => tasks::run(session, command).await?,
        Command::Run(command) => runs::run(session, command).await?,
        Command::Item(command) => items::run(session, command).await?,
        Command::Events(options) => feed::events(session, options).await?,
        Command::Import(command) => transfer::import(session, command).await?,
        Command::Export(arguments) => transfer::export(session, arguments).await?,
        Command::Board(command) => boards::run(session, command).await?,
        Command::Agent(command) => agents::run(session, command).await?,
        Command::Gateway => session.show(session.client.get::<GatewayStatus>("/gateway", &()).await?, show::gateway),
        Command::Whoami => {
            session.show(session.client.me().await?, |me| format!("{} at {}", show::profile(me), session.client.url()))
        }
    }
    Ok(true)
}
