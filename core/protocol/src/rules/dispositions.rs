//! The owner's decision on each item, and the recheck of a fix.

use super::item_status::ItemStanding;
use super::record::{Decision, ItemRecord, Recheck};
use super::{Actor, Part, PartKey, Step, TaskRecord};
use crate::text::{given, listed};
use crate::{
    Action, ActorKind, Code, Disposition, EventKind, FollowUp, ItemChange, ItemEntry, ItemId, ItemKind, ItemStatus,
    NewDisposition, NewRecheck, Problem, TaskKind, TaskState, TrackedFollowUp,
};

/// What a decision does to other tasks.
#[derive(Default)]
pub struct FollowUpChange {
    pub created: Option<TaskRecord>,
    /// A follow-up that no longer tracks its item: see [`TaskRecord::withdraw_follow_up`].
    pub withdrawn: Option<u32>,
}

impl TaskRecord {
    pub fn decide(
        &mut self,
        actor: &Actor,
        id: ItemId,
        new: &NewDisposition,
        step: &mut Step,
    ) -> Result<FollowUpChange, Problem> {
        let standing = self.manage_item(actor, id)?;
        let Some(action) = new.action else { return Err(Problem::invalid("action", "is required")) };
        if let Some(root) = new.duplicate_of {
            self.check_root_cause(id, root, &standing)?;
        }
        let item = &self.items[&id];
        let areas = new.protocol_areas.clone().unwrap_or_else(|| item.areas.clone());
        if !areas.is_superset(&item.areas) {
            let removal = format!("Removing the protocol area {}", listed(item.areas.difference(&areas)));
            actor.require_in_person(&removal, id.page())?;
            if !actor.operator {
                return Err(Code::Forbidden.because(format!("{removal} takes an operator.")));
            }
        }

        let before = self.disposition(id);
        let tracked_before = before.and_then(|before| before.follow_up.clone());
        let mut change = FollowUpChange::default();
        let follow_up = new.follow_up.as_ref().map(|wanted| match &tracked_before {
            Some(tracked) if (&tracked.title, &tracked.done_when) == (&wanted.title, &wanted.done_when) => {
                tracked.clone()
            }
            _ => {
                let task = change.created.insert(self.follow_up(actor, id, wanted, step));
                TrackedFollowUp { id: task.id, title: wanted.title.clone(), done_when: wanted.done_when.clone() }
            }
        });
        change.withdrawn =
            tracked_before.filter(|tracked| Some(tracked) != follow_up.as_ref()).map(|tracked| tracked.id.number);
        let note = given(&new.note).map(Into::into);
        let disposition = Disposition { action, note, reason: new.reason, duplicate_of: new.duplicate_of, follow_up };
        // Saying the same again must not void an approval or a recheck.
        let by_the_same = item.decision.as_ref().is_some_and(|decision| decision.by == actor.name);
        if by_the_same && before == Some(&disposition) && areas == item.areas {
            return Ok(change);
        }

        let mut decision = Decision::new(action, actor.name.clone(), item.entries + 1);
        decision.on_own_work = self.is_own_work(actor, item);
        decision.duplicate_of = new.duplicate_of;
        decision.follow_up = disposition.follow_up.as_ref().map(|tracked| tracked.id.number);
        let entry = ItemChange::Disposition { disposition, protocol_areas: areas.clone() };
        self.amend(actor, id, entry, step, |item| (item.areas, item.decision) = (areas, Some(decision)));
        Ok(change)
    }

    pub fn recheck(&mut self, actor: &Actor, id: ItemId, new: &NewRecheck, step: &mut Step) -> Result<(), Problem> {
        let standing = self.manage_item(actor, id)?;
        if standing.status == ItemStatus::AwaitingApproval {
            return Err(approval_required(id, "recheck it"));
        }
        let item = &self.items[&id];
        if item.decision.as_ref().is_none_or(|decision| decision.action != Action::Fix) {
            return Err(Problem::invalid(
                "item",
                format!("{id} has no fix to recheck; give it the disposition fix first"),
            ));
        }
        let passed = new.passed == Some(true);
        let recheck = passed.then(|| Recheck {
            by: actor.name.clone(),
            on_own_work: self.is_own_work(actor, item),
            has_artifacts: !new.artifacts.is_empty(),
        });
        let entry =
            ItemChange::Recheck { passed, evidence: new.evidence.clone(), artifacts: step.keep(&new.artifacts) };
        let failed_at = (!passed).then(|| self.subject_submissions());
        self.amend(actor, id, entry, step, |item| {
            if let Some(decision) = &mut item.decision {
                (decision.passed_recheck, decision.failed_at) = (recheck, failed_at);
            }
        });
        Ok(())
    }

