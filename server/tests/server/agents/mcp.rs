use countersign_protocol::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::*;

async fn rpc(app: &App, login: &Login, method: &str, params: Value) -> Value {
    let request = app
        .request(Method::POST, "/mcp")
        .bearer_auth(&login.token)
        .header("accept", "application/json, text/event-stream");
    send(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))).await.json()["result"]
        .take()
}

/// Its text, or its refusal.
async fn call(app: &App, login: &Login, tool: &str, arguments: Value) -> Result<String, String> {
    let result = rpc(app, login, "tools/call", json!({"name": tool, "arguments": arguments})).await;
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

#[tokio::test]
async fn the_tool_list_is_small_and_stands_alone() {
    let app = App::start().await;
    let list = rpc(&app, &app.operator, "tools/list", json!({})).await.to_string();
    assert!(list.len() <= 10_000, "{} bytes: {list}", list.len());
    assert!(!list.contains("$ref") && !list.contains("null") && !list.contains("waive"), "{list}");

    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let instructions = rpc(&app, &app.operator, "initialize", hello).await["instructions"].take();
    // Claude Code cuts them at 2 KiB.
    assert!(instructions.as_str().is_some_and(|text| text.contains("harness:distinct") && text.len() <= 2_048));
}

#[tokio::test]
async fn an_owner_a_worker_and_a_reviewer_need_nothing_but_the_tools() {
    let app = App::start().await;
    let mut agents = vec![];
    for name in ["owner", "worker-1", "reviewer"] {
        agents.push(app.agent(&app.operator, name, Role::Member).await);
    }
    let (owner, worker, reviewer) = (&agents[0], &agents[1], &agents[2]);
    let long = "é".repeat(30_000);
    let review = json!({"title": "Review", "kind": "review", "subjects": ["work"], "capabilities": [{"key": "harness:distinct"}]});
    let finding = json!({"kind": "finding", "title": "t", "evidence": "e", "affected": "a", "impact": "i", "correction": "c", "acceptance_check": "k"});
    for (who, tool, arguments, expected) in [
        (
            owner,
            "publish",
            json!({"board": "pen", "tasks": [{"ref": "work", "title": "Count"}, review]}),
            Ok("Needs PEN-1 submitted"),
        ),
        (owner, "edit", json!({"task": "PEN-1", "version": 1, "checks": ["It sums"]}), Ok("\"version\":2")),
        (worker, "inbox", json!({}), Ok("\"task\":\"PEN-1\"")),
        (worker, "claim", json!({}), Err("task is required")),
        (worker, "claim", json!({"board": "PEN", "task": ""}), Ok("PEN-1-r1")),
        (worker, "update_run", json!({"run": "PEN-1-r1", "action": "finish"}), Err("must be one of checkpoint")),
        (worker, "submit", json!({"run": "PEN-1-r1", "sumary": "s"}), Err("sumary is not a field here")),
        (
            worker,
            "submit",
            json!({"run": "PEN-1-r1", "summary": "Counted", "artifacts": [{"name": "a.txt", "text": long}]}),
            Ok("submitted"),
        ),
        (worker, "claim", json!({"task": "PEN-2"}), Err("not_independent: The rule not_author bars you")),
        (reviewer, "read", json!({"id": "PEN-2"}), Ok("\"summary\":\"Counted\"")),
        (reviewer, "read", json!({"id": "worker-1"}), Ok("\"registered_by\":\"operator\"")),
        (
            reviewer,
            "read",
            json!({"id": "PEN-2", "artifact": "a.txt"}),
            Ok("[6000 more characters: read again with offset 24000]"),
        ),
        (reviewer, "claim", json!({"task": "PEN-2"}), Err("confirm it in your claim")),
        (reviewer, "claim", json!({"task": "PEN-2", "confirm": ["harness:distinct"], "seen_runs": []}), Ok("PEN-2-r1")),
        (
            reviewer,
            "submit",
            json!({"run": "PEN-2-r1", "verdict": "request_changes", "items": [finding]}),
            Ok("submitted"),
        ),
        (owner, "close", json!({"task": "PEN-2"}), Err("owner must decide 1 item")),
        (owner, "decide", json!({"item": "PEN-2-r1-i1", "action": "fix", "note": "n"}), Ok("recheck_pending")),
        (
            owner,
            "update_task",
            json!({"task": "PEN-2", "action": "cancel"}),
            Err("Leave it to a person, at the page /tasks/PEN-2"),
        ),
        (owner, "recheck", json!({"item": "PEN-2-r1-i1", "passed": true, "evidence": "e"}), Ok("settled")),
        (
            &app.operator,
            "close",
            json!({"task": "PEN-1", "verified": [0], "waive": "Why not"}),
            Err("in_person_required"),
        ),
        (owner, "close", json!({"task": "PEN-1", "verified": [0]}), Ok("closed")),
        (owner, "search", json!({"board": "PEN", "column": "closed"}), Ok("\"title\":\"Count\"")),
    ] {
        let answer = call(&app, who, tool, arguments).await;
        let fits = match (&answer, expected) {
            (Ok(text), Ok(part)) | (Err(text), Err(part)) => text.contains(part),
            _ => false,
        };
        assert!(fits, "{tool}: {answer:?}, not {expected:?}");
    }
}

#[tokio::test]
async fn a_page_on_another_origin_is_refused() {
    let app = App::start().await;
    let request =
        app.request(Method::POST, "/mcp").bearer_auth(&app.operator.token).header("origin", "http://elsewhere.example");
    assert_eq!(send(request.json(&json!({}))).await.status, 403);
}
