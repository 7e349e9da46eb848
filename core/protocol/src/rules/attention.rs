//! Whose turn it is. Storage indexes what is derived here, so an inbox never scans a board.

use super::record::Names;
use super::{Actor, TaskRecord};
use crate::text::{count, listed};
use crate::{
    Action, ActorKind, AdvisoryState, AgentMode, InboxEntry, InboxReason, ItemStatus, Role, TaskState, UnmetCode,
};

/// A part of the inbox, each with an index of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Approvals,
    Owned,
    /// Fixes asked of the actor's work, and slots kept for it.
    Personal,
    /// What anyone may claim.
    Open,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Approvals, Self::Owned, Self::Personal, Self::Open];
}

impl TaskRecord {
    /// The owner, when the next move is theirs.
    pub fn owner_to_move(&self) -> Option<&str> {
        self.owners_move(true).map(|_| self.owner.as_str())
    }

    pub fn inbox_entry(&self, section: Section, actor: &Actor) -> Option<InboxEntry> {
        if self.state != TaskState::Open || actor.role < Role::Member || actor.mode == AgentMode::Paused {
            return None;
        }
        let expected = || self.expected_claimants().any(|name| name == actor.name);
        let mut confirm = vec![];
        let mut offer = || {
            confirm = self.unconfirmed(actor);
            self.is_offered_to(actor).then(|| self.offer(actor))
        };
        let (reason, detail) = match section {
            Section::Approvals => {
                self.approvals_for(actor).or_else(|| self.calls_to_approve(actor.role == Role::Maintainer))
            }
            Section::Owned if actor.name == self.owner => self.owners_move(self.is_open_to(actor)),
            Section::Owned => None,
            Section::Personal => {
                let approves = actor.kind == ActorKind::Person
                    && actor.role == Role::Member
                    && self.expected_approvers().any(|name| name == actor.name);
                self.fixes_for(actor)
                    .or_else(|| self.calls_to_approve(approves))
                    .or_else(|| expected().then(&mut offer)?)
            }
            Section::Open => (!expected()).then(offer)?,
        }?;
        Some(InboxEntry {
            reason,
            task: self.id,
            kind: self.kind,
            title: self.title.clone(),
            owner: self.owner.clone(),
            detail,
            personal: section != Section::Open,
            is_one_step: match reason {
                InboxReason::Claim => confirm.is_empty(),
                InboxReason::Close => self.checks.is_empty(),
                InboxReason::Stalled => self.advisory.is_none() && self.cancelled_prerequisites().is_empty(),
                _ => false,
            },
            confirm,
            open_slots: self.open_slots(),
            holders: self.slots().map(|run| run.actor.clone()).collect(),
            since: self.updated_at,
        })
    }

    pub(super) fn expected_claimants(&self) -> impl Iterator<Item = &str> {
        self.slots_kept_for().chain(self.returned_to.iter().map(String::as_str)).filter(|_| self.open_slots() > 0)
    }

    fn offer(&self, actor: &Actor) -> (InboxReason, String) {
        if self.returned_to.contains(&actor.name) {
            return (InboxReason::Fix, "Your submission was returned. Read the feedback, and claim it again.".into());
        }
        let what = if self.is_review() { "review" } else { "task" };
        if self.slots_kept_for().any(|name| name == actor.name) {
            return (InboxReason::Claim, format!("A slot of this {what} is kept for you."));
        }
        (InboxReason::Claim, format!("You can claim this {what}."))
    }

    /// Beside the maintainers.
    pub(super) fn expected_approvers(&self) -> impl Iterator<Item = &str> {
        let waiting = self.advisory().filter(|advisory| advisory.state == AdvisoryState::AwaitingApproval);
        waiting.into_iter().flat_map(|advisory| [advisory.asked_by.as_str(), &self.owner])
    }

    fn calls_to_approve(&self, by_this_reader: bool) -> Option<(InboxReason, String)> {
        (by_this_reader && self.advisory_is(AdvisoryState::AwaitingApproval))
            .then(|| (InboxReason::Approve, "Approve or reject the specialists' calls, in the browser.".into()))
    }

