use std::collections::BTreeMap;

use crate::text::sha256;
use crate::{
    ActorKind, AgentMode, Artifact, BoardKey, Code, Event, EventKind, NewArtifact, Note, Problem, ReviewPolicy, Role,
    Timestamp,
};

/// Someone acting on, or reading, one board.
#[derive(Clone, Debug)]
pub struct Actor {
    pub board: BoardKey,
    pub name: String,
    pub kind: ActorKind,
    pub harness: String,
    pub role: Role,
    pub operator: bool,
    /// Signed in through the browser, not with a token.
    pub in_person: bool,
    pub capabilities: Vec<String>,
    pub mode: AgentMode,
}

impl Actor {
    pub fn require(&self, role: Role) -> Result<(), Problem> {
        if self.role >= role {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!(
            "You are a {} of {}, and this takes a {role}. Ask one of its maintainers.",
            self.role, self.board
        )))
    }

    pub fn require_in_person(&self, action: &str, page: String) -> Result<(), Problem> {
        if self.in_person { Ok(()) } else { Err(Problem::in_person(action, page)) }
    }
}

/// Leases run on *uptime*, the wall clock less all the time during which no server was up. An
/// outage therefore extends every lease without touching any of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub now: Timestamp,
    pub downtime_ms: i64,
}

impl Clock {
    pub fn uptime(self) -> i64 {
        self.now.0 - self.downtime_ms
    }

    pub(super) fn wall_time(self, uptime: i64) -> Timestamp {
        Timestamp(uptime + self.downtime_ms)
    }
}

/// The circumstances of one command, and what it produces beside the changed records.
pub struct Step {
    pub clock: Clock,
    pub policy: ReviewPolicy,
    /// The board's highest task number.
    pub last_number: u32,
    /// They get their `seq`, `title` and `column` when they are saved.
    pub events: Vec<Event>,
    /// Artifact texts by their SHA-256.
    pub artifacts: BTreeMap<String, String>,
}

impl Step {
    pub fn new(clock: Clock, policy: ReviewPolicy, last_number: u32) -> Self {
        Self { clock, policy, last_number, events: vec![], artifacts: BTreeMap::new() }
    }

    pub fn log(&mut self, kind: EventKind, actor: Option<&str>) -> &mut Event {
        let index = self.events.len();
        self.events.push(Event {
            seq: 0,
            at: self.clock.now,
            kind,
            actor: actor.map(Into::into),
            task: None,
            title: None,
            column: None,
            run: None,
            item: None,
            detail: None,
            affected: vec![],
        });
        &mut self.events[index]
    }

    pub(super) fn note(&self, actor: &Actor, note: &str) -> Note {
        Note { by: actor.name.clone(), at: self.clock.now, note: note.into() }
    }

    pub(super) fn keep(&mut self, artifacts: &[NewArtifact]) -> Vec<Artifact> {
        let mut keep = |new: &NewArtifact| {
            let sha256 = sha256(&new.text);
            self.artifacts.insert(sha256.clone(), new.text.clone());
            Artifact { name: new.name.trim().into(), sha256, bytes: new.text.len() }
        };
        artifacts.iter().map(&mut keep).collect()
    }
}
