//! `countersign verify`

use std::time::{Duration, Instant};

use anyhow::Result;
use countersign_git::{Repository, short};
use countersign_protocol::Verification;
use countersign_protocol::text::listed;

use super::project::Project;
use crate::cli::board::{OnBoard, Session};
use crate::cli::connection::connect;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if it passes, 1 if something is missing, and 2 if it couldn't ask. A viewer's token is enough."
)]
pub struct Options {
    #[command(flatten)]
    board: OnBoard,
    /// A full id, or inside the repository any name for the commit
    #[arg(long, value_name = "SHA", default_value = "HEAD")]
    commit: String,
    /// Wait this long for it to pass
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    wait: u32,
}

pub async fn run(Options { board, commit, wait }: Options, json: bool) -> Result<bool> {
    let (client, here) = (connect()?, std::env::current_dir()?);
    let (revision, repository) = (countersign_git::resolve(&here, &commit).await, Repository::around(&here).await.ok());
    let known = match repository.filter(|_| board.board.is_none()) {
        Some(repository) => Project::new(repository, client.clone()).await?.board().await?,
        None => None,
    };
    let key = match known {
        Some(key) => key,
        None => board.key(&client).await?,
    };
    let deadline = Instant::now() + Duration::from_secs(wait.into());
    let answer = loop {
        let answer = client.verify(key, &revision).await;
        if Instant::now() >= deadline
            || answer.as_ref().map_or_else(|error| !error.may_pass(), |answer| answer.verified)
        {
            break answer?;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    };
    Session { client, json }.show(&answer, |Verification { verified, task, missing, .. }| match verified {
        true => format!("{} has passed its review, in {}.", short(&revision), listed(task)),
        false => format!("{} has not passed a review on {key}:\n  {}", short(&revision), missing.join("\n  ")),
    });
    Ok(answer.verified)
}
