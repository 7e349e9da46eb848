//! `countersign findings`

use std::io::IsTerminal;

use anyhow::{Context, Result};
use countersign_git::Repository;
use countersign_protocol::text::{count, listed};
use countersign_protocol::{Item, ItemKind, ItemStatus, Task, TaskId, TaskState};
use serde_json::json;

use super::project::Project;
use super::{deciding, rounds};
use crate::cli::board::show;
use crate::cli::connection::try_connect;
use crate::cli::terminal::say;

const NONE_YET: &str = "this branch has no review yet; countersign review asks for one";

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if no finding is open, 1 if one is, and 2 on an error.")]
pub struct Options {
    /// A work task [default: this branch's]
    task: Option<TaskId>,
    /// Only list them, even on a terminal
    #[arg(long)]
    list: bool,
    /// Ask about each, even when the answers come from a pipe
    #[arg(long, conflicts_with = "list")]
    ask: bool,
}

pub async fn run(Options { task, list, ask }: Options, json: bool) -> Result<bool> {
    let repository = Repository::around(&std::env::current_dir()?).await?;
    let project = Project::new(repository, try_connect()?.context(NONE_YET)?).await?;
    let work = match task {
        Some(id) => id,
        None => {
            project
                .work(project.board().await?.context(NONE_YET)?, &project.label(None).await?)
                .await?
                .context(NONE_YET)?
                .id
        }
    };
    if ask || (!list && !json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        deciding::lead(&project.client, work).await?;
    }
    report(&project, work, json).await
}

/// Prints what is unsettled in every open round, and what to do next. Says whether no finding is among it.
pub async fn report(project: &Project, work: TaskId, json: bool) -> Result<bool> {
    let work = project.client.task(work).await?;
    let rounds = rounds::rounds(&project.client, &work).await?;
    let open: Vec<&Task> = rounds.iter().filter(|round| round.state == TaskState::Open).collect();
    let mut items: Vec<&Item> =
        open.iter().flat_map(|round| &round.items).filter(|item| item.status != ItemStatus::Settled).collect();
    items.sort_by_key(|item| (item.kind, item.location.as_ref().map(|it| (&it.path, it.line))));
    let is_clear = items.iter().all(|item| item.kind != ItemKind::Finding);
    let page = items
        .iter()
        .map(|item| item.id.review())
        .max()
        .or(rounds.last().map(|round| round.id))
        .unwrap_or(work.id)
        .page();
    if json {
        let (ids, url) = (Vec::from_iter(open.iter().map(|round| round.id)), format!("{}{page}", project.client.url()));
        say(json!({"task": work.id, "revision": rounds::revision(&work), "open_reviews": ids, "items": items, "url": url}).to_string());
        return Ok(is_clear);
    }
    items.iter().for_each(|item| say(format!("\n{}", describe(item))));
    let verdicts = rounds
        .last()
        .into_iter()
        .flat_map(Task::submissions)
        .filter_map(|run| Some(format!("{}: {}.", run.harness, run.verdict?).replace('_', " ")));
    say(format!("\n{}", verdicts.chain([next_steps(&items, &open)]).collect::<Vec<_>>().join(" ")));
    say(format!("Workbench: {}", project.link(&page).await?));
    Ok(is_clear)
}

/// Its first line is as compilers write theirs, so that editors and terminals link it.
pub fn describe(item: &Item) -> String {
    let place = item.location.as_ref().map(|location| format!("{}: ", show::place(location)));
    let severity = item.severity.map(|severity| format!(" ({severity})"));
    let status = match item.status {
        ItemStatus::RecheckPending => "to fix",
        ItemStatus::AwaitingApproval => "awaits approval",
        _ => "to decide",
    };
    let decided = item.disposition.as_ref().and_then(|disposition| disposition.note.clone());
    let details = [
        ("Evidence", Some(item.evidence.clone())),
        ("Impact", item.impact.clone()),
        ("Correction", item.correction.clone()),
        ("Check", item.acceptance_check.clone()),
        ("Decided", decided),
    ];
    let details: String = details
        .into_iter()
        .filter_map(|(name, text)| Some(format!("\n    {name}: {}", text?.trim().replace('\n', "\n      "))))
        .collect();
    let heading = format!("{}{}{}: {}", listed(place), item.kind, listed(severity), item.title).replace('\n', " ");
    format!("{heading}\n    {}, from {}, {status}{details}", item.id, item.reviewer)
}

fn next_steps(items: &[&Item], open: &[&Task]) -> String {
    let having = |status| {
        Some(items.iter().filter(|item| item.status == status).count())
            .filter(|items| *items > 0)
            .map(|items| count(items, "item"))
    };
    let closable: Vec<_> = open.iter().filter(|round| round.unmet.is_empty()).map(|round| round.id).collect();
    let waiting: Vec<_> = open.iter().filter(|round| round.blind && !round.outdated).map(|round| round.id).collect();
    let steps = [
        having(ItemStatus::Undecided).map(|items| format!("{items} to decide: countersign findings, or countersign item decide ITEM fix|track|accept|reject NOTE")),
        having(ItemStatus::RecheckPending).map(|items| format!("{items} to fix. Then countersign review, and countersign findings or countersign item recheck ITEM passed EVIDENCE")),
        having(ItemStatus::AwaitingApproval).map(|items| format!("{items} to approve, in the browser")),
        closable.first().map(|first| format!("{} can close: countersign findings, or countersign task close {first}", listed(&closable))),
        (!waiting.is_empty()).then(|| format!("{} still waits for a reviewer: countersign review", listed(waiting))),
    ];
    let steps: String = steps.into_iter().flatten().map(|step| format!("\n  {step}")).collect();
    if steps.is_empty() { "Nothing is open.".into() } else { format!("Next:{steps}") }
}
