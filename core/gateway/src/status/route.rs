//! One route's verdict and trials, for the status page and the terminal alike.

use std::cmp::Reverse;

use countersign_protocol::{CaseResult, Cause, Changes, ReviewMode, RouteStatus, TrialSummary};
use countersign_qualification::{
    Attempt, CheckStatus, Comparison, Measures, ReviewQualification, RunStatus, Standing, Time, assess,
};

pub fn route_status(route: &ReviewQualification, now: Time) -> RouteStatus {
    let (assessment, policy) = (assess(route, now), &route.policy);
    let cases: Vec<CaseResult> = assessment.comparisons.iter().map(case_result).collect();
    let worse = |one: Changes, other: Changes| Changes {
        latency: one.latency.max(other.latency),
        tokens: one.tokens.max(other.tokens),
        cost: one.cost.max(other.cost),
    };
    let mut attempts: Vec<TrialSummary> = assessment.attempts.iter().map(trial_summary).collect();
    attempts.sort_by_key(|attempt| Reverse(attempt.finished_at));
    RouteStatus {
        suite: route.suite.suite_id.to_string(),
        stage: route.case().and_then(|case| case.review_stage_id.as_ref()).map(ToString::to_string),
        model: route.sequential.model.to_string(),
        workers: route.parallel.specialist_concurrency,
        qualified: assessment.qualified(),
        reasons: assessment.reasons.iter().map(|reason| Cause::new(&reason.code, &reason.explanation)).collect(),
        expires_at: assessment.expires_at.map(Into::into),
        thresholds: Changes {
            latency: change(1.0, 1.0 - policy.minimum_latency_reduction.approximate()),
            tokens: change(1.0, policy.maximum_token_ratio.approximate()),
            cost: change(1.0, policy.maximum_cost_ratio.approximate()),
        },
        worst: cases.iter().map(|case| case.changes).reduce(worse),
        cases,
        attempts,
    }
}

pub(super) fn total(arm: &Measures) -> f64 {
    arm.seconds.iter().map(|seconds| seconds.approximate()).sum()
}

/// In tenths of a percent.
fn change(before: f64, after: f64) -> i64 {
    if before == after { 0 } else { ((after / before - 1.0) * 1000.0).round().min(9_999_990.0) as i64 }
}

fn case_result(Comparison { case_id, sequential, parallel }: &Comparison) -> CaseResult {
    let of = |measure: fn(&Measures) -> f64| change(measure(sequential), measure(parallel));
    CaseResult {
        case: case_id.to_string(),
        pairs: sequential
            .seconds
            .iter()
            .zip(&parallel.seconds)
            .map(|(one, other)| [one.in_units(3), other.in_units(3)])
            .collect(),
        changes: Changes {
            // The gate wants both the median and the total to improve.
            latency: of(|arm| arm.median_seconds.approximate()).max(of(total)),
            tokens: of(|arm| arm.tokens as f64),
            cost: of(|arm| arm.cost_usd.approximate()),
        },
    }
}

fn trial_summary(Attempt { run, standing, .. }: &Attempt) -> TrialSummary {
    let failed = run.checks.iter().filter(|check| check.status == CheckStatus::Failed);
    TrialSummary {
        case: run.case_id.to_string(),
        mode: if run.configuration.specialist_concurrency > 1 { ReviewMode::Parallel } else { ReviewMode::Sequential },
        finished_at: run.finished_at.into(),
        milliseconds: run.seconds().in_units(3),
        usage: run.usage.usage(),
        interrupted: run.status == RunStatus::Incomplete,
        failed_checks: failed.map(|check| check.check_id.to_string()).collect(),
        counted: *standing == Standing::Selected,
        standing: standing.explanation().into(),
    }
}
