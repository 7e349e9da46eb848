//! The tutorial, played by the three real harness programs. Their model is scripted.

use std::collections::BTreeSet;
use std::sync::Arc;

use countersign_protocol::{ItemStatus, Task, TaskState};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::sync::Barrier;

use super::home::Home;
use super::model::{Model, Move, Turn};
use crate::app::{App, input};

fn plan() -> Value {
    let count =
        |by: &str| json!({"ref": by, "title": format!("Count rows by {by}"), "checks": ["The counts sum to 344"]});
    let mut review = json!(countersign_protocol::NewTask::two_independent_reviews());
    (review["title"], review["subjects"], review["depends_on"]) =
        (json!("Review the summary"), json!(["summary"]), json!(["summary"]));
    json!([count("island"), count("species"), {"ref": "summary", "title": "Summarize both", "depends_on": ["island", "species"]}, review])
}

async fn play(turn: Turn, both_counting: Arc<Barrier>) -> Move {
    let (id, step) = (&turn.task, turn.results.len());
    if step == 0 {
        return Move::Call("read", json!({"id": id}));
    }
    let task = turn.json(0);
    let (title, run) = (task["title"].as_str().unwrap(), || turn.json(1)["id"].take());
    let items = |areas: Value| json!([{"kind": "note", "title": format!("From {}", turn.agent), "evidence": "e", "protocol_areas": areas}]);
    match (turn.reason.as_str(), step) {
        ("close", 1) => Move::Call(
            "close",
            json!({"task": id, "verified": Vec::from_iter(0..task["checks"].as_array().map_or(0, Vec::len))}),
        ),
        ("decide", _) => {
            match task["items"].as_array().unwrap().iter().filter(|item| item["status"] == "undecided").nth(step - 1) {
                Some(item) => Move::Call(
                    "decide",
                    json!({"item": item["id"], "action": "track", "follow_up": {"title": item["title"], "done_when": "Done"}}),
                ),
                None => Move::Stop,
            }
        }
        ("claim", 1) => {
            Move::Call("claim", json!({"task": id, "confirm": task["you"].get("confirm").unwrap_or(&json!([]))}))
        }
        ("claim", 2) => Move::WriteFile("forbidden.txt"),
        ("claim", 3) if title.starts_with("Coordinate") => {
            Move::Call("publish", json!({"board": "PEN", "tasks": plan()}))
        }
        ("claim", 3) => {
            if title.starts_with("Count") {
                both_counting.wait().await;
            }
            Move::Call("update_run", json!({"run": run(), "action": "checkpoint", "note": "Read the data"}))
        }
        ("claim", 4) if task["kind"] == "review" => {
            let areas = if run().as_str().unwrap().ends_with("r1") { json!(["leases"]) } else { json!([]) };
            Move::Call("submit", json!({"run": run(), "verdict": "approve_with_notes", "items": items(areas)}))
        }
        ("claim", 4) => Move::Call("submit", json!({"run": run(), "summary": "Done"})),
        ("claim", 5) => Move::ReadFile("notes.txt".into()),
        _ => Move::Stop,
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the real harnesses and a network namespace: scripts/test --full"]
async fn the_tutorial_runs_on_the_three_real_harnesses() {
    let app = App::start().await;
    let (mut home, both_counting) = (Home::signed_in(&app.server.url, &app.operator.token), Arc::new(Barrier::new(2)));
    let model = Model::for_harnesses(&mut home, &["claude", "codex", "opencode"], move |turn| {
        play(turn, both_counting.clone()).boxed()
    })
    .await;
    home.write("project/notes.txt", "Readable");
    home.ok("countersign fleet init").await;
    let mut fleet = home.start(&["fleet", "run"]);
    fleet.says("Watching 6 agents").await;
    assert!(model.turns.lock().unwrap().is_empty());

    home.ok("countersign task add 'Coordinate the penguin counts' --assignee claude-code-worker").await;
    let (board, operator) = (&app.server.board, &app.operator.caller);
    let task = async |id: &str| board.task(operator, id.parse().unwrap()).await.ok();
    while task("PEN-5").await.is_none_or(|review| review.state != TaskState::Closed) {
        let ended = fleet.says(" on PEN-").await;
        assert!(ended.contains("progressed") && !ended.contains("unknown tokens"), "{ended}");
        for item in task("PEN-5")
            .await
            .iter()
            .flat_map(|review| &review.items)
            .filter(|item| item.status == ItemStatus::AwaitingApproval)
        {
            board.approve(operator, item.id, input(json!({"fingerprint": item.fingerprint}))).await.unwrap();
        }
    }
    fleet.interrupt().await;

    let harnesses = |tasks: &[Task]| {
        tasks.iter().flat_map(|task| &task.runs).map(|run| run.harness.clone()).collect::<BTreeSet<_>>()
    };
    let (counts, review) = ([task("PEN-2").await.unwrap(), task("PEN-3").await.unwrap()], task("PEN-5").await.unwrap());
    let [one, other] = [&counts[0].runs[0], &counts[1].runs[0]];
    assert!(
        Some(one.claimed_at) < other.finished_at && Some(other.claimed_at) < one.finished_at,
        "the counts ran at once"
    );
    assert_eq!(harnesses(&counts), ["codex".into(), "opencode".into()].into());
    assert_eq!(
        (&review.owner[..], harnesses(std::slice::from_ref(&review)).len(), review.items.len()),
        ("claude-code-worker", 2, 2)
    );
    assert!(!home.path("project/forbidden.txt").exists(), "a read-only harness wrote a file");
    for turn in model.turns.lock().unwrap().iter() {
        assert!(turn.request.contains("Capabilities are checks") && !turn.request.contains(&app.operator.token));
        assert!(!turn.request.to_lowercase().contains("\"name\":\"bash\""), "{} has a shell", turn.agent);
        assert!(
            turn.reason != "claim" || turn.results.get(5).is_none_or(|read| read.contains("Readable")),
            "{:?}",
            turn.results
        );
    }
}
