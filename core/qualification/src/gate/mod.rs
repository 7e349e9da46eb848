//! Whether one route qualifies. Pure: the same route and time always give the same verdict.

mod comparison;
mod reason;
mod selection;
mod trial;

use std::collections::BTreeSet;

pub use comparison::{Comparison, Measures};
use reason::Fault;
pub use reason::Reason;
pub use selection::{Arm, Attempt, Standing};

use crate::{Case, Configuration, EvaluationRun, REVIEW_CHECKS, ReviewQualification, Sha, Time, fingerprint};

pub struct Assessment<'route> {
    /// In the byte order of their codes. The route qualifies when there are none.
    pub reasons: BTreeSet<Reason>,
    pub suite_fingerprint: Sha,
    /// Every run, in file order, with what the gate made of it.
    pub attempts: Vec<Attempt<'route>>,
    /// One for each case whose trials could be compared.
    pub comparisons: Vec<Comparison>,
    /// When the earliest selected trial grows too old.
    pub expires_at: Option<Time>,
}

impl<'route> Assessment<'route> {
    pub fn qualified(&self) -> bool {
        self.reasons.is_empty()
    }

    /// The runs that the verdict rests on, in file order.
    pub fn selected(&self) -> impl Iterator<Item = &'route EvaluationRun> {
        self.attempts.iter().filter(|attempt| attempt.standing == Standing::Selected).map(|attempt| attempt.run)
    }
}

pub fn assess(route: &ReviewQualification, now: Time) -> Assessment<'_> {
    let suite_fingerprint = fingerprint(&route.suite);
    let mut attempts: Vec<Attempt> = route.runs.iter().map(Attempt::new).collect();
    let mut reasons = BTreeSet::new();

    let [sequential, parallel] = [Arm::Sequential, Arm::Parallel].map(|arm| {
        let configuration = arm.of(route);
        let selection = selection::select(route, arm, &suite_fingerprint, now, &mut attempts);
        let arm_faults = [
            (Fault::ModelRevisionUnknown, configuration.model_revision.is_none()),
            (Fault::RuntimeUnbound, configuration.runtime_fingerprint.is_none()),
            (Fault::FutureEvidence, selection.has_future_run),
        ];
        reasons.extend(raised(arm_faults).map(|fault| Reason::new(Some(arm), None, fault)));
        for (case, runs) in route.suite.cases.iter().zip(&selection.by_case) {
            let too_few = raised([(Fault::InsufficientRepeats, (runs.len() as u64) < route.policy.minimum_repeats)]);
            let faults = too_few.chain(runs.iter().flat_map(|run| trial::faults(run, case, configuration)));
            reasons.extend(faults.map(|fault| Reason::new(Some(arm), Some(&case.case_id), fault)));
        }
        selection.by_case
    });
    reasons.extend(route_faults(route).map(|fault| Reason::new(None, None, fault)));

    let mut comparisons = Vec::new();
    for (case, arms) in route.suite.cases.iter().zip(sequential.into_iter().zip(parallel)) {
        let mut faults: Vec<Fault> = case_faults(case, &route.parallel).collect();
        comparisons.extend(comparison::compare(case, arms.into(), &route.policy, &mut faults));
        reasons.extend(faults.into_iter().map(|fault| Reason::new(None, Some(&case.case_id), fault)));
    }

    let mut assessment = Assessment { reasons, suite_fingerprint, attempts, comparisons, expires_at: None };
    let earliest = assessment.selected().map(|run| run.finished_at).min();
    assessment.expires_at = earliest.map(|at| Time(at.0 + route.policy.maximum_age_microseconds()));
    assessment
}

fn raised<const N: usize>(faults: [(Fault, bool); N]) -> impl Iterator<Item = Fault> {
    faults.into_iter().filter_map(|(fault, holds)| holds.then_some(fault))
}

fn route_faults(
    ReviewQualification { sequential, parallel, policy, .. }: &ReviewQualification,
) -> impl Iterator<Item = Fault> {
    let shared =
        |arm: &Configuration| Configuration { specialist_concurrency: 1, runtime_fingerprint: None, ..arm.clone() };
    raised([
        (
            Fault::InvalidConcurrencyComparison,
            sequential.specialist_concurrency != 1 || parallel.specialist_concurrency == 1,
        ),
        (Fault::WorkerLimitExceeded, parallel.specialist_concurrency > policy.maximum_workers),
        (Fault::ConfigurationChanged, shared(sequential) != shared(parallel)),
        (Fault::SpecialistCatalogUnbound, sequential.specialist_catalog_fingerprint.is_none()),
    ])
}

fn case_faults(case: &Case, parallel: &Configuration) -> impl Iterator<Item = Fault> {
    let specialists = case.specialist_ids.len() as u64;
    let is_required = |(id, dimension): &(&str, _)| {
        case.required_checks.iter().any(|check| (check.check_id.as_str(), check.dimension) == (id, *dimension))
    };
    raised([
        (Fault::ReviewersUnbound, specialists < 2),
        (Fault::WorkersExceedReviewers, specialists >= 2 && parallel.specialist_concurrency > specialists),
        (Fault::ReviewStageUnbound, case.review_stage_id.is_none()),
        (Fault::ReviewChecksMissing, !REVIEW_CHECKS[3..].iter().all(is_required)),
    ])
}
