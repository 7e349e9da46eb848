//! The scripts that do the work.

use countersign_protocol::{Claim, NewArtifact, RunId, Submission, TaskId};

use crate::summary::{SUMMARY_FILE, counts_file, shares};
use crate::table::SEX;
use crate::{Result, Script, Stage};

pub async fn count(stage: &Stage<'_>, worker: &Script, task: TaskId, column: &str) -> Result<()> {
    let table = stage.table;
    let run =
        start(stage, worker, task, format!("Read {} rows from {} (SHA-256 {})", table.rows, table.name, table.sha256))
            .await?;
    let counts = table.counts(column);
    let summary = format!("Counted {} rows into {} values of {column}.", table.rows, counts.len());
    submit(stage, worker, run, summary, format!("{column}.md"), counts_file(column, &counts)).await
}

pub async fn summarize(stage: &Stage<'_>, worker: &Script, task: TaskId) -> Result<()> {
    let run = start(stage, worker, task, "Reading both closed counts".into()).await?;
    let mut text = "# Summary\n\n".to_owned();
    for dependency in worker.client.task(task).await?.depends_on {
        text += &(worker.submitted_text(dependency).await? + "\n");
    }
    // The planted mistake: rows without a sex belong in neither share.
    text += &shares(stage.table.rows_with(SEX, "female"), stage.table.rows);
    submit(
        stage,
        worker,
        run,
        "Put both counts together, with the share of each sex.".into(),
        SUMMARY_FILE.into(),
        text,
    )
    .await
}

async fn start(stage: &Stage<'_>, worker: &Script, task: TaskId, checkpoint: String) -> Result<RunId> {
    let run = worker.client.claim(task, &Claim::default()).await?.id;
    stage.beat(worker, format!("claimed {task}")).await;
    worker.client.checkpoint(run, &checkpoint.as_str().into()).await?;
    tokio::time::sleep(stage.pace).await;
    Ok(run)
}

async fn submit(
    stage: &Stage<'_>,
    worker: &Script,
    run: RunId,
    summary: String,
    name: String,
    text: String,
) -> Result<()> {
    let did = format!("submitted {}: {summary}", run.task);
    worker
        .client
        .submit(run, &Submission { summary, artifacts: vec![NewArtifact { name, text }], ..Submission::default() })
        .await?;
    stage.beat(worker, did).await;
    Ok(())
}
