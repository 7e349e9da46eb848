//! The two ways for a task to finish.

use super::{Actor, Ending, Step, TaskRecord};
use crate::text::given;
use crate::{
    ActorKind, Claim, Close, Code, EventKind, Faults, Problem, Remark, Submission, TaskState, UnmetCode, Waiver,
};

impl TaskRecord {
    pub fn close(&mut self, actor: &Actor, close: &Close, step: &mut Step) -> Result<(), Problem> {
        self.manage(actor)?;
        if close.waive.is_some() {
            actor.require_in_person("Closing work without the review that it needs", self.id.page())?;
        }
        let mut faults = Faults::default();
        for index in close.verified.iter().filter(|index| !(0..self.checks.len() as i64).contains(index)) {
            faults
                .add("verified", format!("lists {index}, but checks count from 0 and there are {}", self.checks.len()));
        }
        faults.finish()?;
        self.require_seen(close.seen_runs.as_deref())?;

        // Someone kept from the items holds an active run, which blocks the close by itself.
        let mut unmet = self.unmet(self.is_open_to(actor), &close.verified);
        if let (Some(reason), Some(index)) =
            (&close.waive, unmet.iter().position(|unmet| unmet.code == UnmetCode::ReviewNeeded))
        {
            unmet.remove(index);
            self.waiver = Some(Waiver { by: actor.name.clone(), reason: reason.trim().into() });
        }
        if !unmet.is_empty() {
            let details: Vec<&str> = unmet.iter().map(|unmet| unmet.detail.as_str()).collect();
            let blocked = Code::CloseBlocked.because(format!("{} can't close yet. {}", self.id, details.join(" ")));
            return Err(Problem { unmet, ..blocked });
        }
        self.halt_advisory(&format!("{} closed the review.", actor.name), step);
        self.finish(actor, TaskState::Closed, given(&close.note), step);
        Ok(())
    }

    /// Whether [`Self::finish_alone`] is worth offering.
    pub(super) fn is_simple_for(&self, actor: &Actor) -> bool {
        let is_plain =
            !self.is_review() && self.total_run_limit == 1 && self.checks.is_empty() && self.needs_review.is_none();
        let is_theirs = self.active_runs().any(|run| run.actor == actor.name)
            || (self.admits(actor, None).is_ok() && self.capabilities.is_empty());
        is_plain && is_theirs && actor.kind == ActorKind::Person && self.manage(actor).is_ok()
    }

    /// Claim, submit and close together. Whatever would refuse one of them refuses all three.
    pub fn finish_alone(&mut self, actor: &Actor, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        self.manage(actor)?;
        if !self.is_review() && !self.is_fully_submitted() {
            let run = self.claim(actor, &Claim::default(), step)?;
            self.submit(
                actor,
                run,
                &Submission { summary: given(&remark.note).unwrap_or("Done.").into(), ..Submission::default() },
                step,
            )?;
        }
        self.close(actor, &Close::default(), step)
    }

    pub fn cancel(&mut self, actor: &Actor, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        self.manage(actor)?;
        // To someone kept from the items, any submission may have some: the answer must not tell.
        let has_items = if self.is_open_to(actor) { !self.items.is_empty() } else { self.submission_count > 0 };
        if has_items || self.holds_up_a_subject() {
            actor.require_in_person("Cancelling a review that has items or blocks its subject", self.id.page())?;
        }
        if self.follow_up_of.is_some() {
            actor.require_in_person("Cancelling a tracked follow-up", self.id.page())?;
        }
        self.halt_advisory(&format!("{} cancelled it.", actor.name), step);
        for run in self.active_runs().map(|run| self.id.run(run.number)).collect::<Vec<_>>() {
            self.end(Some(actor), run, Ending::Revoke, None, step);
        }
        self.finish(actor, TaskState::Cancelled, given(&remark.note), step);
        Ok(())
    }

    fn holds_up_a_subject(&self) -> bool {
        let waiting = |subject: &super::record::Subject| {
            subject.needs_review.is_some() && !subject.state.is_some_and(TaskState::is_final)
        };
        self.as_review().holds_close() && self.subjects.values().any(waiting)
    }

    pub(super) fn finish(&mut self, actor: &Actor, state: TaskState, note: Option<&str>, step: &mut Step) {
        self.state = state;
        self.finished_at = Some(step.clock.now);
        let kind = if state == TaskState::Closed { EventKind::TaskClosed } else { EventKind::TaskCancelled };
        self.remark(actor, kind, note, step);
    }
}
