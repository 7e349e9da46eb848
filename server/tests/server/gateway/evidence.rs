//! Made-up evidence that matches a live runtime.

use std::path::Path;

use countersign_gateway::{Preparation, evaluation};
use countersign_protocol::{Usage, Usd};
use countersign_qualification::*;

/// `pairs` of trials for each case, the earliest of which finished at `earliest`.
pub fn evidence(live: &Preparation, workers: u64, pairs: u64, earliest: Time) -> ReviewQualifications {
    let arm = |workers| Configuration { specialist_concurrency: workers, ..live.configuration.clone() };
    let run = |case: &Case, seed: u64, workers: u64| {
        let finished_at = Time(earliest.0 + seed as i64);
        let usage = Usage {
            model_calls: 4,
            input_tokens: Some(3600),
            output_tokens: Some(400),
            cost_usd: Some(Usd(4_400_000)),
        };
        EvaluationRun {
            schema_version: Default::default(),
            run_id: Uuid::random(),
            suite_id: live.suite.suite_id.clone(),
            suite_fingerprint: fingerprint(&live.suite),
            case_id: case.case_id.clone(),
            fixture_digest: case.fixture_digest.clone(),
            seed: seed.into(),
            execution: Execution::LiveModel,
            configuration: arm(workers),
            runtime_observation: Some(live.observation.clone()),
            started_at: Time(finished_at.0 - 40_000_000 / workers as i64),
            finished_at,
            checks: REVIEW_CHECKS
                .map(|(id, dimension)| Check { check_id: Id::naming(id), dimension, status: CheckStatus::Passed })
                .into(),
            usage: RunUsage::new(usage, 4, Decimal::new(10_u8, 0)),
            budget: Budget { maximum_tokens: 50_000, maximum_model_calls: 99, ..Budget::default() },
            status: RunStatus::Completed,
            session_id: None,
        }
    };
    let of_case = |case| (0..pairs).flat_map(move |seed| [1, workers].map(|workers| run(case, seed, workers)));
    let route = ReviewQualification {
        suite: live.suite.clone(),
        case_id: live.suite.cases[0].case_id.clone(),
        sequential: arm(1),
        parallel: arm(workers),
        policy: Policy::default(),
        runs: live.suite.cases.iter().flat_map(of_case).collect(),
    };
    ReviewQualifications { schema_version: Default::default(), routes: vec![route] }
}

pub fn fresh(live: &Preparation, workers: u64) -> ReviewQualifications {
    evidence(live, workers, 3, Time(Time::now().0 - 60_000_000))
}

pub fn install(document: &ReviewQualifications, path: &Path) {
    evaluation::write(document, path).unwrap();
}
