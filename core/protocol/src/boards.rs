use std::collections::BTreeMap;

use crate::{
    BoardKey, Column, Faults, InboxReason, Independence, ReviewNeed, Role, TaskId, Timestamp, Validate, Word, limits,
};

words! {
    /// Which work needs a review before it can close.
    #[derive(Default)]
    pub enum ReviewPolicy {
        Off = "off",
        /// Work that one agent has both owned and submitted to.
        #[default]
        OwnWork = "own_work",
        One = "one",
        Two = "two",
    }
}

impl ReviewPolicy {
    pub fn need(self, own_work: bool) -> Option<ReviewNeed> {
        let one = || ReviewNeed { runs: 1, independence: [Independence::NotAuthor].into() };
        match self {
            Self::Off => None,
            Self::OwnWork => own_work.then(one),
            Self::One => Some(one()),
            Self::Two => Some(ReviewNeed { runs: 2, independence: Independence::ALL.iter().copied().collect() }),
        }
    }
}

answers! {
    pub struct BoardInfo {
        pub key: BoardKey,
        pub name: String,
        pub review_policy: ReviewPolicy,
        /// The reader's role.
        pub role: Role,
        /// How many tasks each column holds. Empty columns are left out.
        pub counts: BTreeMap<Column, u32>,
        /// The number of the latest event.
        pub seq: i64,
    }
}

answers! {
    /// A board's webhook, without its secret. Its address may be one too, so only the host is shown.
    pub struct Webhook {
        pub host: String,
        pub delivered_at: Option<Timestamp>,
        /// Why the latest try failed.
        pub fault: Option<String>,
    }

    /// One entry of a webhook's message.
    pub struct Turn {
        pub person: String,
        pub reason: InboxReason,
        pub task: TaskId,
        pub title: String,
    }
}

impl BoardInfo {
    pub fn count(&self, column: Column) -> u32 {
        self.counts.get(&column).copied().unwrap_or_default()
    }
}

inputs! {
    pub struct NewBoard {
        /// Starts every task's id: `PEN`. Up to 16 letters and digits.
        pub key: String,
        pub name: String,
        pub review_policy: ReviewPolicy,
    }

    pub struct BoardEdit {
        pub name: Option<String>,
        pub review_policy: Option<ReviewPolicy>,
    }
}

impl Validate for NewBoard {
    fn find_faults(&self, faults: &mut Faults) {
        if let Err(bad) = self.key.trim().parse::<BoardKey>() {
            faults.add("key", bad);
        }
        faults.short("name", &self.name, limits::TITLE_CHARS);
    }
}

impl Validate for BoardEdit {
    fn find_faults(&self, faults: &mut Faults) {
        if let Some(name) = &self.name {
            faults.short("name", name, limits::TITLE_CHARS);
        }
    }
}
