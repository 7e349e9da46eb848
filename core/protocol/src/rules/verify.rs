//! Whether a revision has been through its review.

use super::TaskRecord;
use crate::text::listed;
use crate::{Independence, TaskState, Verification};

impl TaskRecord {
    /// The runs that have ever submitted `revision`.
    fn runs_with(&self, revision: &str) -> Vec<u32> {
        let current = self.submissions().filter_map(|run| Some((&run.number, run.revision.as_ref()?)));
        current.chain(&self.past_revisions).filter(|(_, it)| *it == revision).map(|(number, _)| *number).collect()
    }

    pub(super) fn is_at(&self, revision: &str) -> bool {
        !self.is_review() && self.submissions().any(|run| run.revision.as_deref() == Some(revision))
    }

    /// A waiver, or a board that asks for no review, counts for nothing here.
    fn missing_for_merge(&self) -> Vec<String> {
        let mut need = self.needs_review.clone().unwrap_or_default();
        need.runs = need.runs.max(1);
        need.independence.insert(Independence::NotAuthor);
        self.unmet_reviews(&need).into_iter().map(|unmet| unmet.detail).collect()
    }

    /// `works` is every task to which `revision` was ever submitted, and `reviews` are their open reviews.
    pub fn verify(revision: &str, works: &[Self], reviews: &[Self]) -> Verification {
        let current = works.iter().filter(|work| work.state != TaskState::Cancelled && work.is_at(revision));
        let best = current.map(|work| (work, work.missing_for_merge())).min_by_key(|(_, missing)| missing.len());
        let (task, mut missing) = match best {
            Some((work, missing)) => (Some(work), missing),
            None if works.is_empty() => (None, vec!["No task has it as a submission. Submit it for review.".into()]),
            None => (
                None,
                vec![format!(
                    "It was submitted to {}, but has been replaced or cancelled there.",
                    listed(works.iter().map(|work| work.id))
                )],
            ),
        };
        // Otherwise findings could be shed by submitting the same revision to a fresh task.
        let saw_it = |review: &&Self| {
            works.iter().any(|work| {
                let (runs, seen) =
                    (work.runs_with(revision), review.runs.iter().filter_map(|run| run.saw.get(&work.id.number)));
                seen.flat_map(|seen| &seen.runs).any(|run| runs.contains(run))
            })
        };
        let is_named = |review: &&Self| {
            task.and_then(|work| work.reviews.get(&review.id.number)).is_some_and(|it| it.holds_close())
        };
        let others = reviews.iter().filter(saw_it).filter(|review| !is_named(review));
        missing.extend(others.map(|review| format!("The review {} saw it, and is still open.", review.id)));
        Verification {
            revision: revision.into(),
            verified: missing.is_empty(),
            task: task.map(|work| work.id),
            missing,
        }
    }
}
