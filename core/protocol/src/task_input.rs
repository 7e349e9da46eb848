//! What callers send to publish, edit and close tasks.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};

use crate::{Capability, Faults, Independence, RunId, TaskKind, Validate, Word, limits};

inputs! {
    pub struct NewTask {
        /// In a batch: a name that the other tasks may use in place of this one's id.
        #[serde(rename = "ref")]
        pub reference: Option<String>,
        pub title: String,
        /// Markdown.
        pub body: String,
        pub labels: Vec<String>,
        /// 0 (first) to 4; 2 when left out.
        pub priority: Option<i64>,
        pub kind: TaskKind,
        /// A draft can't be claimed until it is published.
        pub draft: bool,
        /// Tasks on this board that must be closed first.
        pub depends_on: Vec<String>,
        /// Run slots, 1 to 64; 1 when left out.
        pub total_run_limit: Option<i64>,
        /// Most runs active at once.
        pub concurrent_run_limit: Option<i64>,
        /// Lost runs before the task stalls; 3 when left out.
        pub attempt_limit: Option<i64>,
        /// 1 second to 30 days.
        pub lease_seconds: Option<i64>,
        pub capabilities: Vec<Capability>,
        /// Sentences that the owner must verify before closing.
        pub checks: Vec<String>,
        /// Each has one slot kept for them.
        pub assignees: Vec<String>,
        /// Review only: the work tasks under review.
        pub subjects: Vec<String>,
        /// Review only: the subjects need this review to close.
        pub blocks_close: bool,
        /// Review only; `["not_author"]` when left out.
        pub independence: Option<BTreeSet<Independence>>,
    }

    pub struct NewTasks {
        pub tasks: Vec<NewTask>,
    }

    /// Fields left out stay as they are.
    pub struct TaskEdit {
        /// The version that this edit was made from.
        pub version: Option<i64>,
        pub title: Option<String>,
        pub body: Option<String>,
        pub labels: Option<Vec<String>>,
        pub priority: Option<i64>,
        pub owner: Option<String>,
        pub depends_on: Option<Vec<String>>,
        pub total_run_limit: Option<i64>,
        /// Null removes the limit.
        #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub concurrent_run_limit: Option<Option<i64>>,
        pub attempt_limit: Option<i64>,
        /// Null restores the default.
        #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub lease_seconds: Option<Option<i64>>,
        pub capabilities: Option<Vec<Capability>>,
        pub checks: Option<Vec<String>>,
        pub assignees: Option<Vec<String>>,
        pub subjects: Option<Vec<String>>,
        pub blocks_close: Option<bool>,
        pub independence: Option<BTreeSet<Independence>>,
    }

    pub struct Close {
        /// The indexes, from 0, of the task's checks. All must be listed.
        pub verified: Vec<i64>,
        /// In person only: why the work closes without the review that it needs.
        pub waive: Option<String>,
        pub note: Option<String>,
        /// The slot-holding runs that were verified. If they have changed, the close is refused.
        pub seen_runs: Option<Vec<RunId>>,
    }

    /// The body of a command that takes no fields.
    pub struct Nothing {}

    /// The body of every command that takes only a note.
    pub struct Remark {
        pub note: Option<String>,
    }
}

/// Tells an explicit null from a field that was left out.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<i64>>, D::Error> {
    Option::deserialize(field).map(Some)
}

impl NewTask {
    /// The "Two independent reviews" preset: two slots, both cooperative checks and all three rules.
    pub fn two_independent_reviews() -> Self {
        let capability = |key: &str, description: &str| Capability { key: key.into(), description: description.into() };
        Self {
            kind: TaskKind::Review,
            total_run_limit: Some(2),
            capabilities: vec![
                capability(
                    "harness:distinct",
                    "My harness differs from that of every other reviewer on this task. Each person is their own.",
                ),
                capability("reviewer:is-not-owner", "I own neither this review nor the work under review."),
            ],
            independence: Some(Independence::ALL.iter().copied().collect()),
            ..Self::default()
        }
    }

