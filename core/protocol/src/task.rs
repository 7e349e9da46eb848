//! Tasks as their readers see them.

use std::collections::BTreeSet;

use crate::{
    Advisory, Approver, Artifact, BoardKey, EarlierRound, Imported, Item, ItemChange, ItemId, Note, Run, RunId,
    RunState, TaskId, Timestamp,
};

words! {
    #[derive(Default)]
    pub enum TaskKind {
        #[default]
        Work = "work",
        Review = "review",
    }
}

words! {
    pub enum TaskState {
        Draft = "draft",
        Open = "open",
        Closed = "closed",
        Cancelled = "cancelled",
    }
}

impl TaskState {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Closed | Self::Cancelled)
    }
}

words! {
    /// Derived from the state, the runs and the prerequisites; never set.
    pub enum Column {
        Draft = "draft",
        Waiting = "waiting",
        Ready = "ready",
        Running = "running",
        Submitted = "submitted",
        Stalled = "stalled",
        Closed = "closed",
        Cancelled = "cancelled",
    }
}

words! {
    /// A rule that the server enforces on a review's claims.
    pub enum Independence {
        NotAuthor = "not_author",
        NotOwner = "not_owner",
        DistinctHarness = "distinct_harness",
    }
}

words! {
    pub enum UnmetCode {
        RunsActive = "runs_active",
        RunsMissing = "runs_missing",
        DependenciesOpen = "dependencies_open",
        ChecksUnverified = "checks_unverified",
        ItemsUndecided = "items_undecided",
        RecheckPending = "recheck_pending",
        ApprovalPending = "approval_pending",
        ReviewOpen = "review_open",
        ReviewNeeded = "review_needed",
    }
}

inputs! {
    /// Something that a claimant confirms about itself. The server never interprets the key.
    pub struct Capability {
        pub key: String,
        /// What to check before confirming.
        pub description: String,
    }
}

