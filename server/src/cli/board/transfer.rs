//! `import` and `export`

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_client::{Client, Error};
use countersign_exchange::sarif;
use countersign_protocol::*;
use indicatif::{ProgressBar, ProgressStyle};

use super::input::{open, word};
use super::{OnBoard, Session};
use crate::cli::terminal::note;

const EXAMPLES: usize = 10;

#[derive(clap::Subcommand)]
pub enum Import {
    /// Beads' issues.jsonl
    Beads(Tasks),
    /// A table of tasks: ours, Jira's, Linear's, GitHub's, or any with a Title column
    Csv(Tasks),
    /// Take a slot of a review, and submit a scanner's results as its items
    Sarif {
        /// Or - for standard input
        file: PathBuf,
        #[arg(long, value_name = "TASK")]
        review: TaskId,
        /// A capability of the review that you have checked, and meet
        #[arg(long, value_name = "KEY", value_delimiter = ',')]
        confirm: Vec<String>,
        /// Say what would happen, and change nothing
        #[arg(long)]
        preview: bool,
    },
}

#[derive(clap::Args)]
pub struct Tasks {
    /// Or - for standard input
    file: PathBuf,
    #[command(flatten)]
    board: OnBoard,
    /// Say what would happen, and change nothing
    #[arg(long)]
    preview: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "csv and jsonl are of a board. markdown is a report on a task, or on a commit. sarif is of a review."
)]
pub struct ExportArguments {
    #[arg(value_parser = word::<ExportFormat>())]
    format: ExportFormat,
    task: Option<TaskId>,
    #[command(flatten)]
    board: OnBoard,
    /// The revision to report on: a full id, or inside the repository any name for the commit
    #[arg(long, value_name = "SHA", conflicts_with = "task")]
    commit: Option<String>,
    /// Replace this file, once all of it has arrived
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub async fn import(session: &Session, command: Import) -> Result<()> {
    let client = &session.client;
    let (format, Tasks { file, board, preview }) = match command {
        Import::Beads(tasks) => (ImportFormat::Beads, tasks),
        Import::Csv(tasks) => (ImportFormat::Csv, tasks),
        Import::Sarif { file, review, confirm, preview } => {
            return submit_scan(session, &file, review, confirm, preview).await;
        }
    };
    let mut bytes = Vec::new();
    open_within_limit(&file)?
        .take(limits::STREAM_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("can't read {}", file.display()))?;
    let (key, options) = (board.key(client).await?, ImportOptions { format: Some(format), preview });
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{spinner} {elapsed}  {msg}")?)
        .with_message("Reading the file");
    let report = tokio::select! {
        report = client.import(key, &options, bytes) => report,
        never = show_progress(client, key, &bar) => match never {},
    };
    bar.finish_and_clear();
    session.show(report?, |report| report.describe(EXAMPLES));
    Ok(())
}

fn open_within_limit(file: &Path) -> Result<Box<dyn Read>> {
    ensure!(
        !file.metadata().is_ok_and(|found| found.len() > limits::STREAM_BYTES),
        "{} is over the limit of 100 MB; split it",
        file.display()
    );
    open(file)
}

async fn show_progress(client: &Client, key: BoardKey, bar: &ProgressBar) -> std::convert::Infallible {
    bar.enable_steady_tick(Duration::from_millis(200));
    loop {
        tokio::time::sleep(Duration::from_millis(300)).await;
        if let Ok(ImportProgress { written, tasks: tasks @ 1.. }) =
            client.get(&format!("/boards/{key}/import"), &()).await
        {
            bar.set_message(format!("Written {written} of {tasks} tasks"));
        }
    }
}

async fn submit_scan(
    session: &Session,
    file: &Path,
    review: TaskId,
    confirm: Vec<String>,
    preview: bool,
) -> Result<()> {
    let (client, scan) = (&session.client, sarif::read(open_within_limit(file)?).map_err(Error::from)?);
    let task = client.task(review).await?;
    ensure!(task.kind == TaskKind::Review, "{review} is work, and a scan goes to a review of it");
    if let Some(why) = task.you.cannot_claim.filter(|_| preview && task.you.run.is_none()) {
        bail!("it would be refused: {why}");
    }
    let mut run = None;
    if !preview {
        let claimed = client.claim(review, &Claim { confirm, seen_runs: None }).await?.id;
        if let Err(refused) = client.submit(claimed, &scan.review).await {
            let _ = client.release(claimed, &Remark::default()).await;
            return Err(refused.into());
        }
        run = Some(claimed);
    }
    let did = run.map_or("This is a preview. It would submit".into(), |run| format!("{run} has submitted"));
    session.show(serde_json::json!({"run": run, "items": scan.review.items, "omissions": scan.omissions}), |_| {
        format!("{did} {}", scan.describe(EXAMPLES))
    });
    Ok(())
}

pub async fn export(
    session: &Session,
    ExportArguments { format, task, board, commit, out }: ExportArguments,
) -> Result<()> {
    let client = &session.client;
    match format {
        ExportFormat::Markdown => {
            ensure!(task.is_some() || commit.is_some(), "name the task to report on, or a --commit")
        }
        ExportFormat::Sarif => ensure!(task.is_some(), "name the review to export"),
        ExportFormat::Csv | ExportFormat::Jsonl => {}
    }
    let subject = match task {
        Some(id) => format!("/tasks/{id}"),
        None => format!("/boards/{}", board.key(client).await?),
    };
    let mut options = ExportOptions { format: Some(format), revision: None };
    if let Some(commit) = commit {
        options.revision = Some(countersign_git::resolve(&std::env::current_dir()?, &commit).await);
    }
    let Some(path) = out else {
        let (mut stdout, is_terminal) = (std::io::stdout(), std::io::stdout().is_terminal());
        // Other people's text must not reach a terminal as its control codes.
        let is_shown = |byte: &u8| !is_terminal || !byte.is_ascii_control() || b"\n\t".contains(byte);
        return client
            .export(&subject, &options, |piece| {
                Ok(stdout.write_all(&piece.iter().copied().filter(is_shown).collect::<Vec<_>>())?)
            })
            .await;
    };
    let mut draft = crate::cli::backup::draft_beside(&path)?;
    client.export(&subject, &options, |piece| anyhow::Ok(draft.write_all(piece)?)).await?;
    draft.persist(&path).with_context(|| format!("can't write {}", path.display()))?;
    note(format!("Wrote {}.", path.display()));
    Ok(())
}
