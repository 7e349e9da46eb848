//! What the gateway's status page shows.

use crate::{AdvisoryState, Cause, Limits, ReviewMode, TaskId, Timestamp, Usage};

words! {
    pub enum EvidenceState {
        /// `COUNTERSIGN_REVIEW_QUALIFICATIONS` is not set.
        Unconfigured = "unconfigured",
        Refused = "refused",
        Loaded = "loaded",
    }
}

words! {
    /// Why the evidence file was refused, in the order of checking.
    pub enum EvidenceFault {
        Missing = "missing",
        Unreadable = "unreadable",
        Symlink = "symlink",
        NotRegular = "not_regular",
        Writable = "writable",
        InsideProject = "inside_project",
        TooLarge = "too_large",
        Malformed = "malformed",
    }
}

answers! {
    pub struct GatewayStatus {
        pub checked_at: Timestamp,
        /// Null without a `--gateway` file, and while that has a fault.
        pub model: Option<ModelStatus>,
        pub configuration_fault: Option<String>,
        pub evidence: EvidenceStatus,
        pub stages: Vec<StageStatus>,
        /// As the file lists them.
        pub routes: Vec<RouteStatus>,
        /// Those under way, then the latest.
        pub reviews: Vec<ReviewSummary>,
    }

    pub struct ModelStatus {
        pub endpoint: String,
        pub name: String,
        pub provider: String,
        pub context_tokens: u64,
        pub output_tokens: u64,
        /// Whether a review's cost can be known.
        pub priced: bool,
    }

    pub struct EvidenceStatus {
        pub state: EvidenceState,
        pub cause: Option<EvidenceFault>,
        pub detail: Option<String>,
        pub path: Option<String>,
        /// Whether the server's own user could change the file, or put another in its place.
        pub rewritable_by_server: Option<bool>,
        /// An embedding program decides on admission, in place of a file.
        pub injected: bool,
    }

    pub struct StageStatus {
        pub stage: String,
        pub specialists: Vec<String>,
        /// Whether a parallel review would be admitted now.
        pub parallel: bool,
        pub causes: Vec<Cause>,
        /// 1, unless it is parallel.
        pub workers: u32,
        pub limits: Limits,
        pub expires_at: Option<Timestamp>,
        /// The index of the route that matches, or else of the nearest.
        pub route: Option<usize>,
        pub runtime: Vec<RuntimeFact>,
        pub drift: Option<Drift>,
    }

    pub struct RuntimeFact {
        pub name: String,
        /// Seen by the gateway itself, and not only declared by the operator.
        pub observed: bool,
        /// Null without a route to compare with.
        pub retained: Option<String>,
        pub live: String,
    }

    /// Recent parallel reviews against the trials. Analyses differ in length, so pace is per output token.
    pub struct Drift {
        pub reviews: u32,
        /// How many of them lost a specialist.
        pub incomplete: u32,
        /// The change in time per output token from the sequential trials, in percent.
        pub latency_percent: Option<i64>,
        pub matches: bool,
    }

    pub struct RouteStatus {
        pub suite: String,
        pub stage: Option<String>,
        pub model: String,
        pub workers: u64,
        pub qualified: bool,
        pub reasons: Vec<Cause>,
        pub expires_at: Option<Timestamp>,
        /// The most that the policy allows.
        pub thresholds: Changes,
        /// Field by field, of the case that did worst.
        pub worst: Option<Changes>,
        pub cases: Vec<CaseResult>,
        /// Every retained trial, latest first.
        pub attempts: Vec<TrialSummary>,
    }

    /// From sequential to parallel, in tenths of a percent. For showing: the gate's arithmetic is exact.
    #[derive(Copy)]
    pub struct Changes {
        pub latency: i64,
        pub tokens: i64,
        pub cost: i64,
    }

    pub struct CaseResult {
        pub case: String,
        /// Each pair's milliseconds: sequential, then parallel.
        pub pairs: Vec<[u64; 2]>,
        pub changes: Changes,
    }

    pub struct TrialSummary {
        pub case: String,
        pub mode: ReviewMode,
        pub finished_at: Timestamp,
        pub milliseconds: u64,
        pub usage: Usage,
        pub interrupted: bool,
        pub failed_checks: Vec<String>,
        pub counted: bool,
        /// Why it counts or doesn't.
        pub standing: String,
    }

    pub struct ReviewSummary {
        pub review: TaskId,
        pub mode: ReviewMode,
        pub state: AdvisoryState,
        pub milliseconds: u64,
        pub usage: Usage,
    }
}

impl RuntimeFact {
    pub fn has_changed(&self) -> bool {
        self.retained.as_ref().is_some_and(|retained| *retained != self.live)
    }
}
