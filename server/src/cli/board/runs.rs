use std::path::PathBuf;

use anyhow::Result;
use countersign_protocol::{Claim, List, RunId, Submission, TaskId, Verdict, Waiting};

use super::feed::Patience;
use super::input::{self, Note, word};
use super::{OnBoard, Session, show};

#[derive(clap::Args)]
pub struct ClaimOptions {
    /// Without one, the best task that needs no confirming
    task: Option<TaskId>,
    /// A capability of the task that you have checked, and meet
    #[arg(long, value_name = "KEY", value_delimiter = ',', requires = "task")]
    confirm: Vec<String>,
    /// Refuse unless exactly these runs hold its slots
    #[arg(long, value_name = "RUN", value_delimiter = ',', num_args = 0..=1, requires = "task")]
    seen_runs: Option<Vec<RunId>>,
    #[command(flatten)]
    board: OnBoard,
    #[command(flatten)]
    patience: Patience,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// A run, with what it handed in
    Show { run: RunId },
    /// Note how far you have got, and renew your lease
    Checkpoint(Noted),
    /// Renew your lease
    Heartbeat(Noted),
    /// Hand in your work, or your review
    Submit {
        run: RunId,
        summary: Option<String>,
        /// Read the summary from a file, or from standard input with -
        #[arg(long, value_name = "FILE", conflicts_with = "summary")]
        summary_file: Option<PathBuf>,
        /// What was produced: a commit, say
        #[arg(long)]
        revision: Option<String>,
        /// A file to hand in
        #[arg(long = "artifact", value_name = "FILE")]
        artifacts: Vec<PathBuf>,
        /// Required for a review
        #[arg(long, value_parser = word::<Verdict>())]
        verdict: Option<Verdict>,
        /// A review's items, as a JSON list in a file or on standard input
        #[arg(long, value_name = "FILE")]
        items: Option<PathBuf>,
    },
    /// Give your slot back
    Release(Noted),
    /// Give up. This counts toward the task's attempt limit
    Fail(Noted),
    /// Send a submission back with feedback, or take your own work back
    Return(Noted),
    /// End someone's active run, as the owner
    Revoke(Noted),
    /// Every checkpoint
    Checkpoints { run: RunId },
}

#[derive(clap::Args)]
pub struct Noted {
    run: RunId,
    #[command(flatten)]
    note: Note,
}

pub async fn claim(
    session: &Session,
    ClaimOptions { task, confirm, seen_runs, board, patience }: ClaimOptions,
) -> Result<bool> {
    let client = &session.client;
    let run = match task {
        Some(task) => Some(client.claim(task, &Claim { confirm, seen_runs }).await?),
        None => {
            let key = board.key(client).await?;
            patience.until(async |wait| client.claim_next(key, &Waiting { wait }).await, Option::is_some).await?
        }
    };
    session.show(&run, |run| run.as_ref().map_or("There is nothing for you to claim.".into(), show::run_line));
    Ok(run.is_some())
}

pub async fn run(session: &Session, command: Command) -> Result<()> {
    let client = &session.client;
    let changed = match command {
        Command::Show { run } => {
            session.show(client.get(&format!("/runs/{run}"), &()).await?, show::run);
            return Ok(());
        }
        Command::Checkpoints { run } => {
            session.show(List::whole(client.all(&format!("/runs/{run}/checkpoints")).await?), |list| {
                show::notes(&list.items)
            });
            return Ok(());
        }
        Command::Submit { run, summary, summary_file, revision, artifacts, verdict, items } => {
            let filed: Submission = items.map(|file| input::json(&file, "items")).transpose()?.unwrap_or_default();
            let submission = Submission {
                summary: input::text(summary, summary_file)?.unwrap_or(filed.summary),
                revision: revision.or(filed.revision),
                artifacts: [filed.artifacts, input::artifacts(&artifacts)?].concat(),
                verdict: verdict.or(filed.verdict),
                items: filed.items,
            };
            client.submit(run, &submission).await?
        }
        Command::Checkpoint(it) => client.checkpoint(it.run, &it.note.remark()?).await?,
        Command::Heartbeat(it) => client.heartbeat(it.run, &it.note.remark()?).await?,
        Command::Release(it) => client.release(it.run, &it.note.remark()?).await?,
        Command::Fail(it) => client.fail(it.run, &it.note.remark()?).await?,
        Command::Return(it) => client.return_run(it.run, &it.note.remark()?).await?,
        Command::Revoke(it) => client.revoke(it.run, &it.note.remark()?).await?,
    };
    session.show(changed, show::run_line);
    Ok(())
}
