//! What a dispatch reports, and what it is told to do next.

use serde::{Deserialize, Serialize};

use crate::rules::record::AdvisoryRecord;
use crate::rules::{Step, TaskRecord};
use crate::text::{count, grouped, seconds};
use crate::{
    AdvisoryState, CallState, Condition, EventKind, ItemKind, NewItem, Problem, Submission, Usage, Usd, Validate,
    Verdict,
};

/// An amount held against the limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub tokens: u64,
    pub cost: Usd,
}

#[derive(Clone)]
pub struct SpecialistAnswer {
    pub summary: String,
    pub items: Vec<SpecialistItem>,
}

#[derive(Clone)]
pub struct SpecialistItem {
    pub item: NewItem,
    pub quote_found: Option<bool>,
    pub condition: Option<Condition>,
}

/// Any report renews the lease. Repeating one changes nothing.
#[derive(Clone)]
pub enum Report {
    Alive,
    /// The check before the first call failed.
    Denied(String),
    /// The dispatch can't go on.
    Halted(String),
    /// Asked before every try, so that a crash can't hide a call that was sent.
    Sending {
        specialist: String,
        worst_case: Charge,
    },
    Retrying {
        specialist: String,
        usage: Usage,
        cause: String,
    },
    Failed {
        specialist: String,
        usage: Usage,
        cause: String,
    },
    Answered {
        specialist: String,
        usage: Usage,
        answer: SpecialistAnswer,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Signal {
    Go {
        milliseconds_left: u64,
    },
    /// Ask again when another call has ended.
    Later,
    /// This call is not to be sent.
    Skip,
    /// The dispatch no longer holds the review.
    Stop,
}

impl Charge {
    pub(super) fn plus(self, more: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(more.tokens), cost: self.cost.plus(more.cost) }
    }
}

impl SpecialistAnswer {
    pub fn verdict(&self) -> Verdict {
        match self.items.iter().filter_map(|it| it.item.kind).min() {
            Some(ItemKind::Finding) => Verdict::RequestChanges,
            Some(_) => Verdict::ApproveWithNotes,
            None => Verdict::Approve,
        }
    }

    fn as_submission(&self, verdict: Option<Verdict>) -> Submission {
        let items = self.items.iter().map(|it| it.item.clone()).collect();
        Submission { summary: self.summary.clone(), verdict, items, ..Submission::default() }
    }

    /// A specialist is held to the same limits as any reviewer.
    pub fn validate(&self) -> Result<(), Problem> {
        self.as_submission(Some(self.verdict())).validate()
    }
}

impl AdvisoryRecord {
    /// The limit that one more try would pass, on top of `calls` and `charge`.
    fn limit_passed(&self, calls: u32, charge: Charge) -> Option<String> {
        let limits = self.shown.plan.limits;
        if calls >= limits.model_calls {
            Some(count(limits.model_calls, "model call"))
        } else if charge.tokens > limits.tokens {
            Some(format!("{} tokens", grouped(limits.tokens)))
        } else {
            (charge.cost > limits.cost_usd).then(|| limits.cost_usd.shown())
        }
    }
}

impl TaskRecord {
    pub fn report(&mut self, holder: &str, report: &Report, step: &mut Step) -> Result<Signal, Problem> {
        let is_held = |it: &mut Box<AdvisoryRecord>| it.lease.as_ref().is_some_and(|(name, _)| name == holder);
        let Some(mut advisory) = self.advisory.take_if(is_held) else { return Ok(Signal::Stop) };
        advisory.lease_to(holder, step.clock);
        let spent = advisory.shown.elapsed_milliseconds(step.clock.now);
        let mut signal =
            Signal::Go { milliseconds_left: advisory.shown.plan.limits.milliseconds.saturating_sub(spent) };
        let find = |name: &str, states: &[CallState]| {
            advisory.shown.calls.iter().position(|call| call.specialist == name && states.contains(&call.state))
        };
        match report {
            Report::Alive => {}
            Report::Denied(why) | Report::Halted(why) => {
                if matches!(report, Report::Denied(_)) {
                    advisory.shown.state = AdvisoryState::Denied;
                    self.log(step, EventKind::AdvisoryChanged, None).detail = Some(AdvisoryState::Denied.to_string());
                }
                self.advisory = Some(advisory);
                self.halt_advisory(why, step);
                return Ok(Signal::Stop);
            }
            Report::Sending { specialist, .. } if advisory.reserved.contains_key(specialist) => {}
            Report::Sending { specialist, worst_case } => {
                signal = match find(specialist, &[CallState::Waiting, CallState::Retrying]) {
                    Some(call) => self.admit_try(&mut advisory, call, *worst_case, step).unwrap_or(signal),
                    None => Signal::Skip,
                }
            }
            Report::Retrying { specialist, usage, cause } => {
                if let Some(call) = find(specialist, &[CallState::Running]) {
                    advisory.account(call, *usage);
                    if advisory.shown.state == AdvisoryState::Paused {
                        self.end_call(&mut advisory, call, CallState::Waiting, cause.clone(), step);
                    } else {
                        let call = &mut advisory.shown.calls[call];
                        (call.state, call.cause) = (CallState::Retrying, Some(cause.clone()));
                        self.log(step, EventKind::AdvisoryChanged, None).detail =
                            Some(format!("waiting to retry {specialist}"));
                    }
                }
            }
            Report::Failed { specialist, usage, cause } => {
                if let Some(call) = find(specialist, &[CallState::Running]) {
                    advisory.account(call, *usage);
                    self.end_call(&mut advisory, call, CallState::Failed, cause.clone(), step);
                }
            }
            Report::Answered { specialist, usage, answer } => {
                if let Some(call) = find(specialist, &[CallState::Running]) {
                    advisory.account(call, *usage);
                    self.submit_call(&mut advisory, call, answer, Some(answer.verdict()), step)?;
                }
            }
        }
        self.settle(advisory, step);
        Ok(if self.advisory_deadline().is_some() { signal } else { Signal::Stop })
    }

