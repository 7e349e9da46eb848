//! The stored form of a person or an agent.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::rules::{Actor, Directory, Member};
use countersign_protocol::{ActorKind, AgentMode, BoardKey, Code, Problem, Profile, Role, WakeTotals, name_key};
use countersign_store::{Db, Error, Json, values};
use serde::{Deserialize, Serialize};

use crate::Stop;

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub name: String,
    pub operator: bool,
    pub roles: BTreeMap<BoardKey, Role>,
    /// Set for an agent.
    pub agent: Option<Registration>,
    /// The row stays, so that history keeps its names and nobody inherits one.
    pub removed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    pub by: String,
    pub harness: String,
    pub role: Role,
    pub capabilities: Vec<String>,
    pub mode: AgentMode,
    pub wakes: WakeTotals,
}

impl Account {
    pub fn new(name: &str) -> Self {
        Self { name: name.trim().into(), operator: false, roles: BTreeMap::new(), agent: None, removed: false }
    }

    pub fn role(&self, board: BoardKey) -> Option<Role> {
        if self.operator { Some(Role::Maintainer) } else { self.roles.get(&board).copied() }
    }

    pub fn on(&self, board: BoardKey, in_person: bool) -> Option<Actor> {
        let Profile { name, kind, harness, operator, capabilities, .. } = self.profile();
        let mode = self.agent.as_ref().map(|agent| agent.mode).unwrap_or_default();
        Some(Actor { board, name, kind, harness, role: self.role(board)?, operator, in_person, capabilities, mode })
    }

    /// A person is a harness of their own. No slug has a colon, so no agent can share it.
    pub fn harness(&self) -> String {
        self.agent.as_ref().map_or_else(|| format!("person:{}", name_key(&self.name)), |agent| agent.harness.clone())
    }

    pub fn profile(&self) -> Profile {
        Profile {
            name: self.name.clone(),
            kind: if self.agent.is_some() { ActorKind::Agent } else { ActorKind::Person },
            harness: self.harness(),
            operator: self.operator,
            roles: self.roles.clone(),
            capabilities: self.agent.as_ref().map(|agent| agent.capabilities.clone()).unwrap_or_default(),
            registered_by: self.agent.as_ref().map(|agent| agent.by.clone()),
        }
    }

    /// Finds removed accounts too.
    pub async fn find(db: &mut Db, name: &str) -> Result<Option<Self>, Error> {
        // PostgreSQL refuses even to compare such text, and no name has it.
        if name.contains('\0') {
            return Ok(None);
        }
        Ok(db.records("SELECT record FROM actors WHERE name_key = $1", values![name_key(name)]).await?.pop())
    }

    pub async fn require(db: &mut Db, name: &str) -> Result<Self, Stop> {
        let found = Self::find(db, name).await?.filter(|account| !account.removed);
        Ok(found.ok_or_else(|| Problem::not_found(format_args!("one named {name}")))?)
    }

    pub async fn require_free_name(db: &mut Db, name: &str) -> Result<(), Stop> {
        match Self::find(db, name).await? {
            Some(taken) => {
                Err(Code::AlreadyExists.because(format!("The name {} is taken. Choose another.", taken.name)).into())
            }
            None => Ok(()),
        }
    }

    /// By name, without the removed.
    pub async fn all(db: &mut Db) -> Result<Vec<Self>, Error> {
        let mut accounts: Vec<Self> = db.records("SELECT record FROM actors ORDER BY name_key", vec![]).await?;
        accounts.retain(|account| !account.removed);
        Ok(accounts)
    }

    pub async fn save(&self, db: &mut Db) -> Result<(), Error> {
        let sql = "INSERT INTO actors (name_key, record) VALUES ($1, $2) ON CONFLICT (name_key) DO UPDATE SET record = excluded.record";
        db.execute(sql, values![name_key(&self.name), Json(self)]).await
    }
}

/// Looks up those of `names` who can work on the board.
pub async fn directory(db: &mut Db, board: BoardKey, names: BTreeSet<&String>) -> Result<Directory, Error> {
    let mut directory = Directory::default();
    for name in names {
        if let Some(account) =
            Account::find(db, name).await?.filter(|account| account.role(board) >= Some(Role::Member))
        {
            directory.members.insert(name_key(name), Member { harness: account.harness(), name: account.name });
        }
    }
    Ok(directory)
}

pub async fn agents_on(db: &mut Db, board: BoardKey) -> Result<Vec<Actor>, Error> {
    let accounts = Account::all(db).await?;
    Ok(accounts
        .iter()
        .filter(|account| account.agent.is_some())
        .filter_map(|account| account.on(board, false))
        .collect())
}
