//! What people do with an advisory review.

use super::{Charge, SpecialistAnswer, SpecialistItem};
use crate::rules::record::AdvisoryRecord;
use crate::rules::{Actor, Step, TaskRecord};
use crate::text::excerpt;
use crate::{
    ActorKind, Advisory, AdvisoryState, Call, CallState, Code, EventKind, ItemKind, NewArtifact, NewItem, Plan,
    Problem, ReviewMode, Role, TaskId, TaskKind, TaskState, Usage,
};

pub struct Proposal {
    pub plan: Plan,
    /// The texts that the plan names, kept so that anyone can read what was sent.
    pub texts: Vec<NewArtifact>,
}

/// `holder` names the dispatch that will make the calls.
pub enum Direction {
    Approve {
        identity: String,
        holder: String,
    },
    Pause,
    Resume {
        holder: String,
    },
    /// Also rejects a plan that awaits approval. Results that are in stay.
    Cancel,
    /// A new plan for the specialists without a result. It needs an approval of its own.
    Retry(Box<Proposal>),
    GoOnWithout,
}

impl Actor {
    pub fn require_consent(&self, subject: TaskId, mode: ReviewMode) -> Result<(), Problem> {
        match mode {
            ReviewMode::Sequential => Ok(()),
            ReviewMode::Parallel => self.require_in_person("Consenting to a parallel review", subject.page()),
        }
    }
}

impl TaskRecord {
    /// Whether specialists can be asked about this task.
    pub fn require_reviewable(&self, actor: &Actor) -> Result<(), Problem> {
        actor.require(Role::Member)?;
        let has_work = self.state == TaskState::Closed || (self.state == TaskState::Open && self.is_fully_submitted());
        if has_work && !self.is_review() {
            return Ok(());
        }
        Err(Code::NotAdmitted
            .because(format!("Only submitted or closed work can be reviewed, and {} is not.", self.id)))
    }

    /// The reviews of this task that are still open.
    pub fn open_reviews(&self) -> impl Iterator<Item = u32> {
        self.reviews.iter().filter(|(_, review)| review.state == TaskState::Open).map(|(number, _)| *number)
    }

    /// One dispatch at a time works on an analysis. `reviews` are its open ones.
    pub fn require_no_dispatch(reviews: &[Self]) -> Result<(), Problem> {
        reviews.iter().find(|review| review.is_dispatched()).map_or(Ok(()), |review| {
            Err(Code::AlreadyExists
                .because(format!("Specialists are already at work in {}. Wait, or cancel it.", review.id)))
        })
    }

    /// Makes the review of this task, or takes over one among `reviews` that never made a call.
    pub fn propose(
        &self,
        actor: &Actor,
        reviews: Vec<Self>,
        proposal: &Proposal,
        step: &mut Step,
    ) -> Result<Self, Problem> {
        self.require_reviewable(actor)?;
        actor.require_consent(self.id, proposal.plan.mode)?;
        Self::require_no_dispatch(&reviews)?;
        let unused = reviews.into_iter().find(|review| review.advisory.is_some() && review.run_count == 0);
        let mut review = unused.unwrap_or_else(|| {
            let mut review = Self::blank(actor, TaskKind::Review, false, step);
            (review.title, review.owner) = (format!("Advisory review: {}", excerpt(&self.title)), self.owner.clone());
            review.subjects.insert(self.id.number, self.as_subject());
            review.announce(actor, step);
            review
        });
        let call = |specialist: &crate::Artifact| Call {
            specialist: specialist.name.clone(),
            state: CallState::Waiting,
            cause: None,
            run: None,
            started_at: None,
            finished_at: None,
            usage: Usage::NOTHING,
        };
        review.total_run_limit = proposal.plan.specialists.len() as u32;
        review.await_approval(actor, proposal, proposal.plan.specialists.iter().map(call).collect(), step);
        Ok(review)
    }

    fn await_approval(&mut self, actor: &Actor, proposal: &Proposal, mut calls: Vec<Call>, step: &mut Step) {
        for call in calls.iter_mut().filter(|call| !call.state.has_result()) {
            call.state = CallState::Waiting;
        }
        step.keep(&proposal.texts);
        let shown = Advisory {
            plan: proposal.plan.clone(),
            state: AdvisoryState::AwaitingApproval,
            cause: None,
            asked_by: actor.name.clone(),
            approved_by: None,
            calls,
            spent: Usage::NOTHING,
            milliseconds: 0,
            running_since: None,
        };
        let saw = self.subjects.iter().map(|(number, subject)| (*number, subject.work.clone())).collect();
        self.advisory = Some(Box::new(AdvisoryRecord::new(shown, saw)));
        self.log(step, EventKind::AdvisoryAsked, Some(actor)).detail = Some(proposal.plan.mode.to_string());
    }

