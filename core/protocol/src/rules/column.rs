//! Where a task stands: its column, and what keeps it from being claimed.

use super::TaskRecord;
use crate::text::{count, listed};
use crate::{AdvisoryState, Column, TaskId, TaskState};

impl TaskRecord {
    pub fn column(&self) -> Column {
        match self.state {
            TaskState::Draft => Column::Draft,
            TaskState::Closed => Column::Closed,
            TaskState::Cancelled => Column::Cancelled,
            TaskState::Open if self.is_fully_submitted() => Column::Submitted,
            TaskState::Open if self.active_runs().next().is_some() || self.advisory_is(AdvisoryState::Running) => {
                Column::Running
            }
            TaskState::Open if self.stall().is_some() => Column::Stalled,
            TaskState::Open if self.wait().is_some() => Column::Waiting,
            TaskState::Open => Column::Ready,
        }
    }

    pub fn rank(&self) -> i64 {
        crate::rank(self.id.number, self.priority, self.finished_at)
    }

    /// How many more claims it would take now, whoever made them.
    pub fn open_slots(&self) -> u32 {
        if self.state != TaskState::Open || self.advisory.is_some() || self.blocked().is_some() {
            return 0;
        }
        let concurrent = self.concurrent_run_limit.unwrap_or(u32::MAX);
        self.free_slots().min(concurrent.saturating_sub(self.active_runs().count() as u32))
    }

    pub(super) fn free_slots(&self) -> u32 {
        self.total_run_limit.saturating_sub(self.slots().count() as u32)
    }

    pub(super) fn is_fully_submitted(&self) -> bool {
        self.submissions().count() as u32 == self.total_run_limit
    }

    /// Why an open task can't be claimed by anyone.
    pub(super) fn blocked(&self) -> Option<String> {
        if self.state != TaskState::Open || self.is_fully_submitted() {
            return None;
        }
        self.stall().or_else(|| self.wait())
    }

    pub(super) fn cancelled_prerequisites(&self) -> Vec<TaskId> {
        let dependencies = self.dependencies.iter();
        let subjects = self.subjects.iter().map(|(number, subject)| (number, &subject.state));
        let cancelled = dependencies.chain(subjects).filter(|(_, state)| **state == Some(TaskState::Cancelled));
        cancelled.map(|(number, _)| self.linked(number)).collect()
    }

    /// What the owner of a stalled task can do about it.
    pub(super) fn ways_out(&self) -> &'static str {
        if self.subjects.values().any(|subject| subject.state == Some(TaskState::Cancelled)) {
            "close or cancel it"
        } else if self.advisory.is_some() {
            "ask again, or go on without, in the browser"
        } else if self.cancelled_prerequisites().is_empty() {
            "retry, edit or cancel it"
        } else {
            "edit or cancel it"
        }
    }

    pub(super) fn stall(&self) -> Option<String> {
        let cancelled = self.cancelled_prerequisites();
        if !cancelled.is_empty() {
            return Some(format!("Needs {}, which was cancelled", listed(cancelled)));
        }
        if self.advisory.is_some() {
            return self.advisory_stall();
        }
        (self.lost_runs >= self.attempt_limit).then(|| format!("Lost {}", count(self.lost_runs, "run")))
    }

    pub(super) fn unclosed_dependencies(&self) -> impl Iterator<Item = TaskId> {
        let unclosed = self.dependencies.iter().filter(|(_, state)| **state != Some(TaskState::Closed));
        unclosed.map(|(number, _)| self.linked(number))
    }

    fn wait(&self) -> Option<String> {
        let closed = Some(TaskState::Closed);
        let to_submit = self.subjects.iter().filter(|(_, subject)| subject.state != closed && !subject.fully_submitted);
        let to_close = listed(self.unclosed_dependencies());
        let to_submit = listed(to_submit.map(|(number, _)| self.linked(number)));
        match (to_close.is_empty(), to_submit.is_empty()) {
            (true, true) => self.advisory_wait(),
            (false, true) => Some(format!("Needs {to_close} closed")),
            (true, false) => Some(format!("Needs {to_submit} submitted")),
            (false, false) => Some(format!("Needs {to_close} closed, and {to_submit} submitted")),
        }
    }
}
