//! What a task's page shows.

use std::collections::{BTreeMap, BTreeSet};

use leptos::server_fn::codec::GetUrl;

use super::artifacts::Drawing;
use crate::prelude::*;

/// A task, with its Markdown rendered and the start of its artifacts drawn.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub task: Task,
    pub body: Option<String>,
    pub summaries: BTreeMap<RunId, String>,
    pub comments: Vec<String>,
    /// By `drawing_key`.
    pub artifacts: BTreeMap<String, Drawing>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TaskPage {
    pub shown: Shown,
    /// The first few, in full.
    pub subjects: Vec<Shown>,
    pub linked: BTreeMap<TaskId, Card>,
    /// Each `diff` as HTML.
    pub changes: Vec<Difference>,
    /// The gateway's, for work that it could review.
    pub stages: Vec<String>,
}

#[server(prefix = "/fn", endpoint = "load_task", input = GetUrl)]
pub async fn load_task(id: String) -> Loading<TaskPage> {
    const SUBJECTS_IN_FULL: usize = 5;
    let id: TaskId = Visit::id(&id)?;
    let gateway = Visit::gateway();
    Visit::page(id.page(), Some(id.board), |visit| async move {
        let shown = show(&visit, id).await?;
        let mut subjects = Vec::new();
        for subject in shown.task.subjects.iter().take(SUBJECTS_IN_FULL) {
            subjects.push(show(&visit, *subject).await?);
        }
        let Visit { board, caller } = &visit;
        let numbers: Vec<u32> = links(&shown.task).map(|id| id.number).collect();
        let linked = board.cards(caller, id.board, &numbers).await?.into_iter().map(|card| (card.id, card)).collect();
        let mut changes = if shown.task.earlier_round.is_some() { board.changes(caller, id).await? } else { vec![] };
        changes.iter_mut().for_each(|change| change.diff = crate::server::artifact::diff(&change.diff));
        let stages =
            if gateway.is_configured() && shown.task.kind == TaskKind::Work { gateway.stages().await? } else { vec![] };
        Ok(TaskPage { shown, subjects, linked, changes, stages })
    })
    .await
}

#[cfg(feature = "ssr")]
async fn show(Visit { board, caller }: &Visit, id: TaskId) -> Result<Shown, Problem> {
    use crate::server::markdown::render;
    let (mut task, texts) = board.task_with_artifacts(caller, id, 64 << 10, 512 << 10).await?;
    let mut artifacts = BTreeMap::new();
    for (artifact, text) in task.artifacts().filter_map(|artifact| Some((artifact, texts.get(&artifact.sha256)?))) {
        artifacts.entry(super::artifacts::drawing_key(artifact)).or_insert_with(|| Drawing {
            html: crate::server::artifact::render(&artifact.name, text),
            is_whole: text.len() == artifact.bytes,
        });
    }
    // Each text travels once, as HTML.
    let rendered =
        |text: &mut String| Some(std::mem::take(text)).filter(|text| !text.trim().is_empty()).map(|text| render(&text));
    let body = rendered(&mut task.body);
    let summaries = task.runs.iter_mut().filter_map(|run| Some((run.id, rendered(run.summary.as_mut()?)?))).collect();
    let comments = task.comments.iter_mut().map(|comment| rendered(&mut comment.note).unwrap_or_default()).collect();
    Ok(Shown { task, body, summaries, comments, artifacts })
}

/// Every task that this one's page names.
fn links(task: &Task) -> impl Iterator<Item = TaskId> {
    let rounds = task.next_round.into_iter().chain(task.earlier_round.as_ref().map(|earlier| earlier.review));
    let lists = task.subjects.iter().chain(&task.reviews).chain(&task.depends_on).copied();
    rounds.chain(task.follow_up_of.map(ItemId::review)).chain(lists)
}

impl TaskPage {
    pub fn task(&self) -> &Task {
        &self.shown.task
    }

    pub fn has_next_round(&self) -> bool {
        let next = self.task().next_round.and_then(|next| self.linked.get(&next));
        next.is_some_and(|next| next.state != TaskState::Cancelled)
    }

    pub fn is_concerned_by(&self, changed: &BTreeSet<TaskId>) -> bool {
        links(self.task()).chain([self.task().id]).any(|id| changed.contains(&id))
    }

    /// The slot-holding runs as they are shown, for a command to name.
    pub fn seen_runs(&self) -> String {
        self.task().slot_holders().map(|run| run.id.to_string()).collect::<Vec<_>>().join(",")
    }
}

#[cfg(feature = "ssr")]
pub fn seen_runs(post: &Post) -> Result<Option<Vec<RunId>>, Problem> {
    let seen = post.list("seen_runs", &[',']).iter().map(|id| Visit::id(id)).collect::<Result<_, _>>()?;
    Ok(post.is_checked("seen_runs").then_some(seen))
}
