//! The `read` tool: one call gives a reviewer or a worker what it needs to begin.

use countersign_protocol::*;
use serde_json::json;

use super::brief::brief;
use super::tools::Session;

/// Harnesses cut a longer result, or refuse it.
const PIECE_CHARS: usize = 24_000;
const LINKED_IN_FULL: usize = 5;

impl Session<'_> {
    pub async fn read(&self, id: &str, artifact: Option<&str>, offset: usize) -> Result<String, Problem> {
        let Self { board, caller, .. } = self;
        let text = match (id.parse::<TaskId>(), id.parse::<RunId>(), id.parse::<ItemId>(), artifact) {
            (Ok(task), .., Some(name)) => self.artifact(task, name).await?,
            (_, Ok(run), _, Some(name)) => self.artifact(run.task, name).await?,
            (Ok(task), ..) if caller.profile().operator || caller.profile().roles.contains_key(&task.board) => {
                self.task(task).await?
            }
            (_, Ok(run), ..) => brief(board.run(caller, run).await?),
            (_, _, Ok(item), _) => brief(board.item(caller, item).await?),
            // A name such as worker-1 has the shape of a task's id.
            _ => brief(
                board
                    .agent(caller, id)
                    .await
                    .map_err(|_| Problem::not_found(format_args!("task, run, item or agent {id}")))?,
            ),
        };
        let mut rest = text.chars().skip(offset);
        let piece: String = rest.by_ref().take(PIECE_CHARS).collect();
        Ok(match rest.count() {
            0 => piece,
            more => format!("{piece}\n[{more} more characters: read again with offset {}]", offset + PIECE_CHARS),
        })
    }

    /// With what it is about or builds on, and for a next round what has changed.
    async fn task(&self, id: TaskId) -> Result<String, Problem> {
        let Self { board, caller, .. } = self;
        let task = board.task(caller, id).await?;
        let mut linked = Vec::new();
        for other in task.subjects.iter().chain(&task.depends_on).take(LINKED_IN_FULL) {
            let Task { id, title, body, owner, column, checks, runs, .. } = board.task(caller, *other).await?;
            let runs: Vec<Run> = runs.into_iter().filter(Run::holds_slot).collect();
            linked.push(json!({"id": id, "title": title, "body": body, "owner": owner, "column": column, "checks": checks, "runs": runs}));
        }
        let changes = if task.earlier_round.is_some() { board.changes(caller, id).await? } else { vec![] };
        let (mut shown, me) = (json!(task), caller.profile());
        (shown["you"]["name"], shown["you"]["harness"]) = (me.name.into(), me.harness.into());
        // Keys are written in order, so the long parts come last.
        (shown["with_linked_tasks"], shown["with_changes_since_last_round"]) = (linked.into(), json!(changes));
        Ok(brief(shown))
    }

    /// By name or by hash, from the task or else from its subjects.
    async fn artifact(&self, id: TaskId, name: &str) -> Result<String, Problem> {
        let Self { board, caller, .. } = self;
        for id in [id].into_iter().chain(board.task(caller, id).await?.subjects) {
            let task = board.task(caller, id).await?;
            if let Some(artifact) = task.artifacts().find(|artifact| artifact.name == name || artifact.sha256 == name) {
                return board.artifact(caller, id, &artifact.sha256).await;
            }
        }
        Err(Problem::not_found(format_args!("artifact {name} on {id}")))
    }
}
