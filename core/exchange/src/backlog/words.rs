//! What other trackers call states and priorities.

use countersign_protocol::text::slug;
use countersign_protocol::{ForeignTask, TaskState};

use super::Reading;

const OPEN: &[&str] = &[
    "open",
    "opened",
    "new",
    "todo",
    "to-do",
    "backlog",
    "ready",
    "waiting",
    "blocked",
    "reopened",
    "unstarted",
    "selected-for-development",
    "stalled",
];
const UNDER_WAY: &[&str] = &[
    "in-progress",
    "in-review",
    "started",
    "doing",
    "hooked",
    "running",
    "submitted",
    "review",
    "code-review",
    "testing",
];
const DRAFT: &[&str] = &["draft", "deferred", "pinned", "triage", "on-hold", "icebox"];
const CLOSED: &[&str] = &["closed", "done", "resolved", "complete", "completed", "fixed", "merged", "released"];
const CANCELLED: &[&str] = &[
    "cancelled",
    "canceled",
    "duplicate",
    "rejected",
    "declined",
    "won-t-do",
    "won-t-fix",
    "wontfix",
    "not-planned",
    "cannot-reproduce",
    "invalid",
];

pub fn state(word: &str) -> Option<TaskState> {
    let states = [
        (OPEN, TaskState::Open),
        (UNDER_WAY, TaskState::Open),
        (DRAFT, TaskState::Draft),
        (CLOSED, TaskState::Closed),
        (CANCELLED, TaskState::Cancelled),
    ];
    let word = slug(word);
    states.into_iter().find(|(words, _)| words.contains(&word.as_str())).map(|(_, state)| state)
}

/// Also reads `P1`, and `High (P2)` by its word.
fn priority(word: &str) -> Option<i64> {
    Some(match slug(word).split('-').next()?.trim_start_matches('p') {
        "0" | "highest" | "urgent" | "blocker" | "critical" => 0,
        "1" | "high" => 1,
        "2" | "medium" | "normal" | "major" | "no" | "none" => 2,
        "3" | "low" | "minor" => 3,
        "4" | "lowest" | "trivial" => 4,
        _ => return None,
    })
}

impl Reading {
    /// `hint` is what the file's other fields say. A state that nobody knows might mean finished, so no agent may take it.
    pub(super) fn set_state(&mut self, task: &mut ForeignTask, word: &str, hint: Option<TaskState>) {
        if UNDER_WAY.contains(&slug(word).as_str()) {
            self.omit("Work under way, which is open again: a run can't be imported", task.place());
        }
        task.state = match (state(word), hint) {
            (Some(TaskState::Closed), Some(TaskState::Cancelled)) => TaskState::Cancelled,
            (Some(state), _) | (None, Some(state)) => state,
            (None, None) if word.is_empty() => TaskState::Open,
            (None, None) => {
                self.omit("Unknown statuses, imported as drafts", format!("{word} on {}", task.place()));
                TaskState::Draft
            }
        };
    }

    pub(super) fn set_priority(&mut self, task: &mut ForeignTask, word: &str) {
        task.priority = priority(word).filter(|_| !word.starts_with('-'));
        if task.priority.is_none() && !word.is_empty() {
            self.omit("Unknown priorities, imported as P2", format!("{word} on {}", task.place()));
            super::add_fact(task, "Priority", word);
        }
    }
}
