//! A review whose slots the gateway's specialists fill.
//!
//! People propose and direct it (`directions`). The server that holds its lease reports each step and
//! is told whether to go on (`reports`), so approval, workers and budgets are all decided on the record.

mod directions;
mod reports;

pub use directions::{Direction, Proposal};
pub use reports::{Charge, Report, Signal, SpecialistAnswer, SpecialistItem};

use super::record::{AdvisoryRecord, RunRecord};
use super::{Actor, Clock, Ending, Step, TaskRecord};
use crate::text::listed;
use crate::{ActorKind, Advisory, AdvisoryState, CallState, Code, EventKind, Problem, Role, RunId, RunState, Usage};

/// A dispatch that is silent for this long is taken for dead.
const LEASE_MS: i64 = 6_000;

impl AdvisoryRecord {
    fn lease_to(&mut self, holder: &str, clock: Clock) {
        self.lease = Some((holder.into(), clock.uptime() + LEASE_MS));
        self.shown.running_since.get_or_insert(clock.now);
    }

    /// A try has ended, and what it used takes the place of what was reserved for it.
    fn account(&mut self, call: usize, usage: Usage) {
        let call = &mut self.shown.calls[call];
        let worst = self.reserved.remove(&call.specialist).unwrap_or_default();
        let used =
            Charge { tokens: usage.tokens().unwrap_or(worst.tokens), cost: usage.cost_usd.unwrap_or(worst.cost) };
        self.charged = self.charged.plus(used);
        call.usage = call.usage.plus(usage);
        self.shown.spent = self.shown.spent.plus(usage);
    }
}

impl TaskRecord {
    pub fn advisory(&self) -> Option<&Advisory> {
        self.advisory.as_ref().map(|advisory| &advisory.shown)
    }

    pub(super) fn advisory_is(&self, state: AdvisoryState) -> bool {
        self.advisory().is_some_and(|advisory| advisory.state == state)
    }

    pub(super) fn is_dispatched(&self) -> bool {
        self.advisory_is(AdvisoryState::Running) || self.advisory_is(AdvisoryState::Paused)
    }

    pub(super) fn advisory_deadline(&self) -> Option<i64> {
        Some(self.advisory.as_ref()?.lease.as_ref()?.1)
    }

    pub(super) fn advisory_stall(&self) -> Option<String> {
        let advisory = self.advisory()?;
        match advisory.state {
            AdvisoryState::Denied => Some("Its dispatch was denied".into()),
            AdvisoryState::Stopped => Some(format!("Has no result from {}", listed(advisory.missing()))),
            _ => None,
        }
    }

    pub(super) fn advisory_wait(&self) -> Option<String> {
        match self.advisory()?.state {
            AdvisoryState::AwaitingApproval => Some("Needs a person's approval".into()),
            AdvisoryState::Paused => Some("Needs a person to resume it".into()),
            _ => None,
        }
    }

    /// The guard of commands that would move a specialist's slot behind the gateway's back.
    pub(super) fn refuse_if_advisory(&self) -> Result<(), Problem> {
        if self.advisory.is_none() {
            return Ok(());
        }
        Err(Code::NotClaimable.because(format!(
            "The slots of {} are kept for the gateway's specialists. A person directs them at {}.",
            self.id,
            self.id.page()
        )))
    }

    /// Ends every call that has no outcome yet.
    pub(super) fn halt_advisory(&mut self, why: &str, step: &mut Step) {
        let Some(mut advisory) = self.advisory.take_if(|it| it.shown.calls.iter().any(|call| call.state.is_pending()))
        else {
            return;
        };
        for call in 0..advisory.shown.calls.len() {
            match advisory.shown.calls[call].state {
                CallState::Running => {
                    advisory.account(call, Usage::UNKNOWN);
                    let cause =
                        format!("{why} The call may have been sent, and is not sent again without an approval.");
                    self.end_call(&mut advisory, call, CallState::Interrupted, cause, step);
                }
                CallState::Retrying => self.end_call(&mut advisory, call, CallState::Failed, why.into(), step),
                CallState::Waiting => self.end_call(&mut advisory, call, CallState::NotSent, why.into(), step),
                _ => {}
            }
        }
        advisory.shown.cause = Some(why.into());
        self.settle(advisory, step);
    }

    /// Puts the advisory back, in the state that its calls add up to.
    fn settle(&mut self, mut advisory: Box<AdvisoryRecord>, step: &mut Step) {
        let shown = &mut advisory.shown;
        let state = match shown.state {
            _ if shown.missing().next().is_none() => AdvisoryState::Done,
            AdvisoryState::Denied => AdvisoryState::Denied,
            _ if !shown.calls.iter().any(|call| call.state.is_pending()) => AdvisoryState::Stopped,
            state => state,
        };
        if std::mem::replace(&mut shown.state, state) != state {
            self.log(step, EventKind::AdvisoryChanged, None).detail = Some(state.to_string());
        }
        if state != AdvisoryState::Running && advisory.reserved.is_empty() {
            shown.milliseconds = shown.elapsed_milliseconds(step.clock.now);
            (shown.running_since, advisory.lease) = (None, None);
        }
        self.advisory = Some(advisory);
    }

    /// No person or agent can have a slash in its name, so none can pass for a specialist.
    fn specialist(&self, name: &str) -> Actor {
        Actor {
            board: self.id.board,
            name: format!("gateway/{name}"),
            kind: ActorKind::Agent,
            harness: "gateway".into(),
            role: Role::Member,
            operator: false,
            in_person: false,
            capabilities: vec![],
            mode: Default::default(),
        }
    }

    fn start_call(&mut self, advisory: &mut AdvisoryRecord, call: usize, step: &mut Step) -> RunId {
        // The dispatch's lease is what ends a lost run. This one only has to outlast the time limit.
        let lease = (advisory.shown.plan.limits.milliseconds / 1000 + 30) as u32;
        let call = &mut advisory.shown.calls[call];
        let actor = self.specialist(&call.specialist);
        let mut run =
            RunRecord::new(0, actor.name.clone(), actor.harness.clone(), RunState::Active, step.clock.now, lease);
        run.saw = advisory.saw.clone();
        let id = self.start_run(&actor, run, step);
        (call.run, call.started_at, call.finished_at, call.cause) = (Some(id), Some(step.clock.now), None, None);
        id
    }

    /// Ends a call without a result, and its run if it has one.
    fn end_call(
        &mut self,
        advisory: &mut AdvisoryRecord,
        call: usize,
        state: CallState,
        cause: String,
        step: &mut Step,
    ) {
        let call = &mut advisory.shown.calls[call];
        if let Some(run) = call.run.filter(|run| self.active_runs().any(|active| active.number == run.number)) {
            let ending = if state == CallState::Waiting { Ending::Release } else { Ending::Fail };
            self.end(Some(&self.specialist(&call.specialist)), run, ending, Some(&cause), step);
            call.finished_at = Some(step.clock.now);
        } else {
            self.log(step, EventKind::AdvisoryChanged, None).detail = Some(format!("not calling {}", call.specialist));
        }
        (call.state, call.cause) = (state, Some(cause));
    }
}