answers! {
    pub struct Task {
        pub id: TaskId,
        pub board: BoardKey,
        /// Rises with each edit.
        pub version: u32,
        pub kind: TaskKind,
        pub state: TaskState,
        pub draft: bool,
        pub column: Column,
        /// Why it can't be claimed, while it is waiting or stalled.
        pub blocked: Option<String>,
        /// On a read: why none of the board's agents can claim it, though a slot is open.
        pub no_agent: Option<String>,
        pub title: String,
        pub body: String,
        pub labels: Vec<String>,
        pub priority: u8,
        pub owner: String,
        pub depends_on: Vec<TaskId>,
        pub total_run_limit: u32,
        pub concurrent_run_limit: Option<u32>,
        pub attempt_limit: u32,
        /// Null means 900 for an agent and 86,400 for a person.
        pub lease_seconds: Option<u32>,
        pub capabilities: Vec<Capability>,
        pub checks: Vec<String>,
        pub assignees: Vec<String>,
        pub subjects: Vec<TaskId>,
        pub blocks_close: bool,
        pub independence: BTreeSet<Independence>,
        pub needs_review: Option<ReviewNeed>,
        /// The reviews that have this task as a subject.
        pub reviews: Vec<TaskId>,
        /// Set when a person closed it without the review that it needed.
        pub waiver: Option<Waiver>,
        /// The review item that this task tracks.
        pub follow_up_of: Option<ItemId>,
        /// Set when it came from another tracker.
        pub imported: Option<Box<Imported>>,
        /// Whether reviewers are still kept from reading each other.
        pub blind: bool,
        /// Whether a subject has changed since a slot-holding run was claimed.
        pub outdated: bool,
        pub round: u32,
        pub earlier_round: Option<EarlierRound>,
        pub next_round: Option<TaskId>,
        /// Set when the gateway's specialists fill its slots.
        pub advisory: Option<Box<Advisory>>,
        pub runs: Vec<Run>,
        pub items: Vec<Item>,
        /// The latest ones. `GET /tasks/{id}/comments` has them all.
        pub comments: Vec<Note>,
        /// What must still happen before it can close.
        pub unmet: Vec<Unmet>,
        pub created_at: Timestamp,
        pub finished_at: Option<Timestamp>,
        pub you: Standing,
    }

    /// What the reader can do with a task, so that no client has to know the rules.
    pub struct Standing {
        /// You own it, or maintain its board.
        pub manage: bool,
        /// You can give its items their dispositions now.
        pub decide: bool,
        /// You can approve, pause or cancel its specialists.
        pub direct: bool,
        /// You can claim, submit and close it in one step.
        pub finish: bool,
        /// You can keep a slot of it for someone who has no account yet.
        pub invite: bool,
        /// A retry would end its stall.
        pub retry: bool,
        /// The approvals that you can give.
        pub approve_as: Vec<Approver>,
        /// Your active run.
        pub run: Option<RunId>,
        /// Why a new claim of yours would be refused, if it would.
        pub cannot_claim: Option<String>,
        /// The capability keys that your claim must confirm.
        pub confirm: Vec<String>,
    }

    /// A task in short, for lists and the board's cards.
    pub struct Card {
        pub id: TaskId,
        pub title: String,
        pub kind: TaskKind,
        pub state: TaskState,
        pub column: Column,
        pub blocked: Option<String>,
        pub no_agent: Option<String>,
        pub priority: u8,
        pub labels: Vec<String>,
        pub owner: String,
        pub total_run_limit: u32,
        /// The runs that hold its slots.
        pub slots: Vec<Slot>,
        pub blind: bool,
        pub outdated: bool,
        pub advisory: bool,
        pub waived: bool,
        pub imported: bool,
        pub unmet: Vec<Unmet>,
        pub finished_at: Option<Timestamp>,
    }

    pub struct Slot {
        pub run: RunId,
        pub actor: String,
        pub harness: String,
        pub state: RunState,
        pub lease_seconds: u32,
        pub lease_expires_at: Option<Timestamp>,
        /// The start of the latest checkpoint. Never given for a review.
        pub last_checkpoint: Option<String>,
    }

    /// The weakest review that lets a work task close.
    #[derive(Default)]
    pub struct ReviewNeed {
        pub runs: u32,
        pub independence: BTreeSet<Independence>,
    }

    pub struct Waiver {
        pub by: String,
        pub reason: String,
    }

    pub struct Unmet {
        pub code: UnmetCode,
        /// Who must do what.
        pub detail: String,
        /// How many runs, checks, items or reviews it concerns.
        pub count: u32,
    }
}

impl Task {
    pub fn slot_holders(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.holds_slot())
    }

    /// Every artifact that it lists, its latest run's first.
    pub fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        let rechecked = self.items.iter().flat_map(|item| &item.history).flat_map(|entry| match &entry.what {
            ItemChange::Recheck { artifacts, .. } => artifacts.as_slice(),
            _ => &[],
        });
        let sent =
            self.advisory.iter().flat_map(|advisory| advisory.plan.specialists.iter().chain([&advisory.plan.snapshot]));
        self.runs.iter().rev().flat_map(|run| &run.artifacts).chain(rechecked).chain(sent)
    }

    /// The submitted runs that have not been returned.
    pub fn submissions(&self) -> impl Iterator<Item = &Run> {
        self.slot_holders().filter(|run| run.state == RunState::Submitted)
    }
}

/// A task's place in its column, lowest first: by priority then age, or latest finished first.
pub fn rank(number: u32, priority: u8, finished_at: Option<Timestamp>) -> i64 {
    match finished_at {
        // The number only breaks ties within a millisecond, so its low bits are enough.
        Some(at) => -((at.0 << 20) | (i64::from(number) % (1 << 20))),
        None => (i64::from(priority) << 32) | i64::from(number),
    }
}

impl Card {
    pub fn rank(&self) -> i64 {
        rank(self.id.number, self.priority, self.finished_at)
    }
}
