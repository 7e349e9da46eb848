//! One trial.

use super::{Configuration, Decimal, Dimension, Id, Rules, RuntimeObservation, Sha, Time, Uuid, all_differ, require};

strings! {
    #[derive(Default)]
    pub enum RunVersion { #[default] V1 = "heartwood.evaluation-run.v1" }

    pub enum Execution {
        Deterministic = "deterministic",
        LiveModel = "live_model",
    }

    #[derive(Default)]
    pub enum RunStatus {
        Incomplete = "incomplete",
        #[default]
        Completed = "completed",
    }

    pub enum CheckStatus {
        Passed = "passed",
        Failed = "failed",
        NotRun = "not_run",
    }
}

records! {
    pub struct EvaluationRun {
        #[serde(default)]
        pub schema_version: RunVersion,
        pub run_id: Uuid,
        pub suite_id: Id,
        pub suite_fingerprint: Sha,
        pub case_id: Id,
        pub fixture_digest: Sha,
        pub seed: u128,
        pub execution: Execution,
        pub configuration: Configuration,
        pub runtime_observation: Option<RuntimeObservation>,
        pub started_at: Time,
        pub finished_at: Time,
        pub checks: Vec<Check>,
        pub usage: RunUsage,
        #[serde(default)]
        pub budget: Budget,
        #[serde(default)]
        pub status: RunStatus,
        pub session_id: Option<Id>,
    }

    pub struct Check {
        pub check_id: Id,
        pub dimension: Dimension,
        pub status: CheckStatus,
    }

    #[serde(default)]
    pub struct Budget {
        pub maximum_seconds: Decimal,
        pub maximum_model_calls: u64,
        pub maximum_tokens: u64,
        pub maximum_reported_cost_usd: Decimal,
        pub maximum_actions: u64,
    }

    /// Null means unknown, which is not zero.
    pub struct RunUsage {
        pub input_tokens: Option<u64>,
        pub output_tokens: Option<u64>,
        pub model_calls: Option<u64>,
        pub proposed_actions: Option<u64>,
        pub reported_cost_usd: Option<Decimal>,
        pub elapsed_seconds: Decimal,
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            maximum_seconds: Decimal::new(300_u16, 0),
            maximum_model_calls: 20,
            maximum_tokens: 100_000,
            maximum_reported_cost_usd: Decimal::new(1_u8, 0),
            maximum_actions: 30,
        }
    }
}

impl EvaluationRun {
    pub fn seconds(&self) -> Decimal {
        Decimal::new(self.finished_at.0.abs_diff(self.started_at.0), 6)
    }
}

impl RunUsage {
    /// Input and output together. One that is unknown counts as 0, unless both are.
    pub fn tokens(&self) -> Option<u128> {
        [self.input_tokens, self.output_tokens]
            .into_iter()
            .flatten()
            .map(u128::from)
            .reduce(|input, output| input + output)
    }
}

impl Rules for EvaluationRun {
    fn check(&self) -> Result<(), String> {
        require(self.finished_at >= self.started_at, "finished_at is before started_at")?;
        require(all_differ(self.checks.iter().map(|check| &check.check_id)), "a check_id appears twice")?;
        let has_results = self.checks.iter().any(|check| check.status != CheckStatus::NotRun);
        require(self.status == RunStatus::Completed || !has_results, "every check of an incomplete run must be not_run")
    }
}

impl Rules for Check {}

impl Rules for Budget {
    fn check(&self) -> Result<(), String> {
        let (zero, hour) = (Decimal::new(0_u8, 0), Decimal::new(3600_u16, 0));
        require(
            self.maximum_seconds > zero && self.maximum_seconds <= hour,
            "maximum_seconds must be above 0 and at most 3600",
        )?;
        require((1..=100).contains(&self.maximum_model_calls), "maximum_model_calls must be from 1 to 100")?;
        require(self.maximum_tokens > 0, "maximum_tokens must be above 0")?;
        require(self.maximum_reported_cost_usd > zero, "maximum_reported_cost_usd must be above 0")?;
        require((1..=100).contains(&self.maximum_actions), "maximum_actions must be from 1 to 100")
    }
}

impl Rules for RunUsage {
    fn check(&self) -> Result<(), String> {
        let zero = Decimal::new(0_u8, 0);
        require(self.reported_cost_usd.as_ref().is_none_or(|cost| *cost >= zero), "reported_cost_usd is negative")?;
        require(self.elapsed_seconds >= zero, "elapsed_seconds is negative")
    }
}
