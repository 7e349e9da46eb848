//! One case's parallel trials against its sequential ones, in exact arithmetic.

use bigdecimal::{BigDecimal, One};

use super::{Fault, raised};
use crate::{Case, Decimal, EvaluationRun, Id, Policy};

pub struct Comparison {
    pub case_id: Id,
    pub sequential: Measures,
    pub parallel: Measures,
}

/// One arm's trials of one case.
pub struct Measures {
    /// In the order of pairing.
    pub seconds: Vec<Decimal>,
    pub median_seconds: Decimal,
    pub cost_usd: Decimal,
    pub tokens: u128,
    pub output_tokens: u128,
}

/// `arms` is the sequential and the parallel selection, each in file order.
pub(super) fn compare(
    case: &Case,
    mut arms: [Vec<&EvaluationRun>; 2],
    policy: &Policy,
    faults: &mut Vec<Fault>,
) -> Option<Comparison> {
    arms.iter_mut().for_each(|runs| runs.sort_by_key(|run| run.seed));
    let pairs = || arms[0].iter().zip(&arms[1]);
    let runs = || arms.iter().flatten();

    if arms.iter().any(|runs| runs.len() as u64 != policy.minimum_repeats)
        || pairs().any(|(one, other)| one.seed != other.seed)
    {
        faults.push(Fault::UnmatchedTrials);
        return None;
    }
    let same_runtime = |(sequential, parallel): (&&EvaluationRun, &&EvaluationRun)| {
        sequential
            .runtime_observation
            .as_ref()
            .is_some_and(|observed| observed.specialist_catalog_fingerprint.is_some())
            && sequential.runtime_observation == parallel.runtime_observation
    };
    faults.extend(raised([
        (Fault::BudgetChanged, pairs().any(|(one, other)| one.budget != other.budget)),
        (Fault::RuntimeChanged, !pairs().all(same_runtime)),
    ]));
    if runs().any(|run| run.finished_at == run.started_at) {
        faults.push(Fault::DurationUnavailable);
        return None;
    }
    faults.extend(raised([(
        Fault::DurationBudgetExceeded,
        runs().any(|run| run.seconds() > run.budget.maximum_seconds),
    )]));
    let Some((sequential, parallel)) = Measures::of(&arms[0]).zip(Measures::of(&arms[1])) else {
        faults.push(Fault::UsageUnavailable);
        return None;
    };

    let at_most = BigDecimal::one() - &policy.minimum_latency_reduction.0;
    let tokens = [sequential.tokens, parallel.tokens].map(BigDecimal::from);
    let slower = parallel.median_seconds.0 > &sequential.median_seconds.0 * &at_most
        || parallel.total_seconds() > sequential.total_seconds() * &at_most;
    faults.extend(raised([
        (Fault::LatencyBenefitInsufficient, slower),
        (Fault::CostIncreaseExcessive, parallel.cost_usd.0 > &sequential.cost_usd.0 * &policy.maximum_cost_ratio.0),
        (Fault::TokenIncreaseExcessive, tokens[1] > &tokens[0] * &policy.maximum_token_ratio.0),
    ]));
    Some(Comparison { case_id: case.case_id.clone(), sequential, parallel })
}

impl Measures {
    /// Nothing, if any run's usage is unknown or shows no work.
    fn of(runs: &[&EvaluationRun]) -> Option<Self> {
        let (mut cost, mut tokens, mut output_tokens) = (BigDecimal::default(), 0, 0);
        for EvaluationRun { usage, .. } in runs {
            let (input, output) = (u128::from(usage.input_tokens?), u128::from(usage.output_tokens?));
            if usage.model_calls? == 0 || input + output == 0 {
                return None;
            }
            cost += &usage.reported_cost_usd.as_ref()?.0;
            tokens += input + output;
            output_tokens += output;
        }
        let seconds: Vec<Decimal> = runs.iter().map(|run| run.seconds()).collect();
        let mut sorted: Vec<&Decimal> = seconds.iter().collect();
        sorted.sort();
        let median = (&sorted[(sorted.len() - 1) / 2].0 + &sorted[sorted.len() / 2].0).half();
        Some(Self { median_seconds: Decimal(median), seconds, cost_usd: Decimal(cost), tokens, output_tokens })
    }

    pub fn total_seconds(&self) -> BigDecimal {
        self.seconds.iter().map(|seconds| &seconds.0).sum()
    }
}
