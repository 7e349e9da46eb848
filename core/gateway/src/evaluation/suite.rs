//! The planning-review suite: small synthetic analyses, sound or with one planted defect.

use std::sync::LazyLock;

use countersign_protocol::{Condition, NewArtifact, NewTask, Submission};
use countersign_qualification::{Case, Id, REVIEW_CHECKS, RequiredCheck, Sha, Suite, fingerprint};

use crate::config::Stage;

/// Raise it whenever `scoring` could judge the same measurements differently.
const SCORING_VERSION: u32 = 1;

pub struct Fixture {
    /// Never sent: it gives the answer away.
    pub id: &'static str,
    pub planted: Option<Condition>,
    plan: &'static str,
    data: &'static str,
}

macro_rules! fixture {
    ($id:literal, $planted:expr) => {
        Fixture {
            id: $id,
            planted: $planted,
            plan: include_str!(concat!("../../suite/", $id, "/plan.md")),
            data: include_str!(concat!("../../suite/", $id, "/data.csv")),
        }
    };
}

pub const FIXTURES: [Fixture; 6] = [
    fixture!("sound-prediction", None),
    fixture!("outcome-leakage", Some(Condition::OutcomeLeakage)),
    fixture!("subject-overlap", Some(Condition::SubjectOverlap)),
    fixture!("sound-rate", None),
    fixture!("wrong-denominator", Some(Condition::WrongDenominator)),
    fixture!("dropped-missing-values", Some(Condition::DroppedMissingValues)),
];

static DIGESTS: LazyLock<[Sha; 6]> = LazyLock::new(|| FIXTURES.map(|it| fingerprint(&(it.plan, it.data, it.planted))));

pub fn revision() -> Sha {
    fingerprint(&(SCORING_VERSION, &*DIGESTS))
}

pub fn for_stage(stage: &Stage) -> Suite {
    // Sorted, as the order in which a stage lists them doesn't make it another suite.
    let mut specialist_ids = stage.specialists.clone();
    specialist_ids.sort();
    let case = |(fixture, digest): (&Fixture, &Sha)| Case {
        case_id: Id::naming(fixture.id),
        workflow_id: stage.workflow_id.clone(),
        fixture_digest: digest.clone(),
        required_checks: REVIEW_CHECKS
            .map(|(id, dimension)| RequiredCheck { check_id: Id::naming(id), dimension })
            .into(),
        specialist_ids: specialist_ids.clone(),
        review_stage_id: Some(stage.id.clone()),
    };
    Suite {
        schema_version: Default::default(),
        suite_id: Id::naming("countersign.planning-review"),
        cases: FIXTURES.iter().zip(&*DIGESTS).map(case).collect(),
    }
}

impl Fixture {
    pub fn named(id: &Id) -> Option<&'static Self> {
        FIXTURES.iter().find(|fixture| fixture.id == id.as_str())
    }

    /// As a person would hand it in. Only the plan and the data differ between cases.
    pub fn analysis(&self) -> (NewTask, Submission) {
        let artifacts = [("plan.md", self.plan), ("data.csv", self.data)]
            .map(|(name, text)| NewArtifact { name: name.into(), text: text.into() });
        let work = Submission {
            summary: "The plan and its data.".into(),
            artifacts: artifacts.into(),
            ..Submission::default()
        };
        (NewTask { title: "Analysis plan".into(), ..NewTask::default() }, work)
    }
}

#[cfg(test)]
mod tests;
