//! One-time links: the first operator, invitations, and new passwords. Each ends in a session.

use countersign_protocol::rules::Member;
use countersign_protocol::text::sha256;
use countersign_protocol::{Code, Faults, LinkPurpose, Problem, Role, name_key};
use countersign_store::{Db, Error, Json, values};
use secrecy::{ExposeSecret, SecretString};

use super::credentials::{Credential, Kind};
use super::sessions::new_session;
use super::{Account, Caller, passwords};
use crate::storage::Lane;
use crate::{Board, Stop, read};

const LINK_DAYS: i64 = 7;

pub(super) struct Link {
    pub credential: Credential,
    purpose: LinkPurpose,
}

impl Link {
    pub fn new(purpose: LinkPurpose) -> Self {
        let days = if matches!(purpose, LinkPurpose::SignIn { .. }) { 1 } else { LINK_DAYS };
        Self { credential: Credential::new(Kind::Link, Some(days)), purpose }
    }

    pub fn path(&self) -> SecretString {
        format!("/join/{}", self.credential.secret.expose_secret()).into()
    }

    /// It is filed under the person whose removal should void it. A new password link voids the last.
    pub async fn store(&self, db: &mut Db) -> Result<(), Error> {
        let detail = serde_json::to_string(&self.purpose)?;
        let actor = match &self.purpose {
            LinkPurpose::FirstOperator => None,
            LinkPurpose::Invitation { by: name, .. } | LinkPurpose::SignIn { name, .. } => Some(name.as_str()),
            LinkPurpose::NewPassword { name } => {
                let sql = "DELETE FROM credentials WHERE actor = $1 AND kind = $2 AND detail = $3";
                db.execute(sql, values![name_key(name), Kind::Link.as_str(), Json(&self.purpose)]).await?;
                Some(name.as_str())
            }
        };
        self.credential.store(db, actor, &detail).await
    }
}

/// What a link is for, if it can still be used.
async fn purpose(db: &mut Db, hash: &str) -> Result<LinkPurpose, Stop> {
    let sql = "SELECT detail FROM credentials, clock WHERE hash = $1 AND kind = $2 AND expires_at > now";
    let purpose = db.records(sql, values![hash, Kind::Link.as_str()]).await?.pop();
    let stands = match &purpose {
        None => false,
        Some(LinkPurpose::FirstOperator) => !has_people(db).await?,
        Some(LinkPurpose::NewPassword { .. } | LinkPurpose::SignIn { .. }) => true,
        // An invitation carries no more authority than its sender still has.
        Some(LinkPurpose::Invitation { by, board, operator, .. }) => {
            Account::find(db, by).await?.is_some_and(|sender| {
                sender.operator
                    || (!operator && board.is_some_and(|board| sender.role(board) == Some(Role::Maintainer)))
            })
        }
    };
    let used = || Code::NotFound.because("This link has been used or has expired. Ask its sender for a new one.");
    Ok(purpose.filter(|_| stands).ok_or_else(used)?)
}

/// Agents are registered by people, so any account means that there is a person.
async fn has_people(db: &mut Db) -> Result<bool, Error> {
    Ok(db.row("SELECT 1 FROM actors LIMIT 1", vec![]).await?.is_some())
}

impl Board {
    pub async fn is_set_up(&self) -> Result<bool, Problem> {
        read(async { Ok(has_people(&mut self.store.reader()).await?) }).await
    }

    /// With no people yet: the path of a link that creates the first operator.
    pub async fn first_operator_link(&self) -> Result<Option<SecretString>, Problem> {
        if self.is_set_up().await? {
            return Ok(None);
        }
        self.issue(Link::new(LinkPurpose::FirstOperator)).await.map(Some)
    }

