//! Inviting people, and taking an invitation back.

use countersign_protocol::rules::{Member, Scope};
use countersign_protocol::text::sha256;
use countersign_protocol::{Invitation, LinkPurpose, NewInvitation, Problem, Role, TaskId, Timestamp, Validate};
use countersign_store::values;
use secrecy::{ExposeSecret, SecretString};

use super::Caller;
use super::credentials::Kind;
use super::links::Link;
use crate::storage::{Group, Lane};
use crate::{Board, Stop, read};

/// Who a review's slot is kept for, until the link is used.
fn guest(link_hash: &str) -> String {
    format!("{}{}", countersign_protocol::text::GUEST, &link_hash[..6])
}

impl Board {
    /// Gives the path of a link with which one person can join.
    pub async fn invite(&self, caller: &Caller, invitation: NewInvitation) -> Result<SecretString, Problem> {
        caller.require_in_person("Inviting a person")?;
        invitation.validate()?;
        let NewInvitation { board, role, operator, review } = invitation;
        let (board, role) =
            (review.map(|id| id.board).or(board), role.filter(|_| review.is_none()).unwrap_or(Role::Member));
        if operator {
            caller.require_operator_in_person("Inviting an operator")?;
        }
        if let Some(key) = board {
            self.reading(caller, key).await?.0.require(Role::Maintainer)?;
        }
        let link = Link::new(LinkPurpose::Invitation { by: caller.name().into(), board, role, operator, review });
        let path = link.path();
        self.write(Lane::Installation, None, (caller.clone(), link), move |group, (caller, link)| {
            Box::pin(async move {
                if let Some(id) = review {
                    let mut change = group.change(id.board).await?;
                    let mut task = change.load(id, Scope::NOTHING).await?;
                    task.keep_slot_for_guest(
                        &caller.on(id.board)?,
                        &guest(&sha256(link.credential.secret.expose_secret())),
                        &mut change.step,
                    )?;
                    change.save(vec![task]).await?;
                }
                Ok(link.store(&mut group.db).await?)
            })
        })
        .await?;
        Ok(path)
    }

    /// The open ones that the caller could have made.
    pub async fn invitations(&self, caller: &Caller) -> Result<Vec<Invitation>, Problem> {
        caller.require_in_person("Listing invitations")?;
        read(async {
            let sql = "SELECT hash, detail, expires_at FROM credentials, clock WHERE kind = $1 AND expires_at > now ORDER BY expires_at";
            let mut open = Vec::new();
            for row in self.store.reader().rows(sql, values![Kind::Link.as_str()]).await? {
                if let purpose @ LinkPurpose::Invitation { board, operator, .. } = row.json(1)?
                    && (caller.account.operator || (!operator && board.is_some_and(|key| caller.role(key) == Some(Role::Maintainer))))
                {
                    open.push(Invitation { id: row.text(0)?.into(), purpose, expires_at: Timestamp(row.int(2)?) });
                }
            }
            Ok(open)
        })
        .await
    }

    /// Its link stops working, and a slot that it kept comes free.
    pub async fn withdraw_invitation(&self, caller: &Caller, id: &str) -> Result<(), Problem> {
        let open = self.invitations(caller).await?.into_iter().find(|invitation| invitation.id == id);
        let Some(Invitation { id, purpose: LinkPurpose::Invitation { review, .. }, .. }) = open else {
            return Err(Problem::not_found("such invitation"));
        };
        self.write(Lane::Installation, None, (id, caller.name().to_owned()), move |group, (hash, by)| {
            Box::pin(async move {
                group.replace_guest(review, hash, None, by).await?;
                Ok(group.db.execute("DELETE FROM credentials WHERE hash = $1", values![hash.as_str()]).await?)
            })
        })
        .await
    }
}

impl Group {
    pub(super) async fn replace_guest(
        &mut self,
        review: Option<TaskId>,
        link_hash: &str,
        person: Option<Member>,
        by: &str,
    ) -> Result<(), Stop> {
        let Some(id) = review else { return Ok(()) };
        let mut change = self.change(id.board).await?;
        let mut task = change.load(id, Scope::NOTHING).await?;
        task.replace_guest(&guest(link_hash), person, by, &mut change.step);
        change.save(vec![task]).await.map(drop)
    }
}