    /// Any person who works on the board, as any could ask for a review of their own. An agent only
    /// where it owns or asked.
    pub fn require_director(&self, actor: &Actor) -> Result<&Advisory, Problem> {
        actor.require(Role::Member)?;
        let advisory =
            self.advisory().ok_or_else(|| Problem::not_found(format_args!("advisory review {}", self.id)))?;
        if actor.kind == ActorKind::Agent && advisory.asked_by != actor.name {
            self.require_owner(actor)?;
        }
        self.require_unfinished()?;
        Ok(advisory)
    }

    pub fn direct(&mut self, actor: &Actor, direction: &Direction, step: &mut Step) -> Result<(), Problem> {
        use AdvisoryState::*;
        let state = self.require_director(actor)?.state;
        let (in_person, from): (_, &[_]) = match direction {
            Direction::Approve { .. } => (Some("Approving specialists' calls"), &[AwaitingApproval]),
            Direction::Pause => (None, &[Running]),
            Direction::Resume { .. } => (Some("Resuming specialists' calls"), &[Paused]),
            Direction::Cancel => (None, &[AwaitingApproval, Running, Paused, Denied]),
            Direction::Retry(_) => (None, &[Stopped, Denied]),
            Direction::GoOnWithout => (Some("Going on without a specialist"), &[Stopped, Denied]),
        };
        if let Some(action) = in_person {
            actor.require_in_person(action, self.id.page())?;
        }
        let Some(mut advisory) = self.advisory.take_if(|_| from.contains(&state)) else {
            let state = state.to_string().replace('_', " ");
            return Err(Code::VersionConflict.because(format!("{} is {state} now. Read it again.", self.id)));
        };
        match direction {
            Direction::Approve { identity, .. } if *identity != advisory.shown.plan.identity => {
                let changed = format!("The plan of {} has changed since it was shown to you. Read it again.", self.id);
                return Err(Code::VersionConflict.because(changed));
            }
            Direction::Approve { holder, .. } => {
                (advisory.shown.state, advisory.shown.approved_by) = (Running, Some(actor.name.clone()));
                advisory.charged = Charge::default();
                advisory.lease_to(holder, step.clock);
                self.log(step, EventKind::AdvisoryApproved, Some(actor)).detail =
                    Some(advisory.shown.plan.identity.clone());
            }
            Direction::Pause => {
                advisory.shown.state = Paused;
                for call in 0..advisory.shown.calls.len() {
                    if advisory.shown.calls[call].state == CallState::Retrying {
                        self.end_call(
                            &mut advisory,
                            call,
                            CallState::Waiting,
                            "Paused before its next try.".into(),
                            step,
                        );
                    }
                }
                self.log(step, EventKind::AdvisoryChanged, Some(actor)).detail = Some(Paused.to_string());
            }
            Direction::Resume { holder } => {
                advisory.shown.state = Running;
                // A dispatch that still has calls under way carries on by itself.
                if advisory.lease.is_none() {
                    advisory.lease_to(holder, step.clock);
                }
                self.log(step, EventKind::AdvisoryChanged, Some(actor)).detail = Some(Running.to_string());
            }
            Direction::Cancel => {
                self.advisory = Some(advisory);
                self.halt_advisory(&format!("{} cancelled it.", actor.name), step);
                if self.submission_count == 0 {
                    self.finish(actor, TaskState::Cancelled, None, step);
                }
                return Ok(());
            }
            Direction::Retry(proposal) => {
                if !advisory.shown.missing().eq(proposal.plan.specialists.iter().map(|it| it.name.as_str())) {
                    return Err(Code::VersionConflict.because(format!("{} has changed. Read it again.", self.id)));
                }
                self.await_approval(actor, proposal, advisory.shown.calls, step);
                return Ok(());
            }
            Direction::GoOnWithout => {
                for call in 0..advisory.shown.calls.len() {
                    if !advisory.shown.calls[call].state.has_result() {
                        self.record_gap(actor, &mut advisory, call, step)?;
                    }
                }
            }
        }
        self.settle(advisory, step);
        Ok(())
    }

    fn record_gap(
        &mut self,
        actor: &Actor,
        advisory: &mut AdvisoryRecord,
        call: usize,
        step: &mut Step,
    ) -> Result<(), Problem> {
        let Call { specialist, cause, .. } = advisory.shown.calls[call].clone();
        let item = NewItem {
            kind: Some(ItemKind::Gap),
            title: format!("The {specialist} specialist did not review this"),
            evidence: format!("{} {} went on without it.", cause.as_deref().unwrap_or_default(), actor.name),
            ..NewItem::default()
        };
        let items = vec![SpecialistItem { item, quote_found: None, condition: None }];
        self.start_call(advisory, call, step);
        self.submit_call(advisory, call, &SpecialistAnswer { summary: String::new(), items }, None, step)?;
        let call = &mut advisory.shown.calls[call];
        (call.state, call.cause, call.started_at) = (CallState::Skipped, cause, None);
        Ok(())
    }
}
