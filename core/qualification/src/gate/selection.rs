//! Which runs count: for each arm and case the newest few, whatever their outcome.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::{Configuration, EvaluationRun, Execution, ReviewQualification, Sha, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arm {
    Sequential,
    Parallel,
}

/// What the gate made of a run. Each is further along than those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    OtherConfiguration,
    OtherSuite,
    Deterministic,
    InTheFuture,
    OtherCase,
    TooOld,
    Superseded,
    Selected,
}

pub struct Attempt<'route> {
    pub run: &'route EvaluationRun,
    /// The arm whose configuration it has.
    pub arm: Option<Arm>,
    pub standing: Standing,
}

pub(super) struct Selection<'route> {
    /// For each case of the suite, in file order.
    pub by_case: Vec<Vec<&'route EvaluationRun>>,
    pub has_future_run: bool,
}

impl Arm {
    pub fn as_str(self) -> &'static str {
        if self == Self::Sequential { "sequential" } else { "parallel" }
    }

    pub(super) fn of(self, route: &ReviewQualification) -> &Configuration {
        if self == Self::Sequential { &route.sequential } else { &route.parallel }
    }
}

impl Standing {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::OtherConfiguration => "Ignored: it ran under another configuration",
            Self::OtherSuite => "Ignored: it is from another suite",
            Self::Deterministic => "Ignored: it did not run on a live model",
            Self::InTheFuture => "It finished in the future",
            Self::OtherCase => "Ignored: its case or fixture is not the suite's",
            Self::TooOld => "Ignored: too old",
            Self::Superseded => "Ignored: there are newer trials",
            Self::Selected => "Counted",
        }
    }
}

impl<'route> Attempt<'route> {
    pub(super) fn new(run: &'route EvaluationRun) -> Self {
        Self { run, arm: None, standing: Standing::OtherConfiguration }
    }
}

pub(super) fn select<'route>(
    route: &ReviewQualification,
    arm: Arm,
    suite: &Sha,
    now: Time,
    attempts: &mut [Attempt<'route>],
) -> Selection<'route> {
    let cases: BTreeMap<_, _> = route
        .suite
        .cases
        .iter()
        .enumerate()
        .map(|(index, case)| ((&case.case_id, &case.fixture_digest), index))
        .collect();
    let mut candidates = vec![Vec::new(); cases.len()];
    let mut has_future_run = false;
    // Equal configurations have equal fingerprints, so none needs to be hashed.
    for (index, attempt) in
        attempts.iter_mut().enumerate().filter(|(_, attempt)| attempt.run.configuration == *arm.of(route))
    {
        let run = attempt.run;
        attempt.arm = Some(arm);
        attempt.standing = match cases.get(&(&run.case_id, &run.fixture_digest)) {
            _ if run.suite_id != route.suite.suite_id || run.suite_fingerprint != *suite => Standing::OtherSuite,
            _ if run.execution != Execution::LiveModel => Standing::Deterministic,
            _ if run.finished_at > now => Standing::InTheFuture,
            None => Standing::OtherCase,
            Some(_) if run.finished_at.0 < now.0 - route.policy.maximum_age_microseconds() => Standing::TooOld,
            Some(case) => {
                candidates[*case].push(index);
                Standing::Superseded
            }
        };
        has_future_run |= attempt.standing == Standing::InTheFuture;
    }
    let newest = |mut indexes: Vec<usize>| {
        indexes.sort_by_key(|index| Reverse((attempts[*index].run.finished_at, attempts[*index].run.run_id)));
        indexes.truncate(route.policy.minimum_repeats.try_into().unwrap_or(usize::MAX));
        indexes.sort_unstable();
        indexes.iter().for_each(|index| attempts[*index].standing = Standing::Selected);
        indexes.iter().map(|index| attempts[*index].run).collect()
    };
    Selection { by_case: candidates.into_iter().map(newest).collect(), has_future_run }
}