    /// Cancels a follow-up that nobody has published. One that is under way goes on.
    pub fn withdraw_follow_up(&mut self, actor: &Actor, step: &mut Step) {
        if self.state == TaskState::Draft {
            self.finish(actor, TaskState::Cancelled, Some("Its review item is no longer tracked here."), step);
        }
    }

    /// The guard of every command on an item.
    pub(super) fn manage_item(&self, actor: &Actor, id: ItemId) -> Result<ItemStanding, Problem> {
        // Neither refusal looks at the item first, so neither tells whether it exists.
        self.manage(actor)?;
        if !self.is_open_to(actor) {
            return Err(
                Code::Forbidden.because(format!("{} is blind to you while you hold an active run on it.", self.id))
            );
        }
        self.item_standings().remove(&id).ok_or_else(|| Problem::not_found(format_args!("item {id}")))
    }

    pub(super) fn disposition(&self, id: ItemId) -> Option<&Disposition> {
        let entry = self.items.get(&id)?.decision.as_ref()?.entry;
        match self.parts.get(PartKey::item(id, entry))? {
            Part::ItemEntry(ItemEntry { what: ItemChange::Disposition { disposition, .. }, .. }) => Some(disposition),
            _ => None,
        }
    }

    /// Changes an item, and adds to its history and to the log.
    pub(super) fn amend(
        &mut self,
        actor: &Actor,
        id: ItemId,
        what: ItemChange,
        step: &mut Step,
        change: impl FnOnce(&mut ItemRecord),
    ) {
        let (kind, detail) = match &what {
            ItemChange::Disposition { disposition, .. } => {
                (EventKind::ItemDecided, Some(disposition.action.to_string()))
            }
            ItemChange::Recheck { passed, .. } => {
                (EventKind::ItemRechecked, Some(if *passed { "passed" } else { "failed" }.into()))
            }
            ItemChange::Approved { .. } => (EventKind::ItemApproved, None),
            ItemChange::Declined { .. } => (EventKind::ItemDeclined, None),
        };
        if self.is_blind() {
            self.log(step, EventKind::ReviewUpdated, Some(actor));
        } else {
            let event = self.log(step, kind, Some(actor));
            (event.item, event.detail) = (Some(id), detail);
        }
        let Some(item) = self.items.get_mut(&id) else { return };
        item.entries += 1;
        change(item);
        let entry = ItemEntry { by: actor.name.clone(), at: step.clock.now, what };
        self.parts.put(PartKey::item(id, item.entries), Part::ItemEntry(entry));
    }

    fn is_own_work(&self, actor: &Actor, item: &ItemRecord) -> bool {
        item.kind == ItemKind::Finding
            && actor.kind == ActorKind::Agent
            && self.subjects.values().any(|subject| subject.authors.contains(&actor.name))
    }

    fn check_root_cause(&self, id: ItemId, root: ItemId, standing: &ItemStanding) -> Result<(), Problem> {
        let fault =
            match self.items.get(&root).map(|root| root.decision.as_ref().and_then(|decision| decision.duplicate_of)) {
                _ if root == id => "must name another item".into(),
                None => format!("must name an item of {}", self.id),
                Some(Some(cause)) => format!("names a duplicate; name its root cause, {cause}"),
                Some(None) if standing.duplicates.is_empty() => return Ok(()),
                Some(None) => format!("can't be set while this is the root cause of {}", listed(&standing.duplicates)),
            };
        Err(Problem::invalid("duplicate_of", fault))
    }

    fn follow_up(&self, actor: &Actor, id: ItemId, wanted: &FollowUp, step: &mut Step) -> Self {
        let mut task = Self::blank(actor, TaskKind::Work, true, step);
        task.title = wanted.title.trim().into();
        task.owner = self.owner.clone();
        task.checks = vec![wanted.done_when.trim().into()];
        task.follow_up_of = Some(id);
        task.veiled = true;
        task.announce(actor, step);
        task
    }
}

pub(super) fn approval_required(id: ItemId, then: &str) -> Problem {
    Code::ApprovalRequired
        .because(format!("{id} awaits approval in person, at {}. You can {then} after that.", id.page()))
}
