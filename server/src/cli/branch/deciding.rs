//! Leading a person through deciding, rechecking and closing. Each answer is recorded at once.

use anyhow::Result;
use countersign_client::Client;
use countersign_git::short;
use countersign_protocol::text::listed;
use countersign_protocol::*;

use super::findings::describe;
use super::project::Project;
use super::rounds;
use crate::cli::board::show;
use crate::cli::terminal::{ask, note};

/// The person has quit, or their input has ended.
struct Quit;

/// One of `keys`, with any note typed after it. An empty line skips.
fn choose(question: &str, keys: &str) -> Result<Result<Option<(char, String)>, Quit>> {
    loop {
        let Some(answer) = ask(&format!("{question}, [s]kip, [q]uit >"))? else { return Ok(Err(Quit)) };
        let (key, rest) = answer.split_once(' ').unwrap_or((&answer, ""));
        match key.to_lowercase().parse() {
            _ if key.is_empty() => return Ok(Ok(None)),
            Ok('s') => return Ok(Ok(None)),
            Ok('q') => return Ok(Err(Quit)),
            Ok(key) if keys.contains(key) => return Ok(Ok(Some((key, rest.trim().into())))),
            _ => note("Type one of the letters. A note can follow it."),
        }
    }
}

/// What was typed after the key, or else the answer to a question of its own.
fn required(typed: String, question: &str) -> Result<String> {
    Ok(if typed.is_empty() { ask(question)?.unwrap_or_default() } else { typed })
}

pub async fn lead(project: &Project, work: TaskId) -> Result<()> {
    let client = &project.client;
    let work = client.task(work).await?;
    for round in project.rounds(&work).await?.iter().filter(|round| round.state == TaskState::Open) {
        for item in
            round.items.iter().filter(|item| matches!(item.status, ItemStatus::Undecided | ItemStatus::RecheckPending))
        {
            note(format!("\n{}", describe(item)));
            let asked = match item.status {
                ItemStatus::Undecided => decide(client, &client.task(round.id).await?, item).await,
                _ => recheck(client, &work, item).await,
            };
            match asked {
                Ok(Ok(changed)) => changed.iter().for_each(|item| note(show::item_line(item))),
                Ok(Err(Quit)) => return Ok(()),
                Err(refused)
                    if refused.downcast_ref::<countersign_client::Error>().is_some_and(|it| !it.may_pass()) =>
                {
                    note(format!("Left as it was. {refused}"))
                }
                Err(error) => return Err(error),
            }
        }
        if close(client, round.id, "Everything in it is settled").await?.is_err() {
            return Ok(());
        }
    }
    close(client, work.id, "It has passed. If you close it, a later change starts a new task").await.map(drop)
}

async fn decide(client: &Client, round: &Task, item: &Item) -> Result<Result<Option<Item>, Quit>> {
    let root = round.likely_duplicates(item).into_iter().min_by_key(|root| root.id).filter(|root| root.id < item.id);
    let duplicate = root.map(|root| format!(", [d]uplicate of “{}”", text::excerpt(&root.title)));
    let keys = if root.is_some() { "ftarod" } else { "ftaro" };
    let (key, typed) = match choose(
        &format!("[f]ix, [t]rack, [a]ccept, [r]eject as wrong, [o]ut of scope{}", listed(duplicate)),
        keys,
    )? {
        Ok(Some(chosen)) => chosen,
        other => return Ok(other.map(|_| None)),
    };
    let or = |default: String| if typed.is_empty() { default } else { typed.clone() };
    let (action, reason, why) = match key {
        'f' => (Action::Fix, None, or("To be fixed.".into())),
        't' => (Action::Track, None, typed),
        'a' => (Action::Accept, None, required(typed, "Why is it acceptable?")?),
        'r' => (Action::Reject, Some(RejectReason::Unsupported), required(typed, "Why is it wrong?")?),
        'o' => (Action::Reject, Some(RejectReason::OutOfScope), required(typed, "Why is it out of scope?")?),
        _ => (
            Action::Reject,
            Some(RejectReason::Duplicate),
            or(format!("Same root cause as {}.", listed(root.map(|root| root.id)))),
        ),
    };
    let follow_up = match action {
        Action::Track => Some(FollowUp {
            title: item.title.clone(),
            done_when: required(listed(&item.acceptance_check), "The follow-up is done when:")?,
        }),
        _ => None,
    };
    let duplicate_of = root.filter(|_| key == 'd').map(|root| root.id);
    let disposition =
        NewDisposition { action: Some(action), note: Some(why), reason, duplicate_of, follow_up, protocol_areas: None };
    Ok(Ok(Some(client.decide(item.id, &disposition).await?)))
}

async fn recheck(client: &Client, work: &Task, item: &Item) -> Result<Result<Option<Item>, Quit>> {
    let commit = short(rounds::revision(work).unwrap_or("the work"));
    let (passed, typed) = match choose(&format!("Does {commit} pass that check? [y]es, [n]o"), "yn")? {
        Ok(Some((key, typed))) => (key == 'y', typed),
        other => return Ok(other.map(|_| None)),
    };
    let evidence = if typed.is_empty() {
        format!("{commit} {} the acceptance check.", if passed { "passes" } else { "fails" })
    } else {
        typed
    };
    Ok(Ok(Some(client.recheck(item.id, &NewRecheck { passed: Some(passed), evidence, artifacts: vec![] }).await?)))
}

/// Asks only if it can close.
async fn close(client: &Client, id: TaskId, why: &str) -> Result<Result<(), Quit>> {
    let task = client.task(id).await?;
    if task.state != TaskState::Open || !task.unmet.is_empty() {
        return Ok(Ok(()));
    }
    let chosen = choose(&format!("\n{id}, {}. {why}: [c]lose", task.title), "c")?;
    if let Ok(Some((_, typed))) = &chosen {
        note(show::task_line(&client.close(id, &Close { note: Some(typed.clone()), ..Close::default() }).await?));
    }
    Ok(chosen.map(drop))
}
