//! Each tool takes an id or two for itself, and hands the rest to the command that the API would.

use std::str::FromStr;
use std::sync::LazyLock;

use countersign_board::{Board, Caller};
use countersign_gateway::Gateway;
use countersign_protocol::*;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::brief::brief;
use super::schema::{self, undescribed};

const RUN_ACTIONS: [&str; 5] = ["checkpoint", "release", "fail", "return", "revoke"];
const TASK_ACTIONS: [&str; 7] = ["comment", "pass", "publish", "retry", "cancel", "next_round", "ask_specialists"];
/// Fewer than the API gives, as each entry costs tokens.
const PAGE: i64 = 20;

pub static LIST: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let (text, whole) = (json!({"type": "string"}), json!({"type": "integer"}));
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
    let tool = |name, description, required: &[&str], own: Value, mut fields: JsonObject| {
        fields.extend(own.as_object().cloned().unwrap_or_default());
        let schema = json!({"type": "object", "properties": fields, "required": required});
        Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
    };
    let reading = |tool: Tool| tool.annotate(ToolAnnotations::new().read_only(true));
    let none = JsonObject::new;
    vec![
        reading(tool(
            "inbox",
            "Who you are, and what needs you now. `wait` up to 50 seconds for something.",
            &[],
            json!({"wait": whole, "after": text}),
            none(),
        )),
        reading(tool(
            "read",
            "A task (with its runs, items, subjects and what keeps it from closing), a run, an item, or an agent by name. With `artifact`, the text of the task's artifact of that name.",
            &["id"],
            json!({"id": text, "artifact": text, "offset": whole}),
            none(),
        )),
        reading(tool(
            "search",
            "List a board's tasks.",
            &["board"],
            json!({"board": text}),
            undescribed(schema::of::<TaskQuery>(&["limit", "priority", "revision"])),
        )),
        tool(
            "publish",
            "Publish tasks, as their owner: all or none.",
            &["board", "tasks"],
            json!({"board": text}),
            schema::of::<NewTasks>(&[]),
        ),
        tool(
            "edit",
            "Change a task that you own, from the `version` that you read.",
            &["task", "version"],
            json!({"task": text}),
            undescribed(schema::of::<TaskEdit>(&[
                "subjects",
                "blocks_close",
                "independence",
                "capabilities",
                "concurrent_run_limit",
                "lease_seconds",
            ])),
        ),
        tool(
            "claim",
            "Take a slot of `task`, or of the best task on `board`. Gives your run.",
            &[],
            json!({"task": text, "board": text}),
            schema::of::<Claim>(&[]),
        ),
        tool(
            "update_run",
            "checkpoint: note progress, and renew your lease. release or fail: give your slot back. return: send a submission back with feedback, or take back your own. revoke: end another's run, as owner.",
            &["run", "action"],
            json!({"run": text, "action": one_of(&RUN_ACTIONS), "note": text}),
            none(),
        ),
        tool(
            "submit",
            "Hand in your work, or your review. It is final.",
            &["run"],
            json!({"run": text}),
            schema::of::<Submission>(&[]),
        ),
        tool(
            "decide",
            "As a review's owner, give an item its disposition.",
            &["item", "action"],
            json!({"item": text}),
            schema::of::<NewDisposition>(&[]),
        ),
        tool(
            "recheck",
            "Record whether a fix passed the item's acceptance check.",
            &["item", "passed", "evidence"],
            json!({"item": text}),
            schema::of::<NewRecheck>(&[]),
        ),
        tool(
            "close",
            "Close a task that you own, once you have verified it. It is final.",
            &["task"],
            json!({"task": text}),
            schema::of::<Close>(&["waive", "seen_runs"]),
        ),
        tool(
            "update_task",
            "comment. pass: say why it is not for you. ask_specialists: request advisory model reviews. As owner: publish a draft, retry a stalled task, cancel, or ask for an outdated review's next_round.",
            &["task", "action"],
            json!({"task": text, "action": one_of(&TASK_ACTIONS), "note": text}),
            none(),
        ),
    ]
});

pub struct Session<'a> {
    pub board: &'a Board,
    pub gateway: &'a Gateway,
    pub caller: &'a Caller,
}

struct Arguments(JsonObject);

impl Arguments {
    fn optional<T: FromStr<Err: std::fmt::Display>>(&mut self, name: &str) -> Result<Option<T>, Problem> {
        let text = match self.0.remove(name) {
            None | Some(Value::Null) => return Ok(None),
            // Some models fill in every field.
            Some(Value::String(text)) if text.is_empty() => return Ok(None),
            Some(Value::String(text)) => text,
            Some(other) => other.to_string(),
        };
        text.parse().map(Some).map_err(|bad| Problem::invalid(name, bad))
    }

    fn take<T: FromStr<Err: std::fmt::Display>>(&mut self, name: &str) -> Result<T, Problem> {
        self.optional(name)?.ok_or_else(|| Problem::invalid(name, "is required"))
    }

    fn rest<T: DeserializeOwned + Validate>(self) -> Result<T, Problem> {
        crate::api::body::parse(Value::Object(self.0).to_string().as_bytes())
    }
}

fn unknown_action(actions: &[&str]) -> Problem {
    Problem::invalid("action", format!("must be one of {}", actions.join(", ")))
}

