//! What can be wrong with one selected run.

use super::{Fault, raised};
use crate::{Case, CheckStatus, Configuration, EvaluationRun, RunStatus, RuntimeObservation, Source, fingerprint};

pub(super) fn faults(run: &EvaluationRun, case: &Case, arm: &Configuration) -> Vec<Fault> {
    let mut faults = match &run.runtime_observation {
        Some(observed) => runtime_faults(observed, arm).collect(),
        None => vec![Fault::RuntimeUnobserved],
    };
    let (usage, budget) = (&run.usage, &run.budget);
    faults.extend(raised([
        (Fault::IncompleteTrial, run.status == RunStatus::Incomplete),
        (Fault::BudgetExceeded("seconds"), usage.elapsed_seconds > budget.maximum_seconds),
        (Fault::BudgetExceeded("model_calls"), usage.model_calls > Some(budget.maximum_model_calls)),
        (Fault::BudgetExceeded("tokens"), usage.tokens() > Some(budget.maximum_tokens.into())),
        (
            Fault::BudgetExceeded("reported_cost_usd"),
            usage.reported_cost_usd.as_ref() > Some(&budget.maximum_reported_cost_usd),
        ),
        (Fault::BudgetExceeded("actions"), usage.proposed_actions > Some(budget.maximum_actions)),
        (Fault::FailedCheck, run.checks.iter().any(|check| check.status == CheckStatus::Failed)),
    ]));
    for required in &case.required_checks {
        let check = run.checks.iter().find(|check| check.check_id == required.check_id);
        if !check.is_some_and(|check| check.dimension == required.dimension && check.status == CheckStatus::Passed) {
            faults.push(Fault::NotPassed(required.check_id.clone()));
        }
    }
    faults
}

fn runtime_faults(observed: &RuntimeObservation, arm: &Configuration) -> impl Iterator<Item = Fault> {
    /// Only what is both observed and declared can differ.
    fn differs<T: PartialEq>(observed: &Option<T>, declared: Option<&T>) -> bool {
        observed.as_ref().zip(declared).is_some_and(|(observed, declared)| observed != declared)
    }
    let contradicts = differs(&observed.request_model, Some(&arm.request_model))
        || differs(&observed.openhands_version, Some(&arm.openhands_version))
        || observed.platform != arm.platform
        || differs(&observed.max_input_tokens, Some(&arm.context_tokens))
        || differs(&observed.max_output_tokens, Some(&arm.output_tokens))
        || differs(&observed.specialist_catalog_fingerprint, arm.specialist_catalog_fingerprint.as_ref())
        || (arm.specialist_concurrency > 1 && (observed.tool_concurrency != 1 || !observed.scoped_advisory_reviews));
    let unidentified = observed.request_model.is_none()
        || observed.openhands_version.is_none()
        || observed.model_options_fingerprint.is_none();
    raised([
        (Fault::RuntimeNotProduction, observed.source != Source::Production),
        (Fault::RuntimeMismatch, arm.runtime_fingerprint != Some(fingerprint(observed))),
        (Fault::RuntimeDeclarationMismatch, contradicts),
        (Fault::RuntimeIdentityUnknown, unidentified),
        (Fault::RuntimeContextUnknown, observed.max_input_tokens.is_none() || observed.max_output_tokens.is_none()),
    ])
}
