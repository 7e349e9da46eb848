//! Each bad request gets its documented error, naming the cause, and changes nothing.

use countersign_protocol::limits;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::*;

/// With work that is running (`PEN-1-r1`) and a review that is running (`PEN-2-r1`).
async fn app_with_runs() -> App {
    let app = App::start().await;
    for (number, kind) in [(1, "work"), (2, "review")] {
        app.post("/boards/PEN/tasks", json!({"title": "t", "kind": kind})).await;
        app.post(&format!("/tasks/PEN-{number}/claim"), json!({})).await;
    }
    app
}

/// Each case is a `METHOD path`, a body, and words that the refusal must have.
async fn assert_refused(app: &App, (status, code): (u16, &str), cases: Vec<(&str, Vec<u8>, &str)>) {
    let state =
        async || [app.get("/boards/PEN").await.text, app.get("/tasks/PEN-1").await.text, app.get("/agents").await.text];
    let before = state().await;
    for (route, body, words) in cases {
        let (method, path) = route.split_once(' ').unwrap();
        let reply = send(app.api(method.parse().unwrap(), path).body(body)).await;
        let problem = reply.json();
        assert_eq!((reply.status, problem["code"].as_str().unwrap()), (status, code), "{route} {words}: {problem}");
        assert!(problem["detail"].as_str().unwrap().contains(words), "{route}: no \"{words}\" in {problem}");
    }
    assert_eq!(state().await, before);
}

fn body(value: Value) -> Vec<u8> {
    value.to_string().into()
}

const PUBLISH: &str = "POST /boards/PEN/tasks";

