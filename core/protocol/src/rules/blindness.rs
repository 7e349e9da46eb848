//! Who may read what while a review is under way. Every view asks here.

use super::record::RunRecord;
use super::{Actor, TaskRecord};
use crate::{Problem, RunId, TaskId, TaskState};

impl TaskRecord {
    pub(super) fn is_blind(&self) -> bool {
        self.is_review() && !self.state.is_final() && !self.is_fully_submitted()
    }

    /// Whether this reader sees every run, item and decision.
    pub(super) fn is_open_to(&self, reader: &Actor) -> bool {
        !self.is_blind() || (self.is_managed_by(reader) && self.active_runs().all(|run| run.actor != reader.name))
    }

    pub(super) fn shows(&self, run: &RunRecord, reader: &Actor) -> bool {
        run.actor == reader.name || self.is_open_to(reader)
    }

    pub fn shows_run(&self, id: RunId, reader: &Actor) -> Result<bool, Problem> {
        Ok(self.shows(self.run(id)?, reader))
    }

    pub(super) fn could_read_another_run(&self, claimant: &Actor) -> bool {
        let had_sight = self.was_revealed || self.is_open_to(claimant) || self.past_owners.contains(&claimant.name);
        had_sight && self.writers.iter().any(|writer| *writer != claimant.name)
    }

    /// The review whose blindness this task shares. A follow-up is worded after a reviewer's item,
    /// and stays as secret as that item until it is published.
    pub fn veil(&self) -> Option<TaskId> {
        self.follow_up_of.filter(|_| self.veiled).map(|item| item.review())
    }

    /// What a reader may know of a follow-up of `review`, when that is not all of it.
    pub fn behind_veil(&self, review: &Self, reader: &Actor) -> Option<Self> {
        if review.is_open_to(reader) {
            return None;
        }
        let mut shown = Self::new(self.id, self.kind, self.state, self.owner.clone(), self.created_at);
        shown.title = format!("Hidden while the review {} is blind", review.id);
        (shown.version, shown.priority, shown.total_run_limit) = (self.version, self.priority, self.total_run_limit);
        (shown.attempt_limit, shown.finished_at) = (self.attempt_limit, self.finished_at);
        debug_assert!(matches!(self.state, TaskState::Draft | TaskState::Cancelled));
        Some(shown)
    }

    /// The title, if every reader of the log may have it.
    pub fn public_title(&self) -> Option<String> {
        (!self.veiled).then(|| crate::text::excerpt(&self.title))
    }
}
