//! What reviewers file, and what is decided about it.

use std::collections::BTreeSet;

use crate::text::given;
use crate::{Artifact, Condition, Faults, ItemId, NewArtifact, RunId, TaskId, Timestamp, Validate, limits};

words! {
    pub enum Verdict {
        Approve = "approve",
        ApproveWithNotes = "approve_with_notes",
        RequestChanges = "request_changes",
    }
}

words! {
    pub enum ItemKind {
        Finding = "finding",
        /// Doesn't block the work.
        Note = "note",
        /// Something that was not checked.
        Gap = "gap",
    }
}

words! {
    pub enum Severity {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

words! {
    /// One of the board's own rules, which a fix would change. Not a part of the work under review.
    pub enum ProtocolArea {
        Capacity = "capacity",
        Ownership = "ownership",
        Events = "events",
        States = "states",
        Leases = "leases",
        Authority = "authority",
    }
}

words! {
    pub enum Action {
        Fix = "fix",
        Track = "track",
        Accept = "accept",
        Reject = "reject",
    }
}

words! {
    pub enum RejectReason {
        Duplicate = "duplicate",
        Unsupported = "unsupported",
        OutOfScope = "out_of_scope",
    }
}

words! {
    pub enum ItemStatus {
        /// What its author sees while the review is blind: a decision could reveal another's item.
        Sealed = "sealed",
        Undecided = "undecided",
        AwaitingApproval = "awaiting_approval",
        RecheckPending = "recheck_pending",
        Settled = "settled",
    }
}

words! {
    pub enum Approver {
        /// For an agent that overrules a finding on its own work.
        Maintainer = "maintainer",
        /// For a protocol change.
        Operator = "operator",
    }
}

inputs! {
    pub struct NewItem {
        /// Required.
        pub kind: Option<ItemKind>,
        pub title: String,
        /// The exact evidence, or what evidence is missing.
        pub evidence: String,
        /// Required for a finding: the result or claim affected.
        pub affected: Option<String>,
        /// Required for a finding: the operational impact.
        pub impact: Option<String>,
        /// Required for a finding: the smallest correction.
        pub correction: Option<String>,
        /// Required for a finding: the focused check that shows it is fixed.
        pub acceptance_check: Option<String>,
        pub severity: Option<Severity>,
        pub location: Option<Location>,
        pub protocol_areas: BTreeSet<ProtocolArea>,
    }

    pub struct Location {
        pub path: String,
        pub line: Option<i64>,
    }

    pub struct NewDisposition {
        /// Required.
        pub action: Option<Action>,
        /// Required, except to track.
        pub note: Option<String>,
        /// Required to reject.
        pub reason: Option<RejectReason>,
        /// Required to reject as a duplicate: the root cause.
        pub duplicate_of: Option<ItemId>,
        /// Required to track.
        pub follow_up: Option<FollowUp>,
        /// Replaces the item's areas. Only an operator, in person, can leave one out.
        pub protocol_areas: Option<BTreeSet<ProtocolArea>>,
    }

    pub struct FollowUp {
        pub title: String,
        pub done_when: String,
    }

    pub struct NewRecheck {
        /// Required.
        pub passed: Option<bool>,
        pub evidence: String,
        /// The corrected work, for a subject that is closed and can't be resubmitted.
        pub artifacts: Vec<NewArtifact>,
    }

    /// An approver's answer.
    pub struct Ruling {
        /// The item's `fingerprint` as it was shown.
        pub fingerprint: String,
        pub note: Option<String>,
    }
}

answers! {
    pub struct Item {
        pub id: ItemId,
        pub run: RunId,
        pub reviewer: String,
        pub kind: ItemKind,
        pub title: String,
        pub evidence: String,
        pub affected: Option<String>,
        pub impact: Option<String>,
        pub correction: Option<String>,
        pub acceptance_check: Option<String>,
        pub severity: Option<Severity>,
        pub location: Option<Location>,
        /// For a specialist's item: whether its quote is really in the snapshot.
        pub quote_found: Option<bool>,
        pub condition: Option<Condition>,
        /// Its own, and those of its duplicates.
        pub protocol_areas: BTreeSet<ProtocolArea>,
        pub status: ItemStatus,
        /// Who must approve, while it is `awaiting_approval`.
        pub approver: Option<Approver>,
        /// Why a passed recheck doesn't count yet.
        pub pending: Option<String>,
        /// Changes whenever the disposition or the areas do. An approval names it.
        pub fingerprint: String,
        pub disposition: Option<Disposition>,
        /// The items rejected as duplicates of this one.
        pub duplicates: Vec<ItemId>,
        /// Every disposition, recheck and ruling, oldest first.
        pub history: Vec<ItemEntry>,
    }

    pub struct Disposition {
        pub action: Action,
        pub note: Option<String>,
        pub reason: Option<RejectReason>,
        pub duplicate_of: Option<ItemId>,
        pub follow_up: Option<TrackedFollowUp>,
    }

    pub struct TrackedFollowUp {
        pub id: TaskId,
        pub title: String,
        pub done_when: String,
    }

    pub struct ItemEntry {
        pub by: String,
        pub at: Timestamp,
        #[serde(flatten)]
        pub what: ItemChange,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum ItemChange {
        Disposition { disposition: Disposition, protocol_areas: BTreeSet<ProtocolArea> },
        Recheck { passed: bool, evidence: String, artifacts: Vec<Artifact> },
        Approved { note: Option<String> },
        Declined { note: Option<String> },
    }

    /// What the round before a review found and decided.
    pub struct EarlierRound {
        pub review: TaskId,
        pub items: Vec<Item>,
        /// The submissions that it reviewed. `GET /tasks/{id}/changes` compares them with today's.
        pub reviewed: Vec<RunId>,
    }

    /// How one text of a subject differs from what the earlier round reviewed.
    pub struct Difference {
        pub subject: TaskId,
        /// An artifact's name, `(summary)` or `(revision)`.
        pub name: String,
        /// A unified diff.
        pub diff: String,
    }
}

impl Validate for NewItem {
    fn find_faults(&self, faults: &mut Faults) {
        if self.kind.is_none() {
            faults.add("kind", "is required: finding, note or gap");
        }
        faults.short("title", &self.title, limits::TITLE_CHARS);
        faults.required_text("evidence", &self.evidence);
        for (field, text) in [
            ("affected", &self.affected),
            ("impact", &self.impact),
            ("correction", &self.correction),
            ("acceptance_check", &self.acceptance_check),
        ] {
            if self.kind == Some(ItemKind::Finding) && given(text).is_none() {
                faults.add(field, "is required for a finding");
            }
            faults.optional_text(field, text);
        }
        if let Some(location) = &self.location {
            faults.short("location.path", &location.path, limits::SENTENCE_CHARS);
            faults.range("location.line", location.line, 1..=i64::from(u32::MAX));
        }
    }
}

impl Validate for NewDisposition {
    fn find_faults(&self, faults: &mut Faults) {
        faults.optional_text("note", &self.note);
        let Some(action) = self.action else {
            return faults.add("action", "is required: fix, track, accept or reject");
        };
        if action != Action::Track && given(&self.note).is_none() {
            faults.add("note", format!("is required to {action}"));
        }
        let duplicate = action == Action::Reject && self.reason == Some(RejectReason::Duplicate);
        for (field, present, needed, purpose) in [
            ("reason", self.reason.is_some(), action == Action::Reject, "reject"),
            ("duplicate_of", self.duplicate_of.is_some(), duplicate, "reject as a duplicate"),
            ("follow_up", self.follow_up.is_some(), action == Action::Track, "track"),
        ] {
            match (present, needed) {
                (false, true) => faults.add(field, format!("is required to {purpose}")),
                (true, false) => faults.add(field, format!("is given only to {purpose}")),
                _ => {}
            }
        }
        if let Some(follow_up) = &self.follow_up {
            faults.short("follow_up.title", &follow_up.title, limits::TITLE_CHARS);
            faults.short("follow_up.done_when", &follow_up.done_when, limits::SENTENCE_CHARS);
        }
    }
}

impl Validate for NewRecheck {
    fn find_faults(&self, faults: &mut Faults) {
        if self.passed.is_none() {
            faults.add("passed", "is required: true or false");
        }
        faults.required_text("evidence", &self.evidence);
        faults.artifacts(&self.artifacts);
    }
}

impl Validate for Ruling {
    fn find_faults(&self, faults: &mut Faults) {
        faults.optional_text("note", &self.note);
    }
}
