//! Bringing a branch's task and its review up to date. Each step looks first, so an interrupted run carries on.

use anyhow::Result;
use countersign_client::Client;
use countersign_protocol::*;

const BRIEF: &str = "Review the change in the subject's `change.diff`, reading the code around it in your checkout.

Look for defects that the change brings in or leaves: wrong results, lost data, security holes, races, and missing tests. \
Give each item its `location`, with the path from the repository's root and the line in the submitted commit. \
File a gap for what you did not check, such as a file in `left-out.txt`.

In a later round, check the earlier fixes, and don't file again what was decided.";

pub fn revision(work: &Task) -> Option<&str> {
    work.submissions().next()?.revision.as_deref()
}

/// Its reviews by people and harnesses, oldest first.
pub async fn rounds(client: &Client, work: &Task) -> Result<Vec<Task>> {
    let mut rounds = futures_util::future::try_join_all(work.reviews.iter().map(|id| client.task(*id))).await?;
    rounds.retain(|review| review.advisory.is_none() && !review.draft);
    Ok(rounds)
}

/// Whether a round is about the work's current submission.
pub fn is_current(round: &Task) -> bool {
    !round.outdated
        && (round.state == TaskState::Open || (round.state == TaskState::Closed && round.submissions().count() > 0))
}

/// Replaces the work's submission.
pub async fn submit(client: &Client, work: &Task, submission: &Submission) -> Result<()> {
    for run in work.submissions() {
        client.return_run(run.id, &Remark::default()).await?;
    }
    let run = client.claim(work.id, &Claim::default()).await?;
    client.submit(run.id, submission).await?;
    Ok(())
}

/// The round for the work's current submission, with a slot kept for each of `reviewers`.
pub async fn open_round(client: &Client, work: &Task, reviewers: Vec<String>) -> Result<Task> {
    let mut round = match rounds(client, work).await?.pop() {
        Some(latest) if is_current(&latest) && latest.state == TaskState::Open => latest,
        Some(latest) => client.next_round(latest.id, &Remark::default()).await?,
        None => {
            let review = NewTask {
                title: format!("Review of {}", work.title),
                body: BRIEF.into(),
                subjects: vec![work.id.to_string()],
                blocks_close: true,
                total_run_limit: Some(reviewers.len() as i64),
                assignees: reviewers,
                // The server enforces both of them, so confirming would only cost a turn.
                capabilities: vec![],
                ..NewTask::two_independent_reviews()
            };
            return Ok(client.create_task(work.board, &review).await?);
        }
    };
    if round.you.retry {
        round = client.retry(round.id, &Remark::default()).await?;
    }
    let slots = round.total_run_limit.max((round.slot_holders().count() + reviewers.len()) as u32);
    let edit = TaskEdit {
        version: Some(round.version.into()),
        assignees: Some(reviewers),
        total_run_limit: Some(slots.into()),
        ..TaskEdit::default()
    };
    Ok(client.edit_task(round.id, &edit).await?)
}
