use crate::{TaskId, Timestamp};

words! {
    /// Why a task needs an actor, most pressing first.
    pub enum InboxReason {
        Approve = "approve",
        Stalled = "stalled",
        Decide = "decide",
        Recheck = "recheck",
        Close = "close",
        Fix = "fix",
        Claim = "claim",
    }
}

answers! {
    pub struct InboxEntry {
        pub reason: InboxReason,
        pub task: TaskId,
        pub title: String,
        /// What to do.
        pub detail: String,
        /// With `claim`: the capability keys that the claim must confirm.
        pub confirm: Vec<String>,
        /// When the task last changed.
        pub since: Timestamp,
    }
}
