//! Signing in through the browser.

use countersign_protocol::{Code, Faults, Problem};
use secrecy::{ExposeSecret, SecretString};

use super::credentials::{Credential, Kind};
use super::{Account, Caller, passwords};
use crate::storage::{Group, Lane};
use crate::{Board, Stop, read};

pub const SESSION_DAYS: i64 = 30;

pub(super) fn new_session() -> Credential {
    Credential::new(Kind::Session, Some(SESSION_DAYS))
}

fn wrong_password() -> Problem {
    Code::Unauthenticated.because("That name and password don't match. An operator can reset your password.")
}

impl Board {
    /// Gives the session's secret.
    pub async fn sign_in(&self, name: &str, password: SecretString) -> Result<SecretString, Problem> {
        let hash = self.check_password(name, password).await?.ok_or_else(wrong_password)?;
        let session = new_session();
        self.write(
            Lane::Installation,
            None,
            (session.clone(), name.to_owned(), hash),
            |group, (session, name, hash)| {
                Box::pin(async move {
                    // It may have been reset while it was being checked.
                    if passwords::stored(&mut group.db, name).await?.as_ref() != Some(hash) {
                        return Err(wrong_password().into());
                    }
                    Ok(session.store(&mut group.db, Some(name), "").await?)
                })
            },
        )
        .await?;
        Ok(session.secret)
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result<(), Problem> {
        self.forget_credential(caller.credential.1.clone()).await
    }

    /// Signs every other browser out, and gives this one a new session.
    pub async fn change_password(
        &self,
        caller: &Caller,
        current: SecretString,
        new: SecretString,
    ) -> Result<SecretString, Problem> {
        caller.require_in_person("Changing a password")?;
        let mut faults = Faults::default();
        faults.password("password", new.expose_secret());
        if self.check_password(caller.name(), current).await?.is_none() {
            faults.add("current", "is not your password");
        }
        faults.finish()?;
        let session = new_session();
        let input = (session.clone(), caller.name().to_owned(), passwords::hash(new).await?);
        self.write(Lane::Installation, None, input, |group, (session, name, hash)| {
            Box::pin(group.set_password(name, hash, session))
        })
        .await?;
        Ok(session.secret)
    }

    /// The stored hash, if the password fits it.
    async fn check_password(&self, name: &str, password: SecretString) -> Result<Option<String>, Problem> {
        let stored = read(async {
            let mut db = self.store.reader();
            match Account::find(&mut db, name).await? {
                Some(account) => Ok(passwords::stored(&mut db, &account.name).await?),
                None => Ok(None),
            }
        });
        let stored = stored.await?;
        let _place = passwords::place_in_queue()?;
        self.guesses.count(name)?;
        let fits = passwords::verify(password, stored.clone()).await?;
        if fits {
            self.guesses.forget(name);
        }
        Ok(stored.filter(|_| fits))
    }
}

impl Group {
    pub(super) async fn set_password(&mut self, name: &str, hash: &str, session: &Credential) -> Result<(), Stop> {
        passwords::store(&mut self.db, name, Some(hash)).await?;
        self.revoke(name, Some(Kind::Session)).await?;
        Ok(session.store(&mut self.db, Some(name), "").await?)
    }
}
