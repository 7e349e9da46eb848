//! New tasks, drafts, next rounds, and the small commands that only add to a task.

use super::{Actor, Directory, Part, PartKey, Shelf, Step, TaskRecord};
use crate::text::{excerpt, given, listed};
use crate::{Code, EventKind, Faults, Independence, NewTask, Problem, Remark, Role, TaskId, TaskKind, TaskState};

impl TaskRecord {
    /// Makes tasks that may refer to each other. `field` names each one's place in the request.
    pub fn create(
        actor: &Actor,
        tasks: &[NewTask],
        mut directory: Directory,
        field: impl Fn(usize) -> String,
        step: &mut Step,
    ) -> Result<Vec<Self>, Problem> {
        actor.require(Role::Member)?;
        let mut faults = Faults::default();
        let existing = step.last_number;
        for (index, reference) in
            tasks.iter().enumerate().filter_map(|(index, task)| Some((index, task.reference.as_ref()?)))
        {
            let is_an_id = reference.parse::<TaskId>().is_ok_and(|id| id.board == actor.board && id.number <= existing);
            let number = existing + 1 + index as u32;
            if directory.references.insert(reference.trim().into(), number).is_some() || is_an_id {
                faults.within(&field(index), |faults| faults.add("ref", "already names another task"));
            }
        }
        let mut records = Vec::new();
        for (index, new) in tasks.iter().enumerate() {
            let mut record = Self::blank(actor, new.kind, new.draft, step);
            faults.within(&field(index), |faults| record.apply(&new.as_edit(), &directory, existing, faults));
            record.announce(actor, step);
            records.push(record);
        }
        faults.finish()?;
        Ok(records)
    }

    /// A task with the next number and every default.
    pub(super) fn blank(actor: &Actor, kind: TaskKind, draft: bool, step: &mut Step) -> Self {
        step.last_number += 1;
        let state = if draft { TaskState::Draft } else { TaskState::Open };
        let mut record = Self::new(actor.board.task(step.last_number), kind, state, actor.name.clone(), step.clock.now);
        (record.version, record.priority, record.total_run_limit, record.attempt_limit) = (1, 2, 1, 3);
        if record.is_review() {
            record.independence.insert(Independence::NotAuthor);
        }
        record
    }

    pub(super) fn announce(&mut self, actor: &Actor, step: &mut Step) {
        let kind = if self.state == TaskState::Draft { EventKind::TaskDrafted } else { EventKind::TaskPublished };
        self.log(step, kind, Some(actor));
        self.apply_policy(actor, step);
    }

    /// Opens a draft. A tracked follow-up comes with the review that it is from.
    pub fn publish(
        &mut self,
        actor: &Actor,
        origin: Option<&Self>,
        remark: &Remark,
        step: &mut Step,
    ) -> Result<(), Problem> {
        self.manage(actor)?;
        if self.state != TaskState::Draft {
            return Ok(());
        }
        if let (Some(review), Some(item)) = (origin, self.follow_up_of) {
            review.release_follow_up(item)?;
        }
        self.state = TaskState::Open;
        self.veiled = false;
        self.version += 1;
        self.remark(actor, EventKind::TaskPublished, given(&remark.note), step);
        Ok(())
    }

    /// `successor` is the next round that was asked for before, if there is one.
    pub fn next_round(
        &mut self,
        actor: &Actor,
        successor: Option<&Self>,
        remark: &Remark,
        step: &mut Step,
    ) -> Result<Self, Problem> {
        self.require_owner(actor)?;
        self.refuse_if_advisory()?;
        if !self.is_review() || self.state == TaskState::Draft {
            return Err(Problem::invalid("task", format!("must be a published review, and {} is not", self.id)));
        }
        if let Some(next) = successor.filter(|next| next.state != TaskState::Cancelled) {
            return Err(
                Code::AlreadyExists.because(format!("The round after {} is {}. Go on from there.", self.id, next.id))
            );
        }
        let mut next = Self {
            title: self.title.clone(),
            labels: self.labels.clone(),
            owner: self.owner.clone(),
            // Who owned the earlier round decided its items, and stays barred by `not_owner`.
            past_owners: self.past_owners.clone(),
            priority: self.priority,
            total_run_limit: self.total_run_limit,
            concurrent_run_limit: self.concurrent_run_limit,
            attempt_limit: self.attempt_limit,
            lease_seconds: self.lease_seconds,
            capabilities: self.capabilities.clone(),
            checks: self.checks.clone(),
            assignees: self.assignees.clone(),
            blocks_close: self.blocks_close,
            independence: self.independence.clone(),
            dependencies: self.dependencies.clone(),
            subjects: self.subjects.clone(),
            earlier_rounds: self.earlier_rounds + 1,
            earlier_round: Some(self.id),
            ..Self::blank(actor, TaskKind::Review, false, step)
        };
        for need in self.subjects.values().filter_map(|subject| subject.needs_review.as_ref()) {
            next.total_run_limit = next.total_run_limit.max(need.runs);
            next.independence.extend(&need.independence);
        }
        next.parts.put(PartKey::BODY, Part::Body(self.parts.body().into()));
        self.next_round = Some(next.id);
        self.log(step, EventKind::NextRound, Some(actor)).detail = Some(next.id.to_string());
        next.remark(actor, EventKind::TaskPublished, given(&remark.note), step);
        Ok(next)
    }

    /// Forgets the lost runs.
    pub fn retry(&mut self, actor: &Actor, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        self.manage(actor)?;
        self.refuse_if_advisory()?;
        let cancelled = self.cancelled_prerequisites();
        if !cancelled.is_empty() {
            return Err(Code::NotClaimable.because(format!(
                "A retry won't help: {} needs {}, which was cancelled. You can {}.",
                self.id,
                listed(cancelled),
                self.ways_out()
            )));
        }
        self.lost_runs = 0;
        self.remark(actor, EventKind::TaskRetried, given(&remark.note), step);
        Ok(())
    }

    pub fn pass(&mut self, actor: &Actor, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        actor.require(Role::Member)?;
        self.require_unfinished()?;
        let why = remark.required("say why it is not for you")?;
        self.passes.insert(actor.name.clone());
        self.remark(actor, EventKind::TaskPassed, Some(why), step);
        Ok(())
    }

    /// A finished task takes comments too: they change nothing that was decided.
    pub fn comment(&mut self, actor: &Actor, remark: &Remark, step: &mut Step) -> Result<(), Problem> {
        actor.require(Role::Member)?;
        self.remark(actor, EventKind::TaskCommented, Some(remark.required("write the comment")?), step);
        Ok(())
    }

    /// Logs an event, and keeps its note whole among the comments.
    pub(super) fn remark(&mut self, actor: &Actor, kind: EventKind, note: Option<&str>, step: &mut Step) {
        self.log(step, kind, Some(actor)).detail = note.filter(|_| !self.veiled).map(excerpt);
        if let Some(note) = note {
            self.comment_count += 1;
            self.parts.put(PartKey::on(Shelf::Comments, 0, self.comment_count), Part::Note(step.note(actor, note)));
        }
    }
}
