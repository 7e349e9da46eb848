//! A task as it is stored: everything that a rule reads, and none of the long texts.
//!
//! The serialized form of these types is part of the storage format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Actor, Charge, Member, Parts, Step};
use crate::{
    Action, Advisory, Capability, Code, Condition, Event, EventKind, Independence, ItemId, ItemKind, Problem,
    ProtocolArea, ReviewNeed, Role, RunState, TaskId, TaskKind, TaskState, Timestamp, Waiver,
};

pub(super) type Names = BTreeSet<String>;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a stored struct. The fields after `..` start at their default, and are left out of the
/// JSON while they have it: rows stay small, and a field added there needs no migration.
macro_rules! stored {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$doc:meta])* $field_vis:vis $field:ident: $type:ty,)*
        ..
        $($(#[$optional_doc:meta])* $optional_vis:vis $optional:ident: $optional_type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $vis struct $name {
            $($(#[$doc])* $field_vis $field: $type,)*
            $($(#[$optional_doc])* #[serde(default, skip_serializing_if = "is_default")] $optional_vis $optional: $optional_type,)*
        }

        impl $name {
            pub(super) fn new($($field: $type),*) -> Self {
                Self { $($field,)* $($optional: Default::default(),)* }
            }
        }
    };
}

stored! {
    pub struct TaskRecord {
        pub id: TaskId,
        pub kind: TaskKind,
        pub state: TaskState,
        pub(super) owner: String,
        pub(super) created_at: Timestamp,
        ..
        pub title: String,
        pub labels: Vec<String>,
        pub(super) version: u32,
        pub(super) priority: u8,
        pub(super) total_run_limit: u32,
        pub(super) concurrent_run_limit: Option<u32>,
        pub(super) attempt_limit: u32,
        pub(super) lease_seconds: Option<u32>,
        pub(super) capabilities: Vec<Capability>,
        pub(super) checks: Vec<String>,
        pub(super) assignees: Vec<Member>,
        pub(super) blocks_close: bool,
        pub(super) independence: BTreeSet<Independence>,
        pub updated_at: Timestamp,
        pub(super) finished_at: Option<Timestamp>,
        /// When a review could first be claimed.
        pub(super) ready_at: Option<Timestamp>,

        /// The runs that hold slots, and returned ones that filed items. The rest are in `parts`.
        pub(super) runs: Vec<RunRecord>,
        pub(super) run_count: u32,
        pub(super) submission_count: u32,
        /// On work: what each returned run had submitted.
        pub(super) past_revisions: BTreeMap<u32, String>,
        /// Expired or failed since the last retry.
        pub(super) lost_runs: u32,
        pub(super) comment_count: u32,
        pub(super) items: BTreeMap<ItemId, ItemRecord>,

        pub(super) past_owners: Names,
        /// Everyone who ever held a run.
        pub(super) authors: Names,
        pub(super) submitters: Names,
        pub(super) agent_submitters: Names,
        /// On a review: everyone whose run holds something to be blind to.
        pub(super) writers: Names,
        pub(super) passes: Names,
        /// Whose work was sent back and has not been replaced yet.
        pub(super) returned_to: Names,

        /// With how each one ended, once it has.
        pub(super) dependencies: BTreeMap<u32, Option<TaskState>>,
        pub(super) subjects: BTreeMap<u32, Subject>,
        pub(super) reviews: BTreeMap<u32, ReviewStanding>,
        pub has_dependants: bool,

        pub(super) needs_review: Option<ReviewNeed>,
        pub(super) waiver: Option<Waiver>,
        /// A review can turn blind again, when a run is returned or a slot added.
        pub(super) was_revealed: bool,
        pub(super) earlier_rounds: u32,
        pub earlier_round: Option<TaskId>,
        pub next_round: Option<TaskId>,
        pub follow_up_of: Option<ItemId>,
        /// A follow-up that has never been published: it still holds a reviewer's blind text.
        pub(super) veiled: bool,

        /// Set if it was imported: what a repeated import knows it by.
        pub(super) source: Option<String>,

        pub(super) advisory: Option<Box<AdvisoryRecord>>,
        /// Loaded beside the record, as far as a command or a view needs them.
        #[serde(skip)]
        pub parts: Parts,
    }
}

stored! {
    pub struct RunRecord {
        pub(super) number: u32,
        pub(super) actor: String,
        pub(super) harness: String,
        pub(super) state: RunState,
        pub(super) claimed_at: Timestamp,
        pub(super) lease_seconds: u32,
        ..
        /// In uptime: see [`Clock`](super::Clock).
        pub(super) deadline: i64,
        pub(super) finished_at: Option<Timestamp>,
        pub(super) returned: bool,
        pub(super) confirmed: Vec<String>,
        pub(super) checkpoint_count: u32,
        pub(super) last_checkpoint: Option<String>,
        pub(super) revision: Option<String>,
        /// On a review: its claimant could already read another run.
        pub(super) sighted: bool,
        /// On a review: each subject's work at the claim.
        pub(super) saw: BTreeMap<u32, Work>,
    }
}

/// Which submissions a work task holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Work {
    pub runs: Vec<u32>,
    /// How many it has ever had. Unlike `runs`, this doesn't change when one is returned.
    pub submission_count: u32,
}

/// A review's copy of what it needs from a subject.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Subject {
    pub state: Option<TaskState>,
    pub fully_submitted: bool,
    pub needs_review: Option<ReviewNeed>,
    pub work: Work,
    pub authors: Names,
    pub submitters: Names,
    pub owners: Names,
}

/// A subject's copy of what it needs from a review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ReviewStanding {
    pub state: TaskState,
    pub blocks_close: bool,
    pub slots: u32,
    pub independence: BTreeSet<Independence>,
    pub reviewers: Names,
    pub advisory: bool,
    /// Its slot-holding runs, or none if any of them is outdated. A specialist's never count.
    pub current_runs: u32,
}

