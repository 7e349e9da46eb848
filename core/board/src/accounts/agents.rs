//! Registering agents. A person does all of it: an agent can change nothing about itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use countersign_protocol::text::slug;
use countersign_protocol::{Agent, AgentEdit, BoardKey, Code, NewAgent, Problem, Role, Validate};
use countersign_store::Db;
use futures_util::future::BoxFuture;
use secrecy::ExposeSecret;

use super::account::Registration;
use super::credentials::{Credential, Kind};
use super::{Account, Caller};
use crate::storage::{BoardRow, Group, Lane};
use crate::{Board, Stop, read};

const FLEET_PAGE: &str = "/fleet";

impl Board {
    pub async fn register_agent(&self, caller: &Caller, new: NewAgent) -> Result<Agent, Problem> {
        caller.require_person("register agents")?;
        new.validate()?;
        self.with_new_token(caller, new, |group, caller, new| {
            Box::pin(async move {
                let role = new.role.unwrap_or(Role::Member);
                let roles = grant(&mut group.db, caller, &new.boards, role).await?;
                Account::require_free_name(&mut group.db, &new.name).await?;
                let capabilities = trimmed(&new.capabilities);
                let registration = Registration {
                    by: caller.name().into(),
                    harness: slug(&new.harness),
                    role,
                    capabilities,
                    mode: Default::default(),
                    wakes: Default::default(),
                };
                let mut account = Account { agent: Some(registration), ..Account::new(&new.name) };
                group.set_roles(caller.name(), &mut account, roles).await?;
                Ok(account)
            })
        })
        .await
    }

    /// Revokes an agent's token, and gives it a new one.
    pub async fn renew_agent_token(&self, caller: &Caller, name: &str) -> Result<Agent, Problem> {
        self.with_new_token(caller, name.to_owned(), |group, caller, name| {
            Box::pin(async move {
                let account = managed(&mut group.db, caller, name).await?;
                group.revoke(name, Some(Kind::Token)).await?;
                Ok(account)
            })
        })
        .await
    }

    /// Leaves it without any token, until it is given a new one.
    pub async fn revoke_agent_token(&self, caller: &Caller, name: &str) -> Result<Agent, Problem> {
        self.write(Lane::Installation, caller.replay(), (caller.clone(), name.to_owned()), |group, (caller, name)| {
            Box::pin(async move {
                let account = managed(&mut group.db, caller, name).await?;
                group.revoke(name, Some(Kind::Token)).await?;
                Ok(shown(&account, caller, name)?)
            })
        })
        .await
    }

    pub async fn edit_agent(&self, caller: &Caller, name: &str, edit: AgentEdit) -> Result<Agent, Problem> {
        edit.validate()?;
        self.write(
            Lane::Installation,
            caller.replay(),
            (caller.clone(), name.to_owned(), edit),
            |group, (caller, name, edit)| {
                Box::pin(async move {
                    let mut account = managed(&mut group.db, caller, name).await?;
                    let mut roles = account.roles.clone();
                    if let Some(agent) = &mut account.agent {
                        if edit.role.is_some_and(|role| role != agent.role) && !caller.is_in_person() {
                            return Err(Problem::in_person("Changing a role", FLEET_PAGE).into());
                        }
                        agent.mode = edit.mode.unwrap_or(agent.mode);
                        agent.role = edit.role.unwrap_or(agent.role);
                        agent.capabilities = edit.capabilities.as_deref().map_or(agent.capabilities.clone(), trimmed);
                        if edit.boards.is_some() || edit.role.is_some() {
                            let boards = edit.boards.clone().unwrap_or_else(|| roles.keys().copied().collect());
                            roles = grant(&mut group.db, caller, &boards, agent.role).await?;
                        }
                    }
                    group.set_roles(caller.name(), &mut account, roles).await?;
                    Ok(shown(&account, caller, name)?)
                })
            },
        )
        .await
    }

    /// Revokes its token and takes it off its boards. Its name stays in their history.
    pub async fn retire_agent(&self, caller: &Caller, name: &str) -> Result<Agent, Problem> {
        self.write(Lane::Installation, caller.replay(), (caller.clone(), name.to_owned()), |group, (caller, name)| {
            Box::pin(async move {
                let mut account = managed(&mut group.db, caller, name).await?;
                group.remove(caller.name(), &mut account).await?;
                Ok(shown(&account, caller, name)?)
            })
        })
        .await
    }

