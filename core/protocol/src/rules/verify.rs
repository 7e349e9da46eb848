//! Whether a revision has been through its review.

use super::TaskRecord;
use super::record::{Decision, RunRecord};
use crate::text::listed;
use crate::{Action, Independence, ItemId, ItemKind, TaskState, Verification};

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

    /// The findings whose fix rests on the word of the agent that wrote the work. Only a closed review shows any.
    fn fixed_by_authors(&self) -> impl Iterator<Item = ItemId> {
        let is_own_fix = |decision: &Decision| {
            decision.action == Action::Fix
                && decision.passed_recheck.as_ref().map_or(decision.on_own_work, |it| it.on_own_work)
        };
        let findings =
            self.items.iter().filter(|(_, item)| item.kind == ItemKind::Finding && self.state == TaskState::Closed);
        findings.filter(move |(_, item)| item.decision.as_ref().is_some_and(is_own_fix)).map(|(id, _)| *id)
    }

    /// `works` is every task to which `revision` was ever submitted, and `reviews` are their reviews.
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
        // Otherwise findings could be shed by submitting the same revision again, or to a fresh task.
        let saw_it = |run: &RunRecord| {
            works.iter().any(|work| {
                let (runs, seen) = (work.runs_with(revision), run.saw.get(&work.id.number));
                seen.is_some_and(|seen| seen.runs.iter().any(|run| runs.contains(run)))
            })
        };
        for review in reviews.iter().filter(|review| review.runs.iter().any(saw_it)) {
            let is_named = task.and_then(|work| work.reviews.get(&review.id.number)).is_some_and(|it| it.holds_close());
            if review.state.is_final() {
                let unfixed = review.fixed_by_authors().filter(|item| review.run(item.run).is_ok_and(saw_it));
                missing
                    .extend(unfixed.map(|item| {
                        format!("Its author agreed to fix {item}, which was found in this very revision.")
                    }));
            } else if !is_named {
                missing.push(format!("The review {} saw it, and is still open.", review.id));
            }
        }
        Verification {
            revision: revision.into(),
            verified: missing.is_empty(),
            task: task.map(|work| work.id),
            missing,
        }
    }
}
