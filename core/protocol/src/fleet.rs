//! What agents are doing, and what waking them has cost.

use crate::{Faults, InboxReason, TaskId, Timestamp, Usd, Validate, limits};

words! {
    #[derive(Default)]
    pub enum AgentMode {
        #[default]
        Active = "active",
        /// It finishes what it has, and claims nothing new.
        Draining = "draining",
        /// It claims nothing, its inbox is empty, and a fleet stops its harness.
        Paused = "paused",
    }
}

words! {
    pub enum WakeOutcome {
        Progressed = "progressed",
        /// The harness ended by itself, and left the board as it was.
        NoChange = "no_change",
        /// It crashed, ran out of time, or left a run unsubmitted.
        Failed = "failed",
        /// A person stopped it, or its fleet.
        Stopped = "stopped",
    }
}

inputs! {
    /// One start of an agent's harness. Null means that the harness didn't say.
    pub struct NewWake {
        pub task: Option<TaskId>,
        pub reason: Option<InboxReason>,
        /// Required.
        pub outcome: Option<WakeOutcome>,
        pub detail: Option<String>,
        pub milliseconds: Option<u64>,
        /// Cached ones included.
        pub input_tokens: Option<u64>,
        pub output_tokens: Option<u64>,
        pub cost_usd: Option<Usd>,
    }
}

answers! {
    pub struct Wake {
        pub ended_at: Timestamp,
        #[serde(flatten)]
        pub report: NewWake,
    }

    /// Sums of what is known, and how many wakes each leaves out.
    #[derive(Default)]
    pub struct WakeTotals {
        pub wakes: u64,
        pub tokens: u64,
        pub without_tokens: u64,
        pub cost_usd: Usd,
        pub without_cost: u64,
    }
}

impl NewWake {
    pub fn tokens(&self) -> Option<u64> {
        Some(self.input_tokens?.saturating_add(self.output_tokens?))
    }
}

impl WakeTotals {
    pub fn add(&mut self, wake: &NewWake) {
        self.wakes += 1;
        self.tokens = self.tokens.saturating_add(wake.tokens().unwrap_or_default());
        self.without_tokens += u64::from(wake.tokens().is_none());
        self.cost_usd = self.cost_usd.plus(wake.cost_usd.unwrap_or_default());
        self.without_cost += u64::from(wake.cost_usd.is_none());
    }

    pub fn shown_tokens(&self) -> String {
        self.qualified(crate::text::grouped(self.tokens), self.without_tokens)
    }

    pub fn shown_cost(&self) -> String {
        self.qualified(self.cost_usd.shown(), self.without_cost)
    }

    fn qualified(&self, sum: String, unknown: u64) -> String {
        match unknown {
            0 => sum,
            _ if unknown == self.wakes => "unknown".into(),
            _ => format!("over {sum}"),
        }
    }
}

impl Validate for NewWake {
    fn find_faults(&self, faults: &mut Faults) {
        if self.outcome.is_none() {
            faults.add("outcome", "is required: progressed, no_change, failed or stopped");
        }
        faults.text_up_to("detail", self.detail.as_deref().unwrap_or_default(), limits::SENTENCE_CHARS);
    }
}
