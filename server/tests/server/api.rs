use countersign_protocol::{Role, Waiting};
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::*;

#[tokio::test]
async fn the_documented_names_carry_a_task_from_publication_to_close() {
    let app = App::start().await;
    let agent =
        app.post("/agents", json!({"name": "Worker 1", "harness": "Claude Code", "boards": ["pen"]})).await.json();
    let as_agent = async |path: &str, body: Value| {
        send(
            app.request(Method::POST, &format!("/api/v1{path}"))
                .bearer_auth(agent["token"].as_str().unwrap())
                .json(&body),
        )
        .await
    };
    let known = app.get("/agents/worker%201").await.json();
    assert_eq!(
        (&known["harness"], &known["registered_by"], known.get("token")),
        (&json!("claude-code"), &json!("operator"), None)
    );

    assert_eq!(as_agent("/boards/pen/claim?wait=", json!({})).await.status, 204);
    let task = app.post("/boards/pen/tasks", json!({"title": "Count", "checks": ["It sums"]})).await.json();
    assert_eq!(
        (&task["id"], &task["column"], &task["priority"], &task["version"]),
        (&json!("PEN-1"), &json!("ready"), &json!(2), &json!(1))
    );
    let run = as_agent("/tasks/pen-1/claim", json!({})).await.json();
    assert_eq!((&run["task"], &run["actor"], &run["state"]), (&json!("PEN-1"), &json!("Worker 1"), &json!("active")));
    run["lease_expires_at"].as_str().unwrap().parse::<countersign_protocol::Timestamp>().unwrap();

    let submission =
        json!({"summary": "Done", "revision": "abc", "artifacts": [{"name": "a.html", "text": "<b>é</b>"}]});
    let run = as_agent(&format!("/runs/{}/submit", run["id"].as_str().unwrap()), submission).await.json();
    let artifact =
        app.get(&format!("/tasks/PEN-1/artifacts/{}", run["artifacts"][0]["sha256"].as_str().unwrap())).await;
    assert_eq!((artifact.text.as_str(), artifact.header("content-type")), ("<b>é</b>", "text/plain; charset=utf-8"));
    assert_eq!(app.get("/boards/PEN/tasks?column=&q=&revision=abc").await.json()["items"][0]["title"], "Count");

    let blocked = send(app.api(Method::POST, "/tasks/PEN-1/close")).await;
    assert_eq!((blocked.status, blocked.header("content-type")), (409, "application/problem+json"));
    let problem = blocked.json();
    assert_eq!(
        (&problem["status"], &problem["code"], &problem["unmet"][0]["code"]),
        (&json!(409), &json!("close_blocked"), &json!("checks_unverified"))
    );
    assert_eq!(app.post("/tasks/PEN-1/close", json!({"verified": [0]})).await.json()["state"], "closed");
}

#[tokio::test]
async fn what_is_in_person_answers_with_the_pages_address() {
    let app = App::reached_at(Some("https://countersign.example.com")).await;
    app.post("/boards/PEN/tasks", json!({"title": "Review", "kind": "review"})).await;
    let problem = app.post("/items/PEN-1-r1-i1/approve", json!({})).await.json();
    let page = "https://countersign.example.com/tasks/PEN-1?item=PEN-1-r1-i1#PEN-1-r1-i1";
    assert_eq!((&problem["code"], &problem["page"]), (&json!("in_person_required"), &json!(page)));
}

#[tokio::test]
async fn an_idempotency_key_is_bound_to_its_actor_and_its_request() {
    let app = App::start().await;
    let other = app.agent(&app.operator, "other", Role::Member).await;
    let create = async |login: &Login, title: &str| {
        let request = app.request(Method::POST, "/api/v1/boards/PEN/tasks").bearer_auth(&login.token);
        send(request.header("Idempotency-Key", "k").json(&json!({"title": title}))).await
    };
    let first = create(&app.operator, "Once").await;
    assert_eq!(create(&app.operator, "Once").await.text, first.text);
    assert_eq!(create(&app.operator, "Another").await.status, 422);
    assert_eq!(create(&other, "Once").await.json()["id"], "PEN-2");

    let claim = async || send(app.api(Method::POST, "/boards/PEN/claim").header("Idempotency-Key", "c")).await.text;
    assert_eq!(claim().await, claim().await);
    assert_eq!(app.get("/boards/PEN").await.json()["counts"], json!({"ready": 1, "running": 1}));
}

#[tokio::test]
async fn a_stream_resumes_after_its_last_event_and_ends_with_the_token() {
    let app = App::start().await;
    let agent = app.agent(&app.operator, "agent", Role::Viewer).await;
    let request = app.request(Method::GET, "/api/v1/boards/PEN/events?after=0").bearer_auth(&agent.token);
    let mut stream = request.header("accept", "text/event-stream").header("last-event-id", "2").send().await.unwrap();
    app.post("/boards/PEN/tasks", json!({"title": "Line one\n\ndata: forged"})).await;
    let mut text = String::new();
    while !text.ends_with("}\n\n") {
        text += str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
    }
    let fields: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with(':')).collect();
    assert_eq!((fields.len(), fields[0]), (2, "id: 3"), "{text}");
    assert!(fields[1].contains(r#""kind":"task.published""#));

    send(app.api(Method::DELETE, "/agents/agent")).await;
    assert_eq!(stream.chunk().await.unwrap(), None);
}

#[tokio::test]
async fn stopping_answers_held_requests() {
    let app = App::start().await;
    let (client, key) = (app.client(&app.operator), app.key);
    let held = tokio::spawn(async move { client.claim_next(key, &Waiting { wait: Some(50) }).await });
    app.server.board.stop();
    assert_eq!(held.await.unwrap().unwrap(), None);
}

#[tokio::test]
async fn every_reference_in_the_openapi_document_resolves() {
    fn references<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(value.get("$ref").and_then(Value::as_str));
        let children = value
            .as_object()
            .into_iter()
            .flat_map(|object| object.values())
            .chain(value.as_array().into_iter().flatten());
        children.for_each(|child| references(child, found));
    }
    let document = App::start().await.get("/openapi.json").await.json();
    assert_eq!(document["components"]["schemas"]["TaskKind"]["enum"], json!(["work", "review"]));
    let mut found = vec![];
    references(&document, &mut found);
    assert!(found.contains(&"#/components/schemas/NewTask"));
    for reference in found {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
    }
}
