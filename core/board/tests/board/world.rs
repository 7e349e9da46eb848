//! An installation with one board, and shorthands for acting on it.

use std::fmt::Debug;
use std::ops::Deref;

use countersign_board::{Board, Caller, ExposeSecret, SecretString};
use countersign_protocol::*;
use countersign_store::scratch::Scratch;
use countersign_store::{Store, values};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const PASSWORD: &str = "a long enough password";

pub struct World {
    pub board: Board,
    pub store: Store,
    pub scratch: Scratch,
    pub key: BoardKey,
    /// In person.
    pub operator: Caller,
    pub operator_token: Caller,
}

impl Deref for World {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.board
    }
}

pub fn input<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

pub fn none<T: Default>() -> T {
    T::default()
}

#[track_caller]
pub fn refused<T: Debug>(answer: Result<T, Problem>, code: Code) -> Problem {
    let problem = answer.unwrap_err();
    assert_eq!(problem.code, code, "{problem}");
    problem
}

pub fn fields(problem: &Problem) -> Vec<&str> {
    problem.errors.iter().map(|error| error.field.as_str()).collect()
}

pub fn unmet(task: &Task) -> Vec<&'static str> {
    task.unmet.iter().map(|unmet| unmet.code.as_str()).collect()
}

pub fn finding(title: &str) -> Value {
    json!({"kind": "finding", "title": title, "evidence": "e", "affected": "a", "impact": "i", "correction": "c", "acceptance_check": "k"})
}

pub fn secret_of(link: &SecretString) -> &str {
    link.expose_secret().strip_prefix("/join/").unwrap()
}

impl World {
    /// With no background work, so that only what a test does happens.
    pub async fn new() -> Self {
        let scratch = Scratch::new().await;
        let store = scratch.open().await;
        let board = Board::new(store.clone());
        let access = board.add_operator("operator").await.unwrap();
        let operator_token = board.authenticate_token(access.token.expose_secret()).await.unwrap();
        let session = board.join(secret_of(&access.link), "", PASSWORD.into()).await.unwrap();
        let operator = board.authenticate_session(session.expose_secret()).await.unwrap();
        let key = board.create_board(&operator, input(json!({"key": "pen", "name": "Penguins"}))).await.unwrap().key;
        Self { board, store, scratch, key, operator, operator_token }
    }

    pub async fn agent_with(&self, mut fields: Value) -> Caller {
        fields["boards"] = json!([self.key]);
        let agent = self.register_agent(&self.operator, input(fields)).await.unwrap();
        self.authenticate_token(&agent.token.unwrap()).await.unwrap()
    }

    /// Each on a harness of its own.
    pub async fn agents<const N: usize>(&self, names: [&str; N]) -> [Caller; N] {
        let mut agents = vec![];
        for name in names {
            agents.push(self.agent_with(json!({"name": name, "harness": name})).await);
        }
        agents.try_into().ok().unwrap()
    }

    /// In person.
    pub async fn person(&self, name: &str, role: Role) -> Caller {
        let link = self.invite(&self.operator, input(json!({"board": self.key, "role": role}))).await.unwrap();
        let session = self.join(secret_of(&link), name, PASSWORD.into()).await.unwrap();
        self.authenticate_session(session.expose_secret()).await.unwrap()
    }

    pub async fn add(&self, owner: &Caller, mut fields: Value) -> TaskId {
        fields.as_object_mut().unwrap().entry("title").or_insert("A task".into());
        self.create_task(owner, self.key, input(fields)).await.unwrap().id
    }

    pub async fn add_review(&self, owner: &Caller, subject: TaskId, mut fields: Value) -> TaskId {
        (fields["kind"], fields["subjects"]) = (json!("review"), json!([subject]));
        self.add(owner, fields).await
    }

    pub async fn take(&self, actor: &Caller, task: TaskId) -> RunId {
        self.claim(actor, task, none()).await.unwrap().id
    }

    pub async fn work(&self, worker: &Caller, task: TaskId) -> RunId {
        let run = self.take(worker, task).await;
        self.submit(worker, run, input(json!({"summary": "Done"}))).await.unwrap().id
    }

    pub async fn review(&self, reviewer: &Caller, review: TaskId, items: Value) -> RunId {
        let run = self.take(reviewer, review).await;
        self.submit(reviewer, run, input(json!({"verdict": "approve_with_notes", "items": items}))).await.unwrap().id
    }

    /// As the operator sees it.
    pub async fn get(&self, task: TaskId) -> Task {
        self.task(&self.operator, task).await.unwrap()
    }

    pub async fn edit(&self, editor: &Caller, task: TaskId, mut fields: Value) -> Result<Task, Problem> {
        fields["version"] = self.get(task).await.version.into();
        self.edit_task(editor, task, input(fields)).await
    }

    pub async fn log(&self) -> Vec<Event> {
        self.events(&self.operator, self.key, &input(json!({"limit": 1000}))).await.unwrap().items
    }

    pub async fn turns(&self, actor: &Caller) -> Vec<(InboxReason, TaskId)> {
        self.inbox(actor, &none()).await.unwrap().items.iter().map(|entry| (entry.reason, entry.task)).collect()
    }

    /// Leases run on uptime, so less downtime is the same as time passing.
    pub async fn let_pass(&self, seconds: i64) {
        self.store.tamper("UPDATE installation SET downtime_ms = downtime_ms - $1", values![seconds * 1000]).await;
    }
}
