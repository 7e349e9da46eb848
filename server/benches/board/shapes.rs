//! Boards and tasks of awkward shapes.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::rig::{Rig, SUBMISSION, task};
use crate::timing;

pub async fn run() -> Result<()> {
    chain().await?;
    fan().await?;
    large_submissions().await?;
    unclaimable().await
}

/// `{n}` in the call stands for the sample's number, from 1. A call without a method is a page.
async fn time(rig: &Rig, name: &str, samples: usize, who: &str, call: &str, body: &str) -> Result<()> {
    let (mut wire, mut times) = (rig.connect().await?, Vec::new());
    for sample in 1..=samples {
        let call = call.replace("{n}", &sample.to_string());
        let (method, path) =
            call.split_once(' ').map_or(("GET", call.clone()), |(it, path)| (it, format!("/api/v1{path}")));
        let start = Instant::now();
        wire.call(who, method, &path, body).await?;
        times.push(start.elapsed());
    }
    timing::report(name, times);
    Ok(())
}

async fn finish(rig: &Rig, task: &str) -> Result<()> {
    let mut wire = rig.connect().await?;
    let run = wire.post(&rig.agents[0], &format!("/tasks/{task}/claim"), "").await?;
    wire.post(&rig.agents[0], &format!("/runs/{run}/submit"), SUBMISSION).await.map(drop)
}

async fn chain() -> Result<()> {
    let (rig, start) = (Rig::start().await?, Instant::now());
    timing::heading("A chain, 10,000 deep");
    let link = |number: usize| {
        let before = if number.is_multiple_of(1_000) { format!("B-{number}") } else { (number - 1).to_string() };
        json!({"title": "Step", "ref": number.to_string(), "depends_on": Value::from_iter((number > 0).then_some(before))})
    };
    rig.publish(10_000, link).await?;
    timing::report("publish it all", vec![start.elapsed()]);
    let (start, edit) = (Instant::now(), r#"{"version": 1, "depends_on": ["B-10000"]}"#);
    let refusal = rig.connect().await?.call(&rig.owner, "PATCH", "/api/v1/tasks/B-1", edit).await.map(drop);
    ensure!(refusal.is_err_and(|refusal| refusal.to_string().contains("409")), "the loop was not refused");
    timing::report("refuse to close it into a loop", vec![start.elapsed()]);
    time(
        &rig,
        "add to its end",
        20,
        &rig.owner,
        "POST /boards/B/tasks",
        r#"{"title": "t", "depends_on": ["B-10000"]}"#,
    )
    .await?;
    time(&rig, "the page of a task in the middle", 20, &rig.browser, "/tasks/B-5000", "").await?;
    time(&rig, "graph page", 20, &rig.browser, "/boards/B/graph", "").await?;
    finish(&rig, "B-1").await?;
    time(&rig, "close the first", 1, &rig.owner, "POST /tasks/B-1/close", "").await
}

async fn fan() -> Result<()> {
    let (rig, start) = (Rig::start().await?, Instant::now());
    timing::heading("One task with 10,000 dependants");
    rig.publish(1, task).await?;
    rig.publish(10_000, |_| json!({"title": "After", "depends_on": ["B-1"]})).await?;
    timing::report("publish them all", vec![start.elapsed()]);
    time(&rig, "read it", 20, &rig.owner, "GET /tasks/B-1", "").await?;
    time(&rig, "its page", 20, &rig.browser, "/tasks/B-1", "").await?;
    time(&rig, "graph page", 20, &rig.browser, "/boards/B/graph", "").await?;
    time(&rig, "claim it", 1, &rig.agents[0], "POST /tasks/B-1/claim", "").await?;
    finish(&rig, "B-1").await?;
    time(&rig, "close it, which frees them all", 1, &rig.owner, "POST /tasks/B-1/close", "").await?;
    rig.report_memory("server memory")
}

async fn large_submissions() -> Result<()> {
    let rig = Rig::start().await?;
    timing::heading("Two runs of 1,000 items");
    rig.publish(1, |_| json!({"title": "Review", "kind": "review", "total_run_limit": 2})).await?;
    for (index, agent) in rig.agents[..2].iter().enumerate() {
        let item = |number| json!({"kind": "gap", "title": format!("Shard {number} was not read by {index}"), "evidence": task(number)["body"]});
        let review = json!({"verdict": "approve", "items": Value::from_iter((0..1_000).map(item))}).to_string();
        let run = rig.connect().await?.post(agent, "/tasks/B-1/claim", "").await?;
        time(&rig, "submit", 1, agent, &format!("POST /runs/{run}/submit"), &review).await?;
    }
    time(&rig, "read it", 20, &rig.owner, "GET /tasks/B-1", "").await?;
    time(&rig, "workbench page", 20, &rig.browser, "/tasks/B-1", "").await?;
    time(
        &rig,
        "decide one",
        20,
        &rig.owner,
        "POST /items/B-1-r1-i{n}/disposition",
        r#"{"action": "accept", "note": "n"}"#,
    )
    .await?;
    time(&rig, "export as SARIF", 20, &rig.owner, "GET /tasks/B-1/export?format=sarif", "").await?;
    time(&rig, "board page", 20, &rig.browser, "/boards/B", "").await?;

    timing::heading("A diff of 1 MiB");
    rig.publish(1, task).await?;
    let lines: String =
        (0..26_000).map(|number| format!("+let count_{number:05} = rows(\"shard\").len();\n")).collect();
    let diff = format!("--- a/count.rs\n+++ b/count.rs\n@@ -0,0 +1,26000 @@\n{lines}");
    let work = json!({"summary": "s", "artifacts": [{"name": "change.diff", "text": diff}]}).to_string();
    let mut wire = rig.connect().await?;
    wire.post(&rig.agents[0], "/tasks/B-2/claim", "").await?;
    time(&rig, "submit", 1, &rig.agents[0], "POST /runs/B-2-r1/submit", &work).await?;
    time(&rig, "task page", 20, &rig.browser, "/tasks/B-2", "").await?;
    let whole =
        format!("/fn/draw_artifact?id=B-2&name=change.diff&sha256={}", countersign_protocol::text::sha256(&diff));
    time(&rig, "draw all of it", 20, &rig.browser, &whole, "").await?;
    wire.post(&rig.owner, "/boards/B/tasks", r#"{"title": "Review", "kind": "review", "subjects": ["B-2"]}"#).await?;
    wire.post(&rig.owner, "/tasks/B-3/claim", "").await?;
    time(&rig, "review form, with the diff", 20, &rig.browser, "/tasks/B-3", "").await?;
    rig.report_memory("server memory")
}

async fn unclaimable() -> Result<()> {
    let rig = Rig::start().await?;
    timing::heading("100,000 ready tasks, all for others");
    let for_others = |number: usize| match number % 2 {
        0 => json!({"title": "t", "priority": 0, "assignees": [format!("agent-{}", 1 + number % 63)]}),
        _ => {
            json!({"title": "t", "priority": 0, "capabilities": [{"key": format!("gpu:{}", number % 20), "description": "d"}]})
        }
    };
    rig.publish(100_000, for_others).await?;
    time(&rig, "claim, finding nothing", 50, &rig.agents[0], "POST /boards/B/claim", "").await?;
    rig.publish(50, task).await?;
    time(&rig, "inbox", 50, &rig.agents[0], "GET /me/inbox", "").await?;
    time(&rig, "claim one of 50 behind them", 50, &rig.agents[0], "POST /boards/B/claim", "").await?;
    time(&rig, "your-turn page", 20, &rig.browser, "/inbox", "").await
}