    /// Ends a person's password and sessions, and gives the path of a link that sets a new one.
    pub async fn reset_password(&self, caller: &Caller, name: &str) -> Result<SecretString, Problem> {
        let person = self.other_person(caller, name, "Resetting a password").await?;
        let link = Link::new(LinkPurpose::NewPassword { name: person.name.clone() });
        let path = link.path();
        self.write(Lane::Installation, None, (link, person.name), |group, (link, name)| {
            Box::pin(async move {
                passwords::store(&mut group.db, name, None).await?;
                group.revoke(name, Some(Kind::Session)).await?;
                Ok(link.store(&mut group.db).await?)
            })
        })
        .await?;
        Ok(path)
    }

    pub async fn link_purpose(&self, secret: &str) -> Result<LinkPurpose, Problem> {
        read(purpose(&mut self.store.reader(), &sha256(secret))).await
    }

    /// Uses a link up, and gives a session's secret. A link for a new password ignores `name`.
    pub async fn join(&self, secret: &str, name: &str, password: SecretString) -> Result<SecretString, Problem> {
        let mut faults = Faults::default();
        match self.link_purpose(secret).await? {
            LinkPurpose::SignIn { name, .. } => return self.sign_in_by_link(secret, name).await,
            LinkPurpose::NewPassword { .. } => {}
            _ => faults.name("name", name),
        }
        faults.password("password", password.expose_secret());
        faults.finish()?;
        let session = new_session();
        let input = (sha256(secret), name.to_owned(), passwords::hash(password).await?, session.clone());
        self.write(Lane::Installation, None, input, |group, (link, name, hash, session)| {
            Box::pin(async move {
                let mut account = Account::new(name);
                match purpose(&mut group.db, link).await? {
                    LinkPurpose::NewPassword { name } | LinkPurpose::SignIn { name, .. } => {
                        account = Account::require(&mut group.db, &name).await?
                    }
                    LinkPurpose::FirstOperator => {
                        account.operator = true;
                        account.save(&mut group.db).await?;
                    }
                    LinkPurpose::Invitation { by, board, role, operator, review } => {
                        Account::require_free_name(&mut group.db, name).await?;
                        account.operator = operator;
                        group
                            .set_roles(&by, &mut account, board.map(|board| (board, role)).into_iter().collect())
                            .await?;
                        let member = Member { name: account.name.clone(), harness: account.harness() };
                        group.replace_guest(review, link, Some(member), &by).await?;
                    }
                }
                group.db.execute("DELETE FROM credentials WHERE hash = $1", values![link.as_str()]).await?;
                group.set_password(&account.name, hash, session).await
            })
        })
        .await?;
        Ok(session.secret)
    }

    async fn sign_in_by_link(&self, secret: &str, name: String) -> Result<SecretString, Problem> {
        let session = new_session();
        self.write(
            Lane::Installation,
            None,
            (sha256(secret), name, session.clone()),
            |group, (link, name, session)| {
                Box::pin(async move {
                    purpose(&mut group.db, link).await?;
                    group.db.execute("DELETE FROM credentials WHERE hash = $1", values![link.as_str()]).await?;
                    Ok(session.store(&mut group.db, Some(name), "").await?)
                })
            },
        )
        .await?;
        Ok(session.secret)
    }

    /// Notes where this server is reached, for links that are made on its machine.
    pub async fn set_public_url(&self, url: &str) -> Result<(), Problem> {
        self.write(Lane::Installation, None, values![url], |group, url| {
            Box::pin(async move { Ok(group.db.execute("UPDATE installation SET public_url = $1", url.clone()).await?) })
        })
        .await
    }

    pub async fn public_url(&self) -> Result<Option<String>, Problem> {
        read(async {
            let row = self.store.reader().one("SELECT public_url FROM installation", vec![]).await?;
            Ok(row.optional_text(0)?.map(Into::into))
        })
        .await
    }

    pub(super) async fn issue(&self, link: Link) -> Result<SecretString, Problem> {
        let path = link.path();
        self.write(Lane::Installation, None, link, |group, link| {
            Box::pin(async move { Ok(link.store(&mut group.db).await?) })
        })
        .await?;
        Ok(path)
    }
}
