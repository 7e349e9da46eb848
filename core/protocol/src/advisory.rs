//! Advisory reviews: model specialists that the gateway runs on one analysis.

use std::collections::BTreeMap;

use crate::{Artifact, Faults, RunId, TaskId, Timestamp, Usd, Validate};

words! {
    #[derive(Default)]
    pub enum ReviewMode {
        #[default]
        Sequential = "sequential",
        Parallel = "parallel",
    }
}

words! {
    pub enum AdvisoryState {
        AwaitingApproval = "awaiting_approval",
        Running = "running",
        /// Calls that were under way finish, and no other starts.
        Paused = "paused",
        /// Something changed after the plan was shown, so no call was made.
        Denied = "denied",
        /// Some specialists have no result. A person retries them, or goes on without.
        Stopped = "stopped",
        Done = "done",
    }
}

words! {
    pub enum CallState {
        Waiting = "waiting",
        Running = "running",
        /// The provider asked for another try.
        Retrying = "retrying",
        Done = "done",
        Failed = "failed",
        /// It may have been sent, and its answer is lost.
        Interrupted = "interrupted",
        NotSent = "not_sent",
        /// A person went on without it, which is recorded as a gap.
        Skipped = "skipped",
    }
}

words! {
    /// The kind of defect that a specialist's finding names.
    pub enum Condition {
        OutcomeLeakage = "outcome_leakage",
        SubjectOverlap = "subject_overlap",
        WrongDenominator = "wrong_denominator",
        DroppedMissingValues = "dropped_missing_values",
        Other = "other",
    }
}

words! {
    /// One of the things that a plan's identity covers.
    pub enum Basis {
        Snapshot = "snapshot",
        Specialists = "specialists",
        Runtime = "runtime",
        Declared = "declared",
        Limits = "limits",
        Evidence = "evidence",
    }
}

answers! {
    /// Exactly what would be sent, where, and within which limits.
    pub struct Plan {
        /// A digest of `basis`. Consent and approval each name it.
        pub identity: String,
        pub basis: BTreeMap<Basis, String>,
        pub subject: TaskId,
        pub stage: String,
        pub mode: ReviewMode,
        pub workers: u32,
        pub limits: Limits,
        pub endpoint: String,
        pub model: String,
        /// Each one's instructions, under its name.
        pub specialists: Vec<Artifact>,
        /// The one text that every specialist is sent.
        pub snapshot: Artifact,
        /// What the snapshot is made of.
        pub contents: Vec<SnapshotPart>,
        pub send_rows: bool,
        /// A high estimate, for the longest call.
        pub input_tokens: u64,
        pub evidence_expires_at: Option<Timestamp>,
    }

    pub struct SnapshotPart {
        pub name: String,
        /// Of the text on the board.
        pub sha256: String,
        /// A table that is described, and whose rows are not sent.
        pub profile_only: bool,
    }

    /// They hold for all workers together, retries included.
    #[derive(Copy)]
    pub struct Limits {
        pub milliseconds: u64,
        pub model_calls: u32,
        pub tokens: u64,
        pub cost_usd: Usd,
        /// Approved specialists.
        pub actions: u32,
    }

    /// Null means unknown, which is not zero.
    #[derive(Copy)]
    pub struct Usage {
        pub model_calls: u32,
        pub input_tokens: Option<u64>,
        pub output_tokens: Option<u64>,
        pub cost_usd: Option<Usd>,
    }

    pub struct Advisory {
        pub plan: Plan,
        pub state: AdvisoryState,
        /// Why it was denied or stopped.
        pub cause: Option<String>,
        /// For a parallel review, this is who consented.
        pub asked_by: String,
        pub approved_by: Option<String>,
        /// One for each slot.
        pub calls: Vec<Call>,
        /// Under the latest approval, and so against the plan's limits.
        pub spent: Usage,
        /// Time spent running before `running_since`.
        pub milliseconds: u64,
        pub running_since: Option<Timestamp>,
    }

    pub struct Call {
        pub specialist: String,
        pub state: CallState,
        pub cause: Option<String>,
        /// Its latest.
        pub run: Option<RunId>,
        pub started_at: Option<Timestamp>,
        pub finished_at: Option<Timestamp>,
        /// Of every try, under every approval.
        pub usage: Usage,
    }

    /// A parallel plan to consent to, or else every reason that there is none.
    pub struct Preview {
        pub plan: Option<Plan>,
        pub causes: Vec<Cause>,
    }

    pub struct Cause {
        pub code: String,
        /// What is wrong, and what to do about it.
        pub detail: String,
    }
}

