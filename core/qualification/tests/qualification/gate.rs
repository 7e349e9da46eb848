use countersign_qualification::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::document::{DAY, NOW, route};

fn reasons(route: &ReviewQualification, now: Time) -> Vec<String> {
    assess(route, now).reasons.into_iter().map(|reason| reason.code).collect()
}

fn with_parallel_runs(change: impl Fn(&mut EvaluationRun)) -> String {
    let mut route = route();
    route.runs.iter_mut().skip(1).step_by(2).for_each(change);
    reasons(&route, NOW).join(" ")
}

#[test]
fn each_threshold_passes_at_equality_and_fails_one_step_past_it() {
    let taking = |microseconds: i64| with_parallel_runs(|run| run.finished_at = Time(run.started_at.0 + microseconds));
    assert_eq!([taking(9_000_000), taking(9_000_001)], ["", "c:latency_benefit_insufficient"]);
    let using = |tokens| with_parallel_runs(|run| run.usage.output_tokens = Some(tokens));
    assert_eq!([using(45), using(46)], ["", "c:token_increase_excessive"]);
    let costing = |digits: u64| with_parallel_runs(|run| run.usage.reported_cost_usd = Some(Decimal::new(digits, 19)));
    assert_eq!(
        [costing(1_250_000_000_000_000_000), costing(1_250_000_000_000_000_001)],
        ["", "c:cost_increase_excessive"]
    );
}

#[test]
fn evidence_lasts_until_its_earliest_counted_trial_is_too_old() {
    let route = route();
    let expiry = assess(&route, NOW).expires_at.unwrap();
    assert_eq!((expiry, reasons(&route, expiry)), (Time(route.runs[0].finished_at.0 + 30 * DAY), vec![]));
    assert_eq!(reasons(&route, Time(expiry.0 + 1)), ["c:unmatched_trials", "sequential:c:insufficient_repeats"]);
    assert!(reasons(&route, Time(NOW.0 - DAY)).contains(&"parallel:future_evidence".into()));
}

#[test]
fn unknown_usage_and_scripted_trials_qualify_nothing() {
    assert_eq!(with_parallel_runs(|run| run.usage.reported_cost_usd = None), "c:usage_unavailable");
    assert_eq!(
        with_parallel_runs(|run| run.execution = Execution::Deterministic),
        "c:unmatched_trials parallel:c:insufficient_repeats"
    );
}

/// Routes on both sides of every threshold: each run gets its own duration, tokens and, rarely, a failure.
fn routes() -> impl Strategy<Value = ReviewQualification> {
    prop::collection::vec((7_000_000..11_000_000_i64, 0..60_u64, 0..30), 6).prop_map(|throws| {
        let mut route = route();
        for (run, (microseconds, tokens, luck)) in route.runs.iter_mut().zip(throws) {
            run.finished_at = Time(
                run.started_at.0 + microseconds - 1_500_000 * (run.configuration.specialist_concurrency as i64 - 1),
            );
            run.usage.output_tokens = Some(tokens);
            run.checks[0].status = if luck == 0 { CheckStatus::Failed } else { CheckStatus::Passed };
        }
        route
    })
}

/// A copy of one of a route's runs, at another time.
fn moved(route: &ReviewQualification, index: usize, by: i64) -> EvaluationRun {
    let run = route.runs[index].clone();
    EvaluationRun {
        run_id: "f".repeat(32).parse().unwrap(),
        started_at: Time(run.started_at.0 + by),
        finished_at: Time(run.finished_at.0 + by),
        ..run
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_newer_failed_or_interrupted_trial_never_helps(mut route in routes(), index in 0..6_usize, interrupted: bool) {
        let mut run = moved(&route, index, DAY / 2);
        if interrupted {
            (run.status, run.checks) = (RunStatus::Incomplete, vec![]);
        } else {
            run.checks[6].status = CheckStatus::Failed;
        }
        route.runs.push(run);
        prop_assert!(!assess(&route, NOW).qualified());
    }

    #[test]
    fn older_and_foreign_trials_change_nothing(mut route in routes(), index in 0..6_usize, kind in 0..3) {
        let before = reasons(&route, NOW);
        let mut run = moved(&route, index, if kind == 0 { -DAY } else { DAY / 2 });
        run.checks[0].status = CheckStatus::Failed;
        match kind {
            1 => run.execution = Execution::Deterministic,
            2 => run.configuration.precision = Id::naming("other"),
            _ => {}
        }
        route.runs.push(run);
        prop_assert_eq!(reasons(&route, NOW), before);
    }

    #[test]
    fn the_order_of_the_runs_does_not_matter(route in routes(), order in Just(Vec::from_iter(0..6_usize)).prop_shuffle()) {
        let shuffled = ReviewQualification { runs: order.iter().map(|index| route.runs[*index].clone()).collect(), ..route.clone() };
        prop_assert_eq!(reasons(&shuffled, NOW), reasons(&route, NOW));
    }

    #[test]
    fn the_verdict_is_the_one_that_integer_arithmetic_gives(route in routes()) {
        let arm = |first: usize| route.runs.iter().skip(first).step_by(2);
        let [sequential, parallel] = [0, 1].map(|first| {
            let mut times: Vec<i64> = arm(first).map(|run| run.finished_at.0 - run.started_at.0).collect();
            times.sort();
            (times[1], times.iter().sum::<i64>(), arm(first).map(|run| 80 + run.usage.output_tokens.unwrap()).sum::<u64>())
        });
        let is_clean = route.runs.iter().all(|run| run.checks[0].status == CheckStatus::Passed);
        let is_faster = parallel.0 * 10 <= sequential.0 * 9 && parallel.1 * 10 <= sequential.1 * 9;
        prop_assert_eq!(assess(&route, NOW).qualified(), is_clean && is_faster && parallel.2 * 4 <= sequential.2 * 5);
    }
}
