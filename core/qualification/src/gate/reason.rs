//! Why a route doesn't qualify: each reason's code, which is wire format, and its meaning.

use super::Arm;
use crate::Id;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reason {
    /// Such as `parallel:sound-plan:failed_check`.
    pub code: String,
    pub explanation: String,
}

macro_rules! faults {
    ($($variant:ident = $code:literal, $meaning:literal;)+) => {
        pub(super) enum Fault {
            BudgetExceeded(&'static str),
            NotPassed(Id),
            $($variant,)+
        }

        impl Fault {
            fn code_and_meaning(&self) -> (String, String) {
                match self {
                    Self::BudgetExceeded(limit) => (format!("budget_exceeded:{limit}"), format!("a trial went over its budget of {}", limit.replace('_', " "))),
                    Self::NotPassed(check) => (format!("{check}:not_passed"), format!("a trial did not pass the check {check}")),
                    $(Self::$variant => ($code.into(), $meaning.into()),)+
                }
            }
        }
    };
}

faults! {
    ModelRevisionUnknown = "model_revision_unknown", "no model revision is declared";
    RuntimeUnbound = "runtime_unbound", "no runtime fingerprint is given";
    FutureEvidence = "future_evidence", "a trial finished in the future, so a clock is wrong";
    InsufficientRepeats = "insufficient_repeats", "too few trials are recent enough and of this configuration";
    RuntimeUnobserved = "runtime_unobserved", "a trial has no record of its runtime";
    RuntimeNotProduction = "runtime_not_production", "a trial did not run on the production runtime";
    RuntimeMismatch = "runtime_mismatch", "a trial ran on another runtime than the route names";
    RuntimeDeclarationMismatch = "runtime_declaration_mismatch", "what a trial observed contradicts what was declared";
    RuntimeIdentityUnknown = "runtime_identity_unknown", "a trial doesn't identify its model, options or client";
    RuntimeContextUnknown = "runtime_context_unknown", "a trial doesn't give its token limits";
    IncompleteTrial = "incomplete_trial", "one of the newest trials was interrupted";
    FailedCheck = "failed_check", "one of the newest trials failed a check";
    InvalidConcurrencyComparison = "invalid_concurrency_comparison", "the trials don't compare one worker with several";
    WorkerLimitExceeded = "worker_limit_exceeded", "the parallel trials have more workers than the policy allows";
    ConfigurationChanged = "configuration_changed", "the two arms differ in more than their workers";
    SpecialistCatalogUnbound = "specialist_catalog_unbound", "the specialists' catalog is not identified";
    ReviewersUnbound = "reviewers_unbound", "fewer than two specialists are named";
    WorkersExceedReviewers = "workers_exceed_reviewers", "there are more workers than specialists";
    ReviewStageUnbound = "review_stage_unbound", "no stage is named";
    ReviewChecksMissing = "review_checks_missing", "not all five review checks are required";
    UnmatchedTrials = "unmatched_trials", "the sequential and parallel trials don't pair up by seed";
    BudgetChanged = "budget_changed", "the trials of a pair had different budgets";
    RuntimeChanged = "runtime_changed", "the trials of a pair don't show one and the same runtime";
    DurationUnavailable = "duration_unavailable", "a trial has no duration";
    DurationBudgetExceeded = "duration_budget_exceeded", "a trial took longer than its budget";
    UsageUnavailable = "usage_unavailable", "a trial's tokens, calls or cost are unknown";
    LatencyBenefitInsufficient = "latency_benefit_insufficient", "running at once did not save enough time";
    CostIncreaseExcessive = "cost_increase_excessive", "running at once cost too much more";
    TokenIncreaseExcessive = "token_increase_excessive", "running at once took too many more tokens";
}

impl Reason {
    pub(super) fn new(arm: Option<Arm>, case: Option<&Id>, fault: Fault) -> Self {
        let (code, meaning) = fault.code_and_meaning();
        let place = match (arm.map(Arm::as_str), case) {
            (Some(arm), Some(case)) => format!("In the {arm} trials of {case}"),
            (Some(arm), None) => format!("In the {arm} trials"),
            (None, Some(case)) => format!("In the case {case}"),
            (None, None) => "In this route".into(),
        };
        let code: Vec<&str> = [arm.map(Arm::as_str), case.map(Id::as_str), Some(&code)].into_iter().flatten().collect();
        Self { code: code.join(":"), explanation: format!("{place}, {meaning}.") }
    }
}
