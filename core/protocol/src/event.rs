//! A board's log.

use crate::{Column, ItemId, RunId, TaskId, Timestamp};

words! {
    pub enum EventKind {
        BoardCreated = "board.created",
        BoardEdited = "board.edited",
        MemberChanged = "member.changed",
        TaskDrafted = "task.drafted",
        TaskPublished = "task.published",
        /// `detail` has what its file called it.
        TaskImported = "task.imported",
        TaskEdited = "task.edited",
        /// Its column changed through another task.
        TaskMoved = "task.moved",
        ReviewRequired = "task.review_required",
        /// Its owner or an assignee can no longer work on the board.
        TaskHandedOn = "task.handed_on",
        TaskRetried = "task.retried",
        TaskPassed = "task.passed",
        TaskCommented = "task.commented",
        TaskClosed = "task.closed",
        TaskCancelled = "task.cancelled",
        RunClaimed = "run.claimed",
        RunCheckpointed = "run.checkpointed",
        RunSubmitted = "run.submitted",
        RunReleased = "run.released",
        RunFailed = "run.failed",
        RunExpired = "run.expired",
        RunRevoked = "run.revoked",
        RunReturned = "run.returned",
        ItemDecided = "item.decided",
        ItemRechecked = "item.rechecked",
        ItemApproved = "item.approved",
        ItemDeclined = "item.declined",
        /// Stands in for the `item.*` kinds while the review is blind.
        ReviewUpdated = "review.updated",
        NextRound = "review.next_round",
        AdvisoryAsked = "advisory.asked",
        AdvisoryApproved = "advisory.approved",
        /// `detail` has its new state, or says which specialist is being tried again.
        AdvisoryChanged = "advisory.changed",
    }
}

answers! {
    /// One change. Every reader of a board gets the same events, so none holds a reviewer's text.
    pub struct Event {
        /// From 1, without gaps, in commit order.
        pub seq: i64,
        pub at: Timestamp,
        pub kind: EventKind,
        /// Null for what follows from something else, such as a lease running out.
        pub actor: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub task: Option<TaskId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub title: Option<String>,
        /// The task's column once the command was done.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub column: Option<Column>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub run: Option<RunId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub item: Option<ItemId>,
        /// A few words more: the start of a note, the fields edited, the action taken.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub detail: Option<String>,
        /// Linked tasks that read differently now but have no event of their own.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub affected: Vec<TaskId>,
    }
}

impl Event {
    /// Every task that a cached view should read again.
    pub fn concerns(&self) -> impl Iterator<Item = TaskId> {
        self.task.into_iter().chain(self.affected.iter().copied())
    }
}
