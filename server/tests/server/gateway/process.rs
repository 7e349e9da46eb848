//! What only the real binary shows: its environment, its log, and its death.

use std::fs::File;

use countersign_store::scratch::Scratch;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::provider::*;
use super::rig::Files;
use crate::app::{PASSWORD, form, send};
use crate::process::{countersign, finish, on, serve};

/// The operator, with a token and a browser.
struct Visitor {
    url: String,
    token: String,
    session: String,
    http: reqwest::Client,
}

impl Visitor {
    async fn join(scratch: &Scratch, url: String) -> Self {
        let access: Value =
            serde_json::from_str(&finish(on(scratch, &["admin", "add-operator", "operator", "--json"])).await.text)
                .unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut visitor = Self { url, token: access["token"].as_str().unwrap().into(), session: String::new(), http };
        let secret = access["sign_in_url"].as_str().unwrap().rsplit('/').next().unwrap();
        let joined = send(visitor.form("join", json!({"secret": secret, "password": PASSWORD}))).await;
        visitor.session = joined.header("set-cookie").split(['=', ';']).nth(1).unwrap().into();
        visitor
    }

    fn signed_in(&self, request: RequestBuilder) -> RequestBuilder {
        let cookie = format!("countersign_session_{}={}", self.url.rsplit(':').next().unwrap(), self.session);
        request.bearer_auth(&self.token).header("cookie", cookie).header("sec-fetch-site", "same-origin")
    }

    fn form(&self, function: &str, fields: Value) -> RequestBuilder {
        self.signed_in(self.http.post(format!("{}/fn/{function}", self.url))).form(&form(&fields))
    }

    async fn get(&self, path: &str) -> crate::app::Reply {
        send(self.signed_in(self.http.get(format!("{}{path}", self.url)))).await
    }

    /// Approves a sequential review, which is PEN-2.
    async fn start_review(&self) {
        let mut answer = Value::Null;
        for (path, body) in [
            ("/boards", json!({"key": "PEN", "name": "n"})),
            ("/boards/PEN/tasks", json!({"title": "t"})),
            ("/tasks/PEN-1/claim", json!({})),
            ("/runs/PEN-1-r1/submit", json!({"summary": "s"})),
            ("/tasks/PEN-1/advisory", json!({})),
        ] {
            answer =
                send(self.signed_in(self.http.post(format!("{}/api/v1{path}", self.url))).json(&body)).await.json();
        }
        let approval =
            json!({"_target": "PEN-2", "direction": "approve", "identity": answer["advisory"]["plan"]["identity"]});
        assert_eq!(send(self.form("direct_specialists", approval)).await.status, 200);
    }

    async fn stopped_review(&self) -> Value {
        loop {
            let seq = self.get("/api/v1/boards/PEN").await.json()["seq"].clone();
            let advisory = self.get("/api/v1/tasks/PEN-2").await.json()["advisory"].take();
            if advisory["state"] != "running" {
                return advisory["calls"].as_array().unwrap().iter().map(|call| call["state"].clone()).collect();
            }
            self.get(&format!("/api/v1/boards/PEN/events?after={seq}&wait=50")).await;
        }
    }
}

#[tokio::test]
async fn a_call_that_a_kill_interrupts_is_never_sent_again() {
    let provider = Provider::start(0, |call| if call.number == 0 { no_findings(call) } else { Reply::Hang }).await;
    let (scratch, files) = (Scratch::new().await, Files::new(&provider.config("")));
    let start = || serve(on(&scratch, &["serve"]).env("COUNTERSIGN_GATEWAY", &files.config));
    let (server, url) = start();
    let mut visitor = Visitor::join(&scratch, url).await;
    visitor.start_review().await;
    provider.until(|calls| calls.len() == 2).await;
    drop(server);

    let (_server, url) = start();
    visitor.url = url;
    assert_eq!(visitor.stopped_review().await, json!(["done", "interrupted", "not_sent", "not_sent"]));
    assert_eq!(provider.calls().len(), 2);
}

#[tokio::test]
async fn the_key_reaches_the_provider_and_nothing_else() {
    const KEY: &str = "sk-live-0123456789abcdef";
    let echo = |call: &Call| match call.number {
        0 => Reply::Status(401, None, json!({"error": {"message": format!("Incorrect key: {}***", &KEY[..14])}})),
        2 => Reply::Json(completion(json!([finding("other", &call.authorization)]))),
        _ => Reply::Status(400, None, json!({"error": {"message": format!("Bad header: {}", call.authorization)}})),
    };
    let provider = Provider::start(0, echo).await;
    let (scratch, files) = (Scratch::new().await, Files::new(&provider.config("api_key_env = \"PROVIDER_KEY\"")));
    let log = files.directory.path().join("log");
    let mut command = on(&scratch, &["serve"]);
    command
        .env("COUNTERSIGN_GATEWAY", &files.config)
        .env("PROVIDER_KEY", KEY)
        .env("COUNTERSIGN_LOG", "trace")
        .stderr(File::create(&log).unwrap());
    let (_server, url) = serve(&mut command);
    let visitor = Visitor::join(&scratch, url).await;
    visitor.start_review().await;
    assert_eq!(visitor.stopped_review().await, json!(["failed", "failed", "done", "failed"]));
    assert_eq!(provider.calls()[0].authorization, format!("Bearer {KEY}"));

    let mut seen = send(visitor.form("test_connection", json!({"_form": "f"}))).await.text;
    for path in [
        "/tasks/PEN-2",
        "/tasks/PEN-1/preview",
        "/gateway",
        "/boards/PEN/activity",
        "/api/v1/tasks/PEN-2",
        "/api/v1/gateway",
        "/api/v1/boards/PEN/events",
    ] {
        seen += &visitor.get(path).await.text;
    }
    seen += &std::fs::read_to_string(log).unwrap();
    assert!(seen.contains("Bad header: Bearer [key]") && !seen.contains(&KEY[..12]));
}

#[tokio::test]
async fn a_relative_evidence_path_or_a_bad_file_stops_the_start_and_a_missing_one_does_not() {
    let (scratch, files) = (Scratch::new().await, Files::new("[model]\nname = 3\n"));
    for (variable, value, cause) in [
        ("COUNTERSIGN_REVIEW_QUALIFICATIONS", "evidence.json", "must be an absolute path"),
        ("COUNTERSIGN_GATEWAY", files.config.to_str().unwrap(), "gateway.toml: line 2"),
    ] {
        let mut command = countersign(&["serve", "--data", "unused"]);
        command.env(variable, value);
        let refused = finish(command).await;
        assert!(refused.code == 1 && refused.text.contains(cause), "{refused:?}");
    }
    let (_server, url) = serve(on(&scratch, &["serve"]).env("COUNTERSIGN_REVIEW_QUALIFICATIONS", &files.evidence));
    let evidence = Visitor::join(&scratch, url).await.get("/api/v1/gateway").await.json()["evidence"].take();
    assert_eq!(json!([evidence["state"], evidence["cause"]]), json!(["refused", "missing"]));
}