    /// Publishing is an edit of a blank task, so that both obey the same rules.
    pub fn as_edit(&self) -> TaskEdit {
        let new = self.clone();
        TaskEdit {
            version: Some(1),
            title: Some(new.title),
            body: Some(new.body),
            labels: Some(new.labels),
            priority: new.priority,
            owner: None,
            depends_on: Some(new.depends_on),
            total_run_limit: new.total_run_limit,
            concurrent_run_limit: Some(new.concurrent_run_limit),
            attempt_limit: new.attempt_limit,
            lease_seconds: Some(new.lease_seconds),
            capabilities: Some(new.capabilities),
            checks: Some(new.checks),
            assignees: Some(new.assignees),
            subjects: Some(new.subjects),
            blocks_close: Some(new.blocks_close),
            independence: new.independence,
        }
    }
}

impl From<&str> for Remark {
    fn from(note: &str) -> Self {
        Self { note: Some(note.into()) }
    }
}

impl Validate for NewTask {
    fn find_faults(&self, faults: &mut Faults) {
        if let Some(reference) = &self.reference {
            faults.tag("ref", reference);
        }
        self.as_edit().find_faults(faults);
    }
}

impl Validate for NewTasks {
    fn find_faults(&self, faults: &mut Faults) {
        if self.tasks.is_empty() {
            faults.add("tasks", "needs at least one task");
        }
        faults.nested("tasks", &self.tasks, limits::BATCH);
    }
}

impl Validate for TaskEdit {
    fn find_faults(&self, faults: &mut Faults) {
        fn list<T>(field: &Option<Vec<T>>) -> &[T] {
            field.as_deref().unwrap_or_default()
        }
        if self.version.is_none() {
            faults.add("version", "is required: give the version that you read");
        }
        if let Some(title) = &self.title {
            faults.short("title", title, limits::TITLE_CHARS);
        }
        faults.optional_text("body", &self.body);
        faults.tags("labels", list(&self.labels), limits::TAGS);
        faults.range("priority", self.priority, 0..=4);
        if let Some(owner) = &self.owner {
            faults.tag("owner", owner);
        }
        faults.tags("depends_on", list(&self.depends_on), limits::DEPENDENCIES);
        faults.range("total_run_limit", self.total_run_limit, 1..=limits::SLOTS);
        faults.range("concurrent_run_limit", self.concurrent_run_limit.flatten(), 1..=limits::SLOTS);
        faults.range("attempt_limit", self.attempt_limit, 1..=1_000_000);
        faults.range("lease_seconds", self.lease_seconds.flatten(), 1..=limits::LEASE_SECONDS);
        faults.nested("capabilities", list(&self.capabilities), limits::TAGS);
        faults.each("checks", list(&self.checks), limits::TAGS, |faults, field, check| {
            faults.short(field, check, limits::SENTENCE_CHARS);
        });
        faults.tags("assignees", list(&self.assignees), limits::SLOTS as usize);
        faults.tags("subjects", list(&self.subjects), limits::DEPENDENCIES);
    }
}

impl Validate for Capability {
    fn find_faults(&self, faults: &mut Faults) {
        faults.tag("key", &self.key);
        faults.at_most("description", self.description.chars().count(), limits::SENTENCE_CHARS, "characters");
        faults.text("description", &self.description);
    }
}

impl Validate for Close {
    fn find_faults(&self, faults: &mut Faults) {
        faults.at_most("verified", self.verified.len(), limits::TAGS, "entries");
        if let Some(reason) = &self.waive {
            faults.short("waive", reason, limits::SENTENCE_CHARS);
        }
        faults.optional_text("note", &self.note);
    }
}

impl Validate for Nothing {
    fn find_faults(&self, _: &mut Faults) {}
}

impl Validate for Remark {
    fn find_faults(&self, faults: &mut Faults) {
        faults.optional_text("note", &self.note);
    }
}