inputs! {
    /// What a review is to cover.
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct ReviewScope {
        /// `plan` when left out.
        pub stage: Option<String>,
        /// Send the rows of tables, as well as their profiles.
        pub send_rows: bool,
    }

    pub struct AskForReview {
        /// `plan` when left out.
        pub stage: Option<String>,
        /// Send the rows of tables, as well as their profiles.
        pub send_rows: bool,
        /// In person only: the identity of a previewed parallel plan. Without it the review is sequential.
        pub consent: Option<String>,
    }

    pub struct Approval {
        /// The plan's identity as it was shown.
        pub identity: String,
    }
}

impl Limits {
    /// Field by field.
    pub fn least(self, other: Self) -> Self {
        Self {
            milliseconds: self.milliseconds.min(other.milliseconds),
            model_calls: self.model_calls.min(other.model_calls),
            tokens: self.tokens.min(other.tokens),
            cost_usd: self.cost_usd.min(other.cost_usd),
            actions: self.actions.min(other.actions),
        }
    }
}

impl Usage {
    pub const NOTHING: Self =
        Self { model_calls: 0, input_tokens: Some(0), output_tokens: Some(0), cost_usd: Some(Usd(0)) };
    /// One call that the provider turned away.
    pub const UNBILLED: Self = Self { model_calls: 1, ..Self::NOTHING };
    pub const UNKNOWN: Self = Self { model_calls: 1, input_tokens: None, output_tokens: None, cost_usd: None };

    /// A sum with an unknown part is unknown.
    pub fn plus(self, more: Self) -> Self {
        let sum = |one: Option<u64>, other: Option<u64>| Some(one?.saturating_add(other?));
        Self {
            model_calls: self.model_calls + more.model_calls,
            input_tokens: sum(self.input_tokens, more.input_tokens),
            output_tokens: sum(self.output_tokens, more.output_tokens),
            cost_usd: self.cost_usd.zip(more.cost_usd).map(|(one, other)| one.plus(other)),
        }
    }

    pub fn tokens(self) -> Option<u64> {
        Some(self.input_tokens?.saturating_add(self.output_tokens?))
    }
}

impl CallState {
    /// Its slot is filled.
    pub fn has_result(self) -> bool {
        matches!(self, Self::Done | Self::Skipped)
    }

    pub fn is_pending(self) -> bool {
        matches!(self, Self::Waiting | Self::Running | Self::Retrying)
    }
}

impl Advisory {
    pub fn elapsed_milliseconds(&self, now: Timestamp) -> u64 {
        self.milliseconds + self.running_since.map_or(0, |since| (now.0 - since.0).max(0) as u64)
    }

    /// Under every approval.
    pub fn usage(&self) -> Usage {
        self.calls.iter().fold(Usage::NOTHING, |sum, call| sum.plus(call.usage))
    }

    /// The specialists whose slots are still empty.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().filter(|call| !call.state.has_result()).map(|call| call.specialist.as_str())
    }
}

impl Cause {
    pub fn new(code: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { code: code.into(), detail: detail.into() }
    }
}

impl AskForReview {
    pub fn scope(&self) -> ReviewScope {
        ReviewScope { stage: self.stage.clone(), send_rows: self.send_rows }
    }
}

impl Validate for AskForReview {
    fn find_faults(&self, faults: &mut Faults) {
        for (field, text) in [("stage", &self.stage), ("consent", &self.consent)] {
            text.iter().for_each(|text| faults.tag(field, text));
        }
    }
}

impl Validate for Approval {
    fn find_faults(&self, faults: &mut Faults) {
        faults.text("identity", &self.identity);
    }
}
