//! A run's life after the claim, submitting aside: leases, checkpoints and ways to give a slot back.

use super::record::RunRecord;
use super::{Actor, Clock, Part, PartKey, Shelf, Step, TaskRecord};
use crate::text::{excerpt, given};
use crate::{Code, EventKind, Problem, Remark, Role, RunId, RunState};

/// A way for an active run to end without a submission.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Release,
    Fail,
    Revoke,
    Expire,
}

impl RunRecord {
    pub(super) fn renew(&mut self, clock: Clock) {
        self.deadline = clock.uptime() + i64::from(self.lease_seconds) * 1000;
    }
}

impl TaskRecord {
    /// A heartbeat that carries a note is a checkpoint.
    pub fn heartbeat(&mut self, actor: &Actor, id: RunId, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        let is_review = self.is_review();
        let run = self.held_run(actor, id)?;
        run.renew(step.clock);
        let Some(note) = given(&remark.note) else { return Ok(()) };
        run.checkpoint_count += 1;
        run.last_checkpoint = (!is_review).then(|| excerpt(note));
        let key = PartKey::on(Shelf::Checkpoints, id.number, run.checkpoint_count);
        self.parts.put(key, Part::Note(step.note(actor, note)));
        self.log_run(step, EventKind::RunCheckpointed, Some(actor), id, Some(note));
        Ok(())
    }

    pub fn checkpoint(&mut self, actor: &Actor, id: RunId, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        self.heartbeat(actor, id, remark, step)?;
        remark.required("say how far you have got").map(drop)
    }

    pub fn end_run(
        &mut self,
        actor: &Actor,
        id: RunId,
        ending: Ending,
        remark: &Remark,
        step: &mut Step,
    ) -> Result<(), Problem> {
        if ending == Ending::Revoke {
            self.require_owner(actor)?;
            self.refuse_if_advisory()?;
            if !self.run(id)?.is_active() {
                return Err(self.run_finished(id));
            }
        } else {
            self.held_run(actor, id)?;
        }
        self.end(Some(actor), id, ending, given(&remark.note), step);
        Ok(())
    }

    /// Sends a submission back, or takes one's own work back.
    pub fn return_run(&mut self, actor: &Actor, id: RunId, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        actor.require(Role::Member)?;
        let run = self.run(id)?;
        let author = run.actor.clone();
        let taken_back = !self.is_review() && author == actor.name;
        if !taken_back {
            self.require_owner(actor)?;
        }
        self.require_unfinished()?;
        self.refuse_if_advisory()?;
        if run.is_active() {
            return Err(Problem::invalid("run", format!("{id} has not been submitted; revoke or release it instead")));
        }
        if !run.holds_slot() {
            return Err(self.run_finished(id));
        }
        let feedback = if taken_back { given(&remark.note) } else { Some(remark.required("say what must change")?) };
        self.past_revisions
            .extend(run.revision.clone().filter(|_| !self.is_review()).map(|revision| (id.number, revision)));
        if !taken_back {
            self.returned_to.insert(author);
        }
        self.give_back(Some(actor), id, EventKind::RunReturned, feedback, step, |run| run.returned = true);
        Ok(())
    }

    pub fn expire_leases(&mut self, step: &mut Step) {
        if self.advisory_deadline().is_some_and(|deadline| deadline <= step.clock.uptime()) {
            self.halt_advisory("The server that ran this review stopped.", step);
        }
        let overdue = self.active_runs().filter(|run| run.deadline <= step.clock.uptime());
        for id in overdue.map(|run| self.id.run(run.number)).collect::<Vec<_>>() {
            self.end(None, id, Ending::Expire, None, step);
        }
    }

    /// In uptime.
    pub fn next_deadline(&self) -> Option<i64> {
        self.active_runs().map(|run| run.deadline).chain(self.advisory_deadline()).min()
    }