stored! {
    pub(super) struct ItemRecord {
        pub kind: ItemKind,
        ..
        pub areas: BTreeSet<ProtocolArea>,
        /// The length of its history.
        pub entries: u32,
        pub decision: Option<Decision>,
        pub quote_found: Option<bool>,
        pub condition: Option<Condition>,
    }
}

stored! {
    pub(super) struct AdvisoryRecord {
        pub shown: Advisory,
        /// The subject's work when the snapshot was taken.
        pub saw: BTreeMap<u32, Work>,
        ..
        /// The dispatch that alone may make its calls, and until which uptime.
        pub lease: Option<(String, i64)>,
        /// What ended tries count for against the limits. Unknown usage counts as its worst case.
        pub charged: Charge,
        /// The worst case of each try that is under way.
        pub reserved: BTreeMap<String, Charge>,
    }
}

stored! {
    pub(super) struct Decision {
        pub action: Action,
        pub by: String,
        /// Its place in the item's history.
        pub entry: u32,
        ..
        /// Made on a finding by an agent that held a run on a subject.
        pub on_own_work: bool,
        pub duplicate_of: Option<ItemId>,
        pub follow_up: Option<u32>,
        pub passed_recheck: Option<Recheck>,
        /// How many submissions the subjects had had when a recheck last failed.
        pub failed_at: Option<u32>,
        /// The areas that it had when it was approved.
        pub approved_areas: Option<BTreeSet<ProtocolArea>>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Recheck {
    pub by: String,
    pub on_own_work: bool,
    pub has_artifacts: bool,
}

impl RunRecord {
    pub(super) fn is_active(&self) -> bool {
        self.state == RunState::Active
    }

    pub(super) fn holds_slot(&self) -> bool {
        self.state.holds_slot(self.returned)
    }
}

impl TaskRecord {
    pub fn is_review(&self) -> bool {
        self.kind == TaskKind::Review
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &RunRecord> {
        self.runs.iter().filter(|run| run.holds_slot())
    }

    pub(super) fn active_runs(&self) -> impl Iterator<Item = &RunRecord> {
        self.runs.iter().filter(|run| run.is_active())
    }

    pub(super) fn submissions(&self) -> impl Iterator<Item = &RunRecord> {
        self.slots().filter(|run| !run.is_active())
    }

    pub(super) fn owners(&self) -> impl Iterator<Item = &String> {
        self.past_owners.iter().chain([&self.owner])
    }

    pub(super) fn linked(&self, number: &u32) -> TaskId {
        self.id.board.task(*number)
    }

    /// What the owner may do, the board's maintainers may too.
    pub(super) fn is_managed_by(&self, actor: &Actor) -> bool {
        actor.role == Role::Maintainer || (actor.role == Role::Member && actor.name == self.owner)
    }

    pub(super) fn require_owner(&self, actor: &Actor) -> Result<(), Problem> {
        actor.require(Role::Member)?;
        if self.is_managed_by(actor) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("Only {}, who owns {}, or a maintainer can do this.", self.owner, self.id)))
    }

    pub(super) fn require_unfinished(&self) -> Result<(), Problem> {
        if !self.state.is_final() {
            return Ok(());
        }
        Err(Code::TaskFinished
            .because(format!("{} is {}, and that is final. Carry on in a new task.", self.id, self.state)))
    }

    /// The guard of every command that is the owner's to give.
    pub(super) fn manage(&self, actor: &Actor) -> Result<(), Problem> {
        self.require_owner(actor)?;
        self.require_unfinished()
    }

    pub(super) fn log<'step>(&self, step: &'step mut Step, kind: EventKind, actor: Option<&Actor>) -> &'step mut Event {
        let event = step.log(kind, actor.map(|actor| actor.name.as_str()));
        event.task = Some(self.id);
        event
    }
}