    /// Reserves a try's worst case, or gives the signal that says why not.
    fn admit_try(
        &mut self,
        advisory: &mut AdvisoryRecord,
        call: usize,
        worst_case: Charge,
        step: &mut Step,
    ) -> Option<Signal> {
        let (shown, under_way) = (&advisory.shown, advisory.reserved.len() as u32);
        if shown.state != AdvisoryState::Running || under_way >= shown.plan.workers {
            return Some(Signal::Later);
        }
        let (calls, alone) = (shown.spent.model_calls + under_way, advisory.charged.plus(worst_case));
        let time = shown.plan.limits.milliseconds;
        let out_of_time = (shown.elapsed_milliseconds(step.clock.now) >= time).then(|| seconds(time));
        let is_retry = shown.calls[call].state == CallState::Retrying;
        if let Some(limit) = out_of_time.or_else(|| advisory.limit_passed(calls, alone)) {
            let before = shown.calls[call].cause.as_ref().filter(|_| is_retry).map(|cause| format!("{cause} "));
            let cause =
                format!("{}One more call could pass the review's limit of {limit}.", before.unwrap_or_default());
            self.end_call(advisory, call, if is_retry { CallState::Failed } else { CallState::NotSent }, cause, step);
            return Some(Signal::Skip);
        }
        // The calls under way may use less than their worst case, and so leave room.
        if advisory.limit_passed(calls, advisory.reserved.values().fold(alone, |sum, held| sum.plus(*held))).is_some() {
            return Some(Signal::Later);
        }
        if is_retry {
            let specialist = &advisory.shown.calls[call].specialist;
            self.log(step, EventKind::AdvisoryChanged, None).detail = Some(format!("retrying {specialist}"));
        } else {
            self.start_call(advisory, call, step);
        }
        let call = &mut advisory.shown.calls[call];
        call.state = CallState::Running;
        advisory.reserved.insert(call.specialist.clone(), worst_case);
        None
    }

    pub(super) fn submit_call(
        &mut self,
        advisory: &mut AdvisoryRecord,
        call: usize,
        answer: &SpecialistAnswer,
        verdict: Option<Verdict>,
        step: &mut Step,
    ) -> Result<(), Problem> {
        let call = &mut advisory.shown.calls[call];
        let run = call.run.ok_or_else(|| Problem::not_found("such run"))?;
        self.hand_in(&self.specialist(&call.specialist), run, &answer.as_submission(verdict), step)?;
        for (number, filed) in (1..).zip(&answer.items) {
            if let Some(item) = self.items.get_mut(&run.item(number)) {
                (item.quote_found, item.condition) = (filed.quote_found, filed.condition);
            }
        }
        (call.state, call.cause, call.finished_at) = (CallState::Done, None, Some(step.clock.now));
        Ok(())
    }
}