    pub(super) fn end(
        &mut self,
        actor: Option<&Actor>,
        id: RunId,
        ending: Ending,
        note: Option<&str>,
        step: &mut Step,
    ) {
        let (state, event) = match ending {
            Ending::Release => (RunState::Released, EventKind::RunReleased),
            Ending::Fail => (RunState::Failed, EventKind::RunFailed),
            Ending::Revoke => (RunState::Revoked, EventKind::RunRevoked),
            Ending::Expire => (RunState::Expired, EventKind::RunExpired),
        };
        if matches!(ending, Ending::Fail | Ending::Expire) {
            self.lost_runs += 1;
        }
        let now = step.clock.now;
        self.give_back(actor, id, event, note, step, |run| (run.state, run.finished_at) = (state, Some(now)));
    }

    fn give_back(
        &mut self,
        actor: Option<&Actor>,
        id: RunId,
        event: EventKind,
        note: Option<&str>,
        step: &mut Step,
        change: impl FnOnce(&mut RunRecord),
    ) {
        if let (Some(actor), Some(note)) = (actor, note) {
            self.parts.put(PartKey::feedback(id.number), Part::Note(step.note(actor, note)));
        }
        self.log_run(step, event, actor, id, note);
        self.passes.clear();
        let Some(index) = self.runs.iter().position(|run| run.number == id.number) else { return };
        change(&mut self.runs[index]);
        // An item's status depends on what its run saw, so such a run stays within reach.
        if !self.items.contains_key(&id.item(1)) {
            self.parts.put(PartKey::past_run(id.number), Part::PastRun(self.runs.remove(index)));
        }
    }

    /// Logs a change to a run. A review run's text is blind, so there only its writer is noted.
    pub(super) fn log_run(
        &mut self,
        step: &mut Step,
        kind: EventKind,
        actor: Option<&Actor>,
        id: RunId,
        text: Option<&str>,
    ) {
        let event = self.log(step, kind, actor);
        event.run = Some(id);
        if !self.is_review() {
            event.detail = text.map(excerpt);
        } else if let (Some(_), Ok(run)) = (text, self.run(id)) {
            self.writers.insert(run.actor.clone());
        }
    }

    pub(super) fn run(&self, id: RunId) -> Result<&RunRecord, Problem> {
        let past = || match self.parts.get(PartKey::past_run(id.number)) {
            Some(Part::PastRun(run)) => Some(run),
            _ => None,
        };
        let run = self.runs.iter().find(|run| run.number == id.number).or_else(past);
        run.ok_or_else(|| Problem::not_found(format_args!("run {id}")))
    }

    /// The run, if it is this actor's and still active.
    pub(super) fn held_run(&mut self, actor: &Actor, id: RunId) -> Result<&mut RunRecord, Problem> {
        actor.require(Role::Member)?;
        let run = self.run(id)?;
        if run.actor != actor.name {
            return Err(
                Code::Forbidden.because(format!("{id} is the run of {}, who alone can write to it.", run.actor))
            );
        }
        if run.state == RunState::Expired {
            let task = self.id;
            return Err(Code::LeaseLost.because(format!("The lease on {id} ran out. Claim {task} again to carry on.")));
        }
        match self.runs.iter().position(|run| run.number == id.number && run.is_active()) {
            Some(index) => Ok(&mut self.runs[index]),
            None => Err(self.run_finished(id)),
        }
    }

    fn run_finished(&self, id: RunId) -> Problem {
        self.run(id).map_or_else(
            |missing| missing,
            |run| {
                let state = if run.returned { "returned".into() } else { run.state.to_string() };
                Code::RunFinished
                    .because(format!("{id} is {state}, and never changes again. Read {} for what is next.", self.id))
            },
        )
    }
}

impl Remark {
    pub(super) fn required(&self, purpose: &str) -> Result<&str, Problem> {
        given(&self.note).ok_or_else(|| Problem::invalid("note", format!("is required: {purpose}")))
    }
}
