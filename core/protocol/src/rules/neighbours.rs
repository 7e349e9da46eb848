//! Keeping linked tasks in step.
//!
//! Whenever a task's [`Outward`] changes, its neighbours [`learn`](TaskRecord::learn) of it in the same
//! transaction. A subject is always a work task, so news travels at most from work to review to work.

use super::record::{ReviewStanding, Subject, Work};
use super::{Step, TaskRecord};
use crate::{Problem, ReviewNeed, TaskState};

/// What a task's subjects and reviews keep a copy of.
#[derive(Clone, PartialEq)]
pub struct Outward(Subject, ReviewStanding);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    DependsOn = 0,
    Subject = 1,
    Review = 2,
}

impl TaskRecord {
    pub fn links(&self) -> impl Iterator<Item = (Link, u32)> {
        let dependencies = self.dependencies.keys().map(|number| (Link::DependsOn, *number));
        let subjects = self.subjects.keys().map(|number| (Link::Subject, *number));
        dependencies.chain(subjects).chain(self.reviews.keys().map(|number| (Link::Review, *number)))
    }

    pub fn outward(&self) -> Outward {
        Outward(self.as_subject(), self.as_review())
    }

    pub(super) fn as_subject(&self) -> Subject {
        Subject {
            state: Some(self.state),
            fully_submitted: self.is_fully_submitted(),
            needs_review: self.needs_review.clone(),
            work: Work {
                runs: self.submissions().map(|run| run.number).collect(),
                submission_count: self.submission_count,
            },
            authors: self.authors.clone(),
            submitters: self.submitters.clone(),
            owners: self.owners().cloned().collect(),
        }
    }

    pub(super) fn as_review(&self) -> ReviewStanding {
        ReviewStanding {
            state: self.state,
            blocks_close: self.blocks_close,
            slots: self.total_run_limit,
            independence: self.independence.clone(),
            reviewers: self.authors.clone(),
            advisory: self.advisory.is_some(),
            current_runs: if self.is_outdated() || self.advisory.is_some() { 0 } else { self.slots().count() as u32 },
        }
    }

    /// Brings this record's copies of `other` up to date, and says whether any of them changed.
    pub fn learn(&mut self, other: &Self, step: &mut Step) -> Result<bool, Problem> {
        fn update<T: PartialEq>(copy: &mut T, fact: T) -> bool {
            std::mem::replace(copy, fact) != *copy
        }
        let number = other.id.number;
        let mut changed = false;
        if let Some(outcome) = self.dependencies.get_mut(&number) {
            changed |= update(outcome, Some(other.state).filter(|state| state.is_final()));
        }
        if let Some(subject) = self.subjects.get_mut(&number) {
            if other.is_review() {
                return Err(Problem::invalid(
                    "subjects",
                    format!("must be work tasks, and \"{}\" is a review", other.title),
                ));
            }
            changed |= update(subject, other.as_subject());
        }
        if !self.has_dependants && other.dependencies.contains_key(&self.id.number) {
            (self.has_dependants, changed) = (true, true);
        }
        if other.subjects.contains_key(&self.id.number) {
            let review = other.as_review();
            if review.blocks_close && review.state == TaskState::Open {
                self.raise_need(
                    &ReviewNeed { runs: review.slots, independence: review.independence.clone() },
                    None,
                    step,
                );
            }
            changed |= self.reviews.insert(number, review.clone()) != Some(review);
        } else {
            changed |= self.reviews.remove(&number).is_some();
        }
        Ok(changed)
    }
}
