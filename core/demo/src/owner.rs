//! The script that owns the tasks: it publishes, verifies, decides and closes.

use countersign_protocol::text::listed;
use countersign_protocol::*;

use crate::summary::{SUMMARY_FILE, Share, shares, total};
use crate::table::{ISLAND, SPECIES};
use crate::{Error, Result, Script, Stage};

pub async fn publish(stage: &Stage<'_>, owner: &Script) -> Result<[TaskId; 4]> {
    let table = stage.table;
    let task = |reference: &str, title: &str, body: &str| NewTask {
        reference: Some(reference.into()),
        title: title.into(),
        body: body.into(),
        labels: vec!["example".into()],
        ..NewTask::default()
    };
    let analysis = |column: &str| NewTask {
        checks: vec![format!("The counts sum to {}", table.rows), format!("The source is {}", table.name)],
        ..task(column, &format!("Count rows by {column}"), "Checkpoint the data's source, then submit the counts.")
    };
    let summary = NewTask {
        depends_on: vec![ISLAND.into(), SPECIES.into()],
        checks: vec!["It holds both counts".into()],
        ..task(
            "summary",
            "Summarize both counts",
            "Put the two counts together, and give the share of each sex.\n\nThe script that takes this makes one mistake on \
             purpose: it divides by all rows, whether or not their sex is known.",
        )
    };
    let preset = NewTask::two_independent_reviews();
    let review = NewTask {
        kind: preset.kind,
        total_run_limit: preset.total_run_limit,
        capabilities: preset.capabilities,
        independence: preset.independence,
        subjects: vec!["summary".into()],
        ..task(
            "review",
            "Review the summary",
            "Recompute its figures from the data. Every actor in this example is a script.",
        )
    };
    let tasks = NewTasks { tasks: vec![analysis(ISLAND), analysis(SPECIES), summary, review] };
    let published = owner.client.create_tasks(stage.board, &tasks).await?.items;
    let ids = std::array::from_fn(|index| published[index].id);
    stage.beat(owner, format!("published {}", listed(ids))).await;
    Ok(ids)
}

pub async fn close_counts(stage: &Stage<'_>, owner: &Script, id: TaskId) -> Result<()> {
    let (task, sum) = (owner.client.task(id).await?, total(&owner.submitted_text(id).await?));
    let names_source =
        task.submissions().flat_map(|run| &run.checkpoints).any(|note| note.note.contains(&stage.table.sha256));
    close(stage, owner, id, &[sum == stage.table.rows, names_source], format!("the counts sum to {sum}")).await
}

pub async fn close_summary(stage: &Stage<'_>, owner: &Script, id: TaskId) -> Result<()> {
    let has_both = total(&owner.submitted_text(id).await?) == 2 * stage.table.rows;
    close(stage, owner, id, &[has_both], "it holds both counts".into()).await
}

/// Lists only the checks that hold, so the board refuses if any doesn't.
async fn close(stage: &Stage<'_>, owner: &Script, id: TaskId, holds: &[bool], because: String) -> Result<()> {
    let verified = (0..).zip(holds).filter_map(|(index, holds)| holds.then_some(index)).collect();
    owner.client.close(id, &Close { verified, ..Close::default() }).await?;
    stage.beat(owner, format!("closed {id}: {because}")).await;
    Ok(())
}

/// Gives every item a disposition, and gives back the one that then waits for an operator.
pub async fn decide(stage: &Stage<'_>, owner: &Script, review: TaskId, subject: TaskId) -> Result<ItemId> {
    let (mut root_cause, mut waiting) = (None, None);
    for item in owner.client.task(review).await?.items {
        let with = |action, note: &str| NewDisposition {
            action: Some(action),
            note: Some(note.into()),
            ..NewDisposition::default()
        };
        let track = |title: &str, done_when: &str| NewDisposition {
            follow_up: Some(FollowUp { title: title.into(), done_when: done_when.into() }),
            ..with(Action::Track, "Valid, but outside this task.")
        };
        let disposition = match item.kind {
            ItemKind::Note => with(Action::Accept, "Each count's checkpoint names the file, with its hash."),
            ItemKind::Gap => track("Check the remaining columns", "Each column's range and missing values are listed"),
            ItemKind::Finding if !item.protocol_areas.is_empty() => {
                track(&item.title, item.acceptance_check.as_deref().unwrap_or_default())
            }
            ItemKind::Finding if root_cause.is_none() => with(Action::Fix, "Divide by the rows whose sex is known."),
            ItemKind::Finding => NewDisposition {
                reason: Some(RejectReason::Duplicate),
                duplicate_of: root_cause,
                ..with(Action::Reject, "Both come from dividing by all rows.")
            },
        };
        let decided = owner.client.decide(item.id, &disposition).await?;
        match decided.status {
            ItemStatus::RecheckPending => root_cause = Some(item.id),
            ItemStatus::AwaitingApproval => waiting = Some(item.id),
            _ => {}
        }
        stage.beat(owner, format!("decided to {} “{}”", listed(disposition.action), item.title)).await;
    }
    if let Some(item) = root_cause {
        fix(stage, owner, item, subject).await?;
    }
    waiting.ok_or_else(|| Error::Derailed("no item waits for an operator".into()))
}

/// The summary is closed, so its corrected text goes with the recheck.
async fn fix(stage: &Stage<'_>, owner: &Script, item: ItemId, subject: TaskId) -> Result<()> {
    let (table, old) = (stage.table, owner.submitted_text(subject).await?);
    let (females, known) = Share::expected(table, "female");
    let corrected = shares(females, known) + &format!("The sex of {} is unknown.\n", table.rows - known);
    let text = old.replace(&shares(females, table.rows), &corrected);
    let read_back = ["female", "male"].map(|sex| Share::find(&text, sex).filter(|share| share.is_right(table, sex)));
    let evidence = format!(
        "It now says: {}",
        read_back.iter().flatten().map(|share| &share.sentence[..]).collect::<Vec<_>>().join(" ")
    );
    let did = format!("rechecked the fix. {evidence}");
    let artifacts = vec![NewArtifact { name: SUMMARY_FILE.into(), text }];
    owner
        .client
        .recheck(item, &NewRecheck { passed: Some(read_back.iter().all(Option::is_some)), evidence, artifacts })
        .await?;
    stage.beat(owner, did).await;
    Ok(())
}
