use std::collections::BTreeMap;

use countersign_protocol::rules::Clock;
use countersign_protocol::{BoardInfo, BoardKey, Column, Problem, ReviewPolicy, Role, Timestamp};
use countersign_store::{Db, Error, values};
use serde::{Deserialize, Serialize};

use crate::Stop;

#[derive(Clone, Serialize, Deserialize)]
pub struct BoardRecord {
    pub key: BoardKey,
    /// Counts the boards from 1, for the search index.
    pub ordinal: i64,
    pub name: String,
    pub review_policy: ReviewPolicy,
    pub last_number: u32,
    pub seq: i64,
    /// Kept here so that no page has to count rows.
    pub counts: BTreeMap<Column, u32>,
}

/// A board's row, with the time at which it was read.
pub struct BoardRow {
    pub record: BoardRecord,
    pub next_deadline: Option<i64>,
    pub clock: Clock,
}

impl BoardRecord {
    /// By key.
    pub async fn all(db: &mut Db) -> Result<Vec<Self>, Error> {
        db.records("SELECT record FROM boards ORDER BY key", vec![]).await
    }

    pub fn info(&self, role: Role) -> BoardInfo {
        let Self { key, name, review_policy, seq, mut counts, .. } = self.clone();
        counts.retain(|_, count| *count > 0);
        BoardInfo { key, name, review_policy, role, counts, seq }
    }
}

impl BoardRow {
    pub async fn read(db: &mut Db, key: BoardKey) -> Result<Self, Stop> {
        Self::select(db, "SELECT record, next_deadline, now, downtime_ms FROM boards, clock WHERE key = $1", key).await
    }

    /// Holding this lock is what makes a command on the board atomic, across servers.
    pub(super) async fn lock(db: &mut Db, key: BoardKey) -> Result<Self, Stop> {
        let sql = "SELECT record, next_deadline, now, downtime_ms FROM boards, clock WHERE key = $1 {locking boards}";
        Self::select(db, sql, key).await
    }

    async fn select(db: &mut Db, sql: &'static str, key: BoardKey) -> Result<Self, Stop> {
        let row =
            db.row(sql, values![key.as_str()]).await?.ok_or_else(|| Problem::not_found(format_args!("board {key}")))?;
        let clock = Clock { now: Timestamp(row.int(2)?), downtime_ms: row.int(3)? };
        Ok(Self { record: row.json(0)?, next_deadline: row.optional_int(1)?, clock })
    }

    pub fn has_overdue_lease(&self) -> bool {
        self.next_deadline.is_some_and(|deadline| deadline <= self.clock.uptime())
    }
}
