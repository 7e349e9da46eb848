//! What still keeps a task from closing, and the need for a review.

use super::record::{ReviewStanding, RunRecord};
use super::{Actor, Step, TaskRecord};
use crate::text::{count, listed};
use crate::{Approver, EventKind, ItemStatus, ReviewNeed, TaskId, TaskState, Unmet, UnmetCode};

impl ReviewStanding {
    /// Whether a subject that needs a review has to wait for this one.
    pub(super) fn holds_close(&self) -> bool {
        self.state == TaskState::Open && (self.blocks_close || !self.reviewers.is_empty())
    }

    fn may_yet_satisfy(&self, need: &ReviewNeed) -> bool {
        self.state == TaskState::Open
            && (self.current_runs > 0 || self.reviewers.is_empty())
            && self.slots >= need.runs
            && self.independence.is_superset(&need.independence)
    }

    fn satisfies(&self, need: &ReviewNeed) -> bool {
        self.state == TaskState::Closed
            && self.current_runs >= need.runs
            && self.independence.is_superset(&need.independence)
    }
}

impl ReviewNeed {
    pub fn describe(&self) -> String {
        let runs = count(self.runs, "run");
        if self.independence.is_empty() { runs } else { format!("{runs} under {}", listed(&self.independence)) }
    }
}

impl TaskRecord {
    /// Items count only `with_items`, as their number is blind too.
    pub(super) fn unmet(&self, with_items: bool, verified: &[i64]) -> Vec<Unmet> {
        let mut unmet = Vec::new();
        if self.state.is_final() {
            return unmet;
        }
        let mut add = |code, number: usize, detail: &dyn Fn() -> String| {
            if number > 0 {
                unmet.push(Unmet { code, detail: detail(), count: number as u32 });
            }
        };
        let owner = &self.owner;

        add(UnmetCode::RunsActive, self.active_runs().count(), &|| {
            format!("{} must submit or release, or be revoked.", listed(self.active_runs().map(|run| &run.actor)))
        });
        let missing = if self.may_close_unfilled() { 0 } else { self.free_slots() as usize };
        add(UnmetCode::RunsMissing, missing, &|| {
            if self.advisory.is_some() {
                return format!("{} must still answer, or be left out.", count(missing, "specialist"));
            }
            let who = if self.is_review() { "reviewer" } else { "worker" };
            format!("{} must still claim and submit.", count(missing, who))
        });
        // Until then a claim waits for them. This catches one that was added after the submission.
        let unclosed = || self.unclosed_dependencies().filter(|_| self.is_fully_submitted());
        add(UnmetCode::DependenciesOpen, unclosed().count(), &|| {
            format!("{} must be closed first, or taken off its dependencies.", listed(unclosed()))
        });
        let unverified = (0..self.checks.len() as i64).filter(|index| !verified.contains(index)).count();
        add(UnmetCode::ChecksUnverified, unverified, &|| {
            format!("{owner} must verify {}.", count(unverified, "check"))
        });

        if with_items {
            let standings = self.item_standings();
            let having = |status| standings.values().filter(|item| item.status == status).count();
            let (undecided, unchecked) = (having(ItemStatus::Undecided), having(ItemStatus::RecheckPending));
            add(UnmetCode::ItemsUndecided, undecided, &|| format!("{owner} must decide {}.", count(undecided, "item")));
            add(UnmetCode::RecheckPending, unchecked, &|| {
                format!("{owner} must get {} fixed and rechecked.", count(unchecked, "item"))
            });
            let awaiting = |approver| standings.values().filter(|item| item.approver == Some(approver)).count();
            let (protocol, overruled) = (awaiting(Approver::Operator), awaiting(Approver::Maintainer));
            add(UnmetCode::ApprovalPending, protocol, &|| {
                format!("An operator must approve {}.", count(protocol, "protocol change"))
            });
            add(UnmetCode::ApprovalPending, overruled, &|| {
                format!(
                    "A maintainer must approve {} that an agent overruled on its own work.",
                    count(overruled, "finding")
                )
            });
        }

        unmet.extend(self.needs_review.iter().flat_map(|need| self.unmet_reviews(need)));
        unmet
    }

    pub(super) fn unmet_reviews(&self, need: &ReviewNeed) -> Vec<Unmet> {
        let open: Vec<_> = self
            .reviews
            .iter()
            .filter(|(_, review)| review.holds_close())
            .map(|(number, _)| self.linked(number))
            .collect();
        let waiting = (!open.is_empty()).then(|| Unmet {
            code: UnmetCode::ReviewOpen,
            detail: match &open[..] {
                [only] => format!("The review {only} must be closed by its owner first."),
                several => format!("The reviews {} must be closed by their owners first.", listed(several)),
            },
            count: open.len() as u32,
        });
        let needed = (!self.reviews.values().any(|review| review.satisfies(need))).then(|| Unmet {
            code: UnmetCode::ReviewNeeded,
            detail: format!(
                "{} must get the current submission through a closed review with {}.{}",
                self.owner,
                need.describe(),
                self.way_to_meet(need)
            ),
            count: 1,
        });
        waiting.into_iter().chain(needed).collect()
    }

    fn way_to_meet(&self, need: &ReviewNeed) -> String {
        match (self.latest_review(), self.outdated_review()) {
            (_, Some(review)) => format!(" {review} saw earlier work, so ask for its next round."),
            (Some((review, standing)), _) if standing.may_yet_satisfy(need) => {
                format!(" {review} will do, once it is closed.")
            }
            _ => String::new(),
        }
    }

    fn latest_review(&self) -> Option<(TaskId, &ReviewStanding)> {
        let counts =
            |review: &ReviewStanding| !review.advisory && matches!(review.state, TaskState::Open | TaskState::Closed);
        self.reviews.iter().rfind(|(_, review)| counts(review)).map(|(number, review)| (self.linked(number), review))
    }

    /// The latest review, if it closed on work that has changed since.
    pub(super) fn outdated_review(&self) -> Option<TaskId> {
        let (id, review) = self.latest_review()?;
        (review.state == TaskState::Closed && review.current_runs == 0 && !review.reviewers.is_empty()).then_some(id)
    }

    fn may_close_unfilled(&self) -> bool {
        self.state == TaskState::Open
            && (self.is_outdated() || self.subjects.values().any(|subject| subject.state == Some(TaskState::Cancelled)))
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.slots().any(|run| self.has_changed_since(run))
    }

    /// A submission that came and went counts too, or an agent could pass it off as its fix.
    pub(super) fn has_changed_since(&self, run: &RunRecord) -> bool {
        self.subjects.iter().any(|(number, subject)| run.saw.get(number) != Some(&subject.work))
    }

    /// Raises the need for a review to what the board's policy asks of this task.
    pub fn apply_policy(&mut self, actor: &Actor, step: &mut Step) {
        let own_work = self.owners().any(|owner| self.agent_submitters.contains(owner));
        if let Some(need) = step.policy.need(own_work) {
            self.raise_need(&need, Some(actor), step);
        }
    }

    /// The only writer of `needs_review`, so it only ever rises.
    pub(super) fn raise_need(&mut self, at_least: &ReviewNeed, actor: Option<&Actor>, step: &mut Step) {
        if self.is_review() || self.state.is_final() {
            return;
        }
        let mut need = self.needs_review.clone().unwrap_or_default();
        need.runs = need.runs.max(at_least.runs);
        need.independence.extend(&at_least.independence);
        if self.needs_review.as_ref() != Some(&need) {
            self.log(step, EventKind::ReviewRequired, actor).detail = Some(need.describe());
            self.needs_review = Some(need);
        }
    }
}