    pub async fn agent(&self, caller: &Caller, name: &str) -> Result<Agent, Problem> {
        let account = read(async { Ok(Account::find(&mut self.store.reader(), name).await?) }).await?;
        let agent = shown(&account.ok_or_else(|| no_agent(name))?, caller, name)?;
        Ok(read(self.with_activity(caller, vec![agent])).await?.swap_remove(0))
    }

    /// The agents that the caller registered or shares a board with.
    pub async fn agents(&self, caller: &Caller) -> Result<Vec<Agent>, Problem> {
        let accounts = read(async { Ok(Account::all(&mut self.store.reader()).await?) }).await?;
        let agents = accounts.iter().filter_map(|account| shown(account, caller, &account.name).ok()).collect();
        read(self.with_activity(caller, agents)).await
    }

    /// The token is added after the write, so that it is never part of a stored answer.
    async fn with_new_token<I, F>(&self, caller: &Caller, input: I, prepare: F) -> Result<Agent, Problem>
    where
        I: Send + Sync + 'static,
        F: for<'a> Fn(&'a mut Group, &'a Caller, &'a I) -> BoxFuture<'a, Result<Account, Stop>> + Send + Sync + 'static,
    {
        let (token, issued) = (Credential::token(), Arc::new(AtomicBool::new(false)));
        let captured = (caller.clone(), input, prepare, token.clone(), issued.clone());
        let written = self.write(
            Lane::Installation,
            caller.replay(),
            captured,
            |group, (caller, input, prepare, token, issued)| {
                Box::pin(async move {
                    let account = prepare(group, caller, input).await?;
                    token.store(&mut group.db, Some(&account.name), "").await?;
                    issued.store(true, Ordering::Relaxed);
                    Ok(shown(&account, caller, &account.name)?)
                })
            },
        );
        let agent = written.await?;
        Ok(Agent { token: issued.load(Ordering::Relaxed).then(|| token.secret.expose_secret().into()), ..agent })
    }
}

fn trimmed(keys: &[String]) -> Vec<String> {
    keys.iter().map(|key| key.trim().into()).collect()
}

fn no_agent(name: &str) -> Problem {
    Problem::not_found(format_args!("agent named {name}"))
}

/// A person can put an agent only on boards where they can work themselves.
async fn grant(
    db: &mut Db,
    caller: &Caller,
    boards: &[BoardKey],
    role: Role,
) -> Result<BTreeMap<BoardKey, Role>, Stop> {
    for key in boards {
        caller.on(*key)?.require(Role::Member)?;
        BoardRow::read(db, *key).await?;
    }
    Ok(boards.iter().map(|key| (*key, role)).collect())
}

fn shown(account: &Account, reader: &Caller, name: &str) -> Result<Agent, Problem> {
    let agent = account.agent.clone().ok_or_else(|| no_agent(name))?;
    let boards: Vec<BoardKey> = account.roles.keys().copied().filter(|key| reader.role(*key).is_some()).collect();
    if boards.is_empty() && !reader.account.operator && ![&agent.by, &account.name].contains(&&reader.account.name) {
        return Err(no_agent(name));
    }
    let Registration { by, harness, role, capabilities, mode, wakes } = agent;
    Ok(Agent {
        name: account.name.clone(),
        harness,
        boards,
        role,
        capabilities,
        registered_by: by,
        retired: account.removed,
        mode,
        last_seen: None,
        runs: vec![],
        wakes,
        token: None,
    })
}

/// An agent is managed by the person who registered it, and by operators.
pub(super) async fn managed(db: &mut Db, caller: &Caller, name: &str) -> Result<Account, Stop> {
    let account = Account::find(db, name).await?.filter(|account| !account.removed).ok_or_else(|| no_agent(name))?;
    let agent = shown(&account, caller, name)?;
    if agent.registered_by != caller.name() && !caller.account.operator {
        let by = agent.registered_by;
        return Err(Code::Forbidden
            .because(format!("Only {by}, who registered {name}, or an operator can change it."))
            .into());
    }
    Ok(account)
}
