//! `countersign verify`

use std::time::{Duration, Instant};

use anyhow::Result;
use countersign_git::{is_commit_id, short};
use countersign_protocol::Verification;
use countersign_protocol::text::listed;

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
    let client = connect()?;
    let (key, revision) =
        (board.key(&client).await?, countersign_git::resolve(&std::env::current_dir()?, &commit).await);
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
        false if task.is_none() && !is_commit_id(&revision) => format!(
            "{revision} names no commit here, and no current submission on {key}. Outside its repository, give the full id."
        ),
        false => format!(
            "{} has not passed a review on {key}:\n  {}{}",
            short(&revision),
            missing.join("\n  "),
            listed(task.map(|task| format!("\ncountersign findings {task} leads its owner through what is open.")))
        ),
    });
    Ok(answer.verified)
}