#[tokio::test]
async fn malformed_and_unknown_input_is_invalid() {
    let deep = format!(r#"{{"labels": {}}}"#, "[".repeat(10_000));
    let cases = vec![
        (PUBLISH, r#"{"title": "t""#.into(), "is not JSON"),
        (PUBLISH, r#"{"title": "t"} x"#.into(), "is not JSON"),
        (PUBLISH, b"{\"title\": \"\xff\"}".into(), "is not JSON"),
        (PUBLISH, r#"{"title": "\ud800"}"#.into(), "is not JSON"),
        (PUBLISH, deep.into(), "recursion limit"),
        (PUBLISH, r#"["t"]"#.into(), "must be a JSON object"),
        (PUBLISH, r#"{"title": "a", "title": "b"}"#.into(), "duplicate field `title`"),
        (PUBLISH, vec![], "title is required"),
        (PUBLISH, body(json!({"title": "t", "colour": "red"})), "colour is not a field"),
        (
            PUBLISH,
            body(json!({"title": "t", "capabilities": [{"key": "k", "why": 1}]})),
            "capabilities[0].why is not a field",
        ),
        (PUBLISH, body(json!({"title": "t", "priority": 5})), "priority must be from 0 to 4"),
        (PUBLISH, body(json!({"title": "t", "total_run_limit": 65})), "from 1 to 64"),
        (PUBLISH, body(json!({"title": "t", "lease_seconds": 2_592_001})), "lease_seconds"),
        (PUBLISH, body(json!({"title": "t", "kind": "review", "subjects": ["PEN-2"]})), "must be work tasks"),
        ("PATCH /tasks/PEN-1", body(json!({"title": "t"})), "version is required"),
        ("PATCH /tasks/PEN-1", body(json!({"version": 1, "kind": "review"})), "kind is not a field"),
        ("PATCH /tasks/PEN-1", body(json!({"version": 1, "draft": true})), "draft is not a field"),
        ("POST /runs/PEN-1-r1/submit", body(json!({"summary": "s", "verdict": "approve"})), "belongs to a review"),
        ("POST /runs/PEN-2-r1/submit", body(json!({"verdict": "request_changes"})), "at least one finding"),
        ("POST /runs/PEN-1-r1/checkpoint", vec![], "note is required"),
        ("POST /boards/PEN/claim", body(json!({"confirm": []})), "confirm is not a field"),
        ("POST /boards/PEN/claim?wait=51", vec![], "wait must be from 0 to 50"),
        ("POST /boards", body(json!({"key": "A-B", "name": "n"})), "key must be"),
        ("POST /agents", body(json!({"name": "a", "harness": "h", "role": "maintainer"})), "member or viewer"),
        ("GET /boards/PEN/tasks?limit=1001", vec![], "limit must be from 1 to 1000"),
        ("GET /boards/PEN/tasks?column=done", vec![], "column is wrong"),
        ("GET /boards/PEN/tasks?colour=red", vec![], "colour is not a field"),
        ("GET /boards/PEN/events?after=x", vec![], "after must be"),
        ("GET /me/inbox?after=x", vec![], "after must be"),
    ];
    assert_refused(&app_with_runs().await, (422, "invalid"), cases).await;
}

#[tokio::test]
async fn every_bad_field_is_named_at_once() {
    let task = json!({"title": " ", "priority": -1, "kind": "chore", "colour": "red", "labels": ["a", 7]});
    let problem = App::start().await.post("/boards/PEN/tasks", task).await.json();
    let mut fields: Vec<&str> =
        problem["errors"].as_array().unwrap().iter().map(|error| error["field"].as_str().unwrap()).collect();
    fields.sort_unstable();
    assert_eq!(fields, ["colour", "kind", "labels[1]", "priority", "title"]);
}

#[tokio::test]
async fn a_nul_in_any_text_is_invalid() {
    let nul = "a\0b";
    let mut cases: Vec<_> = [
        (PUBLISH, json!({"title": nul})),
        (PUBLISH, json!({"title": "t", "body": nul})),
        (PUBLISH, json!({"title": "t", "labels": [nul]})),
        (PUBLISH, json!({"title": "t", "assignees": [nul]})),
        (PUBLISH, json!({"title": "t", "capabilities": [{"key": "k", "description": nul}]})),
        ("POST /tasks/PEN-1/comments", json!({"note": nul})),
        ("POST /runs/PEN-1-r1/submit", json!({"summary": "s", "revision": nul})),
        ("POST /runs/PEN-1-r1/submit", json!({"summary": "s", "artifacts": [{"name": "n", "text": nul}]})),
        (
            "POST /runs/PEN-2-r1/submit",
            json!({"verdict": "approve", "items": [{"kind": "gap", "title": "t", "evidence": nul}]}),
        ),
        ("POST /agents", json!({"name": nul, "harness": "h"})),
    ]
    .map(|(route, fields)| (route, body(fields), "NUL"))
    .into();
    cases.extend([
        ("GET /boards/PEN/tasks?q=%00", vec![], "NUL"),
        ("GET /boards/PEN/tasks?revision=%00", vec![], "NUL"),
    ]);
    let app = app_with_runs().await;
    assert_refused(&app, (422, "invalid"), cases).await;
    let missing = [
        "GET /agents/%00",
        "GET /tasks/%00",
        "GET /tasks/%FF",
        "GET /tasks/PEN-1/artifacts/%FF",
        "GET /tasks/PEN-99",
        "GET /runs/PEN-1-r9",
        "GET /nowhere",
    ];
    assert_refused(&app, (404, "not_found"), missing.map(|route| (route, vec![], "")).into()).await;
}

#[tokio::test]
async fn each_limit_refuses_one_more_and_admits_itself() {
    let app = app_with_runs().await;
    let stock = app.post("/boards/PEN/tasks/batch", json!({"tasks": vec![json!({"title": "t"}); limits::BATCH]})).await;
    assert_eq!(stock.status, 200);
    let at = |extra: usize| {
        let artifacts: Vec<_> =
            (0..limits::ARTIFACTS + extra).map(|index| json!({"name": index.to_string(), "text": "t"})).collect();
        let gap = json!({"kind": "gap", "title": "t", "evidence": "e"});
        let dependencies: Vec<_> = (1..=limits::DEPENDENCIES + extra).map(|number| format!("PEN-{number}")).collect();
        let padding = " ".repeat(limits::REQUEST_BYTES + extra - r#"{"title":"t"}"#.len());
        vec![
            (PUBLISH, format!(r#"{{"title":"t"}}{padding}"#).into(), "8 MiB"),
            (PUBLISH, body(json!({"title": "é".repeat(500 + extra)})), "limit is 500"),
            (PUBLISH, body(json!({"title": "t", "body": "x".repeat(262_144 + extra)})), "limit is 262144"),
            (PUBLISH, body(json!({"title": "t", "depends_on": dependencies})), "depends_on has 1001 entries"),
            (
                "POST /boards/PEN/tasks/batch",
                body(json!({"tasks": vec![json!({"title": "t"}); 1000 + extra]})),
                "tasks has 1001",
            ),
            ("POST /runs/PEN-1-r1/submit", body(json!({"summary": "s", "artifacts": artifacts})), "limit is 32"),
            (
                "POST /runs/PEN-2-r1/submit",
                body(
                    json!({"verdict": "approve", "items": vec![gap; 1000 + extra], "artifacts": [{"name": "n", "text": "x".repeat((1 << 20) + extra)}]}),
                ),
                "artifacts[0].text has 1048577 bytes, and the limit is 1048576; items has 1001 entries",
            ),
        ]
    };
    assert_refused(&app, (413, "too_large"), at(1)).await;
    for (route, body, words) in at(0) {
        assert_eq!(
            send(app.api(Method::POST, route.trim_start_matches("POST ")).body(body)).await.status,
            200,
            "{words}"
        );
    }
}

#[tokio::test]
async fn a_dependency_loop_is_refused_with_the_loop() {
    let app = app_with_runs().await;
    app.post("/boards/PEN/tasks", json!({"title": "t", "depends_on": ["PEN-1"]})).await;
    let edit = body(json!({"version": 1, "depends_on": ["PEN-3"]}));
    assert_refused(&app, (409, "dependency_cycle"), vec![("PATCH /tasks/PEN-1", edit, "PEN-1 → PEN-3 → PEN-1")]).await;
}

#[tokio::test]
async fn a_body_saved_with_a_byte_order_mark_is_read() {
    let app = App::start().await;
    let reply =
        send(app.api(Method::POST, "/boards/PEN/tasks").body("\u{feff}{\"title\": \"Saved on Windows\"}\r\n")).await;
    assert_eq!(reply.json()["title"], "Saved on Windows");
}
