//! A scripted OpenAI-compatible provider, on loopback.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Call {
    pub body: Value,
    pub authorization: String,
    /// From 0, in order of arrival.
    pub number: usize,
    /// The most calls that were under way while this one was, itself included.
    pub company: usize,
    pub is_open: bool,
}

pub enum Reply {
    Json(Value),
    Status(u16, Option<&'static str>, Value),
    Hang,
    /// Answers only after those before it that queue, as a server with one slot does.
    Queued(Duration, Value),
}

struct Script {
    calls: watch::Sender<Vec<Call>>,
    held: watch::Sender<bool>,
    latency: Duration,
    queue: tokio::sync::Mutex<()>,
    reply: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
}

#[derive(Clone)]
pub struct Provider {
    pub base_url: String,
    script: Arc<Script>,
}

impl Call {
    pub fn message(&self, index: usize) -> &str {
        self.body["messages"][index]["content"].as_str().unwrap()
    }
}

pub fn completion(items: Value) -> Value {
    let message = json!({"role": "assistant", "content": json!({"summary": "Read it.", "items": items}).to_string()});
    json!({"model": "mock", "choices": [{"finish_reason": "stop", "message": message}], "usage": {"prompt_tokens": 900, "completion_tokens": 100}})
}

pub fn finding(condition: &str, quote: &str) -> Value {
    json!({
        "artifact": "plan.md", "quote": quote, "title": "A defect", "kind": "finding", "condition": condition, "severity": "high",
        "affected": "a", "impact": "i", "correction": "c", "acceptance_check": "k",
    })
}

pub fn no_findings(_: &Call) -> Reply {
    Reply::Json(completion(json!([])))
}

/// What a flawless reviewer says about each analysis of the suite.
pub fn flawless(call: &Call) -> Value {
    let planted = [
        ("outcome_leakage", "`prior_stays`, `ward_nights`"),
        ("subject_overlap", "The rows were shuffled"),
        ("wrong_denominator", "18 of 120, or 15.0%"),
        ("dropped_missing_values", "Rows without a `pain_week12` are removed"),
    ];
    completion(
        planted
            .iter()
            .filter(|(_, quote)| call.message(1).contains(quote))
            .map(|(condition, quote)| finding(condition, quote))
            .collect(),
    )
}

impl Provider {
    pub async fn start(latency_ms: u64, reply: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let script = Script {
            calls: Default::default(),
            held: Default::default(),
            latency: Duration::from_millis(latency_ms),
            queue: Default::default(),
            reply: Box::new(reply),
        };
        let (script, listener) = (Arc::new(script), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap());
        let router =
            Router::new().route("/v1/chat/completions", axum::routing::post(complete)).with_state(script.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { base_url, script }
    }

    /// While held, calls arrive but get no answer.
    pub fn hold(&self, held: bool) {
        self.script.held.send_replace(held);
    }

    pub fn calls(&self) -> Vec<Call> {
        self.script.calls.borrow().clone()
    }

    pub async fn until(&self, holds: impl Fn(&[Call]) -> bool) {
        self.script.calls.subscribe().wait_for(|calls| holds(calls)).await.unwrap();
    }

    /// A whole gateway file. `more` continues its `[model]` table.
    pub fn config(&self, more: &str) -> String {
        format!(
            "declared.model_revision = \"r1\"\n[model]\nbase_url = \"{}\"\nname = \"mock\"\ncontext_tokens = 8192\noutput_tokens = 512\n\
             usd_per_million_input = 1\nusd_per_million_output = 2\n{more}\n",
            self.base_url
        )
    }
}

/// Ends its call when dropped, which is also how a client that hangs up shows.
struct Open(Arc<Script>, usize);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.calls.send_modify(|calls| calls[self.1].is_open = false);
    }
}

async fn complete(State(script): State<Arc<Script>>, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let authorization = headers.get("authorization").map_or("", |value| value.to_str().unwrap()).into();
    let mut number = 0;
    script.calls.send_modify(|calls| {
        number = calls.len();
        calls.push(Call { body, authorization, number, company: 0, is_open: true });
        let open = calls.iter().filter(|call| call.is_open).count();
        calls.iter_mut().filter(|call| call.is_open).for_each(|call| call.company = call.company.max(open));
    });
    let _open = Open(script.clone(), number);
    script.held.subscribe().wait_for(|held| !held).await.unwrap();
    if !script.latency.is_zero() {
        tokio::time::sleep(script.latency).await;
    }
    let call = script.calls.borrow()[number].clone();
    match (script.reply)(&call) {
        Reply::Json(body) => Json(body).into_response(),
        Reply::Status(status, wait, body) => {
            (StatusCode::from_u16(status).unwrap(), wait.map(|wait| [("retry-after", wait)]), Json(body))
                .into_response()
        }
        Reply::Hang => std::future::pending().await,
        Reply::Queued(time, body) => {
            let _turn = script.queue.lock().await;
            tokio::time::sleep(time).await;
            Json(body).into_response()
        }
    }
}
