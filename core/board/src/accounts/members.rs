//! Roles, operators, and removing people.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::{BoardKey, Code, EventKind, Problem, Profile, Role};

use super::{Account, Caller, SETTINGS_PAGE, passwords};
use crate::storage::{BoardRecord, Group, Lane};
use crate::{Board, Stop, boards, read};

impl Board {
    /// The people and agents on a board, operators included.
    pub async fn members(&self, caller: &Caller, key: BoardKey) -> Result<Vec<Profile>, Problem> {
        read(async {
            let (_, _, mut db) = self.reading(caller, key).await?;
            let on_board =
                |account: &Account| Some(Profile { roles: [(key, account.role(key)?)].into(), ..account.profile() });
            Ok(Account::all(&mut db).await?.iter().filter_map(on_board).collect())
        })
        .await
    }

    /// Every person on the installation, for an operator.
    pub async fn people(&self, caller: &Caller) -> Result<Vec<Profile>, Problem> {
        caller.require_operator_in_person("Listing everyone")?;
        let accounts = read(async { Ok(Account::all(&mut self.store.reader()).await?) }).await?;
        Ok(accounts.iter().filter(|account| account.agent.is_none()).map(Account::profile).collect())
    }

    /// Gives someone a role on a board, or with `None` takes them off it.
    pub async fn set_role(
        &self,
        caller: &Caller,
        key: BoardKey,
        name: &str,
        role: Option<Role>,
    ) -> Result<(), Problem> {
        let (actor, ..) = self.reading(caller, key).await?;
        actor.require_in_person("Changing a role", SETTINGS_PAGE.into())?;
        actor.require(Role::Maintainer)?;
        self.write(Lane::Installation, None, (actor.name, name.to_owned()), move |group, (by, name)| {
            Box::pin(async move {
                let mut account = Account::require(&mut group.db, name).await?;
                let mut roles = account.roles.clone();
                match role {
                    None => roles.remove(&key),
                    Some(_) if account.agent.is_some() => {
                        return Err(
                            Problem::invalid("name", "is an agent, whose boards are set on the Fleet page").into()
                        );
                    }
                    Some(role) => roles.insert(key, role),
                };
                group.set_roles(by, &mut account, roles).await
            })
        })
        .await
    }

    pub async fn set_operator(&self, caller: &Caller, name: &str, operator: bool) -> Result<(), Problem> {
        let person = self.other_person(caller, name, "Changing who is an operator").await?;
        self.write(Lane::Installation, None, (caller.name().to_owned(), person.name), move |group, (by, name)| {
            Box::pin(async move {
                let mut account = Account::require(&mut group.db, name).await?;
                account.operator = operator;
                let roles = account.roles.clone();
                group.set_roles(by, &mut account, roles).await
            })
        })
        .await
    }

    /// Removes a person, and retires the agents that they registered: they hold those tokens.
    pub async fn remove_person(&self, caller: &Caller, name: &str) -> Result<(), Problem> {
        let person = self.other_person(caller, name, "Removing a person").await?;
        self.write(Lane::Installation, None, (caller.name().to_owned(), person.name), |group, (by, name)| {
            Box::pin(async move {
                let mut person = Account::require(&mut group.db, name).await?;
                // The person goes first, so that their agents' tasks are not handed to them.
                group.remove(by, &mut person).await?;
                for mut agent in agents_of(group, name).await? {
                    group.remove(by, &mut agent).await?;
                }
                Ok(())
            })
        })
        .await
    }

    /// The guard of what an operator does to a person. Never to themselves, so that one remains.
    pub(super) async fn other_person(&self, caller: &Caller, name: &str, action: &str) -> Result<Account, Problem> {
        caller.require_operator_in_person(action)?;
        let account = read(Account::require(&mut self.store.reader(), name)).await?;
        if account.agent.is_some() || account.name == caller.name() {
            return Err(
                Code::Forbidden.because(format!("{action} is for another person: not for yourself, or an agent."))
            );
        }
        Ok(account)
    }
}

async fn agents_of(group: &mut Group, person: &str) -> Result<Vec<Account>, Stop> {
    let mut accounts = Account::all(&mut group.db).await?;
    accounts.retain(|account| account.agent.as_ref().is_some_and(|agent| agent.by == person));
    Ok(accounts)
}

impl Group {
    /// Saves an account with new roles. A person's agents keep no access that the person has lost.
    pub(super) async fn set_roles(
        &mut self,
        by: &str,
        account: &mut Account,
        roles: BTreeMap<BoardKey, Role>,
    ) -> Result<(), Stop> {
        self.save_roles(by, account, roles).await?;
        if account.agent.is_none() {
            for mut agent in agents_of(self, &account.name).await? {
                let capped =
                    agent.roles.iter().filter_map(|(key, role)| Some((*key, account.role(*key)?.min(*role)))).collect();
                self.save_roles(by, &mut agent, capped).await?;
            }
        }
        Ok(())
    }

    async fn save_roles(
        &mut self,
        by: &str,
        account: &mut Account,
        roles: BTreeMap<BoardKey, Role>,
    ) -> Result<(), Stop> {
        let stored = Account::find(&mut self.db, &account.name).await?;
        let before = std::mem::replace(&mut account.roles, roles);
        account.save(&mut self.db).await?;
        self.access_changed = true;
        for key in before.keys().chain(account.roles.keys()).copied().collect::<BTreeSet<_>>() {
            let detail = match account.roles.get(&key) {
                role if role == before.get(&key) => continue,
                Some(role) => format!("{} is a {role}", account.name),
                None => format!("{} is off the board", account.name),
            };
            boards::log(self, key, EventKind::MemberChanged, by, detail).await?;
        }
        let Some(stored) = stored else { return Ok(()) };
        for BoardRecord { key, .. } in BoardRecord::all(&mut self.db).await? {
            if stored.role(key) >= Some(Role::Member) && account.role(key) < Some(Role::Member) {
                self.hand_on(key, account, by).await?;
            }
        }
        Ok(())
    }

    /// The heir is whoever registered the leaver, or else whoever made the change, or else an operator.
    async fn hand_on(&mut self, board: BoardKey, leaver: &Account, by: &str) -> Result<(), Stop> {
        let registrar = leaver.agent.as_ref().map(|agent| agent.by.as_str());
        let accounts = Account::all(&mut self.db).await?;
        let able = accounts.iter().filter_map(|account| account.on(board, false)).filter(|it| it.role >= Role::Member);
        let Some(heir) = able.max_by_key(|it| (Some(it.name.as_str()) == registrar, it.name == by, it.operator)) else {
            return Ok(());
        };
        boards::revise_unfinished(self, &heir, |task, step| task.do_without(&leaver.name, &heir, step)).await
    }

    pub(super) async fn remove(&mut self, by: &str, account: &mut Account) -> Result<(), Stop> {
        (account.removed, account.operator) = (true, false);
        self.save_roles(by, account, BTreeMap::new()).await?;
        passwords::store(&mut self.db, &account.name, None).await?;
        Ok(self.revoke(&account.name, None).await?)
    }
}
