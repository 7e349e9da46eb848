//! `countersign findings`

use std::io::IsTerminal;

use anyhow::{Context, Result, bail};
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
#[command(
    after_help = "Exits with 0 if no finding is open, 1 if one is, and 2 on an error or if the review is not complete."
)]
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
        deciding::lead(&project, work).await?;
    }
    report(&project, work, json).await
}

/// Prints what is unsettled in every open round, and what to do next. Says whether no finding is among it,
/// which can't be known while a round is blind.
pub async fn report(project: &Project, work: TaskId, json: bool) -> Result<bool> {
    let work = project.client.task(work).await?;
    let rounds = project.rounds(&work).await?;
    let open: Vec<&Task> = rounds.iter().filter(|round| round.state == TaskState::Open).collect();
    let mut items: Vec<&Item> =
        open.iter().flat_map(|round| &round.items).filter(|item| item.status != ItemStatus::Settled).collect();
    items.sort_by_key(|item| (item.kind, item.location.as_ref().map(|it| (&it.path, it.line))));
    let outcome = || match open.iter().find(|round| round.blind && !round.outdated) {
        Some(round) => {
            bail!("{} still waits for a reviewer; run countersign review, with --harness if it needs another", round.id)
        }
        None => Ok(items.iter().all(|item| item.kind != ItemKind::Finding)),
    };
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
        return outcome();
    }
    items.iter().for_each(|item| say(format!("\n{}", describe(item))));
    let verdicts = rounds
        .last()
        .into_iter()
        .flat_map(Task::submissions)
        .filter_map(|run| Some(format!("{}: {}.", run.harness, run.verdict?).replace('_', " ")));
    say(format!("\n{}", verdicts.chain([next_steps(&items, &open)]).collect::<Vec<_>>().join(" ")));
    say(format!("Workbench: {}", project.link(&page).await?));
    outcome()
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
    let has_changed = |item: &Item| open.iter().any(|round| round.id == item.id.review() && round.outdated);
    let having = |is_meant: &dyn Fn(&Item) -> bool, step: &str| {
        let items = items.iter().filter(|item| is_meant(item)).count();
        (items > 0).then(|| format!("{} to {step}", count(items, "item")))
    };
    let closable: Vec<_> = open.iter().filter(|round| round.unmet.is_empty()).map(|round| round.id).collect();
    let steps = [
        having(
            &|item| item.status == ItemStatus::Undecided,
            "decide: countersign findings, or countersign item decide ITEM fix|track|accept|reject NOTE",
        ),
        having(&|item| item.status == ItemStatus::RecheckPending && !has_changed(item), "fix. Then countersign review"),
        having(
            &|item| item.status == ItemStatus::RecheckPending && has_changed(item),
            "recheck: countersign findings, or countersign item recheck ITEM passed|failed EVIDENCE",
        ),
        having(&|item| item.status == ItemStatus::AwaitingApproval, "approve, in the browser"),
        closable.first().map(|first| {
            format!("{} can close: countersign findings, or countersign task close {first}", listed(&closable))
        }),
    ];
    let steps: String = steps.into_iter().flatten().map(|step| format!("\n  {step}")).collect();
    match (steps.is_empty(), open.is_empty()) {
        (true, true) => "Nothing is open.".into(),
        (true, false) => "There is nothing to decide yet.".into(),
        (false, _) => format!("Next:{steps}"),
    }
}