    /// Whose turn it is among `people`, as far as anyone at all may know: not where items are blind.
    pub fn public_turns<'a>(&'a self, people: &'a [Actor]) -> impl Iterator<Item = (&'a str, InboxReason)> {
        let turn = |person: &'a Actor| {
            let entry = [Section::Approvals, Section::Owned, Section::Personal]
                .iter()
                .find_map(|section| self.inbox_entry(*section, person))?;
            let is_public = !self.is_blind() || self.items.is_empty() || entry.reason == InboxReason::Claim;
            is_public.then_some((person.name.as_str(), entry.reason))
        };
        people.iter().filter_map(turn)
    }

    fn approvals_for(&self, actor: &Actor) -> Option<(InboxReason, String)> {
        let waiting = self
            .item_standings()
            .values()
            .filter(|item| item.approver.is_some_and(|approver| actor.is(approver)))
            .count();
        (waiting > 0 && self.is_open_to(actor)).then(|| {
            (InboxReason::Approve, format!("Approve or decline {}, in the browser.", count(waiting, "decision")))
        })
    }

    fn owners_move(&self, with_items: bool) -> Option<(InboxReason, String)> {
        if self.state != TaskState::Open {
            return None;
        }
        let unmet = self.unmet(with_items, &[]);
        let number = |code| unmet.iter().find(|unmet| unmet.code == code).map(|unmet| unmet.count);
        let only = |codes: &[UnmetCode]| unmet.iter().all(|unmet| codes.contains(&unmet.code));
        if let Some(items) = number(UnmetCode::ItemsUndecided) {
            Some((InboxReason::Decide, format!("Decide {}.", count(items, "item"))))
        } else if let Some(items) = number(UnmetCode::RecheckPending) {
            let is_fixed = self.fixes_asked().1 == 0;
            let [before, after] =
                if is_fixed { ["The work has changed: recheck", ""] } else { ["Get", " fixed, and recheck"] };
            Some((InboxReason::Recheck, format!("{before} {}{after}.", count(items, "item"))))
        } else if only(&[UnmetCode::ChecksUnverified]) {
            Some((
                InboxReason::Close,
                if self.is_review() { "Close the review." } else { "Verify the submission, and close or return it." }
                    .into(),
            ))
        } else if only(&[UnmetCode::ChecksUnverified, UnmetCode::ReviewNeeded]) {
            let requested = self.reviews.values().any(|review| review.state == TaskState::Open && !review.advisory);
            let ask = self.outdated_review().map_or("one".into(), |review| format!("the next round of {review}"));
            (!requested)
                .then(|| (InboxReason::Decide, format!("The submission needs a review. Ask for {ask}, or return it.")))
        } else {
            let stall = self.stall().filter(|_| !self.is_fully_submitted())?;
            Some((InboxReason::Stalled, format!("{stall}. You can {}.", self.ways_out())))
        }
    }

    /// Who submitted the work that has fixes asked of it and has not changed since, and how many.
    pub(super) fn fixes_asked(&self) -> (Names, usize) {
        let (mut fixers, mut fixes) = (Names::new(), 0);
        for ((id, item), standing) in self.items.iter().zip(self.item_standings().values()) {
            let Some(fix) = item.decision.as_ref().filter(|decision| decision.action == Action::Fix) else { continue };
            let answered = self.subjects.keys().any(|subject| self.was_resubmitted(*subject, *id))
                && fix.failed_at != Some(self.subject_submissions());
            if standing.status == ItemStatus::RecheckPending && !answered {
                fixes += 1;
            }
        }
        if fixes > 0 {
            fixers.extend(self.subjects.values().flat_map(|subject| subject.submitters.iter().cloned()));
        }
        (fixers, fixes)
    }

    fn fixes_for(&self, actor: &Actor) -> Option<(InboxReason, String)> {
        let (fixers, fixes) = self.fixes_asked();
        let work = self.subjects.iter().filter(|(_, subject)| subject.submitters.contains(&actor.name));
        (fixers.contains(&actor.name) && self.is_open_to(actor)).then(|| {
            let work = listed(work.map(|(number, _)| self.linked(number)));
            (InboxReason::Fix, format!("This review asks you to fix {} in {work}.", count(fixes, "item")))
        })
    }
}
