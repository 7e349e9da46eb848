//! Stands between a writing harness and the server, and adds the commit and the diff to its submission.
//!
//! A harness without a shell can't commit, and a model asked to copy a diff would get it wrong.

use std::sync::Arc;

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use countersign_client::Client;
use countersign_git::Worktree;
use countersign_protocol::text::excerpt;
use countersign_protocol::{Code, RunId, TaskId, limits};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::Agent;

/// Stops when dropped.
pub struct Relay {
    pub url: String,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
}

struct Work {
    client: Client,
    agent: String,
    authorization: String,
    task: TaskId,
    worktree: Arc<Worktree>,
}

impl Relay {
    pub async fn start(client: Client, agent: &Agent, task: TaskId, worktree: Arc<Worktree>) -> Result<Self> {
        let work = Work {
            client,
            agent: agent.name.clone(),
            authorization: format!("Bearer {}", agent.token),
            task,
            worktree,
        };
        let router = axum::Router::new()
            .fallback(pass_on)
            .layer(DefaultBodyLimit::max(limits::REQUEST_BYTES))
            .with_state(Arc::new(work));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        Ok(Self { url, _serving: AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future())) })
    }
}

async fn pass_on(State(work): State<Arc<Work>>, request: Parts, body: Bytes) -> Response {
    let refuse = |status, code: Code, why: String| (status, axum::Json(code.because(why))).into_response();
    // Any user of the machine can reach this port.
    if request.headers.get(header::AUTHORIZATION).is_none_or(|given| *given != work.authorization) {
        return refuse(
            StatusCode::UNAUTHORIZED,
            Code::Unauthenticated,
            "This address takes only its agent's token.".into(),
        );
    }
    let relayed = async {
        let body = work.completed(request.uri.path(), &body).await?.unwrap_or(body.into());
        let path = request.uri.path_and_query().map_or("/", |path| path.as_str());
        anyhow::Ok(work.client.relay(request.method, path, request.headers, body).await?)
    };
    match relayed.await {
        Ok(response) => axum::http::Response::from(response).map(Body::new),
        Err(error) => refuse(
            StatusCode::SERVICE_UNAVAILABLE,
            Code::Unavailable,
            format!("The fleet could not pass this on: {error:#}"),
        ),
    }
}

impl Work {
    /// The body to send in its place, if this request submits the wake's task.
    async fn completed(&self, path: &str, body: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut message: Value = serde_json::from_slice(body).unwrap_or_default();
        let (run, pointer) = match path.strip_prefix("/api/v1/runs/").and_then(|rest| rest.strip_suffix("/submit")) {
            Some(run) => (Some(run), ""),
            None if message["params"]["name"] == "submit" => {
                (message["params"]["arguments"]["run"].as_str(), "/params/arguments")
            }
            None => return Ok(None),
        };
        let is_ours = run.and_then(|run| run.parse::<RunId>().ok()).is_some_and(|run| run.task == self.task);
        let Some(submission) = message.pointer_mut(pointer).filter(|it| is_ours && it.is_object()) else {
            return Ok(None);
        };
        let summary = submission["summary"].as_str().unwrap_or_default().to_owned();
        let Some((commit, change)) =
            self.worktree.commit(&self.agent, &format!("{}: {}", self.task, excerpt(&summary))).await?
        else {
            return Ok(None);
        };
        let ours = change.artifacts()?;
        let mut artifacts = submission["artifacts"].as_array().cloned().unwrap_or_default();
        artifacts.retain(|theirs| ours.iter().all(|it| theirs["name"] != it.name));
        artifacts.extend(ours.iter().map(|it| json!(it)));
        submission["summary"] =
            format!("{summary}\n\nOn the branch `{}`: {}", self.worktree.branch, change.summary()).into();
        (submission["revision"], submission["artifacts"]) = (commit.into(), artifacts.into());
        Ok(Some(serde_json::to_vec(&message)?))
    }
}