/// After a write, the caller needs where things stand, and not its own words back.
fn task_outcome(task: Task) -> Value {
    json!({"id": task.id, "title": task.title, "version": task.version, "column": task.column, "blocked": task.blocked, "unmet": task.unmet})
}

fn run_outcome(run: Run) -> Value {
    json!({"id": run.id, "task": run.task, "state": run.state, "returned": run.returned, "lease_expires_at": run.lease_expires_at})
}

fn item_outcome(item: Item) -> Value {
    json!({"id": item.id, "status": item.status, "approver": item.approver, "pending": item.pending, "follow_up": item.disposition.and_then(|it| it.follow_up)})
}

impl Session<'_> {
    /// Nothing, if there is no such tool.
    pub async fn call(&self, tool: &str, arguments: JsonObject) -> Option<Result<String, Problem>> {
        LIST.iter().find(|listed| listed.name == tool)?;
        Some(self.run(tool, Arguments(arguments)).await)
    }

    async fn run(&self, tool: &str, mut given: Arguments) -> Result<String, Problem> {
        let Self { board, caller, .. } = *self;
        let answer = match tool {
            "inbox" => {
                let query: InboxQuery = given.rest()?;
                let Inbox { items, next, .. } =
                    board.inbox(caller, &InboxQuery { limit: query.limit.or(Some(PAGE)), ..query }).await?;
                let note = items.is_empty().then_some("Nothing needs you now.");
                json!({"you": caller.profile(), "items": items, "next": next, "note": note})
            }
            "read" => {
                let (id, artifact, offset) =
                    (given.take::<String>("id")?, given.optional::<String>("artifact")?, given.optional("offset")?);
                given.rest::<Nothing>()?;
                return self.read(id.trim(), artifact.as_deref(), offset.unwrap_or_default()).await;
            }
            "search" => {
                let (key, query) = (given.take("board")?, given.rest::<TaskQuery>()?);
                let List { items, next } =
                    board.tasks(caller, key, &TaskQuery { limit: query.limit.or(Some(PAGE)), ..query }).await?;
                let line = |card: Card| json!({"id": card.id, "title": card.title, "kind": card.kind, "column": card.column, "owner": card.owner, "blocked": card.blocked});
                json!({"note": items.is_empty().then_some("No task matches."), "items": items.into_iter().map(line).collect::<Vec<_>>(), "next": next})
            }
            "publish" => board
                .create_tasks(caller, given.take("board")?, given.rest()?)
                .await?
                .items
                .into_iter()
                .map(task_outcome)
                .collect(),
            "edit" => task_outcome(board.edit_task(caller, given.take("task")?, given.rest()?).await?),
            "claim" => self.claim(given).await?,
            "update_run" => run_outcome(self.update_run(given).await?),
            "submit" => run_outcome(board.submit(caller, given.take("run")?, given.rest()?).await?),
            "decide" => item_outcome(board.decide(caller, given.take("item")?, given.rest()?).await?),
            "recheck" => item_outcome(board.recheck(caller, given.take("item")?, given.rest()?).await?),
            "close" => task_outcome(board.close(caller, given.take("task")?, given.rest()?).await?),
            _ => task_outcome(self.update_task(given).await?),
        };
        Ok(brief(answer))
    }

    async fn claim(&self, mut given: Arguments) -> Result<Value, Problem> {
        let Self { board, caller, .. } = *self;
        Ok(match (given.optional("task")?, given.optional("board")?) {
            (Some(task), _) => json!(board.claim(caller, task, given.rest()?).await?),
            (None, Some(key)) => match board.claim_next(caller, key, Waiting::default()).await? {
                Some(run) => json!(run),
                None => {
                    json!({"note": "There is nothing to claim without confirming a capability. Look in your inbox."})
                }
            },
            (None, None) => return Err(Problem::invalid("task", "is required, unless you give a board")),
        })
    }

    async fn update_run(&self, mut given: Arguments) -> Result<Run, Problem> {
        let Self { board, caller, .. } = *self;
        let (run, action, remark) = (given.take("run")?, given.take::<String>("action")?, given.rest()?);
        match action.as_str() {
            "checkpoint" => board.heartbeat(caller, run, remark).await,
            "release" => board.release(caller, run, remark).await,
            "fail" => board.fail(caller, run, remark).await,
            "return" => board.return_run(caller, run, remark).await,
            "revoke" => board.revoke(caller, run, remark).await,
            _ => Err(unknown_action(&RUN_ACTIONS)),
        }
    }

    async fn update_task(&self, mut given: Arguments) -> Result<Task, Problem> {
        let Self { board, caller, gateway } = *self;
        let (task, action, remark) = (given.take("task")?, given.take::<String>("action")?, given.rest()?);
        match action.as_str() {
            "comment" => board.comment(caller, task, remark).await,
            "pass" => board.pass(caller, task, remark).await,
            "publish" => board.publish(caller, task, remark).await,
            "retry" => board.retry(caller, task, remark).await,
            "cancel" => board.cancel(caller, task, remark).await,
            "next_round" => board.next_round(caller, task, remark).await,
            "ask_specialists" => gateway.ask(caller, task, AskForReview::default()).await,
            _ => Err(unknown_action(&TASK_ACTIONS)),
        }
    }
}
