//! Compares what clients were told with a board's data and its log.

use std::collections::BTreeMap;

use countersign_protocol::{Event, EventKind, RunState, TaskState};
use serde_json::json;

use super::clients::Clients;
use crate::app::App;
use crate::transfer::Record;

/// One write: what it did, to which task or run, and with which text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub kind: EventKind,
    pub id: String,
    pub text: String,
}

/// Every write was sent until it had an answer, so the data must hold these and no others.
#[derive(Clone, Default)]
pub struct Seen {
    pub acknowledged: Vec<Fact>,
    pub events: Vec<Event>,
    pub retries: usize,
}

pub fn faults(seen: &Seen, record: &Record) -> Vec<String> {
    let mut faults = differences("data", seen.acknowledged.clone(), stored(record));
    let untexted = seen.acknowledged.iter().map(|fact| Fact { text: String::new(), ..fact.clone() });
    faults.extend(differences("log", untexted.collect(), logged(record)));

    let mut holding: BTreeMap<_, i64> = BTreeMap::new();
    let slots: BTreeMap<_, _> = record.tasks.iter().map(|task| (Some(task.id), task.total_run_limit as i64)).collect();
    for event in &record.events {
        let held = holding.entry(event.task).or_default();
        *held += i64::from(event.kind == EventKind::RunClaimed) - i64::from(event.kind == EventKind::RunExpired);
        if *held > slots.get(&event.task).copied().unwrap_or_default() {
            faults.push(format!("slots exceeded at event {}", event.seq));
        }
    }
    let overfull = record
        .tasks
        .iter()
        .filter(|task| task.runs.iter().filter(|run| run.holds_slot()).count() > task.total_run_limit as usize);
    faults.extend(overfull.map(|task| format!("slots exceeded on {}", task.id)));

    if !record.events.iter().map(|event| event.seq).eq(1..=record.seq) {
        faults.push("an event number is skipped".into());
    }
    if !record.events.starts_with(&seen.events) {
        faults.push("a follower saw other events than the log has".into());
    }
    faults
}

fn differences(place: &str, told: Vec<Fact>, found: Vec<Fact>) -> Vec<String> {
    let mut balance: BTreeMap<Fact, i64> = BTreeMap::new();
    for (fact, weight) in told.into_iter().map(|fact| (fact, -1)).chain(found.into_iter().map(|fact| (fact, 1))) {
        *balance.entry(fact).or_default() += weight;
    }
    let describe =
        |(fact, sum)| format!("{} the {place}: {fact:?}", if sum < 0 { "lost from" } else { "applied twice in" });
    balance.into_iter().filter(|(_, sum)| *sum != 0).map(describe).collect()
}

fn stored(record: &Record) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut add =
        |kind, id: &dyn ToString, text: &str| facts.push(Fact { kind, id: id.to_string(), text: text.into() });
    for task in &record.tasks {
        add(EventKind::TaskPublished, &task.id, &task.title);
        if task.state == TaskState::Closed {
            add(EventKind::TaskClosed, &task.id, "");
        }
        for run in &task.runs {
            add(EventKind::RunClaimed, &run.id, &run.actor);
            run.checkpoints.iter().for_each(|it| add(EventKind::RunCheckpointed, &run.id, &it.note));
            if run.state == RunState::Submitted {
                add(EventKind::RunSubmitted, &run.id, run.summary.as_deref().unwrap_or_default());
            }
        }
    }
    facts
}

fn logged(record: &Record) -> Vec<Fact> {
    use EventKind::*;
    let fact = |event: &Event| {
        let id = match event.kind {
            TaskPublished | TaskClosed => event.task?.to_string(),
            RunClaimed | RunCheckpointed | RunSubmitted => event.run?.to_string(),
            _ => return None,
        };
        Some(Fact { kind: event.kind, id, text: String::new() })
    };
    record.events.iter().filter_map(fact).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_checker_finds_each_fault_that_is_made_on_purpose() {
    for (damage, expected) in [
        ("DELETE FROM parts WHERE shelf > 0", "lost from the data"),
        ("DELETE FROM replays", "applied twice in the data"),
        (
            r#"UPDATE tasks SET record = replace(record, '"total_run_limit":3', '"total_run_limit":1')"#,
            "slots exceeded",
        ),
        ("DELETE FROM events WHERE board = 'F' AND seq = 5", "an event number is skipped"),
    ] {
        let app = App::start().await;
        let clients = Clients::hire(&app.server.url, &app.operator.token).await;
        let seen = clients.work_during(1, clients.until_more_are_acknowledged(100)).await;
        let check = async || {
            // The first agent's first write, retried.
            let task = json!({"title": "0-0", "total_run_limit": 1, "lease_seconds": 1});
            clients.write(0, "/boards/F/tasks", &task, "task.published 0-0").await.unwrap();
            faults(&seen, &Record::of(&clients.owner, "F").await)
        };
        assert_eq!(check().await, [""; 0]);
        app.scratch.open().await.tamper(damage, vec![]).await;
        let found = check().await;
        assert!(found.iter().any(|fault| fault.contains(expected)), "{damage}: {found:?}");
    }
}
