//! A scripted model on loopback, in the three streamed protocols that the real harnesses speak.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::{Json, Router};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::home::Home;

/// A conversation so far, whichever protocol it came in.
#[derive(Clone)]
pub struct Turn {
    pub agent: String,
    pub task: String,
    pub reason: String,
    /// What each of the model's tool calls gave.
    pub results: Vec<String>,
    /// The whole request.
    pub request: String,
}

pub enum Move {
    /// One of the board's tools.
    Call(&'static str, Value),
    /// With the harness's own tools.
    WriteFile(&'static str),
    ReadFile(String),
    Stop,
}

type Script = dyn Fn(Turn) -> BoxFuture<'static, Move> + Send + Sync;

#[derive(Clone)]
pub struct Model {
    script: Arc<Script>,
    pub turns: Arc<Mutex<Vec<Turn>>>,
}

impl Turn {
    /// The JSON in a result, out of whatever the harness wrapped it in.
    pub fn json(&self, index: usize) -> Value {
        let text = &self.results[index];
        let first: Value =
            serde_json::Deserializer::from_str(&text[text.find(['{', '[']).unwrap_or_else(|| panic!("{text}"))..])
                .into_iter()
                .next()
                .unwrap()
                .unwrap();
        first[0]["text"].as_str().map_or_else(|| first.clone(), |inner| serde_json::from_str(inner).unwrap())
    }
}

impl Model {
    /// Installs the makers' programs in `home`, and makes this their user's own model.
    pub async fn for_harnesses(
        home: &mut Home,
        programs: &[&str],
        script: impl Fn(Turn) -> BoxFuture<'static, Move> + Send + Sync + 'static,
    ) -> Self {
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(
            routes.lines().count() <= 1,
            "real harnesses run only where there is nothing but loopback: use scripts/test --full"
        );
        let installed = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/harnesses/node_modules/.bin");
        programs.iter().for_each(|name| {
            std::os::unix::fs::symlink(installed.join(name).canonicalize().unwrap(), home.path("bin").join(name))
                .unwrap()
        });

        let model = Self { script: Arc::new(script), turns: Arc::default() };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(
            axum::serve(
                listener,
                Router::new().route("/v1/{*call}", axum::routing::post(answer)).with_state(model.clone()),
            )
            .into_future(),
        );

        home.write(
            ".claude/settings.json",
            &json!({"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}}).to_string(),
        );
        let provider =
            format!("name = \"mock\"\nbase_url = \"{url}/v1\"\nenv_key = \"MOCK_KEY\"\nwire_api = \"responses\"");
        home.write(
            ".codex/config.toml",
            &format!("model = \"mock\"\nmodel_provider = \"mock\"\n[model_providers.mock]\n{provider}\n"),
        );
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"}, "models": {"m": {}}});
        // A lax setting of the user's own, which the fleet must override.
        home.write(".config/opencode/opencode.json", &json!({"model": "mock/m", "provider": {"mock": provider}, "permission": {"bash": "allow", "edit": "allow"}}).to_string());
        let switches = [
            "MOCK_KEY",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_AUTOUPDATE",
        ];
        home.variables.extend(switches.map(|name| (name.into(), "1".into())));
        model
    }
}

fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text_of(&part["text"])).collect(),
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn read_turn(body: &Value) -> Option<Turn> {
    let request = body.to_string();
    let between = |before: &str, after: &str| Some(request.split_once(after)?.0.rsplit_once(before)?.1.to_owned());
    let mut results = Vec::new();
    for message in body["messages"].as_array().or(body["input"].as_array())? {
        let blocks = message["content"].as_array().into_iter().flatten();
        results.extend(blocks.filter(|block| block["type"] == "tool_result").map(|block| text_of(&block["content"])));
        results.extend((message["role"] == "tool").then(|| text_of(&message["content"])));
        results.extend((message["type"] == "function_call_output").then(|| text_of(&message["output"])));
    }
    Some(Turn {
        agent: between("You are ", ", an agent on a Countersign board")?,
        task: between(" ", " needs you (")?,
        reason: request.split_once(" needs you (")?.1.split(')').next()?.into(),
        results,
        request,
    })
}

async fn answer(State(model): State<Model>, Path(call): Path<String>, Json(body): Json<Value>) -> impl IntoResponse {
    let turn = read_turn(&body);
    let id = format!("call_{}", turn.as_ref().map_or(0, |turn| turn.results.len()));
    model.turns.lock().unwrap().extend(turn.clone());
    let chosen = match turn {
        Some(turn) => (model.script)(turn).await,
        None => Move::Stop,
    };
    let events = match call.as_str() {
        "messages" => messages(&id, chosen),
        "responses" => responses(&id, chosen),
        _ => completions(&id, chosen),
    };
    let event = |data: &Value| {
        data["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default() + &format!("data: {data}\n\n")
    };
    ([("content-type", "text/event-stream")], events.iter().map(event).collect::<String>())
}

fn messages(id: &str, chosen: Move) -> Vec<Value> {
    let tool = |name: String, input: Value| {
        (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        )
    };
    let (block, delta, stop) = match chosen {
        Move::Call(name, input) => tool(format!("mcp__countersign__{name}"), input),
        Move::WriteFile(path) => tool("Write".into(), json!({"file_path": path, "content": "written\n"})),
        Move::ReadFile(path) => tool("Read".into(), json!({"file_path": path})),
        Move::Stop => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    vec![
        json!({"type": "message_start", "message": {"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, chosen: Move) -> Vec<Value> {
    let shell = |line: String| json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": json!({"cmd": line, "login": false}).to_string()});
    let item = match chosen {
        Move::Call(name, input) => {
            json!({"type": "function_call", "call_id": id, "namespace": "mcp__countersign", "name": name, "arguments": input.to_string()})
        }
        Move::WriteFile(path) => shell(format!("echo written > {path}")),
        Move::ReadFile(path) => shell(format!("cat {path}")),
        Move::Stop => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}}),
    ]
}

fn completions(id: &str, chosen: Move) -> Vec<Value> {
    let tool = |name: String, input: Value| {
        (
            json!({"role": "assistant", "tool_calls": [{"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}}]}),
            "tool_calls",
        )
    };
    let (delta, finish) = match chosen {
        Move::Call(name, input) => tool(format!("countersign_{name}"), input),
        Move::WriteFile(path) => tool("write".into(), json!({"filePath": path, "content": "written\n"})),
        Move::ReadFile(path) => tool("read".into(), json!({"filePath": path})),
        Move::Stop => (json!({"role": "assistant", "content": "Done."}), "stop"),
    };
    vec![
        json!({"id": id, "choices": [{"index": 0, "delta": delta}]}),
        json!({"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
    ]
}
