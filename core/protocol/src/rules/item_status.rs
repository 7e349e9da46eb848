//! An item's status. It is derived, so changing one item settles or unsettles the others by itself.

use std::collections::{BTreeMap, BTreeSet};

use super::TaskRecord;
use super::record::{Decision, ItemRecord, Recheck};
use crate::text::listed;
use crate::{Action, Approver, ItemId, ItemKind, ItemStatus, ProtocolArea, TaskState};

#[derive(Clone)]
pub(super) struct ItemStanding {
    pub status: ItemStatus,
    pub approver: Option<Approver>,
    pub pending: Option<String>,
    /// Its own, and those of its duplicates.
    pub areas: BTreeSet<ProtocolArea>,
    pub duplicates: Vec<ItemId>,
}

impl ItemStanding {
    pub fn bare(status: ItemStatus, areas: BTreeSet<ProtocolArea>) -> Self {
        Self { status, approver: None, pending: None, areas, duplicates: vec![] }
    }

    /// Names exactly what an approver was shown: one disposition, and the areas.
    pub fn fingerprint(&self, decision: Option<&Decision>) -> String {
        self.areas
            .iter()
            .fold(decision.map_or(0, |decision| decision.entry).to_string(), |text, area| format!("{text}-{area}"))
    }
}

impl TaskRecord {
    pub(super) fn item_standings(&self) -> BTreeMap<ItemId, ItemStanding> {
        let mut standings: BTreeMap<_, _> = self
            .items
            .iter()
            .map(|(id, item)| (*id, ItemStanding::bare(ItemStatus::Undecided, item.areas.clone())))
            .collect();
        for (id, item) in &self.items {
            if let Some(root) = item.decision.as_ref().and_then(|decision| standings.get_mut(&decision.duplicate_of?)) {
                root.areas.extend(&item.areas);
                root.duplicates.push(*id);
            }
        }
        for ((id, item), standing) in self.items.iter().zip(standings.values_mut()) {
            let Some(decision) = &item.decision else { continue };
            let approved = decision.approved_areas.as_ref() == Some(&standing.areas);
            standing.approver = self.approver(decision, &standing.areas).filter(|_| !approved);
            standing.pending =
                decision.passed_recheck.as_ref().and_then(|recheck| self.fix_doubt(*id, decision, recheck));
            let unchecked =
                decision.action == Action::Fix && (decision.passed_recheck.is_none() || standing.pending.is_some());
            standing.status = match standing.approver {
                Some(_) => ItemStatus::AwaitingApproval,
                None if unchecked => ItemStatus::RecheckPending,
                None => ItemStatus::Settled,
            };
        }
        standings
    }

    fn approver(&self, decision: &Decision, areas: &BTreeSet<ProtocolArea>) -> Option<Approver> {
        if matches!(decision.action, Action::Fix | Action::Track) && !areas.is_empty() {
            return Some(Approver::Operator);
        }
        let is_fixed_finding = |root: &ItemRecord| {
            root.kind == ItemKind::Finding
                && root.decision.as_ref().is_some_and(|decision| decision.action == Action::Fix)
        };
        let fixed = decision.action == Action::Fix
            || decision.duplicate_of.and_then(|root| self.items.get(&root)).is_some_and(is_fixed_finding);
        (decision.on_own_work && !fixed).then_some(Approver::Maintainer)
    }

    /// An agent's word that it fixed its own work is not enough: the work must have changed.
    fn fix_doubt(&self, id: ItemId, decision: &Decision, recheck: &Recheck) -> Option<String> {
        let agents = [(&decision.by, decision.on_own_work), (&recheck.by, recheck.on_own_work)];
        let agents: Vec<&String> =
            agents.into_iter().filter_map(|(name, on_own_work)| on_own_work.then_some(name)).collect();
        let own: Vec<_> = self
            .subjects
            .iter()
            .filter(|(_, subject)| agents.iter().any(|agent| subject.authors.contains(*agent)))
            .collect();
        // Artifacts stand in only where nothing can be resubmitted: a closed subject must not excuse an open one.
        let corrected = own.iter().any(|(number, _)| self.was_resubmitted(**number, id))
            || (recheck.has_artifacts && own.iter().all(|(_, subject)| subject.state == Some(TaskState::Closed)));
        (!own.is_empty() && !corrected).then(|| {
            format!(
                "An agent's fix of its own work counts once {} is resubmitted or, if that is closed, the recheck carries the corrected artifacts.",
                listed(own.iter().map(|(number, _)| self.linked(number)))
            )
        })
    }

    pub(super) fn subject_submissions(&self) -> u32 {
        self.subjects.values().map(|subject| subject.work.submission_count).sum()
    }

    /// Whether a subject has had a submission since the item's run was claimed.
    pub(super) fn was_resubmitted(&self, subject: u32, item: ItemId) -> bool {
        let seen = self.run(item.run).ok().and_then(|run| run.saw.get(&subject));
        seen.zip(self.subjects.get(&subject))
            .is_some_and(|(seen, now)| now.work.submission_count > seen.submission_count)
    }
}
