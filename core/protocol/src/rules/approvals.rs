//! Decisions that stop for a person.

use super::dispositions::approval_required;
use super::{Actor, FollowUpChange, Step, TaskRecord};
use crate::text::given;
use crate::{Approver, Code, ItemChange, ItemId, ItemStatus, Problem, Role, Ruling, TaskState};

impl Actor {
    pub(super) fn is(&self, approver: Approver) -> bool {
        match approver {
            Approver::Maintainer => self.role == Role::Maintainer,
            Approver::Operator => self.operator,
        }
    }
}

impl TaskRecord {
    /// Approves a disposition, or declines it and so sends the item back for another.
    pub fn rule(
        &mut self,
        actor: &Actor,
        id: ItemId,
        approve: bool,
        ruling: &Ruling,
        step: &mut Step,
    ) -> Result<FollowUpChange, Problem> {
        actor.require_in_person("Approving or declining", id.page())?;
        actor.require(Role::Maintainer)?;
        let standing = self.manage_item(actor, id)?;
        let decision = self.items[&id].decision.as_ref();
        if ruling.fingerprint != standing.fingerprint(decision) {
            return Err(
                Code::VersionConflict.because(format!("{id} has changed since it was shown to you. Read it again."))
            );
        }
        match standing.approver {
            None => return Err(Problem::invalid("item", format!("{id} is not awaiting approval"))),
            Some(approver) if !actor.is(approver) => {
                return Err(Code::Forbidden
                    .because(format!("{id} changes the protocol, so only an operator can decide on it.")));
            }
            Some(_) => {}
        }
        let note = given(&ruling.note).map(Into::into);
        let withdrawn = decision.and_then(|decision| decision.follow_up).filter(|_| !approve);
        if approve {
            self.amend(actor, id, ItemChange::Approved { note }, step, |item| {
                if let Some(decision) = &mut item.decision {
                    decision.approved_areas = Some(standing.areas);
                }
            });
        } else {
            self.amend(actor, id, ItemChange::Declined { note }, step, |item| item.decision = None);
        }
        Ok(FollowUpChange { created: None, withdrawn })
    }

    /// Whether an item's follow-up may be published.
    pub(super) fn release_follow_up(&self, id: ItemId) -> Result<(), Problem> {
        if self.item_standings().get(&id).is_some_and(|standing| standing.status == ItemStatus::AwaitingApproval) {
            if self.state == TaskState::Cancelled {
                return Err(Code::ApprovalRequired.because(format!(
                    "{} was cancelled before {id} was approved, so its follow-up can only be cancelled.",
                    self.id
                )));
            }
            return Err(approval_required(id, "publish its follow-up"));
        }
        if self.is_blind() {
            return Err(Code::Forbidden.because(format!(
                "Publishing this would show a reviewer's item while {} is blind. Wait until every reviewer has submitted.",
                self.id
            )));
        }
        Ok(())
    }
}
