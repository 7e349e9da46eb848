//! A typed client for the HTTP API.

use std::time::Duration;

use countersign_protocol::*;
use reqwest::header::{self, HeaderMap};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// For a whole board.
const TRANSFER: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Problem),
    #[error("no Countersign server answered at {url}")]
    Unanswered { url: String, source: reqwest::Error },
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    token: SecretString,
}

/// Methods of the form `POST path` with a body.
macro_rules! commands {
    ($($name:ident($id:ident: $id_type:ty, $body:ty) -> $answer:ty = $path:literal;)+) => {$(
        pub async fn $name(&self, $id: $id_type, body: &$body) -> Result<$answer> {
            self.post(&format!($path, $id), body).await
        }
    )+};
}

impl Client {
    /// `url` is the server's root, such as `http://127.0.0.1:3000`.
    pub fn new(url: &str, token: impl Into<SecretString>) -> Result<Self> {
        let mut builder = reqwest::Client::builder().timeout(Duration::from_secs(limits::WAIT_SECONDS as u64 + 30));
        if url.starts_with("http://") {
            // A proxy would read the token, and plain HTTP needs no certificates on the machine.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        builder = builder.connect_timeout(Duration::from_secs(10));
        let url = url.trim_end_matches('/').to_owned();
        let http = builder.build().map_err(|source| Error::Unanswered { url: url.clone(), source })?;
        Ok(Self { http, url, token: token.into() })
    }

    /// The same server and connections, as another actor.
    pub fn acting_as(&self, token: impl Into<SecretString>) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    commands! {
        create_task(board: BoardKey, NewTask) -> Task = "/boards/{}/tasks";
        create_tasks(board: BoardKey, NewTasks) -> List<Task> = "/boards/{}/tasks/batch";
        claim(task: TaskId, Claim) -> Run = "/tasks/{}/claim";
        close(task: TaskId, Close) -> Task = "/tasks/{}/close";
        finish(task: TaskId, Remark) -> Task = "/tasks/{}/finish";
        cancel(task: TaskId, Remark) -> Task = "/tasks/{}/cancel";
        publish(task: TaskId, Remark) -> Task = "/tasks/{}/publish";
        retry(task: TaskId, Remark) -> Task = "/tasks/{}/retry";
        pass(task: TaskId, Remark) -> Task = "/tasks/{}/pass";
        comment(task: TaskId, Remark) -> Task = "/tasks/{}/comments";
        next_round(task: TaskId, Remark) -> Task = "/tasks/{}/next-round";
        ask_specialists(task: TaskId, AskForReview) -> Task = "/tasks/{}/advisory";
        heartbeat(run: RunId, Remark) -> Run = "/runs/{}/heartbeat";
        checkpoint(run: RunId, Remark) -> Run = "/runs/{}/checkpoint";
        submit(run: RunId, Submission) -> Run = "/runs/{}/submit";
        release(run: RunId, Remark) -> Run = "/runs/{}/release";
        fail(run: RunId, Remark) -> Run = "/runs/{}/fail";
        return_run(run: RunId, Remark) -> Run = "/runs/{}/return";
        revoke(run: RunId, Remark) -> Run = "/runs/{}/revoke";
        decide(item: ItemId, NewDisposition) -> Item = "/items/{}/disposition";
        recheck(item: ItemId, NewRecheck) -> Item = "/items/{}/recheck";
    }

    pub async fn me(&self) -> Result<Profile> {
        self.get("/me", &()).await
    }

    pub async fn boards(&self) -> Result<Vec<BoardInfo>> {
        self.all("/boards").await
    }

    pub async fn create_board(&self, board: &NewBoard) -> Result<BoardInfo> {
        self.post("/boards", board).await
    }

    pub async fn register_agent(&self, agent: &NewAgent) -> Result<Agent> {
        self.post("/agents", agent).await
    }

    pub async fn agent(&self, name: &str) -> Result<Agent> {
        self.get(&agent_path(name, ""), &()).await
    }

    pub async fn edit_agent(&self, name: &str, edit: &AgentEdit) -> Result<Agent> {
        self.write(Method::PATCH, &agent_path(name, ""), edit).await
    }

    pub async fn retire_agent(&self, name: &str) -> Result<Agent> {
        self.write(Method::DELETE, &agent_path(name, ""), &Nothing {}).await
    }

    pub async fn renew_agent_token(&self, name: &str) -> Result<Agent> {
        self.post(&agent_path(name, "/token"), &Nothing {}).await
    }

    pub async fn revoke_agent_token(&self, name: &str) -> Result<Agent> {
        self.write(Method::DELETE, &agent_path(name, "/token"), &Nothing {}).await
    }

    pub async fn wakes(&self, name: &str, paging: &Paging) -> Result<List<Wake>> {
        self.get(&agent_path(name, "/wakes"), paging).await
    }

    pub async fn record_wake(&self, wake: &NewWake) -> Result<Wake> {
        self.post("/me/wakes", wake).await
    }

    pub async fn edit_task(&self, id: TaskId, edit: &TaskEdit) -> Result<Task> {
        self.write(Method::PATCH, &format!("/tasks/{id}"), edit).await
    }

    pub async fn claim_next(&self, board: BoardKey, waiting: &Waiting) -> Result<Option<Run>> {
        let response = self.send(self.request(Method::POST, &format!("/boards/{board}/claim")).query(waiting)).await?;
        if response.status() == StatusCode::NO_CONTENT { Ok(None) } else { self.parse(response).await }
    }

    pub async fn board(&self, key: BoardKey) -> Result<BoardInfo> {
        self.get(&format!("/boards/{key}"), &()).await
    }

    pub async fn task(&self, id: TaskId) -> Result<Task> {
        self.get(&format!("/tasks/{id}"), &()).await
    }

    pub async fn tasks(&self, board: BoardKey, query: &TaskQuery) -> Result<List<Card>> {
        self.get(&format!("/boards/{board}/tasks"), query).await
    }

    pub async fn events(&self, board: BoardKey, query: &Following) -> Result<List<Event>> {
        self.get(&format!("/boards/{board}/events"), query).await
    }

    pub async fn verify(&self, board: BoardKey, revision: &str) -> Result<Verification> {
        self.get(&format!("/boards/{board}/verification"), &OfRevision { revision: revision.into() }).await
    }

    pub async fn inbox(&self, query: &InboxQuery) -> Result<Inbox> {
        self.get("/me/inbox", query).await
    }

    pub async fn artifact(&self, task: TaskId, artifact: &Artifact) -> Result<String> {
        let response =
            self.send(self.request(Method::GET, &format!("/tasks/{task}/artifacts/{}", artifact.sha256))).await?;
        response.text().await.map_err(|source| self.unanswered(source))
    }

    pub async fn import(&self, board: BoardKey, options: &ImportOptions, file: Vec<u8>) -> Result<ImportReport> {
        let request = self.request(Method::POST, &format!("/boards/{board}/import")).timeout(TRANSFER);
        self.parse(self.send(request.query(options).body(file)).await?).await
    }

    /// `subject` is `/boards/KEY` or `/tasks/ID`. It gives `each` the file piece by piece.
    pub async fn export<E: From<Error>>(
        &self,
        subject: &str,
        options: &ExportOptions,
        mut each: impl FnMut(&[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut response =
            self.send(self.request(Method::GET, &format!("{subject}/export")).query(options).timeout(TRANSFER)).await?;
        while let Some(piece) = response.chunk().await.map_err(|source| self.unanswered(source))? {
            each(&piece)?;
        }
        Ok(())
    }

    /// Every page of a list.
    pub async fn all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut all, mut paging) = (Vec::new(), Paging { limit: Some(limits::PAGE as i64), after: None });
        loop {
            let List { items, next } = self.get(path, &paging).await?;
            all.extend(items);
            if next.is_none() {
                return Ok(all);
            }
            paging.after = next;
        }
    }

    /// One JSON-RPC message to the MCP endpoint.
    pub async fn mcp<T: DeserializeOwned>(&self, message: &impl Serialize) -> Result<T> {
        let request = self.http.post(format!("{}/mcp", self.url)).bearer_auth(self.token.expose_secret());
        self.parse(self.send(request.header("accept", "application/json, text/event-stream").json(message)).await?)
            .await
    }

    /// Passes someone's own request on, and gives whatever the server answers.
    pub async fn relay(&self, method: Method, path: &str, mut headers: HeaderMap, body: Vec<u8>) -> Result<Response> {
        for name in [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::CONNECTION] {
            headers.remove(name);
        }
        let request = self.http.request(method, format!("{}{path}", self.url)).headers(headers).body(body);
        request.send().await.map_err(|source| self.unanswered(source))
    }

    /// `path` is under `/api/v1`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.parse(self.send(self.request(Method::GET, path).query(query)).await?).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.write(Method::POST, path, body).await
    }

    async fn write<T: DeserializeOwned>(&self, method: Method, path: &str, body: &impl Serialize) -> Result<T> {
        self.parse(self.send(self.request(method, path).json(body)).await?).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/api/v1{path}", self.url)).bearer_auth(self.token.expose_secret())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|source| self.unanswered(source))?;
        if response.status().is_success() { Ok(response) } else { Err(Error::Refused(self.parse(response).await?)) }
    }

    async fn parse<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        response.json().await.map_err(|source| self.unanswered(source))
    }

    fn unanswered(&self, source: reqwest::Error) -> Error {
        Error::Unanswered { url: self.url.clone(), source }
    }
}

impl Error {
    pub fn code(&self) -> Code {
        match self {
            Self::Refused(problem) => problem.code,
            Self::Unanswered { .. } => Code::Unavailable,
        }
    }

    pub fn may_pass(&self) -> bool {
        self.code().may_pass()
    }
}

fn agent_path(name: &str, rest: &str) -> String {
    // No name has these, and in a path they would lead somewhere else.
    format!("/agents/{}{rest}", name.replace(['/', '\\', '?', '#', '%'], "!"))
}
