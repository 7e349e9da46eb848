//! Secrets. Only their hashes are stored, so a copy of the database opens nothing.

use countersign_protocol::text::sha256;
use countersign_protocol::{Code, Faults, PersonalToken, Problem, Timestamp, limits, name_key};
use countersign_store::{Db, Error, values};
use secrecy::{ExposeSecret, SecretString};

use super::Caller;
use crate::live::locked;
use crate::storage::{Group, Lane};
use crate::{Board, read};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Token,
    Session,
    Link,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Session => "session",
            Self::Link => "link",
        }
    }
}

/// A secret that is not stored yet.
#[derive(Clone)]
pub struct Credential {
    kind: Kind,
    pub secret: SecretString,
    days: Option<i64>,
}

impl Credential {
    pub fn new(kind: Kind, days: Option<i64>) -> Self {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        // The prefix lets secret scanners find a token that was committed by mistake.
        let prefix = if kind == Kind::Token { "cs_" } else { "" };
        Self { kind, secret: format!("{prefix}{}", hex::encode(bytes)).into(), days }
    }

    pub fn token() -> Self {
        Self::new(Kind::Token, None)
    }

    pub async fn store(&self, db: &mut Db, actor: Option<&str>, detail: &str) -> Result<(), Error> {
        let sql = "INSERT INTO credentials (hash, kind, actor, detail, created_at, expires_at) SELECT $1, $2, $3, $4, now, now + $5 FROM clock";
        let (actor, lifetime) = (actor.map(name_key), self.days.map(|days| days * 86_400_000));
        db.execute(
            sql,
            values![sha256(self.secret.expose_secret()), self.kind.as_str(), actor.as_deref(), detail, lifetime],
        )
        .await
    }
}

impl Group {
    /// Revokes an actor's credentials of one kind, or of all.
    pub(super) async fn revoke(&mut self, actor: &str, kind: Option<Kind>) -> Result<(), Error> {
        self.access_changed = true;
        let sql = "DELETE FROM credentials WHERE actor = $1 AND kind = COALESCE($2, kind)";
        self.db.execute(sql, values![name_key(actor), kind.map(Kind::as_str)]).await
    }
}

impl Board {
    pub async fn authenticate_token(&self, token: &str) -> Result<Caller, Problem> {
        let caller = self.authenticate((Kind::Token, sha256(token))).await?;
        locked(&self.seen).extend(caller.account.agent.as_ref().map(|_| caller.name().to_owned()));
        Ok(caller)
    }

    /// The only way to act in person.
    pub async fn authenticate_session(&self, session: &str) -> Result<Caller, Problem> {
        self.authenticate((Kind::Session, sha256(session))).await
    }

    /// The same caller with today's roles, unless it has been revoked.
    pub(crate) async fn authenticate_again(&self, caller: &Caller) -> Result<Caller, Problem> {
        Ok(Caller { replay: caller.replay(), ..self.authenticate(caller.credential.clone()).await? })
    }

    async fn authenticate(&self, credential: (Kind, String)) -> Result<Caller, Problem> {
        let account = self.lookup.find(credential.clone()).await?.ok_or_else(|| {
            Code::Unauthenticated.because(match credential.0 {
                Kind::Session => "You are signed out. Sign in again.",
                _ => "This token is unknown or was revoked. Get a new one from the person who runs you, or from Settings.",
            })
        })?;
        Ok(Caller { account, credential, replay: None, turn: Default::default() })
    }

    /// In person, so that a stolen token can't mint another that outlives its revocation.
    pub async fn create_token(&self, caller: &Caller, label: &str) -> Result<SecretString, Problem> {
        caller.require_in_person("Making a personal token")?;
        let mut faults = Faults::default();
        faults.short("label", label, limits::NAME_CHARS);
        faults.finish()?;
        let token = Credential::token();
        self.write(
            Lane::Installation,
            None,
            (token.clone(), caller.name_key(), label.trim().to_owned()),
            |group, (token, actor, label)| {
                Box::pin(async move { Ok(token.store(&mut group.db, Some(actor), label).await?) })
            },
        )
        .await?;
        Ok(token.secret)
    }

    pub async fn tokens(&self, caller: &Caller) -> Result<Vec<PersonalToken>, Problem> {
        read(async {
            let sql =
                "SELECT hash, detail, created_at FROM credentials WHERE actor = $1 AND kind = $2 ORDER BY created_at";
            let rows = self.store.reader().rows(sql, values![caller.name_key(), Kind::Token.as_str()]).await?;
            let token = |row: &countersign_store::Row| {
                Ok(PersonalToken {
                    id: row.text(0)?.into(),
                    label: row.text(1)?.into(),
                    created_at: Timestamp(row.int(2)?),
                })
            };
            rows.iter().map(token).collect()
        })
        .await
    }

    /// Revokes one of the caller's own tokens.
    pub async fn revoke_token(&self, caller: &Caller, id: &str) -> Result<(), Problem> {
        if self.tokens(caller).await?.iter().all(|token| token.id != id) {
            return Err(Problem::not_found("such token"));
        }
        self.forget_credential(id.into()).await
    }

    pub(super) async fn forget_credential(&self, hash: String) -> Result<(), Problem> {
        self.write(Lane::Installation, None, hash, |group, hash| {
            group.access_changed = true;
            Box::pin(async move {
                Ok(group.db.execute("DELETE FROM credentials WHERE hash = $1", values![hash.as_str()]).await?)
            })
        })
        .await
    }
}
