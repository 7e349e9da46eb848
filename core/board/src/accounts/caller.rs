use std::sync::Arc;

use countersign_protocol::rules::Actor;
use countersign_protocol::text::sha256;
use countersign_protocol::{BoardKey, Code, Faults, Problem, Profile, Role, limits, name_key};

use super::credentials::Kind;
use super::{Account, SETTINGS_PAGE};
use crate::shares::TurnOfCaller;
use crate::storage::Replay;

/// Someone whose token or session has been checked. Only authentication makes one.
#[derive(Clone)]
pub struct Caller {
    pub(super) account: Arc<Account>,
    pub(super) credential: (Kind, String),
    pub(super) replay: Option<Replay>,
    pub(crate) turn: TurnOfCaller,
}

impl Caller {
    pub fn name(&self) -> &str {
        &self.account.name
    }

    pub fn profile(&self) -> Profile {
        self.account.profile()
    }

    /// Makes the next write repeatable: with the same key and `request`, it has one effect.
    pub fn repeatable(self, key: &str, request: &[u8]) -> Result<Self, Problem> {
        let mut faults = Faults::default();
        faults.short("Idempotency-Key", key, limits::TAG_CHARS);
        faults.finish()?;
        let replay = Replay { actor: self.name_key(), key: key.into(), request_hash: sha256(request) };
        Ok(Self { replay: Some(replay), ..self })
    }

    pub(crate) fn replay(&self) -> Option<Replay> {
        self.replay.clone()
    }

    pub(crate) fn name_key(&self) -> String {
        name_key(self.name())
    }

    pub(crate) fn role(&self, board: BoardKey) -> Option<Role> {
        self.account.role(board)
    }

    /// A board that the caller is not on looks like one that doesn't exist.
    pub(crate) fn on(&self, board: BoardKey) -> Result<Actor, Problem> {
        self.account.on(board, self.is_in_person()).ok_or_else(|| Problem::not_found(format_args!("board {board}")))
    }

    pub(crate) fn is_in_person(&self) -> bool {
        self.credential.0 == Kind::Session
    }

    pub(crate) fn require_person(&self, action: &str) -> Result<(), Problem> {
        match &self.account.agent {
            Some(agent) => {
                Err(Code::Forbidden.because(format!("Only people can {action}. Ask {}, who registered you.", agent.by)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn require_in_person(&self, action: &str) -> Result<(), Problem> {
        if self.is_in_person() { Ok(()) } else { Err(Problem::in_person(action, SETTINGS_PAGE)) }
    }

    pub fn require_operator_in_person(&self, action: &str) -> Result<(), Problem> {
        self.require_in_person(action)?;
        self.require_operator(action)
    }

    pub fn require_operator(&self, action: &str) -> Result<(), Problem> {
        if self.account.operator {
            Ok(())
        } else {
            Err(Code::Forbidden.because(format!("{action} takes an operator.")))
        }
    }
}
