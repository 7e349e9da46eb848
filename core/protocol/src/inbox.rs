use crate::{Faults, Paging, TaskId, TaskKind, Timestamp, Validate, Waiting};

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

words! {
    /// Which of the tasks that anyone may claim an inbox lists.
    #[derive(Default)]
    pub enum Takes {
        #[default]
        Any = "any",
        Work = "work",
        Reviews = "reviews",
        Nothing = "nothing",
    }
}

answers! {
    pub struct Inbox {
        pub items: Vec<InboxEntry>,
        /// Pass this as `after` to read on. Null on the last page.
        pub next: Option<String>,
        /// Changes whenever `items` do.
        pub version: String,
    }

    pub struct InboxEntry {
        pub reason: InboxReason,
        pub task: TaskId,
        pub kind: TaskKind,
        pub title: String,
        pub owner: String,
        /// What to do.
        pub detail: String,
        /// For you in particular, and not open to anyone.
        pub personal: bool,
        /// A bare claim, retry or close would do it: there is nothing to confirm, verify or edit.
        pub is_one_step: bool,
        /// With `claim`: the capability keys that the claim must confirm.
        pub confirm: Vec<String>,
        /// How many more claims it would take now, and who holds its other slots.
        pub open_slots: u32,
        pub holders: Vec<String>,
        /// When the task last changed.
        pub since: Timestamp,
    }
}

inputs! {
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct InboxQuery {
        /// 1 to 1,000; 100 when left out.
        pub limit: Option<i64>,
        /// The `next` of the page before.
        pub after: Option<String>,
        /// Hold the request for up to this many seconds (at most 50) until there is something to say.
        pub wait: Option<i64>,
        /// A `version` that you have seen. With it, `wait` lasts until the inbox differs.
        pub unless: Option<String>,
        pub takes: Option<Takes>,
    }
}

impl Takes {
    pub fn includes(self, entry: &InboxEntry) -> bool {
        entry.personal
            || matches!(
                (self, entry.kind),
                (Self::Any, _) | (Self::Work, TaskKind::Work) | (Self::Reviews, TaskKind::Review)
            )
    }
}

impl InboxQuery {
    pub fn paging(&self) -> Paging {
        Paging { limit: self.limit, after: self.after.clone() }
    }

    pub fn waiting(&self) -> Waiting {
        Waiting { wait: self.wait }
    }
}

impl Validate for InboxQuery {
    fn find_faults(&self, faults: &mut Faults) {
        (self.paging(), self.waiting()).find_faults(faults);
    }
}
