//! What the commands of one transaction share: locked boards, what was read ahead, and rows that wait to be written.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::BoardKey;
use countersign_protocol::rules::TaskRecord;
use countersign_store::{Db, Error, Json, values};

use super::ahead::Ahead;
use super::pending::Pending;
use super::replays::Replays;
use super::{BoardRow, Change};
use crate::Stop;
use crate::live::ACCESS_TOPIC;

pub struct Group {
    /// To read tasks, go through a [`Change`], which first writes what is pending.
    pub db: Db,
    pub(super) boards: BTreeMap<BoardKey, BoardRow>,
    pub(super) changed_boards: BTreeSet<BoardKey>,
    pub(super) ahead: Ahead,
    pub(super) pending: Pending,
    pub(super) replays: Replays,
    pub(super) answer_is_provisional: bool,
    /// Someone may have lost access, so open streams must check theirs.
    pub access_changed: bool,
}

impl Group {
    /// Starts a command on a board. The first one locks the board and ends overdue leases, so that
    /// no command ever sees one.
    pub async fn change(&mut self, key: BoardKey) -> Result<Change<'_>, Stop> {
        if !self.boards.contains_key(&key) {
            let row = BoardRow::lock(&mut self.db, key).await?;
            let overdue = row.has_overdue_lease();
            self.boards.insert(key, row);
            self.ahead.read(&mut self.db, key).await?;
            if overdue {
                self.expire_leases(key).await?;
            }
        }
        Ok(Change::new(self, key))
    }

    async fn expire_leases(&mut self, key: BoardKey) -> Result<(), Stop> {
        let mut change = Change::new(self, key);
        let overdue = values![key.as_str(), change.step.clock.uptime()];
        let mut tasks: Vec<TaskRecord> =
            change.db().await?.records("SELECT record FROM tasks WHERE board = $1 AND deadline <= $2", overdue).await?;
        for task in &mut tasks {
            change.watch(task);
            task.expire_leases(&mut change.step);
        }
        change.save(tasks).await?;
        let next = "SELECT MIN(deadline) FROM tasks WHERE board = $1 AND deadline IS NOT NULL";
        change.board().next_deadline = change.db().await?.one(next, values![key.as_str()]).await?.optional_int(0)?;
        Ok(())
    }
}

impl countersign_store::Group for Group {
    fn begin(db: Db) -> Self {
        Self {
            db,
            boards: BTreeMap::new(),
            changed_boards: BTreeSet::new(),
            ahead: Ahead::default(),
            pending: Pending::default(),
            replays: Replays::default(),
            answer_is_provisional: false,
            access_changed: false,
        }
    }

    async fn finish(mut self) -> Result<(Db, Vec<String>), Error> {
        self.pending.write(&mut self.db).await?;
        self.replays.write(&mut self.db).await?;
        let mut topics = Vec::from_iter(self.access_changed.then(|| ACCESS_TOPIC.to_owned()));
        for key in self.changed_boards {
            let board = &self.boards[&key];
            let row = values![key.as_str(), Json(&board.record), board.next_deadline];
            self.db.execute("UPDATE boards SET record = $2, next_deadline = $3 WHERE key = $1", row).await?;
            topics.push(key.to_string());
        }
        Ok((self.db, topics))
    }
}
