//! The document, its routes, and what a route is judged by.

use super::{Configuration, Decimal, EvaluationRun, Id, Rules, Sha, all_differ, require};

strings! {
    #[derive(Default)]
    pub enum DocumentVersion { #[default] V1 = "heartwood.review-qualifications.v1" }

    #[derive(Default)]
    pub enum SuiteVersion { #[default] V1 = "heartwood.evaluation-suite.v1" }

    pub enum Dimension {
        Connectivity = "connectivity",
        ToolCompatibility = "tool_compatibility",
        WorkflowCompletion = "workflow_completion",
        ArtifactCompleteness = "artifact_completeness",
        CodingCorrectness = "coding_correctness",
        StatisticalCorrectness = "statistical_correctness",
        PolicyAdherence = "policy_adherence",
        Recovery = "recovery",
    }
}

/// One check for each dimension. The gate demands all but the first three of every case.
pub const REVIEW_CHECKS: [(&str, Dimension); 8] = [
    ("review.connectivity", Dimension::Connectivity),
    ("review.artifacts", Dimension::ArtifactCompleteness),
    ("review.structured-results", Dimension::CodingCorrectness),
    ("review.schedule", Dimension::ToolCompatibility),
    ("review.isolation", Dimension::PolicyAdherence),
    ("review.lineage", Dimension::Recovery),
    ("review.findings", Dimension::StatisticalCorrectness),
    ("review.synthesis", Dimension::WorkflowCompletion),
];

records! {
    pub struct ReviewQualifications {
        #[serde(default)]
        pub schema_version: DocumentVersion,
        pub routes: Vec<ReviewQualification>,
    }

    /// A route: one way of running a stage, with the trials that speak for or against it.
    pub struct ReviewQualification {
        pub suite: Suite,
        pub case_id: Id,
        pub sequential: Configuration,
        pub parallel: Configuration,
        #[serde(default)]
        pub policy: Policy,
        pub runs: Vec<EvaluationRun>,
    }

    pub struct Suite {
        #[serde(default)]
        pub schema_version: SuiteVersion,
        pub suite_id: Id,
        pub cases: Vec<Case>,
    }

    pub struct Case {
        pub case_id: Id,
        pub workflow_id: Id,
        pub fixture_digest: Sha,
        pub required_checks: Vec<RequiredCheck>,
        #[serde(default)]
        pub specialist_ids: Vec<Id>,
        pub review_stage_id: Option<Id>,
    }

    pub struct RequiredCheck {
        pub check_id: Id,
        pub dimension: Dimension,
    }

    #[serde(default)]
    pub struct Policy {
        pub minimum_repeats: u64,
        pub maximum_age_days: u64,
        pub minimum_latency_reduction: Decimal,
        pub maximum_cost_ratio: Decimal,
        pub maximum_token_ratio: Decimal,
        pub maximum_workers: u64,
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            minimum_repeats: 3,
            maximum_age_days: 30,
            minimum_latency_reduction: Decimal::new(1_u8, 1),
            maximum_cost_ratio: Decimal::new(125_u8, 2),
            maximum_token_ratio: Decimal::new(125_u8, 2),
            maximum_workers: 8,
        }
    }
}

impl Policy {
    /// The fields in which this asks less than the default does.
    pub fn loosened(&self) -> Vec<&'static str> {
        let default = Self::default();
        let fields = [
            ("maximum_age_days", self.maximum_age_days > default.maximum_age_days),
            ("minimum_latency_reduction", self.minimum_latency_reduction < default.minimum_latency_reduction),
            ("maximum_cost_ratio", self.maximum_cost_ratio > default.maximum_cost_ratio),
            ("maximum_token_ratio", self.maximum_token_ratio > default.maximum_token_ratio),
            ("maximum_workers", self.maximum_workers > default.maximum_workers),
        ];
        fields.into_iter().filter_map(|(field, looser)| looser.then_some(field)).collect()
    }

    pub(crate) fn maximum_age_microseconds(&self) -> i64 {
        self.maximum_age_days as i64 * 86_400_000_000
    }
}

impl ReviewQualification {
    /// The case that its `case_id` names.
    pub fn case(&self) -> Option<&Case> {
        self.suite.cases.iter().find(|case| case.case_id == self.case_id)
    }

    pub fn is_for_stage(&self, workflow: &Id, stage: &Id) -> bool {
        self.case().is_some_and(|case| case.workflow_id == *workflow && case.review_stage_id.as_ref() == Some(stage))
    }

    pub fn is_for_runtime(&self, fingerprint: &Sha) -> bool {
        [&self.sequential, &self.parallel].iter().all(|arm| arm.runtime_fingerprint.as_ref() == Some(fingerprint))
    }
}

impl Rules for ReviewQualifications {
    fn check(&self) -> Result<(), String> {
        require((1..=32).contains(&self.routes.len()), "routes must hold 1 to 32 routes")
    }
}

impl Rules for ReviewQualification {
    fn check(&self) -> Result<(), String> {
        require((6..=1000).contains(&self.runs.len()), "runs must hold 6 to 1000 runs")?;
        require(all_differ(self.runs.iter().map(|run| run.run_id)), "a run_id appears twice")
    }
}

impl Rules for Suite {
    fn check(&self) -> Result<(), String> {
        require(all_differ(self.cases.iter().map(|case| &case.case_id)), "a case_id appears twice")?;
        let checks = || self.cases.iter().flat_map(|case| &case.required_checks);
        let covered = REVIEW_CHECKS.iter().all(|(_, dimension)| checks().any(|check| check.dimension == *dimension));
        require(covered, "the cases' required checks must cover all eight dimensions")
    }
}

impl Rules for Case {
    fn check(&self) -> Result<(), String> {
        require(!self.required_checks.is_empty(), "required_checks is empty")?;
        require(all_differ(self.required_checks.iter().map(|check| &check.check_id)), "a check_id appears twice")?;
        require(self.specialist_ids.len() <= 16, "specialist_ids holds more than 16")?;
        require(all_differ(&self.specialist_ids), "a specialist appears twice")
    }
}

impl Rules for RequiredCheck {}

impl Rules for Policy {
    fn check(&self) -> Result<(), String> {
        let [zero, one] = [0_u8, 1].map(|number| Decimal::new(number, 0));
        let reduction = &self.minimum_latency_reduction;
        require(self.minimum_repeats >= 3, "minimum_repeats must be at least 3")?;
        require((1..=3650).contains(&self.maximum_age_days), "maximum_age_days must be from 1 to 3650")?;
        require(*reduction > zero && *reduction < one, "minimum_latency_reduction must be strictly between 0 and 1")?;
        require(self.maximum_cost_ratio >= one, "maximum_cost_ratio must be at least 1")?;
        require(self.maximum_token_ratio >= one, "maximum_token_ratio must be at least 1")?;
        require((2..=16).contains(&self.maximum_workers), "maximum_workers must be from 2 to 16")
    }
}
